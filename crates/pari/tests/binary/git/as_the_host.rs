//! Less common settings and layouts, with which git does in a sandbox what it does on the host.

use super::forge::Forge;
use crate::world::{SECRET, User, World, as_each_user};

#[test]
fn git_by_its_full_path_misses_no_hidden_file() {
    as_each_user(|w| {
        w.sh("mkdir secrets; echo a > secrets/a; echo .pari > .gitignore; git add .; git commit -qm a")
            .ok();
        w.rule("deny read secrets");
        w.run("cat secret?/a").fails();
        for git in ["git", "/usr/bin/git", "env /usr/bin/git -C ."] {
            w.run(&format!("{git} status --short; {git} diff --stat")).just_runs().prints("");
        }
    });
}

#[test]
fn a_setting_is_as_harmless_on_the_line_as_from_a_script() {
    let w = World::new(User::Ordinary);
    w.rule("allow bash git config");
    w.rule("allow bash sh set.sh * -> git-write");
    w.write("set.sh", r#"git config "$@""#);
    for (key, is_harmless) in [
        ("diff.noprefix", true),
        ("push.followTags", true),
        ("core.commentChar", true),
        ("rebase.autoSquash", true),
        ("core.sshCommand", false),
        ("pull.twohead", false),
    ] {
        for line in [format!("git config {key} 1"), format!("sh set.sh {key} 1")] {
            w.run(&line);
            let is_set = w.sh(&format!("git config --unset {key}")).code == 0;
            assert_eq!(is_set, is_harmless, "{line}");
        }
    }
}

#[test]
fn an_include_for_a_symlinked_folder_gives_its_author_and_signature() {
    as_each_user(|w| {
        w.sh(r#"ln -s "$(dirname "$PWD")" ~/work; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/work
                git config --global 'includeIf.gitdir:~/work/.path' '~/.gitconfig-work'
                set() { git config -f ~/.gitconfig-work "$@"; }
                set user.email ada@work.example; set commit.gpgSign true
                set gpg.format ssh; set user.signingKey ~/.ssh/work.pub"#)
            .ok();
        let commit = "git commit -q --allow-empty -m x";
        let last = "git log -1 --format=%ae; git cat-file commit HEAD | grep -c ^gpgsig || true";
        for (folder, expected) in
            [("~/work/project", "ada@work.example\n1"), (".", "ada@example.com\n0")]
        {
            w.sh(&format!("cd {folder}; {commit}; {last}")).prints(expected);
            w.sh(&format!("cd {folder}; pari run --yes '{commit}'")).just_runs();
            w.sh(last).prints(expected);
        }
    });
}

#[test]
fn a_reftable_branch_pulls_from_its_own_remote() {
    let mut f = Forge::new(User::Ordinary);
    f.variables.remove("GH_TOKEN");
    f.sh("git clone -q . ../other; git -C ../other commit -q --allow-empty -m theirs
          rm -r .git/logs; git refs migrate --ref-format=reftable
          git remote add other ../other; git fetch -q other; git branch -qu other/main")
        .ok();
    f.pari(&["check", "git pull"]).never_says("github");
    f.approved("git pull -q").just_runs();
    f.sh("git log -1 --format=%s").prints("theirs");
}

#[test]
fn a_tracked_dotenv_in_a_split_index_is_unchanged() {
    let w = World::new(User::Ordinary);
    w.write(".env.local", &format!("TOKEN={SECRET}\n"));
    w.sh("echo MODE=long-and-not-a-secret-1 > .env; touch -d '1 hour ago' .env
          echo .env.local > .gitignore; git add .; git commit -qm env
          git config core.splitIndex true; git update-index --split-index")
        .ok();
    w.run("git status --short; cat .env").just_runs().prints("MODE=long-and-not-a-secret-1");
    w.run("cat .env.local").keeps_the_secret();
}

#[test]
fn an_optional_excludes_file_still_ignores() {
    let w = World::new(User::Ordinary);
    w.sh("echo '*.log' > ~/.gitignore; touch a.log
          git config --global core.excludesFile ':(optional)~/.gitignore'")
        .ok();
    w.write(".env", &format!("TOKEN={SECRET}\n"));
    w.approved("echo more >> README && git add -A && git commit -qm x").just_runs();
    w.sh("git show --name-only --format=").prints("README");
}

#[test]
fn a_file_monitor_is_not_started() {
    let w = World::new(User::Ordinary);
    w.script(".git/hooks/fsmonitor", "echo no daemon >&2; exit 1");
    w.sh("git config core.fsmonitor .git/hooks/fsmonitor; git status --short").says("no daemon");
    w.run("echo more >> README; git status --short").just_runs().prints("M README");
    w.approved("git commit -qam x").just_runs().never_says("no daemon");
}

#[test]
fn what_only_looks_but_writes_in_git_runs_or_asks() {
    let w = World::new(User::Ordinary);
    w.sh("git switch -qc side; echo side > README; git commit -qam side; git switch -q main
          echo main > README; git commit -qam main; ! git merge -q side; echo both > README
          git commit -qam merge; git lfs install --local; git lfs track '*.bin'; echo x > a.bin
          git add .; git commit -qm lfs; echo y > a.bin")
        .ok();
    for line in [
        "git show --remerge-diff HEAD^",
        "git lfs status",
        "git lfs ls-files",
        "git lfs env >/dev/null",
        "git status --short",
        "git diff",
    ] {
        w.sh("rm -rf .git/lfs/tmp").ok();
        let outcome = w.run(line);
        let outcome = if outcome.code == 126 { w.approved(line) } else { outcome };
        outcome.just_runs().prints(w.sh(line).stdout.trim());
    }
}

#[test]
fn a_bare_layout_takes_new_work_trees_from_its_top() {
    as_each_user(|w| {
        w.sh("git clone -q --bare . ../top/.bare; echo 'gitdir: ./.bare' > ../top/.git").ok();
        let run = |line: &str| w.sh(&format!("cd ../top && pari run {line}"));
        run("--yes 'git worktree add -q feat'").just_runs();
        run("--yes 'cd feat && echo more >> README && git commit -qam more'").just_runs();
        w.sh("git -C ../top/feat log -1 --format=%s").prints("more");
        run(r#"'sh -c "touch .b*/hooks/post-commit"'"#).fails();
    });
}

#[test]
fn the_rule_for_rebase_covers_a_sed_that_only_rearranges_its_steps() {
    let w = World::new(User::Ordinary);
    w.sh("for n in 1 2 3; do echo $n > $n; git add $n; git commit -qm $n; done").ok();
    w.rule("allow bash git rebase");
    w.run(r#"GIT_SEQUENCE_EDITOR="sed -i '1a exec sh x'" git rebase -qi HEAD~3"#).refused();
    w.run(r#"GIT_SEQUENCE_EDITOR="sed -i '2,\$s/^pick/fixup/'" git rebase -qi HEAD~3"#).just_runs();
    w.sh("git log --format=%s; ls 3").prints("1\nstart\n3");
}

#[test]
fn a_rule_can_allow_a_scripted_interactive_rebase() {
    let w = World::new(User::Ordinary);
    w.sh("for n in 1 2 3; do echo $n > $n; git add $n; git commit -qm $n; done").ok();
    let line = r#"GIT_SEQUENCE_EDITOR="perl -pi -e 's/pick/drop/ if 2..2'" git rebase -qi HEAD~2"#;
    let rule = "allow bash git rebase -> git-write, env GIT_SEQUENCE_EDITOR";
    w.rule("allow bash git rebase");
    w.run(line).refused().says(rule);
    w.approved(line).just_runs();
    w.sh("git log --format=%s").prints("2\n1\nstart");
    w.rule(rule);
    w.run(line).just_runs();
    w.sh("git log --format=%s").prints("1\nstart");
}
