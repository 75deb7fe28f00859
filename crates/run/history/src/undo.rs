//! `pari undo`.

use std::collections::HashSet;
use std::io;
use std::time::SystemTime;

use clap::Args;
use pari_grant::Verdict;
use pari_init::message::Exit;
use pari_policy::Access;
use pari_project::{Error, Project};
use pari_store::Entry;
use pari_undo::{Action, LineId, Lines, Mode, Outcome, Plan, Reason, Report};

use crate::invocation::Invocation;
use crate::notes::{self, shown};
use crate::output::{GREEN, Output, PLAIN, RED, YELLOW};
use crate::select::{Which, note_doubts, title};

/// How many restored or removed paths are listed. Those that were left always are.
const MAX_LISTED: usize = 40;

#[allow(missing_docs, reason = "clap would show it in place of the command's own help")]
#[derive(Args, Debug)]
pub struct Undo {
    #[command(flatten)]
    which: Which,
    /// Say what would happen, and change nothing.
    #[arg(long)]
    dry_run: bool,
    /// Also overwrite what has changed since. That can be undone too.
    #[arg(long)]
    force: bool,
}

impl Undo {
    /// Takes back what the chosen lines have changed. The status is 126 if something was left, and
    /// 125 if the system refused something.
    pub fn run(&self, invocation: &Invocation, output: &mut Output<'_>) -> Result<Exit, Error> {
        let project = &invocation.context.project;
        let time = SystemTime::now();
        let latest = if self.force { Lines::LatestOrLeft } else { Lines::Latest };
        let mut plan = self.which.plan(invocation, latest)?;
        let falls_short = plan.is_cut_short || self.which.leaves_background(&plan);
        if plan.lines.is_empty() {
            output.note(format_args!("nothing to undo: {}", self.which.why_nothing()))?;
            self.advise(project, &plan, &Report::default(), output)?;
            return Ok(if falls_short { Exit::REFUSED } else { Exit::Code(0) });
        }
        invocation.withhold(&mut plan, Access::Write)?;

        let id = LineId::random();
        let command = pari_secrets::mask(&invocation.command).into_owned();
        let mode = Mode { force: self.force, dry_run: self.dry_run };
        let report = invocation.context.monitor.undo(
            id,
            command.clone(),
            plan.clone(),
            mode,
            !invocation.is_part,
        )?;
        let changed = notes::changed(&report.summary);
        let has_done_some = changed.is_some() || report.outcomes.iter().any(is_done);
        // All that the lines changed may be in folders that a tool rebuilds.
        let was_in_vain = !has_done_some && !report.outcomes.is_empty();
        let exit = if reasons(&report).any(|reason| matches!(reason, Reason::Failed(_))) {
            Exit::FAILED
        } else if report.is_complete() && !falls_short && !was_in_vain {
            Exit::Code(0)
        } else {
            Exit::REFUSED
        };
        if !self.dry_run {
            // The work is done, whatever becomes of the log.
            let _ = project.store().log().append(Entry {
                id: id.to_string(),
                changed,
                exit: Some(exit.code()),
                ..Entry::new(time, project.root().into(), command, Verdict::Allow)
            });
        }

        let verb = match exit.code() {
            _ if self.dry_run => "Would undo",
            _ if was_in_vain => "Did not undo",
            0 => "Undid",
            _ => "Partly undid",
        };
        output.line(PLAIN, format_args!("{verb} {}", title(&plan)))?;
        self.list(project, &report, output)?;
        if changed.is_some() {
            output.line(PLAIN, format_args!("To take this back: {} undo {id}", project.pari()))?;
        }
        self.advise(project, &plan, &report, output)?;
        Ok(exit)
    }

    fn list(&self, project: &Project, report: &Report, output: &mut Output<'_>) -> io::Result<()> {
        if report.outcomes.is_empty() {
            return output.line(PLAIN, "  everything was already as it had been");
        }
        let parents: HashSet<_> =
            report.outcomes.iter().filter_map(|it| it.path.parent()).collect();
        let (mut done, rest): (Vec<_>, Vec<_>) = report.outcomes.iter().partition(|it| is_done(it));
        done.retain(|outcome| !(outcome.is_folder && parents.contains(&*outcome.path)));
        let listed = if self.dry_run { done.len() } else { done.len().min(MAX_LISTED) };
        for outcome in &done[..listed] {
            row(project, outcome, output)?;
        }
        if listed < done.len() {
            output.line(PLAIN, format_args!("  and {} more", done.len() - listed))?;
        }
        rest.into_iter().try_for_each(|outcome| row(project, outcome, output))
    }

    fn advise(
        &self,
        project: &Project,
        plan: &Plan,
        report: &Report,
        output: &mut Output<'_>,
    ) -> io::Result<()> {
        let pari = project.pari();
        let again = |options: &[&str]| format!("{pari} undo {}", self.which.again(plan, options));
        let same = again(if self.force { &["--force"] } else { &[] });
        if reasons(report).any(|reason| matches!(reason, Reason::Failed(_))) {
            output.note(format_args!("nothing is lost; once the cause is mended, run: {same}"))?;
        } else if reasons(report).any(|reason| *reason == Reason::Withheld) {
            output.note(format_args!("to undo the rest, the user can run this outside: {same}"))?;
        } else if reasons(report).any(Reason::yields_to_force) {
            let forced = again(&["--force"]);
            output
                .note(format_args!("to overwrite what has changed since, add --force: {forced}"))?;
        }
        if plan.lines.iter().any(|line| line.pushes) {
            output.note("what was pushed stays pushed; only the local repository comes back")?;
        }
        note_doubts(plan, &pari, output)?;
        if self.which.leaves_background(plan) {
            let all = again(&["--background"]);
            output.note(format_args!("to take those back too, even if they are yours: {all}"))?;
        }
        Ok(())
    }
}

fn is_done(outcome: &Outcome) -> bool {
    matches!(outcome.action, Action::Restored | Action::Removed)
}

fn row(project: &Project, outcome: &Outcome, output: &mut Output<'_>) -> io::Result<()> {
    let (style, verb, why) = match &outcome.action {
        Action::Restored => (GREEN, "restored", String::new()),
        Action::Removed => (GREEN, "removed", String::new()),
        Action::Rebuildable => {
            (YELLOW, "skipped", ": a tool rebuilds it, so it is not kept".into())
        }
        Action::Left(reason) => (RED, "left", format!(": {reason}")),
    };
    let slash = if outcome.is_folder { "/" } else { "" };
    output.styled(style, format_args!("  {verb:<8}"))?;
    output.line(PLAIN, format_args!("  {}{slash}{why}", shown(project, &outcome.path)))
}

fn reasons(report: &Report) -> impl Iterator<Item = &Reason> {
    report.outcomes.iter().filter_map(|outcome| match &outcome.action {
        Action::Left(reason) => Some(reason),
        _ => None,
    })
}
