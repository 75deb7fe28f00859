//! The grammar, against recorded cases and against bash itself.
#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

use std::process::Command;

use pari_bash::{Cause, MAX_DEPTH, MAX_LENGTH, Node, Redirect, Target, Word, parse, quote, split};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each simple command. A hole is `…`, and a word that splits ends in `⁺`.
fn commands(nodes: &[Node]) -> Vec<String> {
    let in_heredoc = |redirect: &Redirect| match &redirect.target {
        Target::Heredoc(body) => body.get().map_or(vec![], |body| commands(&body.substitutions)),
        _ => vec![],
    };
    let show = |word: &Word| match word.literal() {
        Some(text) if text.is_empty() || text.contains(char::is_whitespace) => format!("{text:?}"),
        _ => {
            word.shape().replace(Word::HOLE, "…").escape_debug().to_string()
                + ["", "⁺"][usize::from(word.splits())]
        }
    };
    let each = nodes.iter().flat_map(|node| match node {
        Node::Simple(simple) => {
            let words = simple.assignments.iter().chain(&simple.words);
            let mut found =
                vec![words.map(|token| show(&token.word)).collect::<Vec<_>>().join(" ")];
            found.extend(commands(&simple.substitutions));
            found.extend(simple.redirects.iter().flat_map(in_heredoc));
            found
        }
        Node::Redirect(redirect) => in_heredoc(redirect),
        Node::Group(_, body) | Node::Reread(_, body) => commands(body),
        Node::Chain(links) => links.iter().flat_map(|(_, link)| commands(link)).collect(),
    });
    each.collect()
}

fn bash_accepts(line: &str) -> bool {
    let output =
        Command::new("bash").args(["-n", "-O", "extglob", "-c", "--", line]).output().unwrap();
    // A fault in `[[ ]]` is reported, but leaves the status at 0.
    let complaints = String::from_utf8_lossy(&output.stderr);
    output.status.success() && !complaints.contains("conditional")
}

fn snapshot(name: &str, cases: &str, show: impl Fn(&str) -> String) {
    let shown: Vec<_> = cases.trim_end().split("\n\n").map(show).collect();
    insta::with_settings!({
        snapshot_path => "../../../../fixtures/bash", prepend_module_to_snapshot => false, omit_expression => true,
    }, { insta::assert_snapshot!(name, shown.join("\n\n")) });
}

#[test]
fn finds_commands_wherever_they_stand() {
    snapshot("commands", include_str!("../../../../fixtures/bash/commands.txt"), |line| {
        assert!(bash_accepts(line), "{line}");
        format!("{line}\n=> {}", commands(&parse(line, Some("/home/me")).unwrap()).join(" ¦ "))
    });
}

#[test]
fn errors_point_at_the_text() {
    snapshot("errors", include_str!("../../../../fixtures/bash/errors.txt"), |line| {
        assert!(!bash_accepts(line), "{line}");
        parse(line, None).unwrap_err().render(line)
    });
}

#[test]
fn newer_substitutions_are_read_whichever_bash_is_installed() {
    assert_eq!(
        commands(&parse("x \"${ a; }\" ${| { b; }; }y", None).unwrap()),
        ["x … …y⁺", "a", "b"]
    );
}

#[test]
fn a_carriage_return_is_text() {
    assert_eq!(commands(&parse("a b\r\nc\rd", None).unwrap()), [r#"a "b\r""#, r#""c\rd""#]);
    let error = parse("if a; then\r\n  b\r\nfi\r\n", None).unwrap_err();
    assert_eq!(
        error.to_string(),
        r"line 1:1: this `if` has no `then`; bash reads a carriage return as text: end lines with LF alone"
    );
}

#[test]
fn an_error_is_short_and_cannot_steer_a_terminal() {
    let line = format!("{0} \x1b[2J\u{202e} ) {0}", "x".repeat(10_000));
    let shown = parse(&line, None).unwrap_err().render(&line);
    assert!(shown.len() < 400 && !shown.contains(['\x1b', '\u{202e}']), "{shown}");
}

#[test]
fn limits_are_exact_and_named() {
    let refusal = |line: &str| parse(line, None).unwrap_err().to_string();
    assert!(parse(&"x".repeat(MAX_LENGTH), None).is_ok());
    assert!(refusal(&"x".repeat(MAX_LENGTH + 1)).contains("8 MiB"));
    assert!(refusal("a\0b").starts_with("line 1:2: a line cannot hold a NUL"));
    let pairs =
        [("$(", ")"), ("( ", " )"), ("{ ", "; }"), ("${x:-", "}"), ("\"$(", ")\""), ("$((", "))")];
    for (open, close) in pairs.into_iter().chain([("if a; then ", "; fi"), ("coproc ", "")]) {
        let nest = |depth| format!("{}x{}", open.repeat(depth), close.repeat(depth));
        assert!(parse(&nest(MAX_DEPTH), None).is_ok(), "{open}");
        assert!(refusal(&nest(MAX_DEPTH + 1)).contains("64 levels"), "{open}");
        assert_eq!(parse(&nest(100_000), None).unwrap_err().cause, Cause::TooDeep);
    }
}

#[test]
fn split_takes_only_literal_words() {
    assert_eq!(split(" git  'a b' \"c\"\n").unwrap(), ["git", "a b", "c"]);
    for text in ["", "a; b", "a $b", "a *", "a >b", "A=1 b", "! a", "a &", "{ a; }", "a 'b", "a ~"]
    {
        assert_eq!(split(text), None, "{text}");
    }
}

#[test]
fn a_hole_admits_anything_and_text_only_itself() {
    let word = Word::open("ab\0c\0ba".into(), "ab${x}c${y}ba", false);
    assert!(["abcba", "ab c c ba"].iter().all(|text| word.admits(text)));
    assert!(!["aba", "abba", "abcb", "xabcba"].iter().any(|text| word.admits(text)));
    assert!(Word::from("a").admits("a") && !Word::from("a").admits("ab"));
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

fn strung(pieces: &'static [&str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 1..most).prop_map(|pieces| pieces.concat())
}

const WORD_PIECES: &[&str] = &[
    "a",
    "1",
    "é",
    "{",
    "}",
    ",",
    "..",
    "[",
    "]",
    "*",
    "?",
    "~",
    "/",
    ":",
    "=",
    "'a b'",
    "\"b\"",
    "''",
    "\\,",
    "\\\n",
    "\"\\a\\$\"",
    "$'\\x41\\n'",
    "$HOME",
    "\"$HOME\"",
    "${v}",
    "\"$v\"",
    "#",
    "!",
    "\r",
];

const SYNTAX: &[&str] = &[
    "a",
    "a ",
    " ",
    ";",
    "\n",
    "&",
    "|",
    "(",
    ")",
    "$(",
    "{ ",
    "; }",
    "'",
    "`",
    "\"",
    "\\",
    "${",
    "}",
    "#",
    "<",
    ">",
    "x=",
    "é",
    "if a; then ",
    "; fi",
    "for a in ",
    "; do ",
    "; done",
    "case a in ",
    " esac",
    "! ",
    "time ",
    "$((1",
    "))",
    "<<E",
    "\nE\n",
    "function ",
    "2",
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn quoted_words_come_back(words in prop::collection::vec("[ -~\t\n\r\x1bé]{0,6}|if|a=b", 1..5)) {
        let line = words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
        prop_assert_eq!(split(&line).unwrap(), words.clone());
        prop_assert_eq!(expanded_by_bash(&line), words);
    }

    #[test]
    fn bash_gives_a_word_the_value_that_it_is_said_to_have(words in prop::collection::vec(strung(WORD_PIECES, 7), 20)) {
        let words: Vec<_> = words.iter().filter(|word| !word.replace("\\\n", "").starts_with('#')).collect();
        let line = words.iter().map(|word| format!("{word} ¦ ")).collect::<String>();
        let values = expanded_by_bash(&line);
        for (word, values) in words.iter().zip(values.split(|value| value == "¦")) {
            let nodes = parse(&format!(": {word}"), Some("/home/me")).unwrap();
            let [Node::Simple(simple)] = nodes.as_slice() else { panic!("{word}") };
            let fits = match (&simple.words[1..], values) {
                ([token], _) if token.word.splits() => true,
                ([token], [value]) => token.word.admits(value),
                (tokens, _) => tokens.is_empty() && values.is_empty(),
            };
            prop_assert!(fits, "{word:?} is {values:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn what_bash_accepts_parses(line in strung(SYNTAX, 7)) {
        if let Err(error) = parse(&line, None) {
            // bash reads some text only when it comes to expand it.
            let is_unread = ["<<", "((", "${ ", "${\n", "${|"].iter().any(|start| line.contains(start));
            prop_assert!(is_unread || !bash_accepts(&line), "{}", error.render(&line));
        }
    }
}

/// With `nullglob`, a pattern vanishes, and so cannot pass for a literal.
fn expanded_by_bash(words: &str) -> Vec<String> {
    let script = format!("shopt -s nullglob; v='x y'; printf '%s\\0' {words}");
    let output =
        Command::new("bash").args(["-c", &script]).env("HOME", "/home/me").output().unwrap();
    String::from_utf8(output.stdout).unwrap().split_terminator('\0').map(str::to_owned).collect()
}
