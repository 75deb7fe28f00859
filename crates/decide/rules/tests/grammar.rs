//! Rule files as people write them.
#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

use pari_grant::{Grant, Grants, PathPattern};
use pari_rules::{MAX_LINES, Origin, Pattern, Rule, Spelled, grants_from_words, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn rules(text: &str) -> Vec<Rule> {
    parse(text, "permissions".into()).unwrap().into_iter().map(|stated| stated.rule).collect()
}

fn refusal(text: &str) -> String {
    parse(text, ".pari/permissions".into()).unwrap_err().to_string()
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("../../../fixtures/rules/{name}.txt")).unwrap()
}

fn snapshot(name: &str, lines: impl Iterator<Item = String>) {
    let text = lines.collect::<Vec<_>>().join("\n");
    insta::with_settings!({
        snapshot_path => "../../../../fixtures/rules",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(name, text) });
}

#[test]
fn valid_rules_print_in_one_form_that_parses_back() {
    let rules = rules(&fixture("valid"));
    for rule in &rules {
        assert_eq!(&rule.to_string().parse::<Rule>().unwrap(), rule);
        assert_eq!(rule.widens(), rule.to_string().starts_with("allow"));
    }
    snapshot("valid", rules.iter().map(Rule::to_string));
}

#[test]
fn each_mistake_gets_its_cause_and_a_fix() {
    let explain =
        |line: &str| format!("{line}\n    {}", line.parse::<Rule>().unwrap_err().summary());
    snapshot("invalid", fixture("invalid").lines().map(explain));
}

#[test]
fn errors_point_at_file_line_and_column() {
    let text = "# mine\n\nallow git push\ndeny bash rm *\ndeny bash é | sh\n";
    snapshot("annotated", [refusal(text)].into_iter());
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean = rules("allow bash git push\ndeny read secrets\n");
    for text in [
        "allow bash git push\r\ndeny read secrets\r\n",
        "allow bash git push\r\ndeny read secrets\r",
        "\u{feff}allow bash git push\n\u{feff}deny read secrets",
        "\tallow\tbash\tgit \t push\t\n\n  \nDENY Read secrets # why\n",
    ] {
        assert_eq!(rules(text), clean, "{text:?}");
    }
}

#[test]
fn what_could_hide_a_deny_is_an_error() {
    assert!(refusal("# note\rdeny bash rm *\r").contains("carriage return"));
    assert!(refusal("deny bash git\u{a0}push").contains("U+00A0"));
    assert!(refusal("deny bash rm\0").contains("U+0000"));
}

#[test]
fn errors_never_pass_control_characters_on() {
    for text in ["allow '\x1b[2J' x", "allow bash a\x1b[2J", "\x07"] {
        assert!(!refusal(text).contains(['\x1b', '\x07']), "{text:?}");
    }
}

#[test]
fn a_rule_knows_its_line() {
    let stated = parse("\n# note\nread-only\n", "rules".into()).unwrap();
    assert!(matches!(stated[0].origin, Origin::File { line: 3, .. }));
    assert_eq!(stated[0].to_string(), "`read-only` (rules:3)");
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let longest = "\n".repeat(MAX_LINES);
    assert_eq!(rules(&longest), []);
    assert!(refusal(&(longest + "read-only")).contains("at most 100,000 lines"));
}

#[test]
fn one_rule_is_never_two() {
    for text in ["read-only\nallow bash *", "read-only # x\nallow bash *", "", "# note"] {
        assert!(text.parse::<Rule>().is_err(), "{text:?}");
    }
}

#[test]
fn a_prefix_takes_any_further_words() {
    for prefix in ["git add", "git add *", " git  'add' "] {
        assert_eq!(Rule::allow_prefix(prefix).unwrap().to_string(), "allow bash git add *");
    }
    for prefix in ["", "git add; rm", "git add -> network"] {
        assert!(Rule::allow_prefix(prefix).is_err(), "{prefix:?}");
    }
}

#[test]
fn grants_read_the_same_once_a_shell_has_split_them() {
    for words in [
        &["net", "a.test,", "read", "my file"][..],
        &["net", "a.test,read", "my file"],
        &["net a.test", "read", "my file"],
    ] {
        let grants = grants_from_words(words.iter().copied()).unwrap();
        assert_eq!(Spelled(&grants).to_string(), "net a.test, read 'my file'");
    }
}

const AWKWARD: &str = "[a/~*#,>$'\"\\\\ \t\n\r\u{1b}\u{a0}\u{2028}é=—?!{\\[-]";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_words_print_as_one_line_that_parses_back(
        words in prop::collection::vec(&*format!("{AWKWARD}{{0,5}}").leak(), 1..4),
        path in &*format!("{AWKWARD}{{1,5}}").leak(),
        rest: bool,
    ) {
        let pattern = Pattern::literal(words.iter().map(String::as_str));
        let pattern = if rest { pattern.with_rest() } else { pattern };
        let grants = path.parse::<PathPattern>().ok().map(|path| Grants::from([Grant::Read(path)]).into());
        let rule = Rule::AllowCommand { pattern, grants };
        let text = rule.to_string();
        prop_assert!(!text.contains(|c: char| c.is_control() || c == '\u{2028}'), "{text:?}");
        prop_assert_eq!(rules(&text), [rule]);
    }

    #[test]
    fn any_text_is_an_error_or_a_rule_that_parses_back(
        start in "(allow bash |deny read |allow bash x -> read |)",
        text in &*format!("{AWKWARD}{{0,8}}").leak(),
    ) {
        if let Ok(rule) = format!("{start}{text}").parse::<Rule>() {
            prop_assert_eq!(rules(&rule.to_string()), [rule]);
        }
    }
}
