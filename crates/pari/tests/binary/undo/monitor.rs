//! The monitor's life: one for each project, replaced when it fails, and gone when it is not needed.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::{WORK, tree};
use crate::world::{User, World, eventually};

#[track_caller]
fn the_monitor(w: &World) -> Pid {
    eventually("there is one monitor", || w.monitors().len() == 1);
    w.monitors()[0]
}

#[test]
fn calls_at_once_share_one_monitor_that_holds_nothing_of_theirs() {
    let mut w = World::new(User::Ordinary);
    w.set("CALLERS_OWN", "value");
    w.sh("for n in 1 2 3 4 5 6; do pari run true 9>callers-file & done; wait").just_runs();
    let process = format!("/proc/{}", the_monitor(&w).as_raw_nonzero());
    w.sh(&format!("cat {process}/environ; readlink {process}/cwd")).prints("/");
    w.sh(&format!("readlink {process}/fd/*")).never_says("callers-file");
}

#[test]
fn a_monitor_that_is_killed_or_stopped_during_a_line_is_replaced_and_misses_nothing() {
    for signal in [Signal::KILL, Signal::STOP] {
        let w = World::new(User::Ordinary);
        w.sh(WORK).ok();
        let before = tree(&w);
        let line = "rm src/a; touch waits; read -r; rm -r src waits; echo changed > README";
        let mut command = w.command(&["pari", "run", line]);
        let pari = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        eventually("the line waits", || w.exists("waits"));
        let first = the_monitor(&w);
        kill_process(first, signal).unwrap();
        let output = pari.wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("pari undo"), "{output:?}");
        assert_ne!(the_monitor(&w), first);
        w.pari(&["undo"]).ok();
        assert_eq!(tree(&w), before);
    }
}

#[test]
fn a_line_whose_caller_is_killed_ends_and_can_be_undone() {
    let w = World::new(User::Ordinary);
    let mut pari = w.command(&["pari", "run", "rm README; sleep 1000"]).spawn().unwrap();
    eventually("it has run", || !w.exists("README"));
    pari.kill().unwrap();
    pari.wait().unwrap();
    eventually("its changes are recorded", || {
        w.sh("ls ~/.pari/projects/*/undo/steps/*").stdout.contains("steps")
    });
    w.write("users", "mine");
    w.pari(&["undo"]).ok();
    assert!(w.exists("README") && w.exists("users"));
}

#[test]
fn a_monitor_of_another_version_is_replaced() {
    let w = World::new(User::Ordinary);
    w.run("true").just_runs();
    let socket = w.sh("echo ~/.pari/projects/*/monitor.socket").stdout.trim().to_owned();
    // A real monitor answers a caller of another version with its own.
    let mut caller = UnixStream::connect(&socket).unwrap();
    caller.write_all(b"\x04\0\0\0\x030.0").unwrap();
    let mut answer = [0; 10];
    caller.read_exact(&mut answer).unwrap();
    assert_eq!(&answer[5..], env!("CARGO_PKG_VERSION").as_bytes());

    w.sh(&format!("rm {socket}")).ok();
    eventually("it ends with its socket", || w.monitors().is_empty());
    let older = "import socket, sys
server = socket.socket(socket.AF_UNIX); server.bind(sys.argv[1]); server.listen()
while True:
    caller = server.accept()[0]; caller.recv(4096); caller.send(b'\\x04\\0\\0\\0\\x030.0')";
    let mut older = w.command(&["python3", "-c", older, &socket]).spawn().unwrap();
    eventually("it listens", || std::fs::exists(&socket).unwrap());
    w.run("touch made").just_runs();
    assert_eq!(older.wait().unwrap().code(), None);
    w.pari(&["undo"]).ok().says("removed   made");
}

#[test]
fn a_monitor_ends_with_its_project_or_its_state() {
    for gone in ["../project", "~/.pari"] {
        let w = World::new(User::Ordinary);
        w.run("true").just_runs();
        the_monitor(&w);
        w.sh(&format!("rm -rf {gone}")).ok();
        eventually("it ends", || w.monitors().is_empty());
    }
}

#[test]
fn an_idle_monitor_is_never_woken() {
    let w = World::new(User::Ordinary);
    w.run("touch made").just_runs();
    let status = format!("/proc/{}/task/*/status", the_monitor(&w).as_raw_nonzero());
    let switches = format!("grep -h ctxt_switches {status}");
    eventually("it sleeps through a whole second", || {
        let twice =
            format!("one=$({switches}); sleep 1; test \"$one\" = \"$({switches})\" && echo same");
        w.sh(&twice).stdout.contains("same")
    });
}
