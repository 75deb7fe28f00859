#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

#[path = "../../git/tests/scratch/mod.rs"]
pub mod scratch;

use camino::{Utf8Path, Utf8PathBuf};
use pari_guard::{Allowed, Guard, Outcome, Purpose, SetAside, Watch, inspect_new, recover};
use scratch::{Scratch, assert_fixture, cases};

const REPOSITORY: &str = "repo app; repo lib; git init -q --bare remote; cd app
    git remote add origin ../remote; git submodule -q add ../lib lib; git commit -qm lib
    git worktree add -q ../linked; put .git/hooks/pre-commit old; git config core.pager old";

const PROJECT: &str = r#"mkdir -p app/shared; cd app; ln -s shared .cursor
    put .claude/settings.json '{"hooks":{"Stop":[{"command":"old"}]}}'
    put .gemini/settings.json '{"hooks":{"BeforeTool":["pari hook gemini"]}}'"#;

const SERVER: &str = r#"put app/.mcp.json '{"mcpServers":{"a":{"command":"x"}}}'"#;

fn state(scratch: &Scratch) -> Utf8PathBuf {
    scratch.home.join("state")
}

fn git(scratch: &Scratch, purpose: Purpose) -> Guard {
    let git_dirs = vec![scratch.home.join("app/.git")];
    let work_trees = ["app", "app/lib", "linked"].map(|name| scratch.home.join(name)).into();
    Guard::begin(&state(scratch), Watch::Git { git_dirs, work_trees, purpose }).unwrap()
}

fn settings(scratch: &Scratch, allowed: Allowed) -> Guard {
    let watch = Watch::Settings { project: scratch.home.join("app"), repository: None, allowed };
    Guard::begin(&state(scratch), watch).unwrap()
}

fn names(found: &[SetAside]) -> Vec<&str> {
    found.iter().map(|found| found.path.file_name().unwrap().to_str().unwrap()).collect()
}

/// Runs a case, and returns the guard's messages up to the place where each thing now is.
fn report(scratch: &Scratch, guard: Guard, case: &str, label: &str) -> String {
    scratch.sh(&format!("cd app; {case}"));
    let line = |found: &SetAside| {
        if let Outcome::Moved(kept) | Outcome::Edited(kept) = &found.outcome {
            assert!(kept.symlink_metadata().is_ok(), "{found}");
        }
        let message = found.to_string().replace(&format!("{}/", scratch.home), "");
        format!("    {label}{}\n", message.split("; ").next().unwrap())
    };
    guard.finish().unwrap().iter().map(line).collect()
}

#[test]
fn git_writes() {
    let run = |case: &str| {
        let scratch = Scratch::new(REPOSITORY);
        let messages = report(&scratch, git(&scratch, Purpose::default()), case, "");
        if !messages.is_empty() {
            let after = "cd app; git config core.pager; cat .git/hooks/pre-commit
                git -C lib status -s; git -C ../linked status -s; grep -Rl planted .git ../linked || :";
            assert_eq!(scratch.sh(after), "old\nold\n", "{case}");
        }
        format!("{case}\n{messages}")
    };
    let text: String = cases(include_str!("../../../../fixtures/guard/git.txt")).map(run).collect();
    assert_fixture("guard", "git", &text);
}

#[test]
fn agent_settings() {
    let run = |case: &str| {
        let under = |allowed, label| {
            let scratch = Scratch::new(PROJECT);
            let messages = report(&scratch, settings(&scratch, allowed), case, label);
            if !messages.is_empty() {
                scratch.sh(
                    "cd app; grep -q old .claude/settings.json; grep -q pari .gemini/settings.json
                    ! grep -Rs planted .[a-z]* opencode.json* | grep .",
                );
            }
            messages
        };
        assert_eq!(under(Allowed::Anything, ""), "", "{case}");
        format!(
            "{case}\n{}{}",
            under(Allowed::Nothing, "line: "),
            under(Allowed::GitUpdates, "git:  ")
        )
    };
    let text: String =
        cases(include_str!("../../../../fixtures/guard/settings.txt")).map(run).collect();
    assert_fixture("guard", "settings", &text);
}

#[test]
fn only_the_offending_keys_are_undone() {
    let scratch = Scratch::new(REPOSITORY);
    let guard = git(&scratch, Purpose::default());
    scratch.sh("cd app; git push -qu origin main; echo '# mine' >> .git/config; git config --add core.pager x");
    assert_eq!(names(&guard.finish().unwrap()), ["config"]);
    let after = "cd app; git config branch.main.remote; git config --get-all core.pager; grep mine .git/config";
    assert_eq!(scratch.sh(after), "origin\nold\n# mine\n");
}

#[test]
fn what_a_command_is_for_stays() {
    let scratch = Scratch::new(REPOSITORY);
    let none = Purpose::default;
    for (purpose, script) in [
        (
            Purpose { hooks: true, ..none() },
            "put .git/hooks/pre-push x; git config core.hooksPath .husky",
        ),
        (Purpose { keys: vec!["Core.Editor".into()], ..none() }, "git config core.editor vi"),
        (Purpose { rebase_exec: true, ..none() }, "git rebase -q --root --exec false || :"),
        (
            Purpose { template: Some(scratch.home.join("template")), ..none() },
            "put ~/template/hooks/post-merge x; git init -q --template ~/template",
        ),
    ] {
        let guard = git(&scratch, purpose);
        scratch.sh(&format!("cd app; {script}; git config core.askPass x"));
        let whys: Vec<_> = guard.finish().unwrap().into_iter().map(|found| found.why).collect();
        assert_eq!(whys, [pari_guard::Why::GitSettings(vec!["core.askpass".into()])], "{script}");
    }
}

#[test]
fn a_new_repository_is_checked_whole() {
    let scratch =
        Scratch::new(&format!("{REPOSITORY}; git clone -q --recurse-submodules . ../clone"));
    let inspect =
        |name| inspect_new(&scratch.home.join(name), &state(&scratch), Purpose::default()).unwrap();
    assert_eq!(inspect("clone/.git"), []);
    assert_eq!(names(&inspect("app/.git")), ["config", "pre-commit"]);
}

#[test]
fn what_the_user_changes_between_lines_stays() {
    let scratch = Scratch::new(PROJECT);
    assert_eq!(settings(&scratch, Allowed::Nothing).finish().unwrap(), []);
    scratch.sh(SERVER);
    assert_eq!(recover(&state(&scratch), &|| true), []);
    assert_eq!(settings(&scratch, Allowed::Nothing).finish().unwrap(), []);
}

#[test]
fn what_one_guard_accepts_another_does_not_undo() {
    for (allowed, inner_ends_first) in [(Allowed::GitUpdates, true), (Allowed::Anything, false)] {
        let scratch = Scratch::new(PROJECT);
        let mut guards = [settings(&scratch, Allowed::Nothing), settings(&scratch, allowed)];
        guards.rotate_left(usize::from(inner_ends_first));
        scratch.sh(SERVER);
        assert_eq!(guards.map(|guard| guard.finish().unwrap()), [[], []]);
        scratch.sh("test -f app/.mcp.json");
    }
}

#[test]
fn a_later_guard_neither_adopts_nor_restores_what_was_planted() {
    let scratch = Scratch::new(PROJECT);
    let line = settings(&scratch, Allowed::Nothing);
    scratch.sh(SERVER);
    let checkout = settings(&scratch, Allowed::GitUpdates);
    assert_eq!(line.finish().unwrap(), []);
    assert_eq!(names(&checkout.finish().unwrap()), [".mcp.json"]);
    scratch.sh("test ! -e app/.mcp.json");
}

#[test]
fn only_an_abandoned_guard_is_recovered() {
    let scratch = Scratch::new(REPOSITORY);
    let (abandoned, alive) =
        (git(&scratch, Purpose::default()), settings(&scratch, Allowed::Nothing));
    scratch.sh(&format!("put app/.git/hooks/pre-push x; {SERVER}"));
    assert_eq!(recover(&state(&scratch), &|| true), []);
    drop(abandoned);
    assert_eq!(names(&recover(&state(&scratch), &|| true)), ["pre-push"]);
    assert_eq!(recover(&state(&scratch), &|| true), []);
    drop(alive);
    assert_eq!(names(&settings(&scratch, Allowed::Anything).finish().unwrap()), [".mcp.json"]);
}

#[test]
fn many_guards_at_once_set_a_thing_aside_once() {
    let scratch = Scratch::new(PROJECT);
    let first = settings(&scratch, Allowed::Nothing);
    scratch.sh(SERVER);
    let lines =
        || (0..20).flat_map(|_| settings(&scratch, Allowed::Nothing).finish().unwrap()).count();
    let found: usize = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|_| scope.spawn(lines)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert_eq!((found, first.finish().unwrap()), (1, vec![]));
}

#[test]
fn nothing_is_moved_written_or_copied_through_a_link() {
    let scratch = Scratch::new(
        r#"put private/settings.json '{"env":{"A":"private"}}'; put theirs/settings.json '{"env":{"B":"c"}}'
        mkdir app; ln -s ~/private app/shared; ln -s shared app/.claude"#,
    );
    let guard = settings(&scratch, Allowed::Nothing);
    scratch.sh("ln -sfn ~/theirs app/shared");
    assert_eq!(names(&guard.finish().unwrap()), [".claude"]);
    assert_eq!(scratch.sh("ls -A app; cat theirs/*"), "shared\n{\"env\":{\"B\":\"c\"}}\n");
}

#[test]
fn the_state_folder_may_be_on_another_file_system() {
    let scratch = Scratch::new(PROJECT);
    let state = tempfile::tempdir_in("/dev/shm").unwrap();
    let watch = Watch::Settings {
        project: scratch.home.join("app"),
        repository: None,
        allowed: Allowed::Nothing,
    };
    let guard = Guard::begin(Utf8Path::from_path(state.path()).unwrap(), watch).unwrap();
    let case = r#"put .claude/skills/a x; ln -s x .codex; put .mcp.json '{"a":1}'"#;
    assert_eq!(report(&scratch, guard, case, "").lines().count(), 3);
    scratch.sh("cd app; test ! -e .claude/skills -a ! -L .codex -a ! -e .mcp.json");
}
