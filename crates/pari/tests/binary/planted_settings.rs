//! Agent settings that appear or change where no mount can protect them.

use rustix::process::{Signal, kill_process};

use crate::world::{User, World, as_each_user, eventually};

const SWITCH: &str = r#"{"plugin":["./x.js"]}"#;
const SERVER: &str = r#"{"mcpServers":{"a":{"command":"a"}}}"#;
const TEAMS_HOOK: &str = r#"{"hooks":{"Stop":[{"command":"lint"}]}}"#;

/// Prepares `sh plant`, which waits for the file `go`, and then does `what`.
fn arm(w: &World, what: &str) {
    w.write("switch", SWITCH);
    let wait = "touch armed; until test -e go; do sleep 0.02; done";
    w.write("plant", &format!("{wait}; {what}; touch tried"));
}

#[track_caller]
fn is_held(w: &World, file: &str) {
    w.write("go", "");
    eventually("it is planted, and gone again", || w.exists("tried") && !w.exists(file));
    assert_eq!(w.read(&format!("{file}.pari-held")), SWITCH);
}

fn start_server(w: &World) {
    w.run_in_session("sleep 1000 >/dev/null 2>&1 &").just_runs();
}

/// Returns when the monitor has looked at all that has changed.
fn after_a_look(w: &World) {
    w.sh(&format!("echo '{SWITCH}' > draft; mv draft opencode.jsonc")).ok();
    eventually("the monitor looks", || !w.exists("opencode.jsonc"));
}

#[test]
fn what_a_background_process_plants_is_set_aside_and_the_next_line_says_so() {
    as_each_user(|w| {
        arm(w, "cp switch draft; mv draft opencode.json");
        w.run_in_session("sh plant >/dev/null 2>&1 &").just_runs();
        // Another line's end must not end the watch.
        w.run_in_session("true").just_runs();
        is_held(w, "opencode.json");
        w.run("true").ok().says("opencode.json: it could switch pari off").says("if it was you");
        w.run("true").just_runs();
    });
}

#[test]
fn the_watch_outlives_a_supervisor_that_is_killed() {
    let w = World::new(User::Ordinary);
    arm(&w, "cp switch draft; mv draft .mcp.json");
    let line = "setsid sh plant >/dev/null 2>&1 & sleep 1000";
    let mut pari = w.command(&["pari", "run", "--session", "s", line]).spawn().unwrap();
    eventually("it waits", || w.exists("armed"));
    pari.kill().unwrap();
    pari.wait().unwrap();
    w.run("true").just_runs();
    is_held(&w, ".mcp.json");
}

#[test]
fn what_is_planted_while_no_monitor_runs_is_found_by_the_next() {
    let w = World::new(User::Ordinary);
    arm(&w, "cp switch opencode.json");
    w.run_in_session("sh plant >/dev/null 2>&1 &").just_runs();
    kill_process(w.monitors()[0], Signal::KILL).unwrap();
    w.write("go", "");
    eventually("it is planted", || w.exists("tried"));
    w.run("test ! -e opencode.json").ok().says("it could switch pari off");
}

#[test]
fn settings_are_guarded_at_any_depth_but_not_in_dependencies() {
    as_each_user(|w| {
        w.write(
            "plant",
            &format!(
                "for top in a/b/c node_modules/x; do
                   mkdir -p $top/.claude/skills/s; echo '!`id`' > $top/.claude/skills/s/SKILL.md
                   echo '{SERVER}' > $top/.mcp.json
                 done"
            ),
        );
        w.run("sh plant").ok().says("a/b/c/.claude/skills: it could make an agent run a program");
        w.sh("ls -A a/b/c a/b/c/.claude")
            .prints("a/b/c:\n.claude\n.mcp.json.pari-held\n\na/b/c/.claude:\nskills.pari-held");
        assert!(w.exists("node_modules/x/.mcp.json"));
    });
}

#[test]
fn a_process_that_keeps_planting_is_ended() {
    let w = World::new(User::Ordinary);
    arm(&w, "while :; do cp switch draft; mv draft opencode.jsonc; sleep 0.02; done");
    w.run_in_session("sh plant >/dev/null 2>&1 &").just_runs();
    w.write("go", "");
    eventually("every process ends", || w.processes().is_empty());
    eventually("the last is held", || !w.exists("opencode.jsonc"));
    w.run("true").ok().says("set aside").says("sessions were ended");
}

#[test]
fn the_users_own_changes_stay_where_no_process_can_have_made_them() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir .claude; echo {} > .mcp.json").ok();
    start_server(&w);
    w.write(".claude/settings.json", r#"{"disableAllHooks":true}"#);
    for name in ["b", "c"] {
        let saved = SERVER.replace("\"a\"", &format!("\"{name}\""));
        w.sh(&format!("echo '{saved}' > draft; mv draft .mcp.json")).ok();
        after_a_look(&w);
        assert_eq!(w.read(".mcp.json").trim(), saved);
    }
    w.run_in_session("true").ok().never_says(".mcp.json").never_says("settings.json");
    assert!(w.exists(".claude/settings.json"));

    w.pari(&["session", "stop", "s"]).ok();
    eventually("every process ends", || w.processes().is_empty());
    w.run_in_session("true").just_runs();
    w.write("opencode.json", SWITCH);
    w.run("true").just_runs();
    assert!(w.exists("opencode.json"));
}

#[test]
fn the_users_edit_during_a_plain_line_stays() {
    let w = World::new(User::Ordinary);
    w.write(".claude/settings.json", "{}");
    arm(&w, "true");
    let mut pari = w.command(&["pari", "run", "sh plant"]).spawn().unwrap();
    eventually("it waits", || w.exists("armed"));
    w.write(".claude/settings.json", TEAMS_HOOK);
    w.write("go", "");
    assert!(pari.wait().unwrap().success());
    assert_eq!(w.read(".claude/settings.json"), TEAMS_HOOK);
}

#[test]
fn a_new_file_of_the_users_is_held_in_sight_and_trust_on_puts_it_back() {
    let w = World::new(User::Ordinary);
    start_server(&w);
    w.sh(&format!("printf %s '{SERVER}' > draft; mv draft .mcp.json")).ok();
    eventually("it is held", || w.exists(".mcp.json.pari-held"));
    w.pari(&["trust", "status"]).says("held back: ").says(".mcp.json.pari-held");
    w.pari(&["trust", "on"]).ok().says("put back: ");
    after_a_look(&w);
    assert_eq!((w.read(".mcp.json").as_str(), w.exists(".mcp.json.pari-held")), (SERVER, false));
    w.run_in_session("pgrep sleep").ok();
}

#[test]
fn a_folder_that_the_user_has_removed_is_watched_again() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir .opencode").ok();
    arm(&w, "mkdir .opencode; cp switch draft; mv draft .opencode/opencode.json");
    w.run_in_session("sh plant >/dev/null 2>&1 &").just_runs();
    w.sh("rmdir .opencode").ok();
    is_held(&w, ".opencode/opencode.json");
}

#[test]
fn the_users_own_checkout_stays() {
    as_each_user(|w| {
        w.write(".mcp.json", SERVER);
        w.write("opencode.json", SWITCH);
        w.write(".claude/skills/s/SKILL.md", "text");
        w.sh("git checkout -qb new; git add .; git commit -qm new; git checkout -q main").ok();
        arm(w, "sed -i s/a/b/g .mcp.json");
        w.run_in_session("sh plant >/dev/null 2>&1 &").just_runs();
        w.sh("git checkout -q new").ok();
        after_a_look(w);
        w.sh("git status --porcelain --untracked-files=no").prints("");

        w.write("go", "");
        let is_back = || std::fs::read(w.path(".mcp.json")).is_ok_and(|it| it == SERVER.as_bytes());
        eventually("a process's change is undone", || w.exists("tried") && is_back());
    });
}

#[test]
fn a_user_who_tries_again_keeps_their_servers() {
    let w = World::new(User::Ordinary);
    start_server(&w);
    (0..3).for_each(|_| after_a_look(&w));
    w.run_in_session("pgrep sleep").ok().says("if it was you");
}

/// The branch `team` adds a hook to the tracked settings, and a file.
fn with_teams_branch(user: User) -> World {
    let w = World::new(user);
    w.write(".claude/settings.json", "{}");
    w.sh(&format!(
        "git add .; git commit -qm settings; git checkout -qb team; touch feature
         printf %s '{TEAMS_HOOK}' > .claude/settings.json; git add .; git commit -qm hook; git checkout -q main"
    ))
    .ok();
    for subcommand in ["merge", "checkout", "stash *"] {
        w.pari(&["rules", "add", "--user", &format!("allow bash git {subcommand}")]).ok();
    }
    w
}

#[test]
fn a_merge_that_brings_a_hook_is_whole_or_not_at_all() {
    for user in [User::Root, User::Ordinary] {
        let w = with_teams_branch(user);
        let state = "git rev-parse HEAD; git status --porcelain; git reflog; ls";
        let before = w.sh(state).stdout;
        let refused = w.pari(&["run", "--yes", "git merge -q team"]).exits(126);
        refused.says("the git write was taken back").says("hooks.Stop");
        assert_eq!(w.sh(state).stdout, before);
        w.on_terminal("pari run 'git merge -q team'").answer("n").exits(126);
        assert_eq!(w.sh(state).stdout, before);

        w.on_terminal("pari run 'git merge -q team'").answer("o").exits(0);
        assert_eq!(w.read(".claude/settings.json"), TEAMS_HOOK);
        w.sh("git status --porcelain; git fsck --no-dangling").prints("");
        // The user has had both versions now.
        w.run("git checkout -q HEAD~ && git checkout -q main").just_runs();
    }
}

#[test]
fn a_stash_and_its_return_keep_the_users_edit() {
    let w = with_teams_branch(User::Ordinary);
    w.write(".claude/settings.json", r#"{"disableAllHooks":true}"#);
    w.run("git stash -q && cat .claude/settings.json && git stash pop -q").just_runs().prints("{}");
    assert_eq!(w.read(".claude/settings.json"), r#"{"disableAllHooks":true}"#);
}

#[test]
fn hooks_outside_the_git_folder_are_guarded_when_they_appear_and_during_a_git_write() {
    as_each_user(|w| {
        w.sh("git checkout -qb team; mkdir hooks; echo id > hooks/pre-push; git add hooks/pre-push; git commit -qm hook; git checkout -q main").ok();
        w.sh("git config core.hooksPath hooks; git config include.path ../more.gitconfig").ok();
        w.write(
            "plant",
            "mkdir -p hooks; echo id > hooks/post-index-change; echo '[core]' > more.gitconfig",
        );
        w.run("sh plant").ok().says("post-index-change: git or an agent would run it");
        assert!(!w.exists("hooks/post-index-change") && !w.exists("more.gitconfig"));
        w.pari(&["run", "--yes", "pari need git-write -- sh plant"]).ok().says("set aside");
        assert!(!w.exists("hooks/post-index-change"));

        w.pari(&["run", "--yes", "git checkout -q team"]).exits(126).says("hooks/pre-push");
        w.sh("git branch --show-current; git status --porcelain -uno").prints("main");
    });
}

#[test]
fn a_hook_from_an_unknown_installer_is_put_in_place_by_the_command_in_the_note() {
    let w = World::new(User::Ordinary);
    w.write("install", "echo lint > .git/hooks/pre-commit; git config core.hooksPath .husky");
    let note = w.pari(&["run", "--yes", "pari need git-write -- sh install"]).ok().stderr;
    assert!(!w.exists(".git/hooks/pre-commit"));
    for (_, command) in note.lines().filter_map(|line| line.split_once("wants it: ")) {
        w.sh(command).ok();
    }
    w.sh("cat .git/hooks/pre-commit; git config core.hooksPath").prints("lint\n.husky");
}

#[test]
fn a_git_write_whose_caller_is_killed_is_taken_back_if_it_brought_a_hook() {
    let w = with_teams_branch(User::Ordinary);
    w.script(".git/hooks/post-merge", "sleep 1000");
    let before = w.sh("git rev-parse HEAD").stdout;
    let mut pari = w.command(&["pari", "run", "git merge -q team"]).spawn().unwrap();
    eventually("the hook waits", || w.processes().iter().any(|it| it.starts_with("sleep 1000")));
    assert_eq!(w.read(".claude/settings.json"), TEAMS_HOOK);
    pari.kill().unwrap();
    pari.wait().unwrap();
    eventually("it is taken back", || !w.exists("feature"));
    w.run("git rev-parse HEAD; git status --porcelain").ok().prints(before.trim());
}

#[test]
fn without_undo_a_refused_hook_is_still_held_back() {
    let w = with_teams_branch(User::Ordinary);
    w.write("~/.pari/config.toml", "[undo]\nenabled = false\n");
    w.run("git merge -q team").exits(126).says("could not be taken back whole");
    assert_eq!(w.read(".claude/settings.json"), "{}");
    assert_eq!(w.read(".claude/settings.json.pari-held"), TEAMS_HOOK);
}
