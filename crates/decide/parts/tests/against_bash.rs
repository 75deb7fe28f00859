//! Generated lines, run by bash with programs that only record how they were called.
#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

use std::cell::Cell;
use std::fs;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use pari_parts::{Kind, Line, Start};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};
use tempfile::TempDir;

const RECORDER: &str = r#"#!/bin/sh
IFS='|'; printf '%s\n' "${PART-}|$PWD|${V-}|rec|$*" >>"$LOG"
"#;
const GATE: &str = "#!/bin/sh\nexport PART=$1; shift; exec \"$@\"\n";

const COMMANDS: &[&str] = &[
    "rec",
    "rec a 'b c'",
    "'rec' \"$v\" $v",
    "r\\ec {a,b} s*",
    "\"r\"ec $'\\x41' ~/x",
    "V=1 rec",
    "2>&1 rec \\\n a",
    "${p:-rec} a",
    "(cd sub && rec)",
    "(export V=2; rec)",
    "command rec",
    "(exec rec)",
    "env -C sub V=3 rec",
    "env -S 'rec a' b",
    "timeout -s INT 60 nice -n 1 rec",
    "echo a b | xargs -n1 rec",
    "echo a | xargs -I% rec x%",
    "find sub -exec rec {} \\;",
    "find sub -exec rec {} +",
    "stdbuf -oL setsid -w rec",
    "bash -c rec",
    "eval rec\\ a",
    "flock -s sub -c rec",
    "rec \"$(cat <<'M'\nit's `text`\nM\n)\"",
];

/// Places for a line `LINE`. `QUOTED` is that line as one word, and `TICKED` as it is in backticks.
const PLACES: &[&str] = &[
    "LINE; rec z",
    "rec z && LINE",
    "{ LINE; } | cat",
    "( LINE ) & wait",
    "! { LINE; }",
    "if LINE; then rec y; fi",
    "for i in 1 2; do LINE; done",
    "case a in a) LINE;; esac",
    "fDEPTH() { LINE; }; fDEPTH",
    "rec $( LINE )",
    "rec \"$( LINE )\"",
    "x=`TICKED`",
    ": ${u:-$( LINE )}",
    ": \"${u:-\"$( LINE )\"}\"",
    ": $(( 1 $( LINE ) ))",
    ": $((:); LINE )",
    "[[ -n $( LINE ) ]]",
    "x=(a $( LINE ))",
    "cat <( LINE )",
    ": >/dev/null$( LINE )",
    "{ cat <<EDEPTH\n$( LINE )\nEDEPTH\n}",
    "{ bash <<'EDEPTH'\nLINE\nEDEPTH\n}",
    "bash -c \"$(cat <<'EDEPTH'\nLINE\nEDEPTH\n)\"",
    "bash -c QUOTED",
    "eval QUOTED",
    "bash <<<QUOTED",
    "env bash -c QUOTED",
    "(trap QUOTED EXIT)",
    "bash -c QUOTED\"; rec $v\"",
];

/// Syntax to nest at random, and strays to put inside it. None of it can loop or name a path.
const PAIRS: &[(&str, &str)] = &[
    ("", ""),
    (": ", ""),
    ("'", "'"),
    ("\"", "\""),
    ("$'", "'"),
    ("`", "`"),
    ("$(", ")"),
    ("(", ")"),
    ("${u:-", "}"),
    ("${v#", "}"),
    ("${v[", "]}"),
    ("$((", "))"),
    ("((", "))"),
    ("$[", "]"),
    ("a[", "]=1"),
    ("a=(", ")"),
    ("a=([", "]=1)"),
    ("[[ ", " ]]"),
    ("[[ a =~ (", ") ]]"),
    ("[[ a == @(", ") ]]"),
    ("{ ", ";}"),
    ("case a in ", ") :;; esac"),
    (": <<E\n", "\nE\n"),
    (": <<-'E'\n", "\n\tE\n"),
    (": <(", ")"),
    (": <<<", ""),
];
const NOISE: &[&str] =
    &[" ", "\n", "\\", "\\\n", "#", "'", "\"", "$", ";", "E", "{", "}", ")", "]", "\r"];

fn escaped(text: &str, special: impl Fn(char) -> bool) -> String {
    text.chars().flat_map(|c| special(c).then_some('\\').into_iter().chain([c])).collect()
}

fn quoted(line: &str, style: u8) -> String {
    match style {
        0 => format!("'{}'", line.replace('\'', r"'\''")),
        1 => format!("\"{}\"", escaped(line, |c| "\"$`\\".contains(c))),
        2 => format!("$'{}'", escaped(line, |c| "'\\".contains(c)).replace('\n', r"\n")),
        _ => escaped(line, |c| !c.is_alphanumeric() && c != '\n').replace('\n', "$'\\n'"),
    }
}

fn lines() -> impl Strategy<Value = String> {
    let layers = prop::collection::vec((select(PLACES), 0..4_u8), 0..5);
    (select(COMMANDS), layers).prop_map(|(command, layers)| {
        layers.iter().enumerate().fold(command.to_owned(), |line, (depth, &(place, style))| {
            let place = place.replace("DEPTH", &depth.to_string());
            let ticked = escaped(&line, |c| "$`\\".contains(c));
            place
                .replace("LINE", &line)
                .replace("TICKED", &ticked)
                .replace("QUOTED", &quoted(&line, style))
        })
    })
}

fn runner(cases: u32) -> TestRunner {
    // `cargo xtask stress` sets the variable.
    let cases = cases * if std::env::var_os("PARI_TEST_STRESS").is_some() { 50 } else { 1 };
    let rng_seed = RngSeed::Fixed(1);
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    })
}

fn gated(text: &str, line: &Line) -> String {
    line.with_gates(text, |i| (line.parts[i].kind != Kind::Wrapper).then(|| format!("gate {i} ")))
}

/// The exit status and output of a line, and each call of `rec` as its fields.
fn run(text: &str, scratch: &Utf8Path) -> (Option<i32>, Vec<u8>, Vec<Vec<String>>) {
    let log = scratch.join("log");
    fs::write(&log, "").unwrap();
    let mut bash = Command::new("bash");
    bash.args(["--norc", "-c", text]).current_dir(scratch).stdin(Stdio::null()).env_clear();
    bash.env("PATH", format!("{scratch}/bin:/usr/bin:/bin")).env("HOME", scratch);
    let output = bash.env("LOG", &log).env("v", "x y").output().unwrap();
    let calls = fs::read_to_string(log).unwrap();
    let calls = calls.lines().map(|call| call.split_terminator('|').map(str::to_owned).collect());
    (output.status.code(), output.stdout, calls.collect())
}

/// A folder with the stand-in programs, and what removes it.
fn scratch() -> (Utf8PathBuf, TempDir) {
    let guard = tempfile::tempdir().unwrap();
    let scratch = Utf8Path::from_path(guard.path()).unwrap().canonicalize_utf8().unwrap();
    ["bin", "sub"].iter().for_each(|folder| fs::create_dir(scratch.join(folder)).unwrap());
    for (name, script) in [("bin/rec", RECORDER), ("bin/gate", GATE)] {
        // A file that this process wrote could still be open in another test's child, and so be busy.
        let write = "printf %s \"$1\" >\"$0\" && chmod +x \"$0\"";
        let mut shell = Command::new("sh");
        assert!(
            shell
                .args(["-c", write, name, script])
                .current_dir(&scratch)
                .status()
                .unwrap()
                .success()
        );
    }
    (scratch, guard)
}

#[test]
fn odd_syntax_hides_no_command() {
    let (scratch, _guard) = scratch();
    let noise = || prop::collection::vec(select(NOISE), 0..3).prop_map(|pieces| pieces.concat());
    let layers = prop::collection::vec((noise(), select(PAIRS), noise()), 1..4);
    let odd =
        (select(&["rec", "$(rec)", "`rec`", "\nrec\n"][..]), layers).prop_map(|(core, layers)| {
            layers.iter().fold(core.to_owned(), |text, (before, (open, close), after)| {
                format!("{open}{before}{text}{after}{close}")
            })
        });
    let calls = Cell::new(0);
    let outcome = runner(2000).run(&odd, |text| {
        if let Ok(line) = Line::parse(&text, Start { home: &scratch, folder: &scratch }) {
            let (.., made) = run(&gated(&text, &line), &scratch);
            calls.set(calls.get() + made.len());
            prop_assert!(made.iter().all(|call| !call[0].is_empty()), "{text:?}");
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(calls.get() > 100);
}

#[test]
fn what_bash_reads_in_two_ways_is_refused() {
    let (scratch, _guard) = scratch();
    let parse = |text| Line::parse(text, Start { home: &scratch, folder: &scratch });
    for text in [
        r"a=([\$(rec)]=1)",
        "a=(@(\"\nrec\n\"))",
        "${v[}'\"`rec`']}",
        "$((`a=(`rec`')`))",
        "$[${u:-#]\nrec\n}]",
    ] {
        let error = parse(text).err().unwrap_or_else(|| panic!("{text:?} was read"));
        assert!(error.to_string().contains("in two ways"), "{text:?}: {error}");
    }
    for text in [
        "declare -A m=([\"$(rec)\"]=1 ['a (b)']=2 [$((1 + 1))]=3 [c\\ d]=4)",
        "shopt -s extglob\na=(*.@(c|h))\nrec",
        "rec ${a[${#a[@]}-1]} ${a[0]#[} $(( `rec \"(a)\"` + $(rec '(') + ${#a[@]} ))",
    ] {
        parse(text).unwrap();
    }
}

#[test]
fn bash_runs_only_what_was_found_and_gates_change_nothing() {
    let (scratch, _guard) = scratch();
    let tried = Cell::new(0);
    let idle = Cell::new(0);
    let outcome = runner(300).run(&lines(), |text| {
        let line = Line::parse(&text, Start { home: &scratch, folder: &scratch }).unwrap();
        let (status, output, calls) = run(&text, &scratch);
        let (gated_status, gated_output, gated_calls) = run(&gated(&text, &line), &scratch);
        tried.set(tried.get() + 1);
        idle.set(idle.get() + usize::from(calls.is_empty()));
        prop_assert_eq!(
            (status, output, calls.len()),
            (gated_status, gated_output, gated_calls.len())
        );
        for (call, gated_call) in calls.iter().zip(&gated_calls) {
            prop_assert_eq!(&call[1..], &gated_call[1..]);
            let [index, folder, value, argv @ ..] = gated_call.as_slice() else {
                panic!("{call:?}")
            };
            prop_assert!(!index.is_empty(), "{argv:?} ran without a gate");
            let part = &line.parts[index.parse::<usize>().unwrap()];
            let fits = |argv: &[String]| part.as_run(argv, &scratch).is_some();
            // The record does not show an empty last word.
            prop_assert!(
                fits(argv) || fits(&[argv, &[String::new()]].concat()),
                "{argv:?}: {part:?}"
            );
            prop_assert!(part.folder.as_ref().is_none_or(|known| known == folder));
            prop_assert!(
                value.is_empty() || part.variables.iter().any(|it| it.value.admits(value))
            );
            prop_assert!(
                part.repeats || gated_calls.iter().filter(|it| it[0] == *index).count() == 1
            );
        }
        Ok(())
    });
    outcome.unwrap();
    // bash itself fails on a few, such as a `case` in `$((`.
    assert!(idle.get() * 50 < tried.get(), "{idle:?} of {tried:?} lines ran nothing");
}

#[test]
fn without_its_gates_a_line_is_as_it_was() {
    // Cutting a stretch out of a good line makes odd ones, which are parsed but never run.
    let cut =
        (lines(), any::<prop::sample::Index>(), 0..4_usize).prop_map(|(mut text, at, length)| {
            let start = at.index(text.len());
            text.replace_range(start..text.len().min(start + length), "");
            text
        });
    let outcome = runner(5000).run(&cut, |text| {
        let Ok(line) = Line::parse(&text, Start { home: "/h".into(), folder: "/p".into() }) else {
            return Ok(());
        };
        let gated = line.with_gates(&text, |_| Some("GATE ".into()));
        let mut pieces = gated.split("GATE");
        let first = pieces.next();
        let rest: Vec<_> =
            pieces.map(|it| it.trim_start_matches('\\').strip_prefix(' ').unwrap()).collect();
        prop_assert_eq!(rest.len(), line.parts.iter().filter(|part| part.can_be_gated()).count());
        prop_assert_eq!(first.into_iter().chain(rest).collect::<String>(), text);
        Ok(())
    });
    outcome.unwrap();
}
