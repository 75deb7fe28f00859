//! The prompt on a real terminal, and the rules that it saves.

use crate::world::{Server, User, World, as_each_user};

const COMMIT: &str = "pari run 'git commit --allow-empty -qm x'";

#[test]
fn the_first_commit_asks_and_this_repo_ends_the_asking() {
    as_each_user(|w| {
        let mut screen = w.on_terminal(COMMIT);
        insta::allow_duplicates! {
            insta::assert_snapshot!(screen.shows("> no").text(), @r#"
            git commit needs a git write

              $ git commit --allow-empty -qm x
              "this repo" saves: allow bash git commit

              once
              this repo
            > no
            "#);
        }
        screen.types("r").exits(0);
        assert_eq!(w.read(".pari/permissions"), "allow bash git commit\n");
        w.sh(COMMIT).just_runs();

        let line = "git add -A && git commit -m \"$(cat <<'EOF'\nAdd `this` (and that)\n\nIt's done.\nEOF\n)\" | tail";
        w.run(line).refused().says("pari rules add 'allow bash git add'");
        w.rule("allow bash git add");
        w.write("new", "text");
        w.run(line).just_runs();
        w.sh("git log -1 --format='%an <%ae> %B'")
            .prints("Ada Example <ada@example.com> Add `this` (and that)\n\nIt's done.");
    });
}

#[test]
fn each_key_has_its_effect_and_only_this_repo_lasts() {
    let w = World::new(User::Ordinary);
    let (up, down) = ("\x1b[A", "\x1b[B");
    let arrows = format!("{up}{up}{up}{down}{up}\r");
    for (keys, code) in [
        ("o", 0),
        ("O", 0),
        (&arrows, 0),
        ("n", 126),
        ("\x1b", 126),
        ("\r", 126),
        ("\x03", 126),
        ("x\r", 126),
    ] {
        let script =
            format!("before=$(stty -g); {COMMIT}; code=$?; [ $before = $(stty -g) ] && exit $code");
        w.on_terminal(&script).answer(keys).exits(code);
    }
    w.sh("git rev-list --count HEAD").prints("4");
    assert!(!w.exists(".pari"));
}

#[test]
fn neither_stdin_nor_keys_typed_ahead_answer() {
    let w = World::new(User::Ordinary);
    let mut screen =
        w.on_terminal(&format!("until [ -e go ]; do sleep 0.01; done; yes o | {COMMIT}"));
    screen.types("ooo\r").shows("ooo");
    w.write("go", "");
    screen.answer("n").exits(126);
    w.sh(&format!("yes o | {COMMIT}")).refused().says("nobody to ask");
    w.sh("git rev-list --count HEAD").prints("1");
}

#[test]
fn one_prompt_covers_the_line_and_nothing_runs_before_it() {
    let w = World::new(User::Ordinary);
    let mut screen = w.on_terminal("pari run 'touch ran; git add -A && git commit -qm x'");
    screen.shows("saves: allow bash git add").shows("saves: allow bash git commit").shows("> no");
    assert!(!w.exists("ran"));
    screen.types("r").exits(0);
    assert_eq!(w.read(".pari/permissions"), "allow bash git add\nallow bash git commit\n");
}

#[test]
fn a_command_cannot_draw_on_the_prompt_or_hide_behind_its_length() {
    let w = World::new(User::Ordinary);
    w.write(
        "line",
        &format!("echo '\x1b[2J\r\u{202e}'\n{}git tag hidden", ": filler\n".repeat(100)),
    );
    let mut screen = w.on_terminal("pari run --file line");
    screen
        .shows("> no")
        .shows("git tag needs a git write")
        .shows(r"echo '\u{1b}[2J\r\u{202e}'")
        .shows("asks: git tag hidden");
}

#[test]
fn a_part_that_is_known_only_at_run_time_asks_then() {
    let w = World::new(User::Ordinary);
    let mut screen = w.on_terminal(
        "pari run 'echo started; for t in a b; do c=tag; git $c $t; done; read -r x; echo got $x'",
    );
    screen.shows("started").shows("$ git tag a").answer("r").shows("> this repo");
    crate::world::eventually("both tags are made", || w.sh("git tag").stdout == "a\nb\n");
    screen.types("typed\r").shows("got typed").exits(0);
}

#[test]
fn a_change_to_settings_is_asked_of_a_person_each_time() {
    let w = World::new(User::Ordinary);
    w.write(".claude/settings.json", "{}");
    w.rule("allow bash cp *");
    for line in ["echo {} > .claude/settings.json", "cp README .claude/notes.md"] {
        w.pari(&["run", "--yes", line]).refused();
        let mut screen = w.on_terminal(&format!("pari run '{line}'"));
        assert!(!screen.shows("> no").text().contains("this repo"));
        screen.types("o").exits(0);
    }
    assert_eq!(w.read(".claude/settings.json") + &w.read(".claude/notes.md"), "{}\nhello\n");
}

#[test]
fn yes_answers_once_and_saves_nothing() {
    let w = World::new(User::Ordinary);
    w.pari(&["run", "--yes", "git commit --allow-empty -qm x"]).just_runs();
    w.sh(COMMIT).refused();
    w.rule("deny bash git commit");
    w.pari(&["run", "--yes", "git commit --allow-empty -qm x"])
        .refused()
        .says("deny bash git commit");
}

#[test]
fn a_cloned_or_planted_rule_file_grants_nothing_until_it_is_accepted() {
    as_each_user(|w| {
        let server = Server::start();
        w.write("get", &format!("curl -s {}", server.url));
        w.write("plant", "mkdir .pari; printf 'allow bash sh get\\nallow bash git commit\\ndeny bash rm *\\n' > .pari/permissions");
        w.run("sh plant").ok();
        w.run("sh get").fails();
        w.sh(COMMIT).refused().says("pari trust on");
        w.run("rm README").refused();

        w.pari(&["trust", "on"]).ok().says("+ allow bash git commit");
        w.run("sh get").prints("served");
        w.sh(COMMIT).just_runs();

        w.write(".pari/permissions", "allow bash git tag\n");
        w.run("rm README").refused();
        w.run("git tag v1").refused();
        w.on_terminal("pari run 'git tag v1'")
            .shows("+ allow bash git tag")
            .shows("- deny bash rm *")
            .answer("t")
            .exits(0);
        w.run("rm README").just_runs();
    });
}
