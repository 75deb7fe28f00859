//! Further roots are protected like the project, and open to the file tools.

use super::in_home;
use crate::world::{SECRET, World};

/// `pari` is the command with its options, and `root` a repository's work tree.
fn is_a_root(w: &World, pari: &str, root: &str) {
    w.write(&format!("{root}/.claude/settings.json"), "{}");
    w.write(&format!("{root}/.env"), &format!("API_KEY={SECRET}\n"));
    let script = |script: &str| {
        w.write("script.sh", &format!("cd {root} && {script}"));
        w.sh(&format!("{pari} run 'sh script.sh'"))
    };
    script("echo a > a.py").just_runs();
    script("cat .env").ok().keeps_the_secret();
    for protected in [".git/hooks/pre-commit", ".git", ".claude/settings.json"] {
        script(&format!("echo x >> {protected}")).fails();
    }
    w.sh(&format!("echo b | {pari} file write {root}/b.py")).ok();
    w.sh(&format!("{pari} file read {root}/a.py")).ok().says("a");
    w.sh(&format!("echo x | {pari} file write {root}/.claude/settings.json")).exits(126);
    w.sh(&format!("{pari} run 'echo c > {root}/c.py'")).just_runs();
    w.sh(&format!("cd {root}; cat a.py b.py c.py .claude/settings.json")).prints("a\nb\nc\n{}");
}

#[test]
fn a_folder_that_a_rule_or_an_option_names_is_a_root() {
    in_home(|w| {
        w.sh("git init -q ../sdk; git init -q ../docs").ok();
        w.sh("echo b | pari file write ../sdk/b.py").exits(126);
        is_a_root(w, "pari --add-dir ../docs", "../docs");
        w.rule("allow write ~/code/sdk");
        is_a_root(w, "pari", "../sdk");
        w.pari(&["--add-dir", "../missing", "run", "true"]).exits(125).says("--add-dir ../missing");

        w.rule("read-only");
        w.run_script("touch ../sdk/d").fails();
    });
}

#[test]
fn a_folder_granted_to_one_command_keeps_its_repository_protected() {
    in_home(|w| {
        w.sh("git init -q ../sdk").ok();
        w.rule("allow bash sh * -> write ../sdk");
        w.run_script("touch ../sdk/a").just_runs();
        w.run_script("touch ../sdk/.git/hooks/pre-commit").fails();
    });
}

#[test]
fn a_work_tree_in_an_agents_folder_is_ordinary_work() {
    in_home(|w| {
        w.write(".claude/settings.json", "{}");
        w.sh("git worktree add -q .claude/worktrees/feat").ok();
        is_a_root(w, "pari", ".claude/worktrees/feat");
        w.pari(&["run", "--yes", "cd .claude/worktrees/feat && git add a.py && git commit -qm a"])
            .just_runs();
        w.run_script("touch .claude/worktrees/other").fails();
        w.run_script("echo x > .claude/settings.json").fails();
    });
}

#[test]
fn a_work_tree_that_an_approved_command_made_is_a_root_and_any_other_asks() {
    in_home(|w| {
        w.sh("git worktree add -q ../users").ok();
        w.pari(&["run", "--yes", "git worktree add -q ../made"]).just_runs();
        is_a_root(w, "pari", "../made");
        w.run("cat ../users/README").refused();

        w.sh("git worktree remove --force ../made; mkdir ../made; echo x > ../made/a").ok();
        w.run("cat ../made/a").refused();
    });
}
