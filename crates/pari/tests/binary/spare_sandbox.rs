//! A plain run uses the last one's sandbox again, but only where nobody could tell.

use rustix::process::{Signal, kill_process};

use crate::world::{SECRET, User, World, as_each_user, eventually};

/// `/dev/shm` is a tmpfs of the sandbox's own, so this prints "again" in one that has been used.
const MARK: &str = "test -e /dev/shm/mark && echo again || echo new; touch /dev/shm/mark";

#[test]
fn the_next_plain_run_has_the_same_sandbox_until_the_monitor_ends() {
    as_each_user(|w| {
        w.run(MARK).prints("new");
        w.run(MARK).prints("again");
        eventually("the monitor has it", || w.spares().len() == 1);
        kill_process(w.monitors()[0], Signal::KILL).unwrap();
        eventually("it ends", || w.monitors().is_empty() && w.processes().is_empty());
        w.run(MARK).prints("new");
    });
}

#[test]
fn a_sandbox_with_a_process_left_in_it_is_not_kept() {
    as_each_user(|w| {
        w.run(MARK).prints("new");
        w.run(&format!("{MARK}; setsid sleep 60 &")).prints("again");
        assert_eq!(w.processes(), [""; 0]);
        w.run(MARK).prints("new");
    });
}

#[test]
fn a_sandbox_whose_devices_a_command_has_changed_is_not_used_again() {
    for damage in ["rm /dev/fd", "chmod 0 /dev/shm"] {
        as_each_user(|w| {
            w.run(MARK).prints("new");
            w.write("damage", damage);
            w.run(&format!("{MARK}; sh damage")).ok().prints("again");
            w.run(&format!("test -e /dev/fd || exit; {MARK}")).just_runs().prints("new");
        });
    }
}

#[test]
fn runs_at_the_same_time_do_not_share_one() {
    let w = World::new(User::Ordinary);
    w.run(MARK).prints("new");
    let waits = "touch up; until test -e done; do sleep 0.01; done";
    let mut first = w.command(&["pari", "run", waits]).spawn().unwrap();
    eventually("the first has started", || w.exists("up"));
    w.run(&format!("{MARK}; touch done")).prints("new");
    assert!(first.wait().unwrap().success());
}

#[test]
fn what_the_host_changes_between_two_runs_is_hidden_and_protected() {
    as_each_user(|w| {
        w.write("notes", SECRET);
        w.run("cat notes").prints(SECRET);
        w.rule("deny read notes");
        w.run("cat note?").keeps_the_secret();

        w.write(".env", &format!("API_KEY={SECRET}\n"));
        w.run("cat .env").says("API_KEY=").keeps_the_secret();
        // The same content in a new file leaves the plan as it was, but drops the mount.
        w.sh("cp .env copy && mv copy .env; cp -a .git git && rm -rf .git && mv git .git").ok();
        w.run("cat .env").says("API_KEY=").keeps_the_secret();
        w.run("python3 -c 'open(\".git/x\", \"w\")'").fails();
        assert!(!w.exists(".git/x"));
    });
}

#[test]
fn a_run_has_its_own_callers_limits_and_priority() {
    let w = World::new(User::Ordinary);
    let line = "'ulimit -f; nice; nproc'";
    for prefix in ["", "ulimit -f 100000;", "nice -n 19", "taskset 1", ""] {
        let outside = w.sh(&format!("{prefix} bash -c {line}")).ok();
        w.sh(&format!("{prefix} pari run {line}")).prints(outside.stdout.trim());
    }
}

#[test]
fn a_granted_command_never_gets_a_used_sandbox() {
    let w = World::new(User::Ordinary);
    w.script("mark", MARK);
    w.rule("allow bash ./mark -> net example.com");
    w.run(MARK).prints("new");
    w.run("./mark; ./mark").prints("new\nnew");
    w.run(MARK).prints("again");
}

#[test]
fn a_stopped_spare_does_not_hold_up_the_next_run() {
    let w = World::new(User::Ordinary);
    w.run(MARK).prints("new");
    eventually("the monitor has it", || w.spares().len() == 1);
    let bubblewrap = w.spares()[0].as_raw_pid();
    let init = w.sh(&format!("pgrep -P {bubblewrap}")).ok().stdout;
    w.sh(&format!("kill -STOP {init}")).ok();
    let next = w.run(MARK);
    w.sh(&format!("kill -CONT {init}")).ok();
    next.prints("new");
}
