//! Which paths a command may see and change: the deny set, the project's protected paths, and
//! where links lead. The sandbox's mounts and the file tools take their answer from here.

mod deny;
mod dotenv;
mod expand;
mod follow;
mod layout;
mod regions;
mod sight;
mod sources;
mod survey;
mod tracked;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::Variables;
use pari_grant::{Grant, Place, SETTINGS};

use deny::Denied;
pub use dotenv::is_dotenv;
pub use follow::SymlinkChain;
pub use layout::Opening;
pub use regions::{Access, Regions, innermost};
pub use sight::FileView;
pub use survey::ProjectScan;

/// The folder that commands share, and that is private to their project.
pub const TMP: &str = "/tmp";

/// pari's own settings, in each of its folders.
const OWN_SETTINGS: [&str; 2] = ["permissions", "config.toml"];

/// Those in the home that keep an agent under pari.
const AGENTS_SETTINGS: [&str; 7] = [
    ".claude/settings.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".codex/rules",
    ".config/opencode/plugins",
    ".gemini/policies",
    ".gemini/settings.json",
];

/// Why the paths of a sandbox cannot be settled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A rule's wildcards reach too far.
    #[error(
        "the path `{0}` of a rule matches in too many folders to be enforced; name a folder instead"
    )]
    TooWide(pari_grant::PathPattern),
    /// The project cannot be looked through.
    #[error("cannot look through {0}: {1}")]
    Unreadable(Utf8PathBuf, std::io::Error),
}

/// The folders that everything else is measured from. None has a link in it.
#[derive(Clone, Debug)]
pub struct Roots {
    /// The user's home.
    pub home: Utf8PathBuf,
    /// The project.
    pub project: Utf8PathBuf,
    /// The git folders of the project's repository, which may lie outside it.
    pub git: Vec<Utf8PathBuf>,
    /// pari's own folders.
    pub state: Vec<Utf8PathBuf>,
    /// Where the host keeps the project's private `/tmp`. `None` where commands see the host's.
    pub tmp: Option<Utf8PathBuf>,
}

/// The machine's paths as one project's commands see them.
#[derive(Debug)]
pub struct Paths {
    roots: Roots,
    /// The variables that move a credential's place.
    moved: Variables,
    /// Resolved on first use: many a line names no path at all.
    denied: OnceLock<Vec<Denied>>,
    /// Host paths that stay in sight although the private `/tmp` would cover them.
    shown: Vec<PathBuf>,
    /// What some rule lets some command write, beyond the project.
    granted: Vec<PathBuf>,
    settings: OnceLock<Vec<PathBuf>>,
    users_settings: OnceLock<Vec<PathBuf>>,
}

impl Paths {
    /// `granted` holds every grant that a rule could give.
    pub fn new<'a>(
        roots: Roots,
        variables: &Variables,
        granted: impl IntoIterator<Item = &'a Grant>,
    ) -> Self {
        let always = [&roots.home, &roots.project].into_iter().chain(&roots.git);
        let mut shown: Vec<PathBuf> = always.map(Into::into).collect();
        let mut writable = Vec::new();
        for grant in granted {
            if let Grant::Read(pattern) | Grant::Write(pattern) = grant {
                let root = PathBuf::from(pattern.anchored(&roots.home, &roots.project).root());
                writable.extend(matches!(grant, Grant::Write(_)).then(|| root.clone()));
                shown.push(root);
            }
        }
        // What the host does not have, a command may make in the private folder.
        let searched =
            pari_git::variable(variables, "PATH").into_iter().flat_map(std::env::split_paths);
        shown.extend(searched);
        shown.retain(|path| path.starts_with(TMP) && path != Path::new(TMP) && path.exists());

        let mut paths = Self {
            roots,
            moved: deny::movers(variables),
            denied: OnceLock::new(),
            shown,
            granted: Vec::new(),
            settings: OnceLock::new(),
            users_settings: OnceLock::new(),
        };
        paths.granted = writable.iter().map(|root| paths.follow(root).real).collect();
        paths
    }

    /// The folders that this was made from.
    pub fn roots(&self) -> &Roots {
        &self.roots
    }

    /// Where the host has the file that commands know as `path`.
    pub fn on_host(&self, path: &Path) -> PathBuf {
        match (&self.roots.tmp, path.strip_prefix(TMP)) {
            (Some(tmp), Ok(rest)) if self.is_private(path) => tmp.as_std_path().join(rest),
            _ => path.to_owned(),
        }
    }

    /// [`Self::on_host`], as git's readers take it.
    pub fn view(&self) -> impl Fn(&Utf8Path) -> Utf8PathBuf {
        |path| lossy(self.on_host(path.as_ref()))
    }

    /// An absolute path with its links followed, and what kind of place that is.
    pub fn locate(&self, path: &Path) -> (PathBuf, Place) {
        let SymlinkChain { real, links } = self.follow(path);
        // A link inside a credential's folder is part of the credential, wherever it leads.
        let through = links
            .iter()
            .filter_map(|link| link.parent())
            .find_map(|folder| self.credential_at(folder));
        let place = match (self.place(&real), through) {
            (Place::Project | Place::Outside, Some(credential)) => credential,
            (place, _) => place,
        };
        (real, place)
    }

    /// What kind of place a path without links is.
    pub fn place(&self, real: &Path) -> Place {
        let Roots { project, git, state, .. } = &self.roots;
        if state.iter().any(|folder| real.starts_with(folder)) {
            Place::State
        } else if let Some(credential) = self.credential_at(real) {
            credential
        } else if git.iter().any(|folder| real.starts_with(folder)) {
            Place::Git
        } else if let Ok(inner) = real.strip_prefix(project) {
            let mut settings = self.settings().iter().chain(self.users_settings());
            if inner.iter().any(|name| name == ".git") {
                Place::Git
            } else if settings.any(|setting| is_within(real, setting)) {
                Place::Settings
            } else {
                Place::Project
            }
        } else if self.is_private(real) || follow::is_virtual(real) {
            Place::Scratch
        } else {
            Place::Outside
        }
    }

    /// Whether a sandboxed command could have made `path`, or any link on the way to it.
    pub fn is_within_reach(&self, path: &Path) -> bool {
        let SymlinkChain { real, links } = self.follow(path);
        links.iter().chain([&real]).any(|step| self.is_writable(step))
    }

    fn is_writable(&self, real: &Path) -> bool {
        real.starts_with(&self.roots.project)
            || self.is_private(real)
            || follow::is_virtual(real)
            || self.granted.iter().any(|root| real.starts_with(root))
    }

    fn is_private(&self, path: &Path) -> bool {
        self.roots.tmp.is_some()
            && path.starts_with(TMP)
            && !self.shown.iter().any(|root| path.starts_with(root))
    }

    fn denied(&self) -> &[Denied] {
        self.denied.get_or_init(|| deny::resolve(self, &self.moved))
    }

    fn credential_at(&self, real: &Path) -> Option<Place> {
        let denied = self.denied().iter().find(|denied| is_within(real, &denied.real))?;
        Some(Place::Credential(lossy(denied.name.clone())))
    }

    /// Where the project's settings really are, whether or not they exist.
    fn settings(&self) -> &[PathBuf] {
        let real = |name: &&str| self.follow_from(self.roots.project.as_ref(), name.as_ref()).real;
        self.settings.get_or_init(|| SETTINGS.iter().map(real).collect())
    }

    /// The user's own that commands could write, as where they are links into a project of dotfiles.
    fn users_settings(&self) -> &[PathBuf] {
        self.users_settings.get_or_init(|| {
            let Roots { home, state, .. } = &self.roots;
            let own = state.iter().flat_map(|folder| OWN_SETTINGS.map(|name| (folder, name)));
            let all = own.chain(AGENTS_SETTINGS.map(|name| (home, name)));
            let real =
                all.map(|(folder, name)| self.follow_from(folder.as_ref(), name.as_ref()).real);
            let admins = self.follow("/etc/pari/permissions".as_ref()).real;
            real.chain([admins]).filter(|path| self.is_writable(path)).collect()
        })
    }
}

/// [`Path::starts_with`] for paths without `.`, `..` or doubled slashes, at a tenth of its cost.
pub fn is_within(real: &Path, folder: &Path) -> bool {
    let rest = real.as_os_str().as_bytes().strip_prefix(folder.as_os_str().as_bytes());
    rest.is_some_and(|rest| matches!(rest, [] | [b'/', ..]) || folder == Path::new("/"))
}

/// A path as text, for matching and for messages. Never open the result of a name that is not UTF-8.
pub fn lossy(path: PathBuf) -> Utf8PathBuf {
    Utf8PathBuf::from_path_buf(path)
        .unwrap_or_else(|path| path.to_string_lossy().into_owned().into())
}
