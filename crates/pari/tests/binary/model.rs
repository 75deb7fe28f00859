//! Every tier, approval policy, state of trust and kind of rule, against a plain model.

use std::sync::Arc;

use pari_engine::{Engine, Options, Project, Surroundings, Verdict};
use pari_grant::{Approval, Tier};

use crate::world::{User, World};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Requirements {
    Nothing,
    Network,
    GitWrite,
    Settings,
    Credential,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trust {
    Undecided,
    On,
    Off,
    /// Trusted, and the rule was added to the project's file afterwards.
    Added,
    /// Trusted with the rule, which was then removed from the file.
    Removed,
    /// Undecided, with `--trust`.
    Flag,
    /// Trusted, with `--no-trust`.
    NoFlag,
}

const COMMANDS: [(&str, Requirements); 5] = [
    ("make test", Requirements::Nothing),
    ("curl https://example.com", Requirements::Network),
    ("git commit", Requirements::GitWrite),
    ("touch .pari/permissions", Requirements::Settings),
    ("aws s3 ls", Requirements::Credential),
];
const TIERS: [Tier; 3] = [Tier::Guarded, Tier::Workspace, Tier::Full];
const APPROVALS: [Approval; 4] =
    [Approval::OnAsk, Approval::Always, Approval::Never, Approval::Auto];
const TRUSTS: [Trust; 7] = [
    Trust::Undecided,
    Trust::On,
    Trust::Off,
    Trust::Added,
    Trust::Removed,
    Trust::Flag,
    Trust::NoFlag,
];
const KINDS: [&str; 5] = ["", "allow", "ask", "deny", "read-only"];

/// The real binary judges one case in this many. It shares no factor with the tables' lengths.
const SAMPLE: usize = 11;

fn model(wants: Requirements, tier: Tier, approval: Approval, trust: Trust, kind: &str) -> Verdict {
    let is_allowed = kind == "allow" && matches!(trust, Trust::On | Trust::Flag);
    let tier = if kind == "read-only" { tier.min(Tier::Workspace) } else { tier };
    let lacks = tier != Tier::Full
        && match wants {
            Requirements::Nothing => false,
            Requirements::Network => !is_allowed && tier == Tier::Guarded,
            Requirements::GitWrite | Requirements::Credential => !is_allowed,
            Requirements::Settings => true,
        };
    let is_frozen =
        kind == "read-only" && matches!(wants, Requirements::GitWrite | Requirements::Settings);
    match approval {
        _ if kind == "deny" || is_frozen || (lacks && wants == Requirements::Credential) => {
            Verdict::Deny
        }
        Approval::Always => Verdict::Ask,
        _ if kind != "ask" && !lacks => Verdict::Allow,
        Approval::Never => Verdict::Deny,
        Approval::Auto if !(lacks && wants == Requirements::Settings) => Verdict::Allow,
        Approval::OnAsk | Approval::Auto => Verdict::Ask,
    }
}

/// Brings the project to this state of trust, with a rule of this kind for every command.
fn arrange(w: &World, trust: Trust, kind: &str) -> Option<bool> {
    let rules = match kind {
        "" | "read-only" => kind.to_owned(),
        verb => COMMANDS.map(|(line, _)| format!("{verb} bash {line}\n")).concat(),
    };
    w.pari(&["trust", "forget"]).ok();
    w.write(".pari/permissions", if trust == Trust::Added { "" } else { &rules });
    if !matches!(trust, Trust::Undecided | Trust::Flag) {
        w.pari(&["trust", if trust == Trust::Off { "off" } else { "on" }]).ok();
    }
    w.write(".pari/permissions", if trust == Trust::Removed { "" } else { &rules });
    matches!(trust, Trust::Flag | Trust::NoFlag).then_some(trust == Trust::Flag)
}

fn by_the_binary(w: &World, line: &str, tier: Tier, approval: Approval, flag: Option<bool>) -> i32 {
    let (tier, approval) = (tier.to_string(), approval.to_string());
    let mut words = vec!["check", line, "--profile", &tier, "--approval", &approval];
    words.extend(flag.map(|flag| if flag { "--trust" } else { "--no-trust" }));
    w.pari(&words).code
}

/// The world's project, for the engine as a library.
pub fn project_of(w: &World) -> Arc<Project> {
    let surroundings = Surroundings {
        variables: w.variables.iter().map(|(name, value)| (name.into(), value.into())).collect(),
        folder: w.project.clone(),
        umask: 0o022,
        binary: env!("CARGO_BIN_EXE_pari").into(),
    };
    Arc::new(Project::find(surroundings, None, None).unwrap())
}

#[test]
fn the_engine_and_the_binary_agree_with_the_model() {
    let w = World::new(User::Ordinary);
    let project = project_of(&w);
    let modes = TIERS.map(|tier| APPROVALS.map(|approval| (tier, approval)));
    let mut turns = (0..SAMPLE).cycle();
    for (trust, kind) in TRUSTS.map(|trust| KINDS.map(|kind| (trust, kind))).concat() {
        let flag = arrange(&w, trust, kind);
        for &(tier, approval) in modes.as_flattened() {
            let options = Options {
                tier: Some(tier),
                approval: Some(approval),
                trust: flag,
                ..Options::default()
            };
            let engine = Engine::new(project.clone(), options).unwrap();
            for (line, wants) in COMMANDS {
                let case = format!("{line}: {tier}, {approval}, {trust:?}, {kind:?}");
                let wanted = model(wants, tier, approval, trust, kind);
                assert_eq!(engine.check(line, &w.project).unwrap().verdict, wanted, "{case}");
                if turns.next() == Some(0) {
                    let code = by_the_binary(&w, line, tier, approval, flag);
                    assert_eq!(code, [0, 10, 11][wanted as usize], "{case}");
                }
            }
        }
    }
}
