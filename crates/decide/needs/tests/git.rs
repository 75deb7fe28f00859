//! Holds the tables to the git that is installed.
#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

use std::process::{Command, Stdio};

use pari_bash::Word;
use pari_needs::{Profile, profile};

fn git(args: &[&str]) -> String {
    let home = tempfile::tempdir().unwrap();
    let run = |args: &[&str]| {
        let mut git = Command::new("git");
        git.args(args).current_dir(&home).env_clear().env("HOME", home.path()).stdin(Stdio::null());
        git.env("PATH", std::env::var_os("PATH").unwrap()).output().unwrap().stdout
    };
    run(&["init"]);
    String::from_utf8(run(args)).unwrap()
}

fn read(words: &[&str]) -> Profile {
    profile(&words.iter().copied().map(Word::from).collect::<Vec<_>>())
}

#[test]
fn no_built_in_subcommand_is_taken_for_an_alias() {
    let names = git(&["--list-cmds=builtins"]);
    assert!(names.contains("commit"));
    let missing = |name: &&str| read(&["git", name]).git.unwrap().alias.is_some();
    let missing: Vec<_> =
        names.lines().filter(|name| !name.contains("--")).filter(missing).collect();
    assert_eq!(missing, [""; 0]);
}

/// Where operands decide what is needed, a value must not pass for one, nor one for a value.
#[test]
fn options_take_values_as_in_git() {
    let mut wrong = Vec::new();
    for name in [
        "push",
        "fetch",
        "pull",
        "clone",
        "init",
        "ls-remote",
        "branch",
        "tag",
        "commit",
        "rebase",
        "merge",
    ] {
        let options = git(&[name, "--git-completion-helper-all"]);
        assert!(options.contains("--"), "{name}");
        for option in options.split_whitespace().take_while(|option| *option != "--") {
            let flag = option.trim_end_matches('=');
            let takes_value = !read(&["git", name, flag, "x"]).operands.contains(&3);
            // Completion shows no `=` for these, which do take the next word.
            let is_unmarked = ["contains", "merged", "points-at", "with", "without", "--file"]
                .iter()
                .any(|end| flag.ends_with(end));
            if takes_value != option.ends_with('=') && !is_unmarked {
                wrong.push(format!("{name} {option}"));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}
