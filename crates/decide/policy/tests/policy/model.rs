//! Every tier, approval policy and set of rules, against a plain model.

use pari_grant::{Approval, Tier};
use pari_policy::Verdict;

use crate::machine::{Machine, parse, policy_under};

#[derive(Clone, Copy, PartialEq)]
enum Requirements {
    Nothing,
    Network,
    GitWrite,
    Socket,
    Settings,
    Credential,
}

const COMMANDS: [(&str, Requirements); 7] = [
    ("make test", Requirements::Nothing),
    ("pip install x", Requirements::Nothing),
    ("curl https://example.com", Requirements::Network),
    ("git commit", Requirements::GitWrite),
    ("docker ps", Requirements::Socket),
    ("touch .pari/permissions", Requirements::Settings),
    ("aws s3 ls", Requirements::Credential),
];

fn model(wants: Requirements, tier: Tier, approval: Approval, rules: [bool; 4]) -> Verdict {
    let [allow, ask, deny, read_only] = rules;
    let tier = if read_only { tier.min(Tier::Workspace) } else { tier };
    let lacks = match wants {
        _ if tier == Tier::Full => false,
        Requirements::Nothing => false,
        Requirements::Network => !allow && tier == Tier::Guarded,
        Requirements::GitWrite | Requirements::Socket | Requirements::Credential => !allow,
        Requirements::Settings => true,
    };
    let writes = matches!(wants, Requirements::GitWrite | Requirements::Settings);
    if deny || (read_only && writes) || (lacks && wants == Requirements::Credential) {
        return Verdict::Deny;
    }
    match approval {
        Approval::Always => Verdict::Ask,
        _ if !ask && !lacks => Verdict::Allow,
        Approval::OnAsk => Verdict::Ask,
        Approval::Never => Verdict::Deny,
        Approval::Auto
            if lacks && matches!(wants, Requirements::Socket | Requirements::Settings) =>
        {
            Verdict::Ask
        }
        Approval::Auto => Verdict::Allow,
    }
}

#[test]
fn the_decision_agrees_with_the_model() {
    let approvals = [Approval::OnAsk, Approval::Always, Approval::Never, Approval::Auto];
    let modes =
        [Tier::Guarded, Tier::Workspace, Tier::Full].map(|tier| approvals.map(|it| (tier, it)));
    for (line, wants) in COMMANDS {
        let texts = ["allow", "ask", "deny"].map(|verb| format!("{verb} bash {line}\n")).concat()
            + "read-only";
        for bits in 0..16 {
            let chosen = [0, 1, 2, 3].map(|bit| bits >> bit & 1 == 1);
            let rules: Vec<_> =
                texts.lines().zip(chosen).filter(|it| it.1).map(|it| it.0).collect();
            for &(tier, approval) in modes.as_flattened() {
                let policy = policy_under(&rules.join("\n"), tier, approval);
                let found = policy.decide(&parse(line), &Machine::default()).verdict;
                assert_eq!(
                    found,
                    model(wants, tier, approval, chosen),
                    "{line}: {tier} {approval} {rules:?}"
                );
            }
        }
    }
}
