//! `pari check`.

use std::io::{self, BufRead, Read};
use std::mem::ManuallyDrop;

use anyhow::{Context, Result, bail};
use clap::Args;
use pari_engine::{Decision, Engine, Exit, PartDecision, PlannedSandbox, Refusal, Tier, Verdict};
use serde::{Deserialize, Serialize};

use crate::args::{Shared, Source};
use crate::print::{self, Page};

/// Room for the longest line, with every byte escaped.
const LONGEST_REQUEST: u64 = 6 * pari_bash::MAX_LENGTH as u64 + 1024;

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    source: Source,
    /// Answer in JSON.
    #[arg(long)]
    json: bool,
    /// Also print what each of the line's sandboxes would read, write and reach.
    #[arg(long, conflicts_with_all = ["json", "batch"])]
    plan: bool,
    /// Read {"command": ...} lines on stdin, and answer each with a line of JSON.
    #[arg(long, conflicts_with = "source")]
    batch: bool,
}

pub fn check(shared: &Shared, check: Check) -> Result<Exit> {
    if pari_init::is_inside() {
        print::note(
            "inside a sandbox the user's rules are out of sight, so the verdict outside may differ",
        );
    }
    if check.batch {
        return batch(&shared.engine()?).map(|()| Exit::Code(0));
    }
    let mut plan = None;
    let decision = check.source.with(|line| {
        // The process ends next, and freeing thousands of rules would only delay that.
        let engine = ManuallyDrop::new(shared.engine()?);
        let decision = judge(&engine, line)?;
        if decision.verdict != Verdict::Allow && engine.has_pending() {
            print::note(&Refusal::pending(&engine.project().pari()));
        }
        if check.plan && decision.verdict != Verdict::Deny {
            plan = Some((engine.tier(), engine.plan(line, engine.project().start())?));
        }
        Ok(decision)
    });
    if check.json {
        write_json(&decision)?;
    }
    let decision = decision?;
    if !check.json {
        write_plain(&decision)?;
    }
    if let Some((tier, sandboxes)) = plan {
        write_plan(tier, &sandboxes)?;
    }
    Ok(Exit::Code(match decision.verdict {
        Verdict::Allow => 0,
        Verdict::Ask => 10,
        Verdict::Deny => 11,
    }))
}

fn judge(engine: &Engine, line: &str) -> Result<Decision> {
    Ok(engine.check(line, engine.project().start())?)
}

fn batch(engine: &Engine) -> Result<()> {
    #[derive(Deserialize)]
    struct Request {
        command: String,
    }
    let judge_request = |bytes: &[u8]| {
        if bytes.len() as u64 == LONGEST_REQUEST {
            bail!(
                "the request is past the limit of {} MiB for a line",
                pari_bash::MAX_LENGTH >> 20
            );
        }
        let request: Request =
            serde_json::from_slice(bytes).context(r#"expected {"command": "..."}"#)?;
        judge(engine, &request.command)
    };
    let mut input = io::stdin().lock();
    let mut bytes = Vec::new();
    while input.by_ref().take(LONGEST_REQUEST).read_until(b'\n', &mut bytes)? > 0 {
        let request = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        if !request.trim_ascii().is_empty() {
            write_json(&judge_request(request))?;
        }
        if !bytes.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        bytes.clear();
    }
    Ok(())
}

fn write_plain(decision: &Decision) -> io::Result<()> {
    let style = |verdict| match verdict {
        Verdict::Allow => print::GOOD,
        Verdict::Ask => print::DOUBTFUL,
        Verdict::Deny => print::BAD,
    };
    let mut page = Page::new();
    page.styled(style(decision.verdict), &decision.verdict.to_string());
    page.plain(&format!(": {}\n", decision.message()));
    for part in &decision.parts {
        page.styled(style(part.verdict()), &format!("  {:<5}", part.verdict().to_string()));
        page.plain(&format!("  {}\n", pari_grant::escaped(&part.argv.join(" "))));
        let needs: Vec<_> = part.needs.iter().map(ToString::to_string).collect();
        let needs = if needs.is_empty() { "nothing".to_owned() } else { needs.join(", ") };
        let rule = part.rule().map_or_else(|| part.rule_text(), ToString::to_string);
        page.plain(&format!("         needs {needs}; decided by {rule}\n"));
        if let Some(rule) = suggestion(part) {
            page.plain(&format!("         would be allowed by `{rule}`\n"));
        }
    }
    page.print()
}

fn write_plan(tier: Tier, sandboxes: &[PlannedSandbox]) -> io::Result<()> {
    let mut page = Page::new();
    if tier == Tier::Full {
        page.plain("\nthe tier is `full`: this line runs with no sandbox\n");
    }
    for sandbox in sandboxes {
        match &sandbox.part {
            None => page.plain("\nbase sandbox\n"),
            Some(words) => {
                page.plain(&format!("\nsandbox of {}\n", pari_grant::escaped(&words.join(" "))))
            }
        };
        for line in sandbox.spec.to_string().lines() {
            page.plain(&format!("  {line}\n"));
        }
    }
    page.print()
}

fn suggestion(part: &PartDecision) -> Option<String> {
    part.rule_to_save().filter(|_| part.verdict() != Verdict::Allow).map(ToString::to_string)
}

#[derive(Serialize)]
struct Answer<'a> {
    verdict: String,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    parts: Option<Vec<Part<'a>>>,
}

#[derive(Serialize)]
struct Part<'a> {
    argv: &'a [String],
    verdict: String,
    needs: Vec<String>,
    rule: String,
    grants: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestion: Option<String>,
}

impl<'a> From<&'a PartDecision> for Part<'a> {
    fn from(part: &'a PartDecision) -> Self {
        Self {
            argv: &part.argv,
            verdict: part.verdict().to_string(),
            needs: part.needs.iter().map(ToString::to_string).collect(),
            rule: part.rule_text(),
            grants: part.grants().map(ToString::to_string).collect(),
            suggestion: suggestion(part),
        }
    }
}

fn write_json(decision: &Result<Decision>) -> io::Result<()> {
    let answer = match decision {
        Ok(decision) => Answer {
            verdict: decision.verdict.to_string(),
            message: decision.message(),
            parts: Some(decision.parts.iter().map(Part::from).collect()),
        },
        Err(error) => {
            Answer { verdict: "error".to_owned(), message: format!("{error:#}"), parts: None }
        }
    };
    print::json(&answer)
}
