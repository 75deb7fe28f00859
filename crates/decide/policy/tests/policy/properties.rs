//! What holds for any rules and any line.

use pari_grant::Grants;
use pari_policy::{Decision, Verdict};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::machine::{decide, plan, with_saved};

const STARTS: &[&str] = &[
    "git",
    "git push",
    "git push origin",
    "git commit",
    "git -C . push",
    "git -C ../other add",
    "git pf",
    "git clone",
    "/usr/bin/git push",
    "./git push",
    "gh api",
    "gh pr view",
    "curl",
    "curl https://example.com",
    "rm",
    "cp",
    "cat",
    "ssh",
    "docker ps",
    "npm test",
    "pip install",
    "python -m pytest",
    "./deploy.sh",
];

const ARGUMENTS: &[&str] = &[
    "x",
    "main",
    "hub",
    "-f",
    "-rf",
    "--force",
    "-X",
    "POST",
    "--",
    "../x",
    ".git/x",
    "~/.ssh/id",
    "'a b'",
    "a=b",
    "--to=x",
];

const LIMITS: &[&str] = &[
    "read-only",
    "deny package-network",
    "deny net example.com",
    "deny read x",
    "deny write .git",
];

fn words(extra: &'static [&'static str]) -> impl Strategy<Value = String> {
    let arguments = prop::collection::vec(select([ARGUMENTS, extra].concat()), 0..3);
    (select(STARTS), arguments).prop_map(|(start, rest)| format!("{start} {}", rest.join(" ")))
}

fn patterns() -> impl Strategy<Value = String> {
    words(&["*", "*", "*", "m*", "-*"])
}

fn denies() -> impl Strategy<Value = String> {
    prop_oneof![
        patterns().prop_map(|pattern| format!("deny bash {pattern}")),
        select(LIMITS).prop_map(str::to_owned),
    ]
}

fn rules() -> impl Strategy<Value = Vec<String>> {
    let arrows = select(&["", "", "-> network", "-> git-write, read ~/.ssh"][..]);
    let rule = prop_oneof![
        6 => (patterns(), arrows).prop_map(|(pattern, arrow)| format!("allow bash {pattern} {arrow}")),
        1 => patterns().prop_map(|pattern| format!("ask bash {pattern}")),
        1 => Just("allow net example.com".to_owned()),
        1 => denies(),
    ];
    prop::collection::vec(rule, 0..12)
}

fn commands() -> impl Strategy<Value = String> {
    words(&["$x", "\"$x\"", "*.o"])
}

fn lines() -> impl Strategy<Value = String> {
    let fronts = select(&["", "", "timeout 5 ", "A=b ", "pari need network -- ", "xargs "][..]);
    let part = (fronts, commands()).prop_map(|(front, command)| format!("{front}{command}"));
    prop::collection::vec(part, 1..3).prop_map(|parts| parts.join(" && "))
}

fn outcome(decision: Decision) -> Vec<(Verdict, Grants, bool)> {
    decision
        .parts
        .iter()
        .map(|part| (part.verdict(), plan(part).grants, plan(part).gated))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_deny_wins_wherever_it_stands(mut rules in rules(), at: prop::sample::Index, command in words(&[])) {
        rules.push(format!("allow bash {command}"));
        rules.insert(at.index(rules.len() + 1), format!("deny bash {command}"));
        prop_assert_eq!(decide(&rules.join("\n"), &command).verdict, Verdict::Deny);
    }

    #[test]
    fn the_order_of_rules_decides_nothing(
        (rules, shuffled) in rules().prop_flat_map(|it| (Just(it.clone()), Just(it).prop_shuffle())),
        line in lines(),
    ) {
        let [first, second] = [rules, shuffled].map(|it| outcome(decide(&it.join("\n"), &line)));
        prop_assert_eq!(first, second);
    }

    #[test]
    fn another_deny_or_ask_never_widens(
        rules in rules(),
        more in prop_oneof![denies(), patterns().prop_map(|it| format!("ask bash {it}"))],
        line in lines(),
    ) {
        let rules = rules.join("\n");
        let (before, after) = (decide(&rules, &line), decide(&format!("{rules}\n{more}"), &line));
        for (before, after) in before.parts.iter().zip(&after.parts) {
            prop_assert!(plan(after).grants.is_subset(&plan(before).grants));
            // An install that can be given no network has nothing left to ask for.
            prop_assert!(after.verdict() >= before.verdict() || plan(after).confined);
        }
    }

    #[test]
    fn a_deny_sees_every_form_that_an_allow_sees(
        (pattern, command) in (patterns(), prop::collection::vec(select(ARGUMENTS), 0..2), commands(), any::<bool>())
            .prop_map(|(pattern, more, other, is_near)| {
                let near = format!("{} {}", pattern.replace('*', "x"), more.join(" "));
                (pattern, if is_near { near } else { other })
            }),
    ) {
        if decide(&format!("allow bash {pattern}"), &command).parts[0].rule().is_some() {
            prop_assert_eq!(decide(&format!("deny bash {pattern}"), &command).verdict, Verdict::Deny);
        }
    }

    #[test]
    fn saving_the_offered_rules_ends_the_asking(rules in rules(), line in lines()) {
        let rules = rules.join("\n");
        if let Some(saved) = with_saved(&rules, &decide(&rules, &line)) {
            prop_assert_eq!(decide(&saved, &line).verdict, Verdict::Allow, "{}", saved);
        }
    }

    #[test]
    fn the_rule_in_a_refusal_lifts_it(command in commands()) {
        if let Some(rule) = decide("", &command).parts[0].suggestion() {
            prop_assert_ne!(decide(&rule.to_string(), &command).verdict, Verdict::Deny, "{}", rule);
        }
    }
}
