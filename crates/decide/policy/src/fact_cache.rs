//! The facts that one decision has asked for, kept so that no system call is made twice.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_grant::{Grant, Grants, PathPattern, Place, normalize};
use pari_parts::{Part, Variable};

use crate::facts::{Facts, Repository};
use crate::policy::Policy;
use crate::reason::UntrustedReason;
use crate::resolved_path::{Access, ResolvedPath};

/// How many plain paths of one line are looked up, and as many with a dotfile in them. The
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
    /// Whether the line has a loopback address, which a variable may carry to a command.
    pub mentions_loopback: bool,
    plain_lookups_left: Cell<u32>,
    dotted_lookups_left: Cell<u32>,
    places: Memo<(Utf8PathBuf, Place)>,
    repositories: Memo<Option<Repository>>,
    trusted: Memo<bool>,
}

/// Answers that cost system calls, which a long line would ask for again and again.
struct Memo<T>(RefCell<BTreeMap<String, T>>);

impl<T: Clone> Memo<T> {
    fn new() -> Self {
        Self(RefCell::default())
    }

    fn get(&self, key: &str) -> Option<T> {
        self.0.borrow().get(key).cloned()
    }

    fn get_or_insert_with(&self, key: &str, compute: impl FnOnce() -> T) -> T {
        self.get(key).unwrap_or_else(|| {
            self.0.borrow_mut().entry(key.to_owned()).insert_entry(compute()).get().clone()
        })
    }
}

impl<'a> FactCache<'a> {
    pub fn new(policy: &'a Policy, facts: &'a dyn Facts) -> Self {
        Self {
            policy,
            facts,
            makes_scratch_folder: false,
            mentions_loopback: false,
            plain_lookups_left: Cell::new(LOOKUPS),
            dotted_lookups_left: Cell::new(LOOKUPS),
            places: Memo::new(),
            repositories: Memo::new(),
            trusted: Memo::new(),
        }
    }

    pub fn repository(&self, folder: &Utf8Path) -> Option<Repository> {
        self.repositories.get_or_insert_with(folder.as_str(), || self.facts.repository(folder))
    }

    pub fn is_trusted(&self, program: &str, folder: Option<&Utf8Path>) -> bool {
        let folder = folder.unwrap_or(&self.policy.project);
        let key = format!("{folder}\0{program}");
        self.trusted.get_or_insert_with(&key, || self.facts.is_trusted(program, folder))
    }

    fn locate(&self, path: &Utf8Path) -> (Utf8PathBuf, Place) {
        self.places.get_or_insert_with(path.as_str(), || self.facts.locate(path))
    }

    /// Why `program`, as this part starts it, may not be what it seems. The variables in `judged`
    /// do not count, because what they do is among the part's needs.
    pub fn untrusted_reason(
        &self,
        part: &Part,
        program: &str,
        judged: &[String],
    ) -> Option<UntrustedReason> {
        if !self.is_trusted(program, part.folder.as_deref()) {
            return Some(UntrustedReason::Program(program.to_owned()));
        }
        let is_harmless = |Variable { name, value }: &Variable| {
            name.literal().is_some_and(|name| {
                pari_needs::is_harmless(name, value) || judged.iter().any(|it| it == name)
            })
        };
        let steering = part.variables.iter().find(|variable| !is_harmless(variable));
        steering.map(|variable| UntrustedReason::Variable(variable.name.to_string()))
    }

    /// What `word` names from `folder`. Of a word with holes, that is the folder before them.
    pub fn resolve_word(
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
        (!is_device).then(|| self.resolve(&path, access))
    }

    /// Resolves `path`, or judges it by its text once the line has used up its [`LOOKUPS`].
    pub fn resolve(&self, path: &Utf8Path, access: Access) -> ResolvedPath {
        let written = normalize(path);
        let in_project = written.strip_prefix(&self.policy.project).ok();
        let below = in_project.unwrap_or(&written).as_str();
        let is_hidden = below.starts_with('.') || below.contains("/.");
        let budget = if is_hidden { &self.dotted_lookups_left } else { &self.plain_lookups_left };
        let look_up = || match budget.replace(budget.get().saturating_sub(1)) {
            0 if in_project.is_some() => (written.clone(), Place::Project),
            0 if written.starts_with("/tmp") => (written.clone(), Place::Scratch),
            0 => (written.clone(), Place::Outside),
            _ => self.locate(path),
        };
        let (real, place) = self.places.get(path.as_str()).unwrap_or_else(look_up);
        ResolvedPath { access, written, real, place }
    }

    /// Resolves a path to write that a grant depends on. These are not limited by [`LOOKUPS`].
    pub fn resolve_exactly(&self, path: &Utf8Path) -> ResolvedPath {
        let (real, place) = self.locate(path);
        ResolvedPath { access: Access::Write, written: normalize(path), real, place }
    }

    /// Whether the text of `path` itself says that it is a credential. A folder above one does
    /// not, nor does a symlink that a command could have made.
    pub fn spells_credential(&self, path: &Utf8Path) -> bool {
        let Policy { home, project, .. } = self.policy;
        match self.locate(path).1 {
            Place::Credential(entry) => {
                path.starts_with(entry) || (path.starts_with(home) && !path.starts_with(project))
            }
            _ => false,
        }
    }

    /// Whether one of `grants` opens the credential at `resolved`.
    pub fn opens(&self, grants: &Grants, resolved: &ResolvedPath) -> bool {
        let fitting = grants.iter().filter_map(|grant| match grant {
            Grant::Read(path) if resolved.access == Access::Read => Some(path),
            Grant::Write(path) => Some(path),
            _ => None,
        });
        let mut covering =
            fitting.filter(|it| it.covers(&resolved.written) || it.covers(&resolved.real));
        covering.any(|pattern| self.spells_credential(pattern.root()))
    }

    /// Whether a rule's grant may be honoured, given where its symlinks lead now.
    pub fn may_honour(&self, grant: &Grant) -> bool {
        let Some(root) = path_of(grant).map(PathPattern::root) else { return true };
        let only_reads = matches!(grant, Grant::Read(_));
        let (real, place) = self.locate(root);
        match place {
            Place::State => false,
            Place::Credential(_) => self.spells_credential(root),
            Place::Settings => only_reads,
            // Any command can make a symlink in the project, and so choose where it leads.
            Place::Git => only_reads || real == root,
            Place::Outside => only_reads || !root.starts_with(&self.policy.project),
            Place::Project | Place::Scratch => true,
        }
    }

    /// The grant with its path made absolute, starting from `folder`.
    pub fn anchored(&self, grant: &Grant, folder: &Utf8Path) -> Grant {
        with_path(grant, |path| path.anchored(&self.policy.home, folder))
    }
}

impl Policy {
    /// [`Self::everywhere`], less the paths that no rule opens: pari's state, settings to write,
    /// and where a link in the project leads to a credential or to a write outside.
    pub fn everywhere_checked(&self, facts: &dyn Facts) -> Grants {
        let cache = FactCache::new(self, facts);
        self.everywhere().iter().filter(|grant| cache.may_honour(grant)).cloned().collect()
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
