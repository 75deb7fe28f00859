//! The agent's screen and pari's prompt on one terminal.

use std::thread::sleep;
use std::time::Duration;

use super::world;
use crate::world::{Screen, World, eventually};

const COMMIT: &str = "tool Bash 'git commit -q --allow-empty -m asked' >/dev/null; status=$?";

fn on_screen(w: &World, script: &str) -> Screen {
    w.write("../bin/script", script);
    w.on_terminal("echo before; pari launch claude '. script'")
}

fn has_committed(w: &World) -> bool {
    w.sh("git log --format=%s").stdout.contains("asked")
}

#[test]
fn the_prompt_takes_one_key_and_gives_either_screen_back() {
    for (start, first_row) in [("", "before\n"), (r"\e[?1049h\e[H", "")] {
        let w = world();
        let script = format!(
            r"stty raw -echo; printf '{start}\e[?1003hagent \e[3'; {COMMIT}; printf '1mgoes on %s' $status; read -n1"
        );
        let mut screen = on_screen(&w, &script);
        screen.shows("git commit needs a git write");
        assert!(!screen.text().contains("agent "), "{}", screen.text());
        screen.answer("o").shows("goes on");
        assert_eq!(screen.text(), format!("{first_row}agent goes on 0"));
        assert!(has_committed(&w));
        // The stand-in leaves its modes on, as an agent that crashed would.
        screen.types("q").exits(0).shows("before");
    }
}

#[test]
fn neither_the_agent_nor_a_terminals_reply_nor_typing_answers_the_prompt() {
    let w = world();
    let script = format!(
        r"stty raw -echo; (while :; do printf o > /dev/tty; sleep 0.1; done) & {COMMIT}; kill $!; echo status $status"
    );
    let mut screen = on_screen(&w, &script);
    // The user is still writing to the agent when the question comes.
    while !screen.text().contains("needs a git write") {
        screen.types("o");
        sleep(Duration::from_millis(30));
    }
    for key in "or\ronce more\r".chars() {
        screen.types(&key.to_string());
        sleep(Duration::from_millis(30));
    }
    // Even a prompt that listens takes no reply to a query, no paste, and no start of a word.
    for noise in
        ["\x1b]11;rgb:0000/0000/0000\x07", "\x1bP>|foot\x1b\\", "\x1b[200~o\x1b[201~", "ok"]
    {
        screen.answer(noise);
        eventually("the prompt stops listening", || !screen.text().contains("> no"));
    }
    screen.answer("n").shows("status 3").exits(0);
    assert!(!has_committed(&w) && !w.exists(".pari"));
}

#[test]
fn a_line_without_the_hook_and_a_new_host_ask_on_the_same_prompt() {
    let w = world();
    let script = "pari run 'git commit -q --allow-empty -m asked'; pari run 'git commit -q --allow-empty -m again'
                  curl -sf http://new.example.invalid/; echo ended";
    let mut screen = on_screen(&w, script);
    screen.answer("r").shows("new.example.invalid").answer("\x1b").shows("ended").exits(0);
    w.sh("git log --format=%s").prints("again\nasked\nstart");
}

#[test]
fn the_terminal_behaves_as_without_pari() {
    let w = world();
    let script = r"trap 'stty size' WINCH; trap 'echo interrupted; done=1' INT; stty size
                   until test $done; do sleep 0.1; done; read line; echo got $line";
    w.write("../bin/script", script);
    let mut screen = w.on_terminal("PS1='$ ' bash --norc -i");
    screen.types("pari launch claude '. script'\n").shows("40 120");
    screen.types("\x1a").shows("Stopped").resize(30, 100).types("fg\n");
    screen.shows("30 100").types("\x03").shows("interrupted");
    screen.types("text\n").shows("got text");
}
