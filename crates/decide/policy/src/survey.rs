//! Looking at paths, within a budget.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_grant::{Grant, Grants, PathPattern, Place, normalize};
use pari_parts::{Part, Variable};

use crate::{Access, Facts, Policy, Repository, UntrustedReason};

/// How many plain paths of one line are looked up, and as many with a hidden name in them. The
/// rest are judged by their text, which can only cost a failed command: the sandbox stops it.
const LOOKUPS: u32 = 128;

/// The kernel opens no longer path.
const LONGEST_PATH: usize = 4096;

/// One decision's view of the policy and the machine.
pub(crate) struct FactCache<'a> {
    pub policy: &'a Policy,
    pub facts: &'a dyn Facts,
    /// Whether the line makes a scratch folder, whose name it learns only at run time.
    pub makes_scratch_folder: bool,
    plain: Cell<u32>,
    hidden: Cell<u32>,
    places: Memory<(Utf8PathBuf, Place)>,
    repositories: Memory<Option<Repository>>,
    trusted: Memory<bool>,
}

/// Answers that cost system calls, which a long line would ask for again and again.
struct Memory<T>(RefCell<BTreeMap<String, T>>);

impl<T: Clone> Memory<T> {
    fn new() -> Self {
        Self(RefCell::default())
    }

    fn recall(&self, question: &str) -> Option<T> {
        self.0.borrow().get(question).cloned()
    }

    fn answer(&self, question: &str, find_out: impl FnOnce() -> T) -> T {
        self.recall(question).unwrap_or_else(|| {
            self.0.borrow_mut().entry(question.to_owned()).insert_entry(find_out()).get().clone()
        })
    }
}

/// A path that a command reads or writes.
pub(crate) struct ResolvedPath {
    pub access: Access,
    /// Absolute, with no link followed.
    pub written: Utf8PathBuf,
    pub real: Utf8PathBuf,
    pub place: Place,
}

impl ResolvedPath {
    /// The grant for it, as it is written.
    pub fn need(&self) -> Grant {
        self.grant(&self.written)
    }

    pub fn grant(&self, path: &Utf8Path) -> Grant {
        match self.access {
            Access::Read => Grant::Read(path.to_owned().into()),
            Access::Write => Grant::Write(path.to_owned().into()),
        }
    }
}

impl<'a> FactCache<'a> {
    pub fn new(policy: &'a Policy, facts: &'a dyn Facts) -> Self {
        Self {
            policy,
            facts,
            makes_scratch_folder: false,
            plain: Cell::new(LOOKUPS),
            hidden: Cell::new(LOOKUPS),
            places: Memory::new(),
            repositories: Memory::new(),
            trusted: Memory::new(),
        }
    }

    pub fn repository(&self, folder: &Utf8Path) -> Option<Repository> {
        self.repositories.answer(folder.as_str(), || self.facts.repository(folder))
    }

    pub fn is_trusted(&self, program: &str, folder: Option<&Utf8Path>) -> bool {
        let folder = folder.unwrap_or(&self.policy.project);
        let question = format!("{folder}\0{program}");
        self.trusted.answer(&question, || self.facts.is_trusted(program, folder))
    }

    fn locate(&self, path: &Utf8Path) -> (Utf8PathBuf, Place) {
        self.places.answer(path.as_str(), || self.facts.locate(path))
    }

    /// Why `program`, as this part starts it, may not be what it seems.
    pub fn doubt(&self, part: &Part, program: &str) -> Option<UntrustedReason> {
        if !self.is_trusted(program, part.folder.as_deref()) {
            return Some(UntrustedReason::Program(program.to_owned()));
        }
        let is_harmless = |Variable { name, value }: &Variable| {
            name.literal().is_some_and(|name| pari_needs::is_harmless(name, value))
        };
        let steering = part.variables.iter().find(|variable| !is_harmless(variable));
        steering.map(|variable| UntrustedReason::Variable(variable.name.to_string()))
    }

    /// What `word` names from `folder`. Of a word with holes, that is the folder before them.
    pub fn named(
        &self,
        word: &Word,
        folder: Option<&Utf8Path>,
        access: Access,
    ) -> Option<ResolvedPath> {
        let text = word.literal().or_else(|| Some(word.known_start().rsplit_once('/')?.0))?;
        if text.is_empty() || text.len() > LONGEST_PATH || text.contains("://") {
            return None;
        }
        let path = if text.starts_with('/') { text.into() } else { folder?.join(text) };
        let is_device = path.starts_with("/dev") && !text.contains("..");
        (!is_device).then(|| self.spot(&path, access))
    }

    pub fn spot(&self, path: &Utf8Path, access: Access) -> ResolvedPath {
        let written = normalize(path);
        let in_project = written.strip_prefix(&self.policy.project).ok();
        let below = in_project.unwrap_or(&written).as_str();
        let is_hidden = below.starts_with('.') || below.contains("/.");
        let budget = if is_hidden { &self.hidden } else { &self.plain };
        let look_up = || match budget.replace(budget.get().saturating_sub(1)) {
            0 if in_project.is_some() => (written.clone(), Place::Project),
            0 if written.starts_with("/tmp") => (written.clone(), Place::Scratch),
            0 => (written.clone(), Place::Outside),
            _ => self.locate(path),
        };
        let (real, place) = self.places.recall(path.as_str()).unwrap_or_else(look_up);
        ResolvedPath { access, written, real, place }
    }

    /// A place to write that a grant hangs on, and so is looked up whatever the budget.
    pub fn located(&self, path: &Utf8Path) -> ResolvedPath {
        let (real, place) = self.locate(path);
        ResolvedPath { access: Access::Write, written: normalize(path), real, place }
    }

    /// Whether the text of `path` itself says that it is a credential. A folder above one does
    /// not, nor does a link that a command could have made.
    pub fn spells_credential(&self, path: &Utf8Path) -> bool {
        let Policy { home, project, .. } = self.policy;
        match self.locate(path).1 {
            Place::Credential(entry) => {
                path.starts_with(entry) || (path.starts_with(home) && !path.starts_with(project))
            }
            _ => false,
        }
    }

    /// Whether one of `grants` opens the credential at `spot`.
    pub fn opens(&self, grants: &Grants, spot: &ResolvedPath) -> bool {
        let fitting = grants.iter().filter_map(|grant| match grant {
            Grant::Read(path) if spot.access == Access::Read => Some(path),
            Grant::Write(path) => Some(path),
            _ => None,
        });
        let mut covering = fitting.filter(|it| it.covers(&spot.written) || it.covers(&spot.real));
        covering.any(|pattern| self.spells_credential(pattern.root()))
    }

    /// Whether a rule's grant may be honoured, wherever its links lead by now.
    pub fn is_sound(&self, grant: &Grant) -> bool {
        let Some(root) = path_of(grant).map(PathPattern::root) else { return true };
        let only_reads = matches!(grant, Grant::Read(_));
        let (real, place) = self.locate(root);
        match place {
            Place::State => false,
            Place::Credential(_) => self.spells_credential(root),
            Place::Settings => only_reads,
            // Any command can make a link in the project, and so choose where it leads.
            Place::Git => only_reads || real == root,
            Place::Outside => only_reads || !root.starts_with(&self.policy.project),
            Place::Project | Place::Scratch => true,
        }
    }

    pub fn anchored(&self, grant: &Grant, folder: &Utf8Path) -> Grant {
        with_path(grant, |path| path.anchored(&self.policy.home, folder))
    }
}

/// The path of a grant that has one.
pub(crate) fn path_of(grant: &Grant) -> Option<&PathPattern> {
    match grant {
        Grant::Read(path) | Grant::Write(path) | Grant::Socket(path) => Some(path),
        _ => None,
    }
}

/// The same grant, with its path changed if it has one.
pub(crate) fn with_path(grant: &Grant, change: impl Fn(&PathPattern) -> PathPattern) -> Grant {
    match grant {
        Grant::Read(path) => Grant::Read(change(path)),
        Grant::Write(path) => Grant::Write(change(path)),
        Grant::Socket(path) => Grant::Socket(change(path)),
        other => other.clone(),
    }
}
