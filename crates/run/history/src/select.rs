//! The arguments that `pari diff` and `pari undo` share: which lines, and which paths.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;
use std::time::SystemTime;

use clap::Args;
use pari_grant::{escaped, shortened};
use pari_project::{Context, Error};
use pari_undo::{Line, LineId, LineKind, Lines, Plan, Selection};

use crate::invocation::Invocation;
use crate::output::{Output, counted};

const COMMAND_WIDTH: usize = 72;

#[derive(Args, Debug)]
pub(crate) struct Which {
    /// The entry, as `pari log` shows it. The default is the latest that changed something and has
    /// not been undone.
    id: Option<LineId>,
    /// All lines of the last while, such as 2h or 30m, or from this entry or UTC time on.
    #[arg(long, value_name = "TIME|ID", conflicts_with = "id")]
    since: Option<Since>,
    /// With --since: also what changed while only background processes ran, which may be your work.
    #[arg(long, requires = "since")]
    background: bool,
    /// Only these files and folders.
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
enum Since {
    Time(SystemTime),
    Entry(LineId),
}

impl FromStr for Since {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Ok(id) = text.parse() {
            return Ok(Self::Entry(id));
        }
        if let Ok(time) = humantime::parse_rfc3339(text) {
            return Ok(Self::Time(time));
        }
        let ago = humantime::parse_duration(&text.to_lowercase())
            .map_err(|_| "give a time such as 30m, 8h or 2d, or an id from `pari log`")?;
        let start = SystemTime::now().checked_sub(ago).unwrap_or(SystemTime::UNIX_EPOCH);
        Ok(Self::Time(start.max(SystemTime::UNIX_EPOCH)))
    }
}

impl Which {
    /// The chosen changes. `latest` is what no argument means.
    pub(crate) fn plan(&self, invocation: &Invocation, latest: Lines) -> Result<Plan, Error> {
        let context = &*invocation.context;
        if !context.loaded.undo.enabled {
            let cause =
                "undo is switched off by `enabled = false` under [undo] in ~/.pari/config.toml";
            return Err(error(cause.into()));
        }
        let since = if self.background { Lines::SinceWithBackground } else { Lines::Since };
        let lines = match (self.id, self.since) {
            (Some(id), _) => Lines::Only(id),
            (None, Some(Since::Entry(id))) => since(began(context, id)?),
            (None, Some(Since::Time(time))) => since(time),
            (None, None) => latest,
        };
        let paths: Vec<_> = self.paths.iter().map(|path| absolute(invocation, path)).collect();
        for (path, as_given) in paths.iter().zip(&self.paths) {
            if !is_known(context, path)? {
                return Err(error(format!(
                    "{} is not in the project, and no line has changed it; `pari diff --stat` lists what changed",
                    escaped(&as_given.to_string_lossy())
                )));
            }
        }
        let plan = context.monitor.plan(Selection { lines, paths })?;
        if let Some(id) = self.id.filter(|_| plan.lines.is_empty() && self.paths.is_empty())
            && logged(context, id)?.changed.is_some()
        {
            return Err(error(format!(
                "the changes of {id} are no longer kept; [undo] in ~/.pari/config.toml sets how much is"
            )));
        }
        Ok(plan)
    }

    /// Whether `--since` has passed over changes that background processes may have made.
    pub(crate) fn leaves_background(&self, plan: &Plan) -> bool {
        self.since.is_some() && !plan.others.is_empty()
    }

    /// The arguments that choose the same lines and paths at a later time, with `options` added.
    pub(crate) fn again(&self, plan: &Plan, options: &[&str]) -> String {
        let first = plan.lines.iter().chain(&plan.others).min_by_key(|line| line.began);
        // Background processes may have been running since before the chosen time.
        let first = first.filter(|line| line.kind != LineKind::Background);
        let mut words = vec![match (self.since, first) {
            (None, _) => plan.lines.first().map(|line| line.id.to_string()).unwrap_or_default(),
            (Some(Since::Entry(id)), _) => format!("--since {id}"),
            (Some(Since::Time(_)), Some(first)) => format!("--since {}", first.id),
            (Some(Since::Time(time)), None) => {
                format!("--since {}", humantime::format_rfc3339_millis(time))
            }
        }];
        if self.background {
            words.push("--background".into());
        }
        words.extend(options.iter().map(ToString::to_string));
        if !self.paths.is_empty() {
            words.push("--".into());
        }
        let paths = self.paths.iter().map(|path| path.as_os_str().as_bytes());
        words.extend(paths.map(|path| pari_bash::quote_bytes(path).into_owned()));
        words.join(" ")
    }

    /// Why a plan has no lines.
    pub(crate) fn why_nothing(&self) -> String {
        let place = if self.paths.is_empty() { "anything" } else { "these paths" };
        match (self.id, self.since) {
            (Some(id), _) => format!("{id} did not change {place}"),
            (None, Some(_)) => format!("no line has changed {place} since then"),
            (None, None) => format!("no line is left that changed {place}"),
        }
    }
}

/// "a1b2c3d4: rm -rf src", or "3 lines, from a1b2c3d4 on".
pub(crate) fn title(plan: &Plan) -> String {
    match &plan.lines[..] {
        [only] => describe(only),
        lines => {
            let first = lines.first().map(|line| line.id.to_string()).unwrap_or_default();
            format!("{}, from {first} on", counted(lines.len(), "line"))
        }
    }
}

/// Says what a plan lacks, and where the author of a change is not certain.
pub(crate) fn note_doubts(plan: &Plan, pari: &str, output: &mut Output<'_>) -> io::Result<()> {
    if plan.is_cut_short {
        output.note(
            "not included, since they are no longer kept: the oldest changes of that time\n  \
             [undo] in ~/.pari/config.toml sets how much is",
        )?;
    }
    if plan.is_shared {
        output.note(
            "other lines were running at the time, and may have made some of these changes",
        )?;
    }
    for other in &plan.others {
        output.note(format_args!(
            "not included, since pari cannot tell who made them: the changes of {}\n  to see them: {pari} diff {}",
            describe(other),
            other.id
        ))?;
    }
    Ok(())
}

fn describe(line: &Line) -> String {
    let command = shortened(escaped(&line.command), COMMAND_WIDTH);
    match line.kind {
        LineKind::Background => {
            format!("{}: the time in which `{command}` ran unattended", line.id)
        }
        _ => format!("{}: {command}", line.id),
    }
}

/// Whether a path exists in the project, or the history has a change at or below it.
fn is_known(context: &Context, path: &Path) -> Result<bool, Error> {
    // A part of a line must not learn what exists elsewhere.
    let is_in_project = context.paths.project_roots().any(|root| path.starts_with(root));
    if is_in_project && path.symlink_metadata().is_ok() {
        return Ok(true);
    }
    let lines = Lines::SinceWithBackground(SystemTime::UNIX_EPOCH);
    Ok(!context.monitor.plan(Selection { lines, paths: vec![path.into()] })?.lines.is_empty())
}

fn began(context: &Context, id: LineId) -> Result<SystemTime, Error> {
    match context.monitor.began(id)? {
        Some(time) => Ok(time),
        None => Ok(logged(context, id)?.time),
    }
}

fn logged(context: &Context, id: LineId) -> Result<pari_store::Entry, Error> {
    let project = &context.project;
    let text = id.to_string();
    let mut entries = project.store().log().read()?.into_iter().rev();
    match entries.find(|entry| entry.id == text) {
        Some(entry) if entry.project == project.root() => Ok(entry),
        Some(entry) => Err(error(format!(
            "{id} is an entry of another project; add `--project {}`",
            entry.project
        ))),
        None => Err(error(format!("there is no entry {id}; `pari log` shows the ids"))),
    }
}

/// The path as the history has it. It may no longer exist, and a symlink at its end is itself meant.
fn absolute(invocation: &Invocation, path: &Path) -> PathBuf {
    let joined = invocation.folder.as_std_path().join(path);
    let paths = &invocation.context.paths;
    match (joined.parent(), joined.components().next_back()) {
        (Some(parent), Some(Component::Normal(name))) => paths.follow(parent).real.join(name),
        _ => paths.follow(&joined).real,
    }
}

fn error(message: String) -> Error {
    io::Error::other(message).into()
}
