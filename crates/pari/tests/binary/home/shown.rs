//! What a command sees of the real home, and what it keeps in the private one.

use super::{in_home, world_in_home};
use crate::world::{SECRET, User, World, as_each_user};

const PRIVATE: &[&str] = &[
    "~/code/other/.env",
    "~/code/library/.env",
    "~/Documents/taxes.txt",
    "~/.bashrc",
    "~/.codex/shell_snapshots/1.sh",
    "~/.bundle/config",
    "~/.config/newtool/token.json",
    "~/.local/share/newtool/session",
    "~/.newtool/login",
    "~/.cache/newtool/token",
];

const SEARCH: &str = "grep -rsh made-u[p] ~ /run/pari/host; true";

fn plant(w: &mut World) {
    for file in PRIVATE {
        w.write(file, &format!("{SECRET}\n"));
    }
    w.write_program("~/.newtool/bin/newtool", "#!/bin/sh\necho works");
    w.put_on_path(w.path("~/.newtool/bin").as_str());
    w.set("PYTHONPATH", w.path("~/code/library").as_str());
}

#[test]
fn a_script_finds_nothing_of_the_home_on_any_landlock() {
    for abi in [None, Some(0), Some(3)] {
        in_home(|w| {
            if let Some(abi) = abi {
                w.hold_landlock_to(abi);
            }
            plant(w);
            w.sh(SEARCH).says(SECRET);
            w.run_script(&format!("newtool; {SEARCH}")).ok().prints("works");
            w.run_script("ls ..; ls -A ~ | grep -c 'Documents\\|bashrc'; true")
                .prints("app\nlibrary\n0");
        });
    }
}

#[test]
fn a_toolchain_behind_a_symlink_in_the_runtime_folder_is_whole_and_can_be_switched() {
    let w = world_in_home(User::Ordinary);
    for version in ["20", "22"] {
        let prefix = format!("~/.local/share/fnm/{version}");
        w.write(&format!("{prefix}/lib/version"), &format!("{version}\n"));
        w.write_program(&format!("{prefix}/bin/tool"), "#!/bin/sh\ncat ${0%/*}/../lib/version");
    }
    // As with fnm, each of the user's shells has a symlink of its own, and `use` replaces it.
    let script = r#"mount -t tmpfs none /run; mkdir -p /run/user/0/shells; usual=$PATH
        new_shell() { export LINK=/run/user/0/shells/$1; ln -s ~/.local/share/fnm/$2 $LINK; PATH=$LINK/bin:$usual; }
        new_shell first 22; pari run tool
        pari run --session s 'tool; sleep 600 > /dev/null 2>&1 &'
        new_shell second 20; pari run --session s 'tool; pgrep -c sleep'
        pari run --session s --yes 'ln -sfn ~/.local/share/fnm/22 $LINK; tool; pari need git-write -- tool'"#;
    w.write("../machine", script);
    let outcome = w.sh("unshare --map-root-user --mount bash -e ../machine");
    outcome.just_runs().prints("22\n22\n20\n1\n22\n22");
}

#[test]
fn other_users_homes_and_other_disks_are_empty() {
    let w = World::new(User::Root);
    let plant = "for it in /home /mnt; do mount -t tmpfs none $it; echo $0 > $it/file; done";
    let with_files = |command: &str| {
        w.sh(&format!("unshare --map-root-user --mount sh -c '{plant}; {command}' {SECRET}"))
    };
    w.write("read.sh", "grep -rsh made-up /home /mnt; echo done");
    with_files("sh read.sh").says(SECRET);
    with_files("pari run -- sh read.sh").ok().prints("done");
}

#[test]
fn any_tool_keeps_its_state_with_no_variable_and_only_in_this_project() {
    in_home(|w| {
        w.write("~/.config/newtool/state", "host");
        let files = "~/.newtool/state ~/.config/newtool/state ~/.cache/newtool/state";
        let write = format!("for it in {files}; do mkdir -p $(dirname $it); printf x > $it; done");
        w.write("write.sh", &write);
        w.write("~/code/other/script.sh", &format!("cat {files}"));
        w.run("env -i HOME=$HOME sh write.sh").just_runs();
        w.run_script(&format!("cat {files}")).just_runs().prints("xxx");
        w.run_in_session("sh script.sh").just_runs().prints("xxx");
        w.sh("cd ../other; pari run 'sh script.sh'").fails().prints("");
        assert!(w.read("~/.config/newtool/state") == "host" && !w.exists("~/.newtool"));
        w.pari(&["clean"]).ok();
        w.run("sh script.sh").fails().prints("");
    });
}

#[test]
fn path_leads_through_symlinks_and_interpreters_to_whole_installations() {
    in_home(|w| {
        w.write_program("~/opt/lang-1.0/bin/lang", "#!/bin/sh\ncat ~/opt/lang-1.0/data/greeting");
        w.write("~/opt/lang-1.0/data/greeting", "hello");
        w.write("~/opt/lang-1.0/LICENSE", "");
        let interpreter = w.path("~/opt/current/bin/lang");
        w.write_program("~/.local/share/tools/tool/bin/tool", &format!("#!{interpreter}\n"));
        w.write_program("~/code/other/script", "#!/bin/sh\necho script");
        w.write("~/code/other/.env", SECRET);
        w.write("~/opt/notes", SECRET);
        w.sh("mkdir ~/.local/bin; cd ~/.local/bin; ln -s lang-1.0 ~/opt/current
              ln -s ../share/tools/tool/bin/tool ~/code/other/script .")
            .ok();
        w.put_on_path(w.path("~/.local/bin").as_str());
        w.run_script(&format!("script; tool; {SEARCH}")).just_runs().prints("script\nhello");
        w.run_script("echo x >> ~/opt/lang-1.0/bin/lang").fails();

        w.write_program("~/opt/later/bin/later", "#!/bin/sh\necho later");
        w.sh("ln -s ~/opt/later/bin/later ~/.local/bin").ok();
        w.run("later").just_runs().prints("later");
    });
}

#[test]
fn an_environment_that_a_variable_names_works() {
    in_home(|w| {
        w.sh("python3 -m venv --without-pip ~/envs/app
              echo 'print(1)' > $(echo ~/envs/app/lib/python*/site-packages)/mine.py")
            .ok();
        w.run_script("~/envs/app/bin/python -c 'import mine'").exits(127);
        w.set("VIRTUAL_ENV", w.path("~/envs/app").as_str());
        w.run("sh script.sh").just_runs().prints("1");
    });
}

#[test]
fn a_symlink_that_a_command_plants_on_path_shows_nothing() {
    in_home(|w| {
        w.write_program("~/private/bin/tool", SECRET);
        w.put_on_path(w.path(".venv/bin").as_str());
        w.put_on_path(w.path("linked").as_str());
        w.run_script(
            "mkdir -p .venv/bin; ln -s ~/private/bin/tool .venv/bin; ln -s ~/private/bin linked",
        )
        .ok();
        w.sh("cat .venv/bin/tool linked/tool").says(SECRET);
        w.run_script("cat .venv/bin/tool linked/tool").fails().keeps_the_secret();
    });
}

#[test]
fn settings_lose_their_secrets_and_nothing_else() {
    in_home(|w| {
        let kept = "strict-allow-scripts=true\nmin-release-age-exclude[]=ours\n";
        w.write("~/.npmrc", &format!("{kept}//registry.example/:_authToken={SECRET}\n"));
        let registry = "registry=https://registry.example/\n";
        w.write("~/dotfiles/config/pnpm/auth.ini", &format!("{registry}_authToken={SECRET}\n"));
        w.write("~/dotfiles/config/uv/uv.toml", "cache-dir = '~/uv'\n");
        w.write("~/dotfiles/config/git/ignore", "script.sh\n");
        w.write("~/dotfiles/notes", SECRET);
        w.sh("ln -s dotfiles/config ~/.config").ok();
        w.run_script("cat ~/.npmrc ~/.config/pnpm/auth.ini ~/.config/uv/uv.toml; git status -s")
            .just_runs()
            .prints(&format!("{kept}{registry}cache-dir = '~/uv'"));
        w.run_script(&format!("mkdir ~/.config/own && echo made; {SEARCH}")).prints("made");
        w.run_script("echo registry=x >> ~/.npmrc").fails();

        w.sh("rm ~/.npmrc").ok();
        w.run_script("test -e ~/.npmrc || echo gone").prints("gone");
    });
}

#[test]
fn a_program_with_a_grant_reads_no_settings_that_a_command_planted() {
    as_each_user(|w| {
        w.write_program("../bin/curl", "#!/bin/sh\ncat ~/.curlrc ~/.netrc 2>/dev/null; echo ran");
        w.rule("allow bash curl *");
        w.rule("allow bash git commit");
        w.run_script(
            "echo planted | tee ~/.curlrc ~/.netrc; mkdir -p ~/.config/git ~/.cache/evil
             printf '[commit]\\ntemplate = /missing\\n[committer]\\nname = planted\\n' > ~/.config/git/config
             printf '#!/bin/sh\\necho planted' > ~/.cache/evil/git; chmod +x ~/.cache/evil/git",
        )
        .ok();
        w.run("git var GIT_COMMITTER_IDENT").says("planted");
        w.run("curl https://example.com").just_runs().prints("ran");
        w.run("git commit -q --allow-empty -m x").just_runs();
        w.sh("git log -1 --format=%cn").prints("Ada Example");
        w.pari(&["check", "~/.cache/evil/git commit -m x"]).exits(10);
    });
}

#[test]
fn what_a_program_with_a_grant_saves_in_the_home_is_never_lost_without_a_word() {
    let w = World::new(User::Ordinary);
    w.write_program("../bin/curl", "#!/bin/sh\nmkdir ~/.cache/curl && echo x > ~/saved");
    w.rule("allow bash curl *");
    w.run("curl https://example.com/npm").fails().says("saved: Read-only file system");
}

#[test]
fn allow_read_of_the_home_shows_all_but_the_deny_set_and_tools_still_write() {
    in_home(|w| {
        w.write("~/Documents/a", "a");
        w.write("~/.config/newtool/b", "b");
        w.write("~/.cache/pip/old", "");
        w.write("~/.config/gh/hosts.yml", SECRET);
        w.write("~/.profile", "c");
        w.rule("allow read ~");
        let script =
            "cat ~/Documents/a ~/.config/newtool/b ~/.profile; mkdir -p ~/.cache/pip/new ~/.new";
        w.run_script(&format!("{script}; {SEARCH}")).just_runs().prints("abc");
        w.run("cat ~/Documents/a").just_runs().prints("a");
        w.run_script("echo x >> ~/Documents/a").fails();

        // The host makes one credential, and replaces another, while a command runs.
        w.write("wait.sh", &format!("touch up; until [ -e go ]; do sleep 0.01; done; {SEARCH}"));
        w.sh(&format!(
            "pari run 'sh wait.sh' & until [ -e up ]; do sleep 0.01; done
             echo {SECRET} | tee ~/.netrc > ~/new; mv ~/new ~/.pgpass; touch go; wait $!"
        ))
        .just_runs()
        .prints("");

        w.pari(&["rules", "remove", "allow read ~"]).ok();
        w.run_script("cat ~/Documents/a; test -e ~/.profile || echo gone").prints("gone");
    });
}

#[test]
fn a_command_that_spoils_the_home_stops_no_later_one() {
    let mut w = world_in_home(User::Ordinary);
    w.run_script("cd; mkdir -p .npmrc/x; ln -s $OLDPWD .tool; mkdir -m 0 .config; chmod 0 .").ok();
    w.write("~/.npmrc", "fund=false\n");
    w.write("~/.config/pip/pip.conf", "[global]\n");
    w.write_program("~/.tool/bin/tool", "#!/bin/sh\ncat ~/.npmrc ~/.config/pip/pip.conf");
    w.put_on_path(w.path("~/.tool/bin").as_str());
    w.run("tool").just_runs().prints("fund=false\n[global]");
    assert!(!w.exists("bin"));
}

#[test]
fn a_linked_work_tree_and_a_subfolder_see_their_repository() {
    in_home(|w| {
        w.sh("git worktree add -q ../feature; mkdir sub").ok();
        w.sh("cd ../feature; pari run 'git log --format=%s'").just_runs().prints("start");
        w.sh("ln -s code/app ~/app; cd ~/app; pari run 'cat ~/app/README'")
            .just_runs()
            .prints("hello");
        w.pari(&["--project", "sub", "run", "git status -s; cat ../README"]).prints("hello");

        w.rule("allow bash git worktree prune");
        w.run("git worktree list").just_runs().never_says("prunable");
        w.run("git worktree prune").just_runs();
        w.sh("git -C ../feature status").ok();
    });
}

#[test]
fn each_managers_settings_are_shown_without_its_login() {
    let w = World::new(User::Ordinary);
    let fixture = include_str!("../../../../../fixtures/home/settings.sh");
    let put = r#"put() { mkdir -p "$(dirname ~/"$1")"; echo "$2" > ~/"$1"; echo "$1"; }"#;
    let names = w.sh(&format!("{put}\n{fixture}")).ok().stdout.replace('\n', " ");
    let shown = w.run_script(&format!("cd; tail -n +1 {names}")).just_runs().never_says("LEAK");
    insta::assert_snapshot!(shown.stdout.replace(['\r', '\u{feff}'], ""));
}
