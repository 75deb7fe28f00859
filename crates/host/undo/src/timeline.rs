//! Crediting each change to a line.

mod undo;
mod watch;

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use camino::Utf8PathBuf;
use pari_os::name_of;

use crate::chores::Chores;
use crate::git::layout::{git_folder_of, is_in_objects};
use crate::line::{Line, LineId, LineKind, OpenLine, Progress};
use crate::options::Options;
use crate::scan::scanner::Scanner;
use crate::scan::tree::Tree;
use crate::store::history::{Change, History, Standing, Step};
use crate::store::journal::Journal;
use crate::summary::{Summary, summarise};
use crate::{plan, store};

/// If a line was open and nothing followed the project for longer than this, as after a reboot,
/// what has changed meanwhile may well be the user's work.
const MAX_GAP: Duration = Duration::from_secs(15 * 60);

/// A project's present state, and the history of what lines have changed.
pub struct Timeline {
    scanner: Scanner,
    history: History,
    progress: Progress,
    chores: Chores,
    has_scanned: bool,
    /// Whether [`Self::settle`] has just done the next checkpoint's looking.
    is_settled: bool,
    /// Why something could not be recorded, until it has been reported.
    error: Option<io::Error>,
}

impl Timeline {
    /// Opens or creates the store. Lines that an earlier process left open are open again.
    pub fn open(options: Options) -> io::Result<Self> {
        store::prepare(&options.store)?;
        let journal = options.store.join("journal");
        let gap = Journal::last_written(&journal).and_then(|time| time.elapsed().ok());
        let history = History::open(&options.store)?;
        let (tree, progress) = Tree::open(journal, options.is_notable.clone())?;
        let next_step = history.numbers().next_back().map_or(0, |last| last + 1);
        let mut progress = progress.unwrap_or(Progress { next_step, ..Progress::default() });
        let mut scanner = Scanner::new(options, tree)?;
        for OpenLine { line, owner, .. } in &mut progress.open {
            for root in &line.roots {
                scanner.add_root(root.as_ref());
            }
            let is_alive = owner
                .and_then(rustix::process::Pid::from_raw)
                .is_some_and(|owner| rustix::process::test_kill_process(owner).is_ok());
            if gap.is_none_or(|gap| gap > MAX_GAP) && !is_alive {
                line.kind = LineKind::Background;
            }
        }
        let chores = Chores::default();
        Ok(Self {
            scanner,
            history,
            progress,
            chores,
            has_scanned: false,
            is_settled: false,
            error: None,
        })
    }

    /// Makes a checkpoint, and credits what changes from now on to `line`. `owner` is the process
    /// that will end it. Beginning a line again does nothing.
    pub fn begin(&mut self, line: Line, owner: Option<i32>) {
        if self.position(line.id).is_some() {
            return self.checkpoint();
        }
        self.follow(&line.roots);
        self.credit();
        if self.scanner.separate_hard_links(&line.roots) {
            self.credit();
        }
        if line.writes_git {
            self.scanner.keep_objects();
        }
        self.progress.open.push(OpenLine::new(line, owner));
        self.save();
    }

    /// Credits changes in git's folders to this line too. Call it before its git write starts.
    pub fn allow_git(&mut self, id: LineId, pushes: bool) {
        self.credit();
        self.scanner.keep_objects();
        if let Some(position) = self.position(id) {
            // It goes last, so that the files that git writes are credited to it as well.
            let mut open = self.progress.open.remove(position);
            open.line.writes_git = true;
            open.line.pushes |= pushes;
            open.steps_before_git = open.steps.len();
            self.progress.open.push(open);
        }
        self.save();
    }

    /// Ends a line, and says what it has changed. If it `leaves_processes`, later changes are
    /// credited to a [`LineKind::Background`] line, until that is ended too.
    pub fn end(&mut self, id: LineId, leaves_processes: bool) -> Summary {
        let mut latest = self.credit();
        let ended = self.position(id).map(|position| self.progress.open.remove(position));
        if let Some(ended) = ended.as_ref().filter(|_| leaves_processes) {
            self.open_background(&ended.line);
        }
        self.save();
        let Some(OpenLine { steps, .. }) = ended else { return Summary::default() };
        let step = |number| latest.remove(&number).or_else(|| self.history.read(number));
        let steps = steps.into_iter().filter_map(step);
        let changes = steps.flat_map(|step| step.changes);
        let in_effect = changes.filter(|change| !matches!(change.standing, Standing::UndoneBy(_)));
        let changes = plan::merge(in_effect, &|_, _| false);
        let summary = summarise(&changes, &self.scanner);
        if !changes.is_empty() {
            self.chores.keep_within_bound(&mut self.scanner, &mut self.history);
        }
        summary
    }

    /// Brings everything up to date, and credits what has changed so far.
    pub fn checkpoint(&mut self) {
        self.credit();
        self.save();
    }

    /// Follows these folders too, from the next checkpoint on.
    pub fn follow(&mut self, roots: &[Utf8PathBuf]) {
        for root in roots {
            self.scanner.add_root(root.as_ref());
        }
    }

    /// The lines that have begun and not ended, each with the process that began it.
    pub fn open_lines(&self) -> impl Iterator<Item = (&Line, Option<i32>)> {
        self.progress.open.iter().map(|open| (&open.line, open.owner))
    }

    /// Why something could not be recorded since the last call, such as a full disk.
    pub fn take_error(&mut self) -> Option<io::Error> {
        self.error.take().or(self.scanner.error.take())
    }

    /// Does a few milliseconds of housekeeping, and says whether there is more.
    pub fn do_chores(&mut self) -> bool {
        self.has_scanned && self.chores.work(&mut self.scanner, &mut self.history)
    }

    fn position(&self, id: LineId) -> Option<usize> {
        self.progress.open.iter().position(|open| open.line.id == id)
    }

    fn open_background(&mut self, parent: &Line) {
        let mut open = self.progress.open.iter_mut().map(|open| &mut open.line);
        if let Some(background) = open.find(|line| line.kind == LineKind::Background) {
            background.roots.extend(parent.roots.iter().cloned());
            background.is_sandboxed |= parent.is_sandboxed;
            background.roots.sort();
            background.roots.dedup();
            return;
        }
        let line = Line::new(LineId::random(), &parent.command, parent.roots.clone());
        let line = Line { kind: LineKind::Background, is_sandboxed: parent.is_sandboxed, ..line };
        let open = OpenLine::new(line, None);
        self.progress.open.insert(0, open);
    }

    /// Settles the tree, and gives each change to the latest open line that could have made it.
    /// It returns the new steps by their numbers. The caller has to [`Self::save`] afterwards.
    fn credit(&mut self) -> BTreeMap<u64, Step> {
        if !self.is_settled {
            self.settle();
        }
        self.is_settled = false;
        let (mut changes, touched) = self.scanner.tree.take_changes();
        for open in self.progress.open.iter_mut().filter(|_| !touched.is_empty()) {
            open.touched.extend(touched.iter().cloned());
            open.touched.sort();
            open.touched.dedup();
        }
        if changes.is_empty() || self.scanner.options.bounds.is_none() {
            return BTreeMap::new();
        }
        self.chores.note(&changes, &mut self.scanner);

        let own_git = self.scanner.git.folder().map(Path::to_owned);
        let own_name = own_git.as_deref().map(Path::as_os_str);
        let whole_repositories: HashSet<PathBuf> = (changes.iter())
            .filter(|it| it.before.is_none() || it.after.is_none())
            .filter(|it| name_of(&it.path) == ".git" || Some(it.path.as_os_str()) == own_name)
            .filter(|it| git_folder_of(&it.path, own_git.as_deref()) == Some(&it.path))
            .map(|it| it.path.clone())
            .collect();
        let written: Vec<_> = (self.open_lines().map(|(line, _)| line))
            .filter(|line| changes.iter().any(|it| is_announced(line, &it.path)))
            .map(|line| line.id)
            .collect();
        let mut steps = BTreeMap::new();
        for position in (0..self.progress.open.len()).rev() {
            let line = &self.progress.open[position].line;
            let is_its_own = |it: &Change| {
                could_make(line, it, own_git.as_deref(), &whole_repositories)
                    && !(line.pushes && self.is_in_bare_repository(&it.path))
            };
            // As a rule all are its own, and those stay where they are.
            let others = changes.extract_if(.., |it| !is_its_own(it)).collect();
            let its_own = std::mem::replace(&mut changes, others);
            if !its_own.is_empty() {
                steps.extend([self.record_step(position, its_own)]);
            }
        }
        self.progress.open.retain(|open| !written.contains(&open.line.id));
        steps
    }

    /// Whether a path lies in a bare repository. One that a line has pushed to is a remote.
    fn is_in_bare_repository(&self, path: &Path) -> bool {
        let tree = &self.scanner.tree;
        git_folder_of(path, self.scanner.git.folder()).is_none()
            && path.ancestors().skip(1).any(|folder| {
                ["HEAD", "objects", "refs"]
                    .iter()
                    .all(|name| tree.entry(folder, name.as_ref()).is_some())
            })
    }

    fn record_step(&mut self, position: usize, changes: Vec<Change>) -> (u64, Step) {
        let line = self.progress.open[position].line.clone();
        let others = self.open_lines().map(|(other, _)| other);
        let alongside = others.filter(|it| it.id != line.id && it.kind == LineKind::Command);
        let alongside = alongside.map(|it| it.id).collect();
        let step = Step { line, time: SystemTime::now(), alongside, changes };
        log::debug!("undo: {} changes by {}", step.changes.len(), step.line.id);
        let number = self.progress.next_step;
        self.progress.next_step += 1;
        self.progress.open[position].steps.push(number);
        if let Err(error) = self.history.write(number, &step) {
            self.error = Some(error);
        }
        (number, step)
    }

    fn save(&mut self) {
        let flushed = self.history.flush();
        if let Err(error) = self.scanner.tree.save_progress(&self.progress).and(flushed) {
            self.error = Some(error);
        }
    }
}

fn is_announced(line: &Line, path: &Path) -> bool {
    matches!(&line.kind, LineKind::Announced(announced) if announced == path)
}

/// `whole_repositories` are the git folders that have appeared or gone.
fn could_make(
    line: &Line,
    change: &Change,
    own_git: Option<&Path>,
    whole_repositories: &HashSet<PathBuf>,
) -> bool {
    let path = &change.path;
    if let LineKind::FileTool(file) | LineKind::Announced(file) = &line.kind {
        return file == path || (file.starts_with(path) && change.before.is_none());
    }
    match git_folder_of(path, own_git) {
        Some(git) if !whole_repositories.contains(git) => {
            // New objects are never taken back, since later commits may share them.
            let is_new_object =
                change.before.is_none() && path.strip_prefix(git).is_ok_and(is_in_objects);
            // Without a git write the folder is mounted read-only, so the change is the user's.
            line.writes_git && !is_new_object && (Some(git) == own_git || line.is_in_roots(path))
        }
        _ => line.is_in_roots(path),
    }
}
