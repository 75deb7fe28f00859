//! `pari log`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use anyhow::Result;
use camino::Utf8Path;
use clap::Args;
use pari_engine::Engine;
use pari_grant::{Grant, HostPattern, Verdict, escaped, shortened};
use pari_rules::{Rule, SourcedRule};
use pari_store::{Answer, Changed, Entry};

use crate::args::{OneOf, Shared};
use crate::print::{self, Page, say};

/// A row shows this much of its command. `--json` has all that was kept.
const COMMAND_WIDTH: usize = 72;

/// How many rows each part of the summary has.
const MOST_SUMMARISED: usize = 10;

#[derive(Args)]
pub struct Log {
    /// Every project, not only this one. Outside a project that is the default.
    #[arg(long)]
    all: bool,
    /// Only these verdicts. `ask` is every question, whatever its answer.
    #[arg(long, value_delimiter = ',', value_parser = OneOf(Verdict::ALL))]
    verdict: Vec<Verdict>,
    /// Only commands that contain this text.
    #[arg(long, value_name = "TEXT")]
    grep: Option<String>,
    /// How many of the latest to show.
    #[arg(short = 'n', long, default_value_t = 20, conflicts_with = "summary")]
    limit: usize,
    /// A line of JSON for each.
    #[arg(long, conflicts_with = "summary")]
    json: bool,
    /// What was asked or refused most and which hosts were reached, with the rules to match.
    #[arg(long)]
    summary: bool,
}

impl Log {
    fn chooses(&self, entry: &Entry) -> bool {
        (self.verdict.is_empty() || self.verdict.contains(&entry.verdict))
            && self.grep.as_ref().is_none_or(|text| entry.command.contains(text))
    }
}

pub fn log(shared: &Shared, options: Log) -> Result<()> {
    let project = if options.all { None } else { shared.project_if_any()? };
    // A client that is started in a subfolder has that for its project.
    let root = project.as_ref().map(|project| project.root());
    let mut entries = shared.log()?.read()?;
    entries.retain(|entry| {
        root.is_none_or(|root| entry.project.starts_with(root)) && options.chooses(entry)
    });
    if options.summary {
        return summarise(&entries, root, &shared.rules(project.as_deref())?.rules);
    }
    let first_shown = entries.len().checked_sub(options.limit).and_then(|at| entries.get(at));
    let since = first_shown.map_or(SystemTime::UNIX_EPOCH, |entry| entry.time);
    match background_entries(shared, since) {
        Ok(background) => {
            for entry in background.into_iter().filter(|entry| options.chooses(entry)) {
                let earlier = entries.iter().rposition(|logged| logged.time <= entry.time);
                entries.insert(earlier.map_or(0, |at| at + 1), entry);
            }
        }
        Err(error) => print::note(&format!("background processes' changes are not shown: {error}")),
    }
    let latest = &entries[entries.len().saturating_sub(options.limit)..];
    if options.json {
        return Ok(latest.iter().try_for_each(print::json)?);
    }
    if latest.is_empty() {
        let elsewhere =
            if root.is_none() { "" } else { " in this project; `--all` shows every project" };
        print::note(&format!("no decision to show{elsewhere}"));
        return Ok(());
    }
    let mut page = Page::new();
    page.styled(print::FAINT, "ID        TIME                  RESULT EXIT  COMMAND\n");
    for entry in latest.iter() {
        row(&mut page, entry, root != Some(&entry.project));
    }
    Ok(page.print()?)
}

/// What the background processes of the current project have changed.
fn background_entries(shared: &Shared, since: SystemTime) -> Result<Vec<Entry>> {
    let Some(project) = shared.project_if_any()? else { return Ok(Vec::new()) };
    Ok(Engine::user_invocation(project, shared.options()?, &[])?.background_entries(since)?)
}

fn row(page: &mut Page, entry: &Entry, with_project: bool) {
    let (style, outcome) = match (entry.verdict, entry.answer) {
        (_, Some(Answer::Auto)) => (print::DOUBTFUL, "auto"),
        (Verdict::Allow, _) => (print::GOOD, "allow"),
        (Verdict::Deny, _) => (print::BAD, "deny"),
        (Verdict::Ask, Some(Answer::Once)) => (print::DOUBTFUL, "once"),
        (Verdict::Ask, Some(Answer::ThisRepo)) => (print::DOUBTFUL, "saved"),
        (Verdict::Ask, Some(Answer::No)) => (print::BAD, "no"),
        (Verdict::Ask, Some(Answer::Nobody) | None) => (print::BAD, "ask"),
    };
    let time = humantime::format_rfc3339_seconds(entry.time);
    let exit = entry.exit.map_or("-".to_owned(), |exit| exit.to_string());
    let project =
        with_project.then(|| format!("{}: ", entry.project.file_name().unwrap_or_default()));
    let command =
        shortened(escaped(&(project.unwrap_or_default() + &entry.command)), COMMAND_WIDTH);
    page.styled(print::FAINT, &format!("{:<8}  {time}  ", escaped(&entry.id)))
        .styled(style, &format!("{outcome:<6}"));
    page.plain(&format!(" {exit:>4}  {command}"));
    for (label, list) in [("with", &entry.grants), ("reached", &entry.hosts)] {
        if !list.is_empty() {
            page.styled(print::FAINT, &format!("  [{label} {}]", escaped(&list.join(", "))));
        }
    }
    if let Some(changed) = entry.changed {
        page.styled(print::FAINT, &format!("  [changed {}]", describe(changed)));
    }
    page.plain("\n");
}

fn describe(Changed { files, git }: Changed) -> String {
    let plural = if files == 1 { "" } else { "s" };
    match (files, git) {
        (0, _) => ".git".to_owned(),
        (_, false) => format!("{files} file{plural}"),
        (_, true) => format!("{files} file{plural} and .git"),
    }
}

fn summarise(entries: &[Entry], root: Option<&Utf8Path>, in_force: &[SourcedRule]) -> Result<()> {
    let in_force: BTreeSet<_> = in_force.iter().map(|it| it.rule.to_string()).collect();
    let unsaved = entries.iter().filter(|entry| entry.answer != Some(Answer::ThisRepo));
    let suggested = unsaved.flat_map(|entry| {
        let is_inner = root.is_some_and(|root| root != entry.project);
        let place =
            if is_inner { format!("  # for --project {}", entry.project) } else { String::new() };
        let rules = entry.suggested.iter().filter(|rule| !in_force.contains(*rule));
        rules.map(move |rule| format!("{rule}{place}"))
    });
    section("Asked most, and the rule that would end it:", suggested)?;
    let refused = entries.iter().filter(|entry| was_refused(entry) && entry.suggested.is_empty());
    let mut refused = refused.map(|it| shortened(it.command.clone(), COMMAND_WIDTH)).peekable();
    if refused.peek().is_some() {
        section("Refused most, with no rule to offer:", refused)?;
    }
    section("Hosts reached through the proxy:", entries.iter().flat_map(|entry| &entry.hosts))?;

    let installs =
        entries.iter().filter(|entry| entry.grants.contains(&Grant::PackageNetwork.to_string()));
    let hosts =
        installs.flat_map(|entry| &entry.hosts).filter_map(|host| host.parse::<HostPattern>().ok());
    let hosts: BTreeSet<_> = hosts.map(|host| host.with_port(None)).collect();
    if !hosts.is_empty() {
        say!("To limit installs to the hosts that their lines have reached:")?;
        say!("         {}", Rule::AllowPackageNetwork(hosts.into_iter().collect()))?;
    }
    Ok(())
}

fn was_refused(entry: &Entry) -> bool {
    entry.verdict == Verdict::Deny || matches!(entry.answer, Some(Answer::No | Answer::Nobody))
}

fn section(title: &str, items: impl Iterator<Item = impl AsRef<str> + Ord>) -> Result<()> {
    let mut counts = BTreeMap::<_, usize>::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    say!("{title}{}", if counts.is_empty() { " none" } else { "" })?;
    for (item, count) in counts.into_iter().take(MOST_SUMMARISED) {
        say!("{count:>7}  {}", escaped(item.as_ref()))?;
    }
    Ok(())
}
