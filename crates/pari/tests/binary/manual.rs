//! The README and `docs/` say only what is so: each example is run or judged, and each link leads
//! somewhere. `docs/contributing.md` lists the kinds of example.

use camino::{Utf8Path, Utf8PathBuf};
use clap::ArgMatches;
use pari_parts::{Line, Start};
use pari_rules::Rule;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeStream};

use crate::world::{User, World};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// In the output of an example, this stands for any text within a line.
const ANY: char = '…';

fn pages() -> Vec<Utf8PathBuf> {
    let root = Utf8Path::new(ROOT);
    let mut pages = files_below(&root.join("docs"));
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| root.join(name)));
    pages
}

fn files_below(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir_utf8().unwrap() {
        let path = entry.unwrap().into_path();
        if path.is_dir() {
            files.extend(files_below(&path));
        } else {
            files.push(path);
        }
    }
    files
}

fn read(path: impl AsRef<Utf8Path>) -> String {
    std::fs::read_to_string(Utf8Path::new(ROOT).join(path)).unwrap()
}

fn events(page: &str) -> impl Iterator<Item = Event<'_>> {
    TextMergeStream::new(Parser::new_ext(page, Options::ENABLE_TABLES))
}

#[test]
fn each_example_is_run_or_judged_as_what_it_is() {
    for path in pages() {
        let page = read(&path);
        let mut events = events(&page);
        while let Some(event) = events.next() {
            let Event::Start(Tag::CodeBlock(block)) = event else { continue };
            let Some(Event::Text(text)) = events.next() else { panic!("an empty example") };
            println!("{}:\n{text}", path.file_name().unwrap());
            match &block {
                CodeBlockKind::Fenced(kind) => try_example(kind, &text),
                CodeBlockKind::Indented => try_example("indented", &text),
            }
        }
    }
}

fn try_example(kind: &str, text: &str) {
    match kind {
        "console" => replay(text),
        "console prompt" => show_prompt(text),
        "sh" => judge_line(text),
        "text" => {
            let rules = pari_rules::parse(text, "example".into());
            assert!(rules.is_ok(), "`text` is for rules; see docs/contributing.md: {rules:?}");
        }
        "toml" => {
            let w = World::new(User::Ordinary);
            w.write("~/.pari/config.toml", text);
            w.pari(&["check", "true"]).just_runs();
        }
        "json" => drop(serde_json::from_str::<serde_json::Value>(text).unwrap()),
        "rust" => {
            let compiled = read("crates/run/engine/examples/embed.rs");
            for line in text.lines() {
                assert!(compiled.contains(line.trim()), "examples/embed.rs has no `{line}`");
            }
        }
        "text diagram" => {}
        _ => panic!("no test knows a `{kind}` example; docs/contributing.md lists the kinds"),
    }
}

/// Runs each `$ COMMAND` in a new project, which the output calls `/code/app`.
fn replay(session: &str) {
    let w = World::new(User::Ordinary);
    for step in session.strip_prefix("$ ").unwrap().split("\n$ ") {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let printed = w.sh(&format!("exec 2>&1; {command}")).stdout;
        let printed =
            printed.replace(w.project.as_str(), "/code/app").replace(w.home.as_str(), "~");
        let (printed, shown) = (printed.trim_end(), shown.trim_end());
        let is_same = printed.lines().count() == shown.lines().count()
            && printed.lines().zip(shown.lines()).all(|(printed, shown)| fits(printed, shown));
        assert!(is_same, "`{command}` printed:\n{printed}");
    }
}

fn fits(printed: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once(ANY) else { return printed == shown };
    let after = printed.strip_prefix(start);
    after.is_some_and(|it| (0..=it.len()).filter_map(|at| it.get(at..)).any(|it| fits(it, rest)))
}

/// The question is answered with "no", so nothing is ever sent to the remote.
fn show_prompt(session: &str) {
    let (command, shown) = session.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
    let mut w = World::new(User::Ordinary);
    w.sh("git remote add origin https://github.com/example/app.git").ok();
    w.set("GH_TOKEN", crate::world::SECRET);
    let mut screen = w.on_terminal(command);
    assert_eq!(screen.shows("> no").text().trim_end(), shown.trim_end());
    screen.types("n").exits(126);
}

/// The line parses, and so do its calls of pari and xtask, with the lines and rules in them.
fn judge_line(text: &str) {
    let start = Start { home: "/home/ada".into(), folder: "/code/app".into() };
    for part in Line::parse(text, start).unwrap().parts {
        let words: Vec<_> = part.argv.iter().map(ToString::to_string).collect();
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [program, ..] if program.rsplit('/').next() == Some("pari") => {
                match pari::command().try_get_matches_from(&words) {
                    Ok(call) => judge_values(&call),
                    Err(error) => assert!(!error.use_stderr(), "{error}"),
                }
            }
            ["cargo", "xtask", task, ..] => {
                assert!(read("xtask/src/main.rs").contains(&format!("cargo xtask {task} ")));
            }
            _ => {}
        }
    }
}

fn judge_values(call: &ArgMatches) {
    let values = |name| call.try_get_raw(name).into_iter().flatten().flatten();
    values("line").take(1).for_each(|line| judge_line(line.to_str().unwrap()));
    values("rule").for_each(|rule| drop(rule.to_str().unwrap().parse::<Rule>().unwrap()));
    call.subcommand().into_iter().for_each(|(_, call)| judge_values(call));
}

#[test]
fn an_example_that_is_wrong_or_of_no_known_kind_fails() {
    for (kind, text) in [
        ("console", "$ pari run 'echo one'\ntwo\n"),
        ("sh", "pari run --no-such-option true"),
        ("sh", "pari run 'if'"),
        ("sh", "pari rules add 'allow git push'"),
        ("sh", "cargo xtask nothing"),
        ("text", "some prose"),
        ("toml", "[permissions]\nprofil = 'full'"),
        ("", "anything"),
    ] {
        assert!(std::panic::catch_unwind(|| try_example(kind, text)).is_err(), "{text}");
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    for path in pages() {
        for event in events(&read(&path)) {
            let Event::Start(Tag::Link { dest_url: link, .. }) = event else { continue };
            if link.contains("://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let is_there = target.exists()
                && (anchor.is_empty() || anchors(&read(&target)).iter().any(|it| it == anchor));
            assert!(is_there, "{path} links to {link}");
        }
    }
}

#[test]
fn the_readme_links_to_each_page() {
    let readme = read("README.md");
    let pages = pages();
    assert!(pages.iter().any(|it| it.ends_with("docs/clients/claude.md")), "{pages:?}");
    for path in pages {
        let name = path.strip_prefix(ROOT).unwrap();
        assert!(name == "README.md" || readme.contains(&format!("]({name})")), "{name}");
    }
}

/// As GitHub makes them from headings.
fn anchors(page: &str) -> Vec<String> {
    let (mut anchors, mut text) = (Vec::new(), String::new());
    for event in events(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(more) | Event::Code(more) => text += &more,
            Event::End(TagEnd::Heading(_)) => {
                text.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(text.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}
