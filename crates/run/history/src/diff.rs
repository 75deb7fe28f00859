//! `pari diff`.

use std::collections::{BTreeSet, HashSet};
use std::io;

use clap::Args;
use pari_policy::Access;
use pari_project::Error;
use pari_undo::{FilePatch, Lines, NetChange, Node, PatchLine, Plan};
use serde_json::{Value, json};

use crate::invocation::Invocation;
use crate::notes::shown;
use crate::output::{BOLD, CYAN, GREEN, Output, PLAIN, RED, YELLOW, counted};
use crate::select::{Which, note_doubts, title};

#[allow(missing_docs, reason = "clap would show it in place of the command's own help")]
#[derive(Args, Debug)]
pub struct Diff {
    #[command(flatten)]
    which: Which,
    /// Only each file's name, and how many lines were added and removed.
    #[arg(long)]
    stat: bool,
    /// Answer in JSON.
    #[arg(long)]
    json: bool,
}

/// One changed path outside git's folders.
struct Row<'a> {
    name: String,
    change: &'a NetChange,
    patch: FilePatch,
}

impl Diff {
    /// Shows what the chosen lines have changed.
    pub fn run(&self, invocation: &Invocation, output: &mut Output<'_>) -> Result<(), Error> {
        let project = &invocation.context.project;
        let mut plan = self.which.plan(invocation, Lines::Latest)?;
        invocation.withhold(&mut plan, Access::Read)?;
        plan.changes.retain(NetChange::is_change);

        let repositories = plan.changes.iter().filter_map(|it| plan.git_folder_of(&it.path));
        let repositories: BTreeSet<_> = repositories.map(|git| shown(project, git)).collect();
        let (withheld, visible): (Vec<_>, Vec<_>) = to_show(&plan).partition(|it| it.is_withheld);
        let read = |content| invocation.context.monitor.read(content).ok().flatten();
        let rows = visible.into_iter().map(|change| {
            let name = shown(project, &change.path);
            Row { patch: FilePatch::new(&name, change, read), name, change }
        });

        if self.json {
            let lines: Vec<_> = plan.lines.iter().map(line_as_json).collect();
            let changes: Vec<_> = rows.map(|row| row.as_json(!self.stat)).collect();
            let withheld = withheld.len();
            let others: Vec<_> = plan.others.iter().map(line_as_json).collect();
            let all = json!({
                "lines": lines,
                "changes": changes,
                "git": repositories,
                "withheld": withheld,
                "not_included": others,
                "cut_short": plan.is_cut_short,
            });
            return Ok(output.json(&all)?);
        }
        if plan.lines.is_empty() {
            output.note(format_args!("nothing to show: {}", self.which.why_nothing()))?;
        } else {
            output.line(YELLOW, title(&plan))?;
            for git in repositories {
                output.line(
                    YELLOW,
                    format_args!("{git}: its branches, index or other state changed"),
                )?;
            }
            if self.stat { print_stat(rows, output)? } else { print_patches(rows, output)? }
        }
        if !withheld.is_empty() {
            let count = counted(withheld.len(), "change");
            output.note(format_args!("not shown: {count} that this line may not read"))?;
        }
        Ok(note_doubts(&plan, &project.pari(), output)?)
    }
}

/// The changes that get a row. A folder that came or went with its files needs none.
fn to_show(plan: &Plan) -> impl Iterator<Item = &NetChange> {
    let parents: HashSet<_> = plan.changes.iter().filter_map(|it| it.path.parent()).collect();
    plan.changes.iter().filter(move |change| {
        let came_or_went = change.before.is_none() || change.after.is_none();
        let is_implied =
            change.is_about_folder() && came_or_went && parents.contains(&*change.path);
        !is_implied && plan.git_folder_of(&change.path).is_none()
    })
}

impl Row<'_> {
    fn verb(&self) -> &'static str {
        match (&self.change.before, &self.change.after) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "modified",
        }
    }

    fn as_json(&self, with_patch: bool) -> Value {
        let kind = match self.change.after.as_ref().or(self.change.before.as_ref()) {
            Some(Node::File { .. }) => "file",
            Some(Node::Symlink(_)) => "link",
            Some(Node::Folder { .. }) => "folder",
            _ => "other",
        };
        let mut row = json!({
            "path": self.name,
            "change": self.verb(),
            "kind": kind,
            "added": self.patch.added(),
            "removed": self.patch.removed(),
        });
        if with_patch {
            row["patch"] =
                self.patch.lines.iter().map(|line| format!("{line}\n")).collect::<String>().into();
        }
        row
    }
}

fn line_as_json(line: &pari_undo::Line) -> Value {
    let time = humantime::format_rfc3339_seconds(line.began).to_string();
    json!({"id": line.id.to_string(), "time": time, "command": line.command})
}

fn print_patches<'a>(
    rows: impl Iterator<Item = Row<'a>>,
    output: &mut Output<'_>,
) -> io::Result<()> {
    for line in rows.flat_map(|row| row.patch.lines) {
        let style = match line {
            PatchLine::Header(_) => BOLD,
            PatchLine::Hunk(_) => CYAN,
            PatchLine::Removed(_) => RED,
            PatchLine::Added(_) => GREEN,
            PatchLine::Context(_) | PatchLine::NoNewline => PLAIN,
        };
        let mut text = line.to_string();
        // Anywhere else the patch stays exact, so that `git apply` takes it.
        if output.is_terminal {
            text = text.split('\t').map(pari_grant::escaped).collect::<Vec<_>>().join("\t");
        }
        output.line(style, text)?;
    }
    Ok(())
}

fn print_stat<'a>(rows: impl Iterator<Item = Row<'a>>, output: &mut Output<'_>) -> io::Result<()> {
    let mut files = 0;
    let mut added = 0;
    let mut removed = 0;
    for row in rows {
        let slash = if row.change.is_about_folder() { "/" } else { "" };
        output.styled(PLAIN, format_args!("  {:<8}  {}{slash}", row.verb(), row.name))?;
        if row.patch.added() > 0 {
            output.styled(GREEN, format_args!("  +{}", row.patch.added()))?;
        }
        if row.patch.removed() > 0 {
            output.styled(RED, format_args!("  -{}", row.patch.removed()))?;
        }
        output.line(PLAIN, "")?;
        files += 1;
        added += row.patch.added();
        removed += row.patch.removed();
    }
    output.line(PLAIN, format_args!("{} changed, +{added} -{removed}", counted(files, "file")))
}
