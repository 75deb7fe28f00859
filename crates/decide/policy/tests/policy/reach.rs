//! How far a deny reaches. In the fixture, each rule is followed by the lines that it `stops`,
//! those that it `spares`, and those that it `gates` until their real words are known.

use pari_policy::Verdict;

use crate::machine::{decide, plan};

#[test]
fn a_deny_stops_every_spelling_and_nothing_else() {
    let mut rule = "";
    let mut wrong = Vec::new();
    for line in include_str!("../../../../../fixtures/policy/reach.cases").lines() {
        let Some(case) = line.strip_prefix("  ") else {
            rule = line;
            continue;
        };
        let (expected, command) = case.split_once(' ').unwrap();
        let decision = decide(rule, command);
        let found = match decision.verdict {
            Verdict::Deny => "stops",
            _ if expected == "gates" && plan(&decision.parts[0]).gated => "gates",
            _ => "spares",
        };
        wrong.extend((found != expected).then(|| format!("`{rule}` {found} `{command}`")));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
