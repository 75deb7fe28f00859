//! Each fixture is blocks between blank lines: settings (`set workspace`), rules, then lines
//! after `$ `. In a snapshot, `+` is what a part is given and `@` marks a gate.

use std::fmt::Write;

use pari_grant::{Approval, Tier};
use pari_policy::{Decision, PartDecision, Verdict};
use pari_rules::Spelled;

use crate::machine::{Machine, parse, plan, policy_under, with_saved};

#[test]
fn decisions() {
    insta::glob!("../../../../../fixtures/policy", "*.txt", |path| {
        let blocks: Vec<_> =
            std::fs::read_to_string(path).unwrap().split("\n\n").map(block).collect();
        insta::with_settings!({
            snapshot_path => "../../../../../fixtures/policy",
            snapshot_suffix => "",
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, { insta::assert_snapshot!(path.file_stem().unwrap().to_str(), blocks.join("\n")) });
    });
}

fn block(text: &str) -> String {
    let (mut tier, mut approval) = (Tier::default(), Approval::default());
    let (mut rules, mut out) = (String::new(), String::new());
    for line in text.lines() {
        writeln!(out, "{line}").unwrap();
        if let Some(setting) = line.strip_prefix("set ") {
            match setting.parse() {
                Ok(named) => tier = named,
                Err(_) => approval = setting.parse().unwrap(),
            }
        } else if let Some(line) = line.strip_prefix("$ ") {
            let decide = |rules: &str| {
                policy_under(rules, tier, approval).decide(&parse(line), &Machine::default())
            };
            let decision = decide(&rules);
            if let Some(saved) = with_saved(&rules, &decision) {
                assert_eq!(decide(&saved).verdict, Verdict::Allow, "{line}\n{saved}");
            }
            out += &shown(&decision);
        } else {
            writeln!(rules, "{line}").unwrap();
        }
    }
    out
}

fn shown(decision: &Decision) -> String {
    let mut out = match decision.verdict {
        Verdict::Allow => "  allow".to_owned(),
        verdict => format!("  {verdict}: {}", decision.message()),
    };
    for part in decision.parts.iter().filter(|part| !details(part).is_empty()) {
        write!(out, " [{}{}]", part.argv[0], details(part)).unwrap();
    }
    for rule in decision.parts.iter().filter_map(PartDecision::suggestion) {
        write!(out, "\n  => {rule}").unwrap();
    }
    out + "\n"
}

fn details(part: &PartDecision) -> String {
    let details = [
        plan(part).gated.then(|| " @".to_owned()),
        (!plan(part).grants.is_empty()).then(|| format!(" +{}", Spelled(&plan(part).grants))),
        plan(part).confined.then(|| " confined".to_owned()),
        plan(part).local_ports.as_ref().map(|ports| format!(" local {ports:?}")),
    ];
    details.into_iter().flatten().collect()
}
