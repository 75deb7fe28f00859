//! An allowed line behaves as it would without pari.

use std::os::unix::process::ExitStatusExt;

use rustix::process::{Pid, Signal, kill_process};

use crate::world::{User, World, as_each_user, eventually};

#[test]
fn building_testing_and_git_status_need_no_prompt() {
    as_each_user(|w| {
        w.write("main.c", "int main(void) { return 0; }\n");
        w.write("Makefile", "test: main\n\t./main && echo passed\n");
        w.run("make -s test && git status --short").just_runs().says("passed").says("?? main.c");
        assert_eq!(w.run("git status").stdout, w.sh("git status").stdout);
    });
}

#[test]
fn streams_and_the_exit_status_pass_through() {
    as_each_user(|w| {
        let outcome = w.sh("printf 'a\\0b' | pari run 'od -An -c; echo loud >&2; exit 7'").exits(7);
        assert_eq!((outcome.stdout.trim(), outcome.stderr.as_str()), ("a  \\0   b", "loud\n"));
        w.sh("pari run 'echo first > /dev/stdout' > ~/out; pari run 'cat /dev/stdin' < ~/out")
            .prints("first");
        w.sh("pari run yes | head -1; echo ${PIPESTATUS[0]}").prints("y\n141");
        w.run("no-such-program").exits(127).says("command not found");
    });
}

#[test]
fn a_line_can_be_given_in_each_way() {
    let w = World::new(User::Ordinary);
    w.pari(&["run", "--", "printf", "%s|", "a b", "$HOME", "; true"]).prints("a b|$HOME|; true|");
    for flags in ["-c", "-lc", "-c -l", "-c --"] {
        w.sh(&format!("pari {flags} 'echo $((6 * 7))'")).prints("42");
    }
    w.write("line", "\u{feff}if true; then\r\n\techo saved\r\nfi");
    w.pari(&["run", "--file", "line"]).just_runs().prints("saved");
    w.sh("mkdir sub; cd sub; umask 027; pari run 'basename $PWD; umask'").prints("sub\n0027");
    w.sh("echo 'echo no-shebang' > ../bin/plain; chmod +x ../bin/plain; pari run plain")
        .prints("no-shebang");
}

#[test]
fn a_line_can_be_longer_than_one_argument() {
    let w = World::new(User::Ordinary);
    w.sh("{ echo 'wc -c <<EOF'; head -c 1000000 /dev/zero | tr '\\0' x; printf '\\nEOF\\n'; } > line").ok();
    w.pari(&["run", "--file", "line"]).just_runs().prints("1000001");
    w.sh("head -c 9000000 /dev/zero | tr '\\0' ' ' > line; pari run --file line")
        .exits(125)
        .says("8 MiB");
}

#[test]
fn signals_reach_the_command_and_its_death_is_paris() {
    as_each_user(|w| {
        for session in [&[][..], &["--session", "s"]] {
            let signalled = |line: &str, signal| {
                let mut pari =
                    w.command(&[&["pari", "run", line], session].concat()).spawn().unwrap();
                eventually("the command starts", || std::fs::remove_file(w.path("up")).is_ok());
                kill_process(Pid::from_child(&pari), signal).unwrap();
                pari.wait().unwrap()
            };
            assert_eq!(
                signalled("trap 'exit 9' TERM; touch up; sleep 60 & wait", Signal::TERM).code(),
                Some(9)
            );
            assert_eq!(signalled("echo > up; exec sleep 60", Signal::HUP).signal(), Some(1));
        }
    });
}

#[test]
fn an_interactive_program_works_on_a_terminal() {
    as_each_user(|w| {
        let mut screen =
            w.on_terminal("before=$(stty -g); pari run 'python3 -q'; [ $before = $(stty -g) ]");
        screen.shows(">>> ").types("6 * 7\r").shows("42");
        screen
            .resize(30, 99)
            .types("import os, time; time.sleep(0.3); os.get_terminal_size().columns + 1000\r");
        screen.shows("1099").types("print('a' + 'sleep'); time.sleep(60)\r").shows("asleep");
        screen.types("\x03").shows("KeyboardInterrupt").types("\x04").exits(0);
    });
}

#[test]
fn ctrl_c_ends_a_line_however_it_is_attached() {
    as_each_user(|w| {
        // bash drops a Ctrl-C that comes just as it starts a program, so the program itself speaks.
        w.write(
            "wait.py",
            "import signal as s; s.signal(2, s.SIG_DFL); print('up', flush=True); s.pause()",
        );
        for attached in ["", "--session s", "</dev/null", "| cat"] {
            let script = format!(
                "trap : INT; pari run 'python3 wait.py; touch after' {attached}; echo status ${{PIPESTATUS[0]}}"
            );
            w.on_terminal(&script).shows("up").types("\x03").shows("status 130");
            assert!(!w.exists("after"));
        }
    });
}

#[test]
fn ctrl_z_suspends_a_line_and_fg_resumes_it() {
    let w = World::new(User::Ordinary);
    let mut screen = w.on_terminal("PS1='$ ' bash --norc -i");
    screen.shows("$ ").types("pari run 'echo u''p; read -r word; echo got $word'\r").shows("\nup");
    screen.types("\x1a").shows("Stopped").types("fg; echo status $?\r").shows("$?\npari run");
    screen.types("this\r").shows("got this").shows("status 0");
}

#[test]
fn a_plain_run_leaves_no_process_even_when_it_is_killed() {
    as_each_user(|w| {
        w.run("sleep 60 & setsid sleep 60 & echo late > >(cat)").prints("late");
        assert_eq!(w.processes(), [""; 0]);

        let mut pari = w
            .command(&["pari", "run", "trap '' TERM; setsid sleep 60 & touch up; wait"])
            .spawn()
            .unwrap();
        eventually("the command starts", || w.exists("up"));
        eventually("it has a process", || w.processes().iter().any(|it| it.starts_with("sleep")));
        pari.kill().unwrap();
        pari.wait().unwrap();
        eventually("every process ends", || w.processes().is_empty());
    });
}
