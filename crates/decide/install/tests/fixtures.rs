#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

use pari_bash::Word;
use pari_install::classify;

fn words(line: &str) -> Vec<Word> {
    pari_bash::split(line).unwrap().into_iter().map(Word::from).collect()
}

#[test]
fn every_spelling_of_an_install_is_one() {
    let describe = |line: &str| {
        let argv = words(line);
        let install = classify(&argv).ok_or(line).unwrap();
        let subcommand: Vec<_> = argv[install.subcommand].iter().map(Word::shape).collect();
        format!("{line:56} {} [{}]\n", install.manager, subcommand.join(" "))
    };
    let lines = include_str!("../../../../fixtures/install/installs.txt").lines();
    insta::with_settings!({ snapshot_path => "../../../../fixtures/install", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("installs", lines.map(describe).collect::<String>());
    });
}

#[test]
fn what_only_looks_like_an_install_is_none() {
    for line in include_str!("../../../../fixtures/install/others.txt").lines() {
        assert_eq!(classify(&words(line)), None, "{line}");
    }
}

#[test]
fn a_hole_is_never_taken_for_the_subcommand() {
    let hole = |start: &str| Word::open(format!("{start}{}", Word::HOLE), "$x", false);
    assert_eq!(classify(&["yarn".into(), hole("")]), None);
    assert_eq!(classify(&["npm".into(), hole("i")]), None);
    assert_eq!(classify(&[hole("pip"), "install".into()]), None);
    assert!(classify(&["npm".into(), "i".into(), hole("")]).is_some());
}
