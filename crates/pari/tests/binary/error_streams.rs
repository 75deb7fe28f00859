//! The note is found in the error text, and that text still reaches the caller as it was written.

use crate::world::{SECRET, User, World, as_each_user};

const NOTE: &str = "blocked a write to .git";

fn world_with_a_blocked_script() -> World {
    let w = World::new(User::Ordinary);
    w.write("script", "touch .git/x");
    w
}

#[test]
fn the_note_is_found_on_every_kind_of_stream() {
    let w = world_with_a_blocked_script();
    for call in [
        "pari run 'sh script' 2>&1 | cat",
        "pari run 'sh script' > log 2>&1 || cat log",
        "echo old > log; pari run 'sh script' 2>> log || cat log",
        "pari run 'sh script 2>&1 | tail -1'",
        "pari run 'head -c 9000000 /dev/zero >&2; echo >&2; sh script' 2>&1 | tail -n2",
        "python3 -c 'import socket, subprocess; a, b = socket.socketpair()
subprocess.run([\"pari\", \"run\", \"sh script\"], stderr=b); b.close(); print(a.makefile().read())'",
    ] {
        w.sh(call).says("Read-only file system").says(NOTE);
    }
    w.on_terminal("pari run 'sh script'").shows(NOTE);
}

#[test]
fn a_failure_that_a_program_reports_on_stdout_gets_its_note() {
    let w = World::new(User::Ordinary);
    // A test runner catches the error, and prints it with its other results.
    w.write("runner", "touch .git/x 2>&1");
    w.rule("allow bash sh runner granted -> env LANG");
    for line in ["sh runner", "cd . && sh runner | tail -1", "sh runner granted"] {
        for outcome in [w.run(line), w.run_in_session(line)] {
            assert!(outcome.stdout.contains("Read-only file system"), "{outcome:?}");
            assert!(outcome.stderr.contains(NOTE), "{outcome:?}");
        }
    }
    w.sh("pari run 'sh runner' > log").says(NOTE);
    // An old error that is only being read has not happened again.
    w.run("cat log 2> /dev/null | grep Read-only").ok().never_says("pari: ");
}

#[test]
fn text_alone_earns_no_note() {
    let w = world_with_a_blocked_script();
    w.sh("pari run 'sh script' 2> log || true").ok();
    w.sh("pari run true 2>> log; grep -c blocked log").prints("1");
    w.run("echo 'README: Read-only file system' >&2; false").never_says("pari: ");
}

#[test]
fn joined_streams_keep_their_order_and_every_byte() {
    let w = World::new(User::Ordinary);
    w.write(
        "mixed",
        "for n in $(seq 2000); do echo out $n; echo err $n >&2; done; seq 1500000 >&2",
    );
    let expected = w.sh("sh mixed 2>&1 | cksum").stdout;
    w.sh("pari run 'sh mixed' 2>&1 | cksum").prints(expected.trim());
    w.sh("pari run --session s 'sh mixed' 2>&1 | cksum").prints(expected.trim());
}

#[test]
fn a_file_stays_a_file_and_a_closed_pipe_still_ends_the_writer() {
    let w = World::new(User::Ordinary);
    w.sh("pari run 'test -f /dev/stderr' 2> log").ok();
    w.sh("pari run 'yes >&2' 2>&1 | head -1; echo ${PIPESTATUS[0]}").prints("y\n141");
    w.write("endless", "exec yes");
    w.sh("pari run 'sh endless' | head -1; echo ${PIPESTATUS[0]}").prints("y\n141");
}

#[test]
fn signals_interrupt_no_file_operation() {
    as_each_user(|w| {
        w.write(
            "busy.py",
            "import os, signal\nsignal.signal(signal.SIGALRM, lambda *_: None)\n\
             signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)\n\
             for n in range(3000): os.mkdir('d'); os.rename('d', 'e'); os.rmdir('e')\n\
             signal.setitimer(signal.ITIMER_REAL, 0)",
        );
        w.run("python3 busy.py").just_runs();
    });
}

#[test]
fn a_sigchld_handler_interrupts_no_file_operation_beside_a_redacted_file() {
    let w = World::new(User::Ordinary);
    w.write(".env", &format!("KEY={SECRET}"));
    // The sleep at the end is the control: the same signal does interrupt a call that waits.
    w.write(
        "busy.py",
        "import ctypes, os, signal, subprocess\nsignal.signal(signal.SIGCHLD, lambda *_: None)\n\
         for n in range(6000):\n    \
         n % 50 or subprocess.Popen(['true']); os.mkdir('d'); os.rmdir('d')\n\
         subprocess.Popen(['sleep', '0.2']); print(ctypes.CDLL(None).sleep(100) > 0)",
    );
    w.run("python3 busy.py").just_runs().prints("True");
}

#[test]
fn signals_interrupt_no_connection() {
    let w = World::new(User::Ordinary);
    w.write(
        "busy.py",
        "import signal, socket, sys\nsignal.signal(signal.SIGALRM, lambda *_: None)\n\
         signal.siginterrupt(signal.SIGALRM, 'restart' not in sys.argv)\n\
         server = socket.create_server(('127.0.0.1', 0))\n\
         signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)\n\
         for _ in range(600):\n    \
         socket.create_connection(server.getsockname()).send(b'x'); server.accept()\n\
         signal.setitimer(signal.ITIMER_REAL, 0)",
    );
    // The connect broker of older kernels keeps this promise only for handlers with `SA_RESTART`.
    let has_broker = w.pari(&["doctor"]).stdout.contains("7.1");
    w.run(if has_broker { "python3 busy.py restart" } else { "python3 busy.py" }).just_runs();
}
