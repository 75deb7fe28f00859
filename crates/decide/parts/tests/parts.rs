//! Lines, their parts and their gates, against recorded cases.
#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

use std::fmt::Write;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::{Cause, Error, Word};
use pari_parts::{Kind, Line, Part, Start};

fn parse(text: &str) -> Result<Line, Error> {
    Line::parse(text, Start { home: "/home/me".into(), folder: "/p".into() })
}

fn word(word: &Word) -> String {
    let shape = word.shape().replace(Word::HOLE, "…") + if word.splits() { "⁺" } else { "" };
    if shape.contains(char::is_whitespace) { format!("{shape:?}") } else { shape }
}

fn place(folder: Option<&Utf8PathBuf>) -> String {
    match folder.map_or("?", |folder| folder.as_str()) {
        "/p" => String::new(),
        other => format!(" @{other}"),
    }
}

fn part(part: &Part) -> String {
    let variables =
        part.variables.iter().map(|it| format!("{}={}", word(&it.name), word(&it.value)));
    let mut text = variables.chain(part.argv.iter().map(word)).collect::<Vec<_>>().join(" ");
    text += &place(part.folder.as_ref());
    let notes = [
        (part.kind != Kind::Program).then(|| format!("{:?}", part.kind).to_lowercase()),
        part.repeats.then(|| "repeats".into()),
        part.hides_command.then(|| "hides".into()),
        part.is_guess.then(|| "guess".into()),
        part.within.map(|index| format!("within {index}")),
    ];
    notes.iter().flatten().for_each(|note| write!(text, " [{note}]").unwrap());
    text
}

/// The line with `G` for each gate, then what is in it.
fn show(text: &str) -> String {
    let line = match parse(text) {
        Ok(line) => line,
        Err(error) => return error.render(text),
    };
    let gated = line.with_gates(text, |i| {
        (line.parts[i].kind != Kind::Wrapper || line.parts[i].hides_command).then(|| "G ".into())
    });
    let redirects = line.redirects.iter().map(|it| {
        format!(
            "{}{}{}",
            if it.writes { ">" } else { "<" },
            word(&it.target),
            place(it.folder.as_ref())
        )
    });
    let plain = line.plain.iter().map(|_| "plain".to_owned());
    let found: Vec<_> = line.parts.iter().map(part).chain(redirects).chain(plain).collect();
    format!("{gated}\n=> {}", found.join(" ¦ "))
}

#[test]
fn recorded_cases() {
    let files = [
        ("wrappers", include_str!("../../../../fixtures/parts/wrappers.txt")),
        ("scripts", include_str!("../../../../fixtures/parts/scripts.txt")),
        ("state", include_str!("../../../../fixtures/parts/state.txt")),
    ];
    for (name, cases) in files {
        let shown: Vec<_> = cases.trim_end().split("\n\n").map(show).collect();
        insta::with_settings!({
            snapshot_path => "../../../../fixtures/parts", prepend_module_to_snapshot => false, omit_expression => true,
        }, { insta::assert_snapshot!(name, shown.join("\n\n")) });
    }
}

#[test]
fn every_builtin_of_bash_is_known() {
    let listed = Command::new("bash").args(["-c", "compgen -b"]).output().unwrap().stdout;
    let names = String::from_utf8(listed).unwrap();
    assert!(names.contains("cd\n"));
    for name in names.lines() {
        assert_eq!(parse(name).unwrap().parts[0].kind, Kind::Shell, "{name}");
    }
}

#[test]
fn a_gate_may_report_only_what_the_text_allows() {
    let cases = [
        ("git push", "git push", true),
        ("git push", "git push -f", false),
        ("git push", "git", false),
        ("git push \"o$x\"", "git push origin", true),
        ("git push \"o$x\"", "git push -f", false),
        ("git push \"$x\"", "git push a b", false),
        ("git add $x end", "git add end", true),
        ("git add $x end", "git add a end b end", true),
        ("git add $x end", "git add a end b", false),
        ("git add src/*", "git add src/a src/b", true),
        ("git add src/*", "git add -f", false),
        ("git add $x $y z", "git push z", false),
        ("xargs git add", "git add a b", true),
        ("$cmd x", "git add x", true),
    ];
    for (text, actual, fits) in cases {
        let argv: Vec<_> = actual.split(' ').map(str::to_owned).collect();
        let run = parse(text).unwrap().parts.last().unwrap().as_run(&argv, "/q".into());
        assert_eq!(run.is_some(), fits, "{text} as {actual}");
        if let Some(run) = run {
            assert_eq!(run.argv.iter().filter_map(Word::literal).collect::<Vec<_>>(), argv);
            assert_eq!(
                (run.kind, run.folder.as_deref()),
                (Kind::Program, Some(Utf8Path::new("/q")))
            );
        }
    }
}

#[test]
fn wrappers_and_scripts_count_as_nesting() {
    for wrapper in ["env ", "eval ", "command ", "pari need network -- ", "find -exec "] {
        assert_eq!(parse(&(wrapper.repeat(64) + "x")).unwrap().parts.len(), 65, "{wrapper}");
        assert_eq!(parse(&(wrapper.repeat(65) + "x")).unwrap_err().cause, Cause::TooDeep);
    }
    assert_eq!(parse(&format!("env {}x", "-S ".repeat(999))).unwrap_err().cause, Cause::TooDeep);
}

#[test]
fn a_line_that_multiplies_itself_is_refused() {
    let doubling = "eval ".repeat(60) + "bash -c x";
    let copying = format!("export A={}; {}", "x".repeat(1 << 20), "a;".repeat(1 << 14));
    for line in [doubling, copying] {
        assert_eq!(parse(&line).unwrap_err().cause, Cause::TooInvolved);
    }
}
