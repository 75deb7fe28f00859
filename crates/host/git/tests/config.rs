#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

pub mod scratch;

use pari_git::{Config, RemoteUrl, Repository, Setting, Settings, host_view};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scratch::{Scratch, assert_fixture, cases};

fn load(scratch: &Scratch, folder: &str) -> Config {
    let repository = Repository::discover(&scratch.home.join(folder), &host_view);
    Config::load(&scratch.home, &scratch.variables, repository.as_ref(), &host_view)
}

/// As `git config --list -z` prints them.
fn listed<'a>(settings: impl IntoIterator<Item = &'a Setting>) -> String {
    let line = |setting: &Setting| match &setting.value {
        Some(value) => format!("{}\n{value}\0", setting.key),
        None => format!("{}\0", setting.key),
    };
    settings.into_iter().map(line).collect()
}

fn assert_loads_like_git(scratch: &Scratch, folder: &str) {
    let config = load(scratch, folder);
    let ours = listed(config.entries().iter().map(|entry| &entry.setting));
    assert_eq!(ours, scratch.sh(&format!("cd {folder}; git config --list -z")), "in {folder}");
}

fn file_text() -> impl Strategy<Value = String> {
    let pick = |pieces: &'static [&'static str]| prop::sample::select(pieces);
    let value = pick(&[
        "v", "é", "x y", " ", "\"a #b\"", "\"\"", "\\\n", "\\\r\n", "\\n", "\\\"", "\\\\", ";c",
        "=", "[",
    ]);
    let setting = (pick(&["k", " Key-2", "\tk "]), prop::collection::vec(value, 0..5))
        .prop_map(|(name, value)| format!("{name}={}", value.concat()));
    let other = pick(&[
        "[B]",
        "[a.B]",
        "[a \"S \\\"x\\y\"]",
        "[a  \"\"] k=1",
        "flag",
        "# c \\",
        "",
        "k # c",
        "k=\"",
        "[a ]",
        "1=2",
    ]);
    let line = (
        prop_oneof![3 => setting, 1 => other.prop_map(String::from)],
        pick(&["\n", "\n", "\r\n", ""]),
    );
    (pick(&["[a]\n", "\u{feff}[a]"]), prop::collection::vec(line, 0..6)).prop_map(
        |(start, lines)| {
            lines.into_iter().fold(start.to_owned(), |text, (line, end)| text + &line + end)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn files_are_read_and_written_as_git_does(text in file_text()) {
        let scratch = Scratch::new("");
        std::fs::write(scratch.home.join("f"), &text).unwrap();
        let theirs = scratch.sh("git config -f f --list -z || echo refused");
        match Settings::new(text.as_bytes()).collect::<Result<Vec<_>, _>>() {
            Err(_) => prop_assert!(theirs.ends_with("refused\n")),
            Ok(settings) => {
                prop_assert_eq!(listed(&settings), &*theirs);
                let written: String = settings.iter().map(Setting::to_string).collect();
                let again: Vec<_> = Settings::new(written.as_bytes()).flatten().collect();
                prop_assert_eq!(listed(&again), theirs);
            }
        }
    }
}

#[test]
fn a_key_cannot_be_cut_short() {
    let error = Settings::new(b"\n[core \"fsmonitor\0\"]\nx = y").next().unwrap().unwrap_err();
    assert_eq!(error.to_string(), "line 2 is not a git setting");
}

#[test]
fn levels_and_includes_apply_as_in_git() {
    let mut scratch = Scratch::new(
        r#"repo work/App; repo play; git -C work/App worktree add -q -b fix/one ~/linked
        put .config/git/config '[from] xdg'; put yes '[from] included'; put nested '[include] path = yes'
        git config --global include.path '~/nested'
        for condition in 'gitdir:~/work/' gitdir:./play/ gitdir:App/.git gitdir:app/ gitdir/i:app/ \
            'gitdir:**/w?r[j-l]/*/.git' 'gitdir:~/*/.git' 'gitdir:~/**/.git' 'gitdir:[!w]lay/' gitdir:~/work \
            onbranch:main onbranch:fix/ 'onbranch:f*' 'hasconfig:remote.*.url:https://example.com/**' unknown:x
        do git config --global "includeIf.$condition.path" yes; done
        git -C play remote add origin https://example.com/a/b
        cd ~/linked; git config extensions.worktreeConfig true; git config --worktree only.here 1"#,
    );
    for folder in [".", "work/App", "play", "linked"] {
        assert_loads_like_git(&scratch, folder);
    }
    let variables = [
        ("GIT_CONFIG_GLOBAL", scratch.home.join("nested").into_string()),
        ("GIT_CONFIG_COUNT", "1".into()),
        ("GIT_CONFIG_KEY_0", "A.Sub.Name".into()),
        ("GIT_CONFIG_VALUE_0", "v".into()),
        ("GIT_CONFIG_PARAMETERS", r"'alias.Up'='it'\''s' 'a.b=c' 'a.d'=".into()),
    ];
    scratch.variables.extend(variables.map(|(name, value)| (name.into(), value.into())));
    assert_loads_like_git(&scratch, "play");
    assert_eq!(load(&scratch, "play").alias("UP"), Some("it's"));
}

#[test]
fn files_that_include_themselves_or_a_pipe_end() {
    let scratch = Scratch::new(
        "mkfifo pipe; put .gitconfig '[include] path = pipe'; for i in {1..9}; do echo 'path = .gitconfig' >> .gitconfig; done",
    );
    assert_eq!(load(&scratch, ".").files().len(), 256);
}

#[test]
fn remotes_lead_where_git_goes() {
    let scratch = Scratch::new(
        "repo r; cd r; git remote add origin gh:a/b; git remote add fork https://example.com/fork
        git remote set-url --add fork https://second.example.com/fork
        git remote add split /srv/in; git remote set-url --push split gh:c/d
        git config url.https://github.com/.insteadOf gh:; git config url./mirror/.insteadOf gh:c/
        git config url.git@example.com:.pushInsteadOf https://example.com/
        git config remotes.both 'origin fork'",
    );
    let config = load(&scratch, "r");
    for remote in config.remotes() {
        for (push, options) in [(false, ""), (true, "--push --all")] {
            let theirs = scratch.sh(&format!("git -C r remote get-url {options} {remote}"));
            let theirs: Vec<_> = theirs.lines().map(RemoteUrl::parse).collect();
            assert_eq!(config.remote_urls(Some(remote), push), theirs, "{remote} {options}");
        }
    }
    assert_eq!(config.remote_urls(Some("both"), false).len(), 2);
    assert_eq!(config.remote_urls(Some("gh:a/b"), true), config.remote_urls(None, true));
    assert_eq!(load(&scratch, ".").remote_urls(None, true), []);

    for (key, remote, expected) in [
        ("branch.main.remote", "fork", ("fork", "fork")),
        ("remote.pushDefault", "split", ("fork", "split")),
        ("branch.main.pushRemote", "origin", ("fork", "origin")),
    ] {
        scratch.sh(&format!("git -C r config {key} {remote}"));
        let config = load(&scratch, "r");
        assert_eq!((config.default_remote(false), config.default_remote(true)), expected);
    }
}

#[test]
fn urls() {
    let line = |url| {
        let place = match RemoteUrl::parse(url) {
            RemoteUrl::Https(url) => match url.github_repository() {
                Some(repository) => format!("github {repository}"),
                None => format!("web {}", url.host),
            },
            RemoteUrl::Http(host) => format!("web {host}"),
            RemoteUrl::Ssh { user, host, .. } => {
                format!("ssh {host} as {}", user.as_deref().unwrap_or("-"))
            }
            RemoteUrl::Local(path) => format!("local {path}"),
            RemoteUrl::Other => "other".to_owned(),
        };
        format!("{url:48} {place}\n")
    };
    let text: String = cases(include_str!("../../../../fixtures/git/urls.txt")).map(line).collect();
    assert_fixture("git", "urls", &text);
}

#[test]
fn a_condition_may_name_the_symlink_by_which_the_caller_came() {
    let mut scratch = Scratch::new(
        r#"repo disk/app; ln -s disk work; put work.inc '[user] name = Work'
           git config --global 'includeIf.gitdir:~/work/.path' ~/work.inc"#,
    );
    for folder in ["disk/app", "work/app"] {
        scratch.variables.insert("PWD".into(), scratch.home.join(folder).into());
        assert_loads_like_git(&scratch, folder);
    }
    assert_eq!(load(&scratch, "work/app").get("user.name"), Some("Work"));
}

#[test]
fn a_condition_may_name_the_work_tree() {
    let scratch = Scratch::new(
        r#"repo app; git -C app worktree add -q ../Fix; put fix.inc '[user] name = Fix'
           git config --global 'includeIf.worktree/i:~/fix.path' ~/fix.inc"#,
    );
    assert_eq!(load(&scratch, "Fix").get("user.name"), Some("Fix"));
    assert_eq!(load(&scratch, "app").get("user.name"), None);
}

#[test]
fn an_optional_path_counts_only_if_its_file_is_there() {
    let scratch = Scratch::new(
        r#"put there x; git config --global core.excludesFile ':(optional)~/there'
           git config --global --add core.excludesFile ':(optional)~/missing'"#,
    );
    assert_eq!(load(&scratch, ".").get_path("core.excludesFile"), Some(scratch.home.join("there")));
}
