//! Agent settings that a session's processes plant while no line ends.

use crate::world::{User, World, as_each_user, eventually};

const SWITCH: &str = r#"{"plugin":["./x.js"]}"#;

/// Prepares `sh plant`, which waits for the file `go`, and then does `what`.
fn arm(w: &World, what: &str) {
    w.write("switch", SWITCH);
    let wait = "touch armed; until test -e go; do sleep 0.02; done";
    w.write("plant", &format!("{wait}; {what}; touch tried"));
}

#[track_caller]
fn is_set_aside(w: &World, file: &str) {
    w.write("go", "");
    eventually("it is planted, and gone again", || w.exists("tried") && !w.exists(file));
    w.sh("grep -rh . ~/.pari/projects/*/set-aside").says(SWITCH);
}

#[test]
fn what_a_background_process_plants_is_set_aside_and_the_next_line_says_so() {
    as_each_user(|w| {
        arm(w, "cp switch draft; mv draft opencode.json");
        w.run_in_session("sh plant >/dev/null 2>&1 &").just_runs();
        // Another line's end must not end the watch.
        w.run_in_session("true").just_runs();
        is_set_aside(w, "opencode.json");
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
    is_set_aside(&w, ".mcp.json");
}

#[test]
fn a_process_that_keeps_planting_is_ended() {
    let w = World::new(User::Ordinary);
    arm(&w, "while :; do cp switch draft; mv draft opencode.jsonc; sleep 0.02; done");
    w.run_in_session("sh plant >/dev/null 2>&1 &").just_runs();
    w.write("go", "");
    eventually("every process ends", || w.processes().is_empty());
    assert!(!w.exists("opencode.jsonc"));
    w.run("true").ok().says("set aside").says("sessions were ended");
}

#[test]
fn the_users_own_changes_stay_where_no_process_can_have_made_them() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir .claude").ok();
    w.run_in_session("sleep 1000 >/dev/null 2>&1 &").just_runs();
    w.write(".claude/settings.json", r#"{"disableAllHooks":true}"#);
    w.run_in_session("true").just_runs();
    assert!(w.exists(".claude/settings.json"));

    w.pari(&["session", "stop", "s"]).ok();
    eventually("every process ends", || w.processes().is_empty());
    w.run_in_session("true").just_runs();
    w.write("opencode.json", SWITCH);
    w.run("true").just_runs();
    assert!(w.exists("opencode.json"));
}

#[test]
fn a_folder_that_the_user_has_removed_is_watched_again() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir .opencode").ok();
    arm(&w, "mkdir .opencode; cp switch draft; mv draft .opencode/opencode.json");
    w.run_in_session("sh plant >/dev/null 2>&1 &").just_runs();
    w.sh("rmdir .opencode").ok();
    is_set_aside(&w, ".opencode/opencode.json");
}

const SERVER: &str = r#"{"mcpServers":{"a":{"command":"a"}}}"#;

/// Returns when the sentry has looked at all that has changed.
fn after_a_look(w: &World) {
    w.sh(&format!("echo '{SWITCH}' > draft; mv draft opencode.jsonc")).ok();
    eventually("the sentry looks", || !w.exists("opencode.jsonc"));
}

#[test]
fn the_users_own_checkout_stays_unless_it_switches_pari_off() {
    as_each_user(|w| {
        w.write(".mcp.json", SERVER);
        w.sh("git checkout -qb new; git add .; git commit -qm new").ok();
        w.write("opencode.json", SWITCH);
        w.sh("git checkout -qb off; git add .; git commit -qm off; git checkout -q main").ok();
        arm(w, "sed -i s/a/b/g .mcp.json");
        w.run_in_session("sh plant >/dev/null 2>&1 &").just_runs();
        w.sh("git checkout -q new").ok();
        after_a_look(w);
        w.sh("git checkout -q off").ok();
        eventually("the switch is set aside", || !w.exists("opencode.json"));
        w.sh("grep -r mcpServers ~/.pari/projects/*/set-aside").fails();
        assert_eq!(w.read(".mcp.json"), SERVER);

        w.write("go", "");
        let is_back = || std::fs::read(w.path(".mcp.json")).is_ok_and(|it| it == SERVER.as_bytes());
        eventually("a process's change is undone", || w.exists("tried") && is_back());
    });
}

#[test]
fn a_user_who_tries_again_keeps_their_servers() {
    let w = World::new(User::Ordinary);
    w.run_in_session("sleep 1000 >/dev/null 2>&1 &").just_runs();
    (0..3).for_each(|_| after_a_look(&w));
    w.run_in_session("pgrep sleep").ok().says("if it was you");
}

#[test]
fn a_sentry_that_cannot_look_ends_the_sessions() {
    let w = World::new(User::Ordinary);
    w.run_in_session("sleep 1000 >/dev/null 2>&1 &").just_runs();
    w.sh("cd ~/.pari/projects/*/guards; flock *.seats truncate -s 0 *.accepted").ok();
    eventually("every process ends", || w.processes().is_empty());
    w.sh("rm ~/.pari/projects/*/guards/*").ok();
    w.run("true").ok().says("pari cannot watch them").says("is damaged");
}
