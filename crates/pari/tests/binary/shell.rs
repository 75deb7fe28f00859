//! `pari shell`, on a terminal and on a pipe.

use std::io::Write;
use std::process::Stdio;

use crate::world::{Outcome, Screen, User, World, as_each_user, eventually, free_port};

fn piped(w: &World, script: &str) -> Outcome {
    w.write("~/script", script);
    w.sh("pari shell < ~/script")
}

/// Waits for the shell's next prompt, after as many as it has shown.
#[track_caller]
fn await_prompt(screen: &Screen, shown: usize) {
    eventually("the next prompt", || prompts(screen) > shown);
}

/// The screen's text, with a line break where the shell's blanks led to the next row. The
/// terminal's echo of Ctrl-C can come after the line has ended, so it is left out.
fn text_of(screen: &Screen) -> String {
    let broken = |row: &str| match row.split_once(&" ".repeat(40)) {
        Some(("^C", prompt)) => format!("{}\n", prompt.trim_start()),
        Some((output, prompt)) => format!("{output}\n{}\n", prompt.trim_start()),
        None => format!("{row}\n"),
    };
    screen.text().lines().map(broken).collect()
}

fn prompts(screen: &Screen) -> usize {
    let is_prompt =
        |row: &&str| ["guarded ", "workspace ", "full "].iter().any(|it| row.starts_with(it));
    text_of(screen).lines().filter(is_prompt).filter(|row| row.contains(" $")).count()
}

fn start(w: &World) -> Screen {
    let screen = w.on_terminal("exec pari shell");
    await_prompt(&screen, 0);
    screen
}

/// Types each line at a prompt of its own.
#[track_caller]
fn enter(screen: &mut Screen, lines: &[&str]) {
    for line in lines {
        let shown = prompts(screen);
        await_prompt(screen.types(line).types("\r"), shown);
    }
}

#[track_caller]
fn assert_screen(name: &str, w: &World, screen: &Screen) {
    let rows = text_of(screen).replace(w.root.as_str(), "");
    let is_key = |word: &str| word.starts_with("/home/.pari/trust/");
    let row = |row: &str| {
        let words = row.trim_end().split(' ').map(|word| if is_key(word) { "FILE)" } else { word });
        words.collect::<Vec<_>>().join(" ")
    };
    let text = rows.lines().map(row).collect::<Vec<_>>().join("\n");
    insta::with_settings!({
        snapshot_path => "../../../../fixtures/shell",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(name, text.trim_end()) });
}

#[test]
fn a_person_can_edit_recall_continue_and_interrupt_lines() {
    let w = World::new(User::Ordinary);
    let mut screen = start(&w);
    enter(
        &mut screen,
        &["mkdir sub && cd sub", "cho edited\x01e", "\x1b[A again", "printf unended; false"],
    );
    screen.types("for n in 1 2\r").shows("\n> ");
    enter(&mut screen, &["do echo $n; done"]);

    let shown = prompts(&screen);
    screen.types("echo u''p > /tmp/word; tail -f /tmp/word\r").shows("\nup").types("\x03");
    await_prompt(&screen, shown);
    screen.types("never run").shows("never run").types("\x03");
    await_prompt(&screen, shown + 1);
    screen.types("git tag a\r").answer("o");
    await_prompt(&screen, shown + 2);
    assert_screen("lines", &w, &screen);
    screen.types("\x04").exits(0);
    assert!(w.processes().is_empty());
    eventually("every process ends", || w.processes().is_empty());

    start(&w).types("\x1b[A").shows("$ git tag a").types("\x15true\rexit 7\r").exits(7);
}

#[test]
fn slash_commands_choose_the_tier_and_the_approval() {
    let w = World::new(User::Ordinary);
    let mut screen = start(&w);
    let lines = [
        "/help",
        "/auto on",
        "git tag a",
        "/auto off",
        "/auto maybe",
        "/acess full",
        "/access wide",
        "/bin/echo a program",
        "/access full",
        "test -r ~/.pgpass",
        "/access Workspace",
        "cat ~/.pgpass",
    ];
    enter(&mut screen, &lines);
    assert_screen("modes", &w, &screen);
    screen.types("git tag b\r").answer("n").shows("the answer was no");
    w.sh("git tag").prints("a");
}

#[test]
fn a_trust_decision_counts_from_the_next_start() {
    let w = World::new(User::Ordinary);
    w.write(".pari/permissions", "allow bash git tag *\n");
    let mut screen = start(&w);
    enter(&mut screen, &["/trust status", "/trust on", "/trust off", "/trust forget"]);
    assert_screen("trust", &w, &screen);

    piped(&w, "/trust on\ngit tag a").refused().says("is untrusted");
    piped(&w, "/trust off\ngit tag a").ok().never_says("is untrusted");
    piped(&w, "/trust forget\ngit tag b").refused().says("project is distrusted");

    // An answer at the prompt counts at once.
    let mut screen = start(&w);
    screen.types("git tag b\r").answer("t");
    await_prompt(&screen, 1);
    enter(&mut screen, &["git tag c"]);
    w.sh("git tag").prints("a\nb\nc");
}

#[test]
fn lines_come_from_a_pipe_too() {
    let w = World::new(User::Ordinary);
    let script = "\u{feff}mkdir sub; cd sub\r\n\r\ncat\r\ncat <<E\r\n/help\r\nE\r\ngit push\r\nbasename \\\r\n$PWD\r\n(exit 3)";
    let outcome = piped(&w, script).exits(3).prints("/help\nsub").says("refused");
    assert!(outcome.stderr.starts_with("pari: the tier is `guarded`"));
    piped(&w, "if true ) then\ntouch never\nfi\n").exits(125);
    piped(&w, "mkdir gone; cd gone\nrmdir ../gone\ntouch never\nbasename $PWD")
        .prints("project")
        .says("is gone");
    piped(&w, "cd sub || exit\n(exit 1)\ncd nowhere || exit 4\ntouch never").exits(4);
    assert!(!w.exists("never") && !w.exists("sub/never"));
}

#[test]
fn cd_back_leads_to_the_shells_own_last_folder() {
    let mut w = World::new(User::Ordinary);
    w.set("OLDPWD", "/usr");
    piped(&w, "cd -\ncd /tmp\ntrue\ncd - >/dev/null\npwd").prints(w.project.as_str());
}

#[test]
fn learning_the_last_folder_changes_nothing_about_a_line() {
    let w = World::new(User::Ordinary);
    let lines = [
        "cd /tmp; false",
        "cd /tmp # a comment",
        "set -x; cd /tmp; (exit 4)",
        "set -- a b; trap 'echo $? $@ >&2' EXIT; cd /tmp; trap -p; (exit 5)",
        "trap 'echo failed' ERR; cd /tmp; false",
        "set -e; cd /tmp; ! true",
        "cd /tmp; exit 6",
        "pwd() { echo /etc; }; exit() { :; }; cd /tmp; false",
        "cd nowhere",
    ];
    for line in lines {
        let (plain, traced) = (w.run(line), piped(&w, line));
        let stderr: String = traced.stderr.split_inclusive('\n').skip(2).collect();
        assert_eq!(
            (traced.code, traced.stdout, stderr),
            (plain.code, plain.stdout, plain.stderr),
            "{line}"
        );
    }
    piped(&w, "cd /tmp; false\npwd").prints("/tmp");
    // The report is the line's to forge, and opens nothing.
    piped(&w, "cd .; d=~/.ss; echo ${d}h >&240; exec true\npwd").prints(w.project.as_str());
}

#[test]
fn a_shell_is_one_session_that_ends_with_it() {
    as_each_user(|w| {
        let port = free_port();
        let mut shell = w
            .command(&["pari", "shell"])
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let fetch = format!("curl -sf localhost:{port}/README");
        let script = format!(
            "python3 -m http.server -b 127.0.0.1 {port} >/dev/null 2>&1 &\nuntil {fetch} -o got; do sleep 0.1; done\n"
        );
        shell.stdin.as_ref().unwrap().write_all(script.as_bytes()).unwrap();
        eventually("a later line reaches the server", || w.exists("got"));
        piped(w, &fetch).fails();

        shell.kill().unwrap();
        shell.wait().unwrap();
        eventually("every process ends", || w.processes().is_empty());
        piped(w, "sleep 60 &\n/access workspace\nsleep 60 &").ok().says("processes were ended");
        eventually("every process ends", || w.processes().is_empty());
        w.pari(&["session", "list"]).prints("");
    });
}

#[test]
fn what_a_line_leaves_running_keeps_its_gates() {
    let w = World::new(User::Ordinary);
    w.rule("allow bash git tag *");
    let script = "{ until [ -e go ]; do sleep 0.05; done; git tag late; touch done; } &\n\
                  touch go; until [ -e done ]; do sleep 0.05; done; git tag";
    piped(&w, script).prints("late");
}
