//! Each fixture is a list of commands, in which `…` stands for a hole.
#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

use std::fmt::Display;

use pari_bash::Word;
use pari_needs::{Dialect, GitCall, Profile, RemoteName, Signing, is_harmless, profile};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/needs");

fn word(text: &str) -> Word {
    if text.contains('…') {
        Word::open(text.replace('…', "\0"), text, false)
    } else {
        text.into()
    }
}

/// A `~` is kept as text, so that the fixtures need no home.
fn words(line: &str) -> Vec<Word> {
    let words = pari_bash::split(&line.replace('~', "≈")).ok_or(line).unwrap();
    words.iter().map(|text| word(&text.replace('≈', "~"))).collect()
}

fn list(label: &str, items: impl IntoIterator<Item = impl Display>) -> Option<String> {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| format!("{label}[{}]", items.join(", ")))
}

fn flag(label: &str, is_set: bool) -> Option<String> {
    is_set.then(|| label.to_owned())
}

fn describe_git(git: &GitCall) -> impl Iterator<Item = String> {
    let remote = |remote: &RemoteName| match remote {
        RemoteName::Named(name) => name.to_string(),
        other => format!("{other:?}"),
    };
    [
        list("in", &git.folders),
        list("git-dir", &git.git_dir),
        list("work-tree", &git.work_tree),
        list("alias", &git.alias),
        list(if git.pushes { "to" } else { "from" }, git.remotes.iter().map(remote)),
        list("creates", &git.creates),
        list("runs", git.lines.iter().map(|line| line.text.as_deref().unwrap_or("…"))),
        flag("may-sign", git.signs == Signing::IfConfigured),
        flag("signs", git.signs == Signing::Always),
        git.purpose.as_ref().map(|purpose| format!("{purpose:?}")),
    ]
    .into_iter()
    .flatten()
}

fn describe(line: &str) -> String {
    let argv = words(line);
    let it = profile(&argv);
    let facts = [
        list("", argv[it.subcommand.clone()].iter()).map(|words| words.replace(", ", " ")),
        flag("unknown", !it.known),
        flag("install", it.install),
        flag("undecided", it.undecided),
        list("needs", &it.needs),
        list("hosts", it.hosts.iter().flatten()),
        flag("proxied", it.uses_proxy && it.hosts.is_some()),
        it.unusual.map(|why| format!("{why:?}")),
        list("writes", &it.writes),
        list("reads", it.mentions.iter().filter(|path| !it.writes.contains(path))),
        list("owns", &it.owns),
    ];
    let facts = facts.into_iter().flatten().chain(it.git.iter().flat_map(describe_git));
    format!("{line:47} -> {}", facts.collect::<Vec<_>>().join(" ")).trim_end().to_owned() + "\n"
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{FIXTURES}/{name}.txt")).unwrap()
}

const NAMES: [&str; 8] =
    ["git-read", "git-write", "git-remote", "gh", "network", "packages", "owners", "local"];

#[test]
fn commands_have_their_profiles() {
    insta::with_settings!({ snapshot_path => FIXTURES, prepend_module_to_snapshot => false, omit_expression => true }, {
        for name in NAMES {
            insta::assert_snapshot!(name, fixture(name).lines().map(describe).collect::<String>());
        }
    });
}

#[test]
fn reading_git_needs_nothing() {
    for line in fixture("git-read").lines() {
        assert_eq!(profile(&words(line)).needs, [].into(), "{line}");
    }
}

#[test]
fn no_use_of_gh_opens_its_stored_login() {
    for line in fixture("gh").lines() {
        assert_eq!(profile(&words(line)).owns, [].into(), "{line}");
    }
}

#[test]
fn a_variable_is_harmless_only_if_it_cannot_steer() {
    let harmless = |pair: &str| {
        let (name, value) = pair.split_once('=').unwrap();
        is_harmless(name, &word(value))
    };
    for pair in ["GIT_AUTHOR_DATE=…", "NO_COLOR=1", "GIT_EDITOR=true", "GH_PAGER=", "TZ=Asia/Tokyo"]
    {
        assert!(harmless(pair), "{pair}");
    }
    for pair in ["GIT_EDITOR=./x", "GIT_EDITOR=…", "PATH=.", "GIT_TRACE=/x", "LC_ALL=../x", "=1"]
    {
        assert!(!harmless(pair), "{pair}");
    }
}

#[test]
fn flags_are_equal_only_where_they_mean_the_same() {
    let equal = |program, subcommand, flag| {
        Dialect::new(program, subcommand).flags(flag).collect::<Vec<_>>()
    };
    assert_eq!(equal("git", "push", "--force"), ["--force", "-f"]);
    assert_eq!(equal("rm", "", "-R"), ["--recursive", "-r", "-R"]);
    assert_eq!(equal("git", "commit", "-n"), ["--no-verify", "-n"]);
    assert!(equal("git", "log", "-n").is_empty());
}

/// A fixture's command, with words of the other fixtures and odd ones put in at any place.
fn mixed_commands() -> impl Strategy<Value = Vec<Word>> {
    let commands: Vec<_> = NAMES.map(fixture).concat().lines().map(words).collect();
    let odd = "[-=:@/+é…ax\\[\\]]{0,6}".prop_map(|text| word(&text));
    let extra = prop_oneof![prop::sample::select(commands.concat()), odd];
    let extras = prop::collection::vec((any::<prop::sample::Index>(), extra), 0..4);
    (prop::sample::select(commands), extras).prop_map(|(mut argv, extras)| {
        for (place, extra) in extras {
            argv.insert(1 + place.index(argv.len()), extra);
        }
        argv
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_words_have_a_consistent_profile(argv in mixed_commands()) {
        let Profile { subcommand, operands, needs, hosts, owns, known, .. } = profile(&argv);
        prop_assert!(argv.get(subcommand).is_some());
        prop_assert!(operands.is_sorted() && operands.iter().all(|&index| index < argv.len()));
        prop_assert!(hosts.is_none() || needs.contains(&pari_grant::Grant::Network));
        prop_assert!(known || owns.is_empty(), "project code owns {owns:?}");
    }
}
