#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

#[path = "../../git/tests/scratch/mod.rs"]
pub mod scratch;

use camino::{Utf8Path, Utf8PathBuf};
use pari_guard::{
    Allowed, Approval, Guards, Lease, LeaseId, Outcome, Purpose, SetAside, Surroundings, Watch,
    inspect_new,
};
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

/// The guards of the project `app`, driven as the monitor drives them.
struct Project {
    root: Utf8PathBuf,
    state: Utf8PathBuf,
    guards: Guards,
}

impl Project {
    /// Everything that is there now is the user's, and is mounted for the commands to come.
    fn new(scratch: &Scratch) -> Self {
        Self::with_state(scratch, &state(scratch))
    }

    fn with_state(scratch: &Scratch, state: &Utf8Path) -> Self {
        std::fs::create_dir_all(state).unwrap();
        let mut project = Self {
            root: scratch.home.join("app"),
            state: state.into(),
            guards: Guards::open(state),
        };
        project.act(false, |guards, root, around| guards.review(root, around));
        project
    }

    /// The same, but no mount protects anything, as if it had all come while a command ran.
    fn unmounted(scratch: &Scratch) -> Self {
        std::fs::create_dir_all(state(scratch)).unwrap();
        let guards = Guards::open(&state(scratch));
        let mut project = Self { root: scratch.home.join("app"), state: state(scratch), guards };
        project.resolve(Approval::Given);
        project
    }

    fn act(
        &mut self,
        is_exposed: bool,
        work: impl FnOnce(&mut Guards, &Utf8Path, &mut Surroundings<'_>),
    ) {
        let own_git = self.root.join(".git");
        let mut around = Surroundings {
            is_exposed,
            is_root: true,
            own_git: Some(&own_git),
            approved: &[],
            was_renamed_over: &mut |_| false,
        };
        work(&mut self.guards, &self.root, &mut around);
    }

    fn review(&mut self) -> Vec<SetAside> {
        self.act(true, |guards, root, around| guards.review(root, around));
        self.guards.take_found()
    }

    fn resolve(&mut self, approval: Approval) -> Vec<SetAside> {
        self.act(true, |guards, root, around| guards.resolve(root, approval, around));
        self.guards.take_found()
    }

    fn lease(&mut self, lease: Lease) -> LeaseId {
        let id = LeaseId::random();
        self.guards.begin(id, lease, None).unwrap();
        id
    }

    fn settings(&mut self, settings: Allowed) -> LeaseId {
        self.lease(Lease { git: None, settings })
    }

    fn git(&mut self, purpose: Purpose) -> LeaseId {
        let git_dirs = vec![self.root.join(".git")];
        let work_trees =
            [".", "lib", "../linked"].map(|name| self.root.join(name).canonicalize_utf8().unwrap());
        let git = Some(Watch { git_dirs, work_trees: work_trees.into(), purpose });
        self.lease(Lease { git, settings: Allowed::Nothing })
    }

    fn finish(&mut self, id: LeaseId) -> Vec<SetAside> {
        self.guards.finish(id);
        self.guards.take_found()
    }

    /// Replaces the guards, as a new monitor would.
    fn reopen(&mut self) {
        self.guards.save().unwrap();
        self.guards = Guards::open(&self.state);
    }
}

fn names(found: &[SetAside]) -> Vec<&str> {
    found.iter().map(|found| found.path.file_name().unwrap().to_str().unwrap()).collect()
}

/// The guard's messages, up to the place where each thing now is.
fn report(scratch: &Scratch, found: &[SetAside], label: &str) -> String {
    let line = |found: &SetAside| {
        if let Outcome::Moved(kept) | Outcome::Held(kept) | Outcome::Edited(kept) = &found.outcome {
            assert!(kept.symlink_metadata().is_ok(), "{found}");
        }
        let message = found.to_string().replace(&format!("{}/", scratch.home), "");
        format!("    {label}{}\n", message.split("; ").next().unwrap())
    };
    found.iter().map(line).collect()
}

#[test]
fn git_writes() {
    let run = |case: &str| {
        let scratch = Scratch::new(REPOSITORY);
        let mut project = Project::new(&scratch);
        let lease = project.git(Purpose::default());
        scratch.sh(&format!("cd app; {case}"));
        let messages = report(&scratch, &project.finish(lease), "");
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
        let under = |allowed| {
            let scratch = Scratch::new(PROJECT);
            let mut project = Project::unmounted(&scratch);
            project.settings(allowed);
            scratch.sh(&format!("cd app; {case}"));
            let messages = report(&scratch, &project.review(), "line: ");
            if !messages.is_empty() {
                scratch.sh(
                    "cd app; grep -q old .claude/settings.json; grep -q pari .gemini/settings.json
                    ! grep -Rs -D skip --exclude='*.pari-held' --exclude-dir='*.pari-held' planted .[a-z]* opencode.json* | grep .",
                );
            }
            messages
        };
        assert_eq!(under(Allowed::Anything), "", "{case}");
        format!("{case}\n{}", under(Allowed::Nothing))
    };
    let text: String =
        cases(include_str!("../../../../fixtures/guard/settings.txt")).map(run).collect();
    assert_fixture("guard", "settings", &text);
}

#[test]
fn only_the_offending_keys_are_undone() {
    let scratch = Scratch::new(REPOSITORY);
    let mut project = Project::new(&scratch);
    let lease = project.git(Purpose::default());
    scratch.sh("cd app; git push -qu origin main; echo '# mine' >> .git/config; git config --add core.pager x");
    assert_eq!(names(&project.finish(lease)), ["config"]);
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
        (
            Purpose { rebase_commands: vec!["false".into()], ..none() },
            "git rebase -q --root --exec false || :",
        ),
        (
            Purpose { template: Some(scratch.home.join("template")), ..none() },
            "put ~/template/hooks/post-merge x; git init -q --template ~/template",
        ),
    ] {
        let mut project = Project::new(&scratch);
        let lease = project.git(purpose);
        scratch.sh(&format!("cd app; {script}; git config core.askPass x"));
        let whys: Vec<_> = project.finish(lease).into_iter().map(|found| found.why).collect();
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
fn what_no_command_can_have_changed_stays() {
    let scratch = Scratch::new(PROJECT);
    let mut project = Project::new(&scratch);
    scratch.sh(r#"put app/.claude/settings.json '{"disableAllHooks":true}'; put app/shared/hooks.json '{"hooks":{"stop":["x"]}}'"#);
    assert_eq!(project.review(), []);
    scratch.sh(SERVER);
    project.act(false, |guards, root, around| guards.review(root, around));
    assert_eq!(project.review(), []);

    // A folder that was made anew has lost its mount.
    scratch.sh(r#"rm -r app/.claude; put app/.claude/settings.local.json '{"env":{"A":"b"}}'"#);
    assert_eq!(names(&project.review()), ["settings.local.json"]);
}

#[test]
fn a_git_write_waits_for_a_person_unless_the_user_has_had_that_content() {
    let scratch = Scratch::new(&format!(
        "repo app; {SERVER}; cd app; git add .; git commit -qm x; git tag x; git checkout -q HEAD~"
    ));
    let mut project = Project::new(&scratch);
    let lease = project.settings(Allowed::GitUpdates);
    scratch.sh(r#"cd app; git checkout -q x; put opencode.json '{"plugin":["untracked"]}'"#);
    assert_eq!(names(&project.review()), ["opencode.json"]);
    assert_eq!(project.guards.unapproved().count(), 1);
    assert_eq!(project.resolve(Approval::Given), []);

    scratch.sh("cd app; git checkout -q HEAD~");
    assert_eq!(project.review(), []);
    scratch.sh("cd app; git checkout -q x");
    assert_eq!((project.review(), project.guards.unapproved().count()), (vec![], 0));

    scratch.sh("cd app; sed -i s/x/y/ .mcp.json");
    project.review();
    assert_eq!(names(&project.resolve(Approval::Refused)), [".mcp.json"]);
    assert_eq!(project.finish(lease), []);
}

#[test]
fn a_held_file_is_put_back_only_as_it_was_held() {
    let scratch = Scratch::new(PROJECT);
    let mut project = Project::new(&scratch);
    let file = project.root.join(".mcp.json");
    for is_tampered_with in [true, false] {
        scratch.sh(SERVER);
        assert_eq!(names(&project.review()), [".mcp.json"]);
        project.reopen();
        assert_eq!(project.guards.held().collect::<Vec<_>>(), [&file]);
        if is_tampered_with {
            scratch.sh("sed -i s/x/y/ app/.mcp.json.pari-held");
        }
        assert_eq!(project.guards.release(&file).is_err(), is_tampered_with);
        assert_eq!(file.exists(), !is_tampered_with);
    }
    scratch.sh("grep -r '\"y\"' state/set-aside");
}

#[test]
fn a_change_stays_if_any_open_lease_permits_it() {
    let scratch = Scratch::new(REPOSITORY);
    let mut project = Project::new(&scratch);
    let plain = project.git(Purpose::default());
    let installs = project.git(Purpose { hooks: true, ..Purpose::default() });
    scratch.sh("put app/.git/hooks/pre-push x");
    assert_eq!(project.finish(installs), []);
    assert_eq!(project.finish(plain), []);
}

#[test]
fn a_later_lease_does_not_adopt_what_was_planted() {
    let scratch = Scratch::new(REPOSITORY);
    let mut project = Project::new(&scratch);
    project.git(Purpose::default());
    scratch.sh("put app/.git/hooks/pre-push x");
    let installs = project.git(Purpose { hooks: true, ..Purpose::default() });
    assert_eq!(names(&project.finish(installs)), ["pre-push"]);
}

#[test]
fn a_successor_finishes_a_lease_and_knows_what_was_accepted() {
    let scratch = Scratch::new(REPOSITORY);
    let mut project = Project::new(&scratch);
    let lease = project.git(Purpose::default());
    project.reopen();
    scratch.sh(&format!("put app/.git/hooks/pre-push x; {SERVER}"));
    assert_eq!(names(&project.finish(lease)), ["pre-push"]);
    assert_eq!(names(&project.review()), [".mcp.json"]);
}

#[test]
fn nothing_is_moved_written_or_copied_through_a_link() {
    let scratch = Scratch::new(
        r#"put private/settings.json '{"env":{"A":"private"}}'; put theirs/settings.json '{"env":{"B":"c"}}'
        mkdir app; ln -s ~/private app/shared; ln -s shared app/.claude"#,
    );
    let mut project = Project::new(&scratch);
    scratch.sh("ln -sfn ~/theirs app/shared");
    assert_eq!(names(&project.review()), [".claude"]);
    assert_eq!(
        scratch.sh("ls -A app; cat theirs/*"),
        ".claude.pari-held\nshared\n{\"env\":{\"B\":\"c\"}}\n"
    );
}

#[test]
fn the_state_folder_may_be_on_another_file_system() {
    let scratch = Scratch::new(REPOSITORY);
    let state = tempfile::tempdir_in("/dev/shm").unwrap();
    let mut project = Project::with_state(&scratch, Utf8Path::from_path(state.path()).unwrap());
    let lease = project.git(Purpose::default());
    scratch.sh("cd app/.git; put hooks/pre-push x; ln -s x hooks/post-merge");
    assert_eq!(report(&scratch, &project.finish(lease), "").lines().count(), 2);
    scratch.sh("cd app/.git; test ! -e hooks/pre-push -a ! -L hooks/post-merge");
}
