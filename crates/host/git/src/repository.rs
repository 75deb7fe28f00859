//! Finding a repository's folders.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use crate::file::{View, read_file, read_line, resolve};
use crate::reftable;
use crate::syntax::{Setting, Settings};

/// The most folders that are searched for submodules.
const MAX_FOLDERS: usize = 10_000;

/// A repository's folders, with symlinks resolved, as commands see them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    /// The folder that holds `.git`. None in a bare repository, or inside a git folder.
    pub work_tree: Option<Utf8PathBuf>,
    /// Holds this work tree's `HEAD` and index.
    pub git_dir: Utf8PathBuf,
    /// Holds the objects, settings and hooks. Differs from `git_dir` for a linked work tree.
    pub common_dir: Utf8PathBuf,
    /// What ties these folders together.
    pub link: Link,
}

/// How a folder leads to its repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// A plain `.git` folder, a bare repository, or a pointer to a bare repository right beside it.
    /// The last is the layout in which `.bare` and its work trees share one folder.
    Direct,
    /// A linked work tree that its repository lists.
    WorkTree,
    /// A git folder whose `core.worktree` names this folder, as a submodule's does.
    Submodule,
    /// By a `gitdir` file or a symlink whose target does not point back. git follows it, but anyone
    /// could have written it, so it must not lend the folder that repository's trust or write access.
    Unverified,
}

impl Repository {
    /// The repository that git would use from this absolute folder.
    pub fn discover(folder: &Utf8Path, view: View<'_>) -> Option<Self> {
        for folder in resolve("/".into(), folder, view)?.ancestors() {
            if let Ok(dot_git) = fs::symlink_metadata(view(&folder.join(".git"))) {
                let found = Self::from_dot_git(folder, dot_git.is_dir(), view);
                // git gives up at a broken pointer, but looks past a folder that is no repository.
                if found.is_some() || dot_git.is_file() {
                    return found;
                }
            }
            if let Some(bare) = Self::from_git_dir(None, folder.to_owned(), view) {
                return Some(bare);
            }
        }
        None
    }

    /// The repository whose `.git` is in exactly this absolute folder.
    pub fn at(work_tree: &Utf8Path, view: View<'_>) -> Option<Self> {
        let dot_git = fs::symlink_metadata(view(&work_tree.join(".git"))).ok()?;
        Self::from_dot_git(&resolve("/".into(), work_tree, view)?, dot_git.is_dir(), view)
    }

    /// The repository that `--git-dir` names with this absolute path.
    pub fn open(git_dir: &Utf8Path, view: View<'_>) -> Option<Self> {
        match git_dir.parent() {
            Some(work_tree) if git_dir.ends_with(".git") => Self::at(work_tree, view),
            _ => Self::from_git_dir(None, resolve("/".into(), git_dir, view)?, view),
        }
    }

    /// Whether the target of every pointer on the way to the repository points back.
    pub fn is_verified(&self) -> bool {
        self.link != Link::Unverified
    }

    /// The branch that is checked out.
    pub fn branch(&self, view: View<'_>) -> Option<String> {
        let head = read_line(&self.git_dir.join("HEAD"), view)?;
        let target = match head.strip_prefix("ref:")?.trim() {
            // A reftable repository keeps this dummy name in the file `HEAD`.
            "refs/heads/.invalid" => reftable::head_target(&self.git_dir, view)?,
            target => target.to_owned(),
        };
        target.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// The repository's linked work trees that point back at it.
    pub fn linked_work_trees(&self, view: View<'_>) -> Vec<Self> {
        let linked = |git_dir: Utf8PathBuf| {
            let dot_git = read_pointer(&git_dir, "gitdir", view)?;
            Self::at(dot_git.parent()?, view)
                .filter(|found| found.link == Link::WorkTree && found.git_dir == git_dir)
        };
        subfolders(&self.common_dir.join("worktrees"), view)
            .into_iter()
            .filter_map(linked)
            .collect()
    }

    /// The git folders of this work tree's submodules, at any depth.
    pub fn submodule_git_dirs(&self, view: View<'_>) -> Vec<Utf8PathBuf> {
        let mut found = Vec::new();
        let mut pending = subfolders(&self.git_dir.join("modules"), view);
        for _ in 0..MAX_FOLDERS {
            let Some(folder) = pending.pop() else { break };
            if view(&folder.join("HEAD")).is_file() {
                pending.extend(subfolders(&folder.join("modules"), view));
                found.push(folder);
            } else {
                pending.extend(subfolders(&folder, view));
            }
        }
        found.sort();
        found
    }

    /// This work tree's submodules that are checked out and point back, at any depth.
    pub fn submodules(&self, view: View<'_>) -> Vec<Self> {
        let checked_out = |git_dir: Utf8PathBuf| {
            let named = last_value(&git_dir.join("config"), "core.worktree", view)?;
            Self::at(&resolve(&git_dir, named.as_str().into(), view)?, view)
                .filter(|found| found.link == Link::Submodule && found.git_dir == git_dir)
        };
        self.submodule_git_dirs(view).into_iter().filter_map(checked_out).collect()
    }

    /// The last value that the repository's own file gives `key`. git reads its layout this way,
    /// without includes.
    pub(crate) fn own_setting(&self, key: &str, view: View<'_>) -> Option<String> {
        last_value(&self.common_dir.join("config"), key, view)
    }

    fn from_dot_git(work_tree: &Utf8Path, is_folder: bool, view: View<'_>) -> Option<Self> {
        let dot_git = work_tree.join(".git");
        let git_dir = if is_folder {
            dot_git
        } else if let Some(line) = read_line(&dot_git, view) {
            resolve(work_tree, line.strip_prefix("gitdir: ")?.into(), view)?
        } else {
            resolve(work_tree, ".git".into(), view)?
        };
        Self::from_git_dir(Some(work_tree.to_owned()), git_dir, view)
    }

    fn from_git_dir(
        work_tree: Option<Utf8PathBuf>,
        git_dir: Utf8PathBuf,
        view: View<'_>,
    ) -> Option<Self> {
        let head = read_line(&git_dir.join("HEAD"), view)?;
        let is_hash = head.len() >= 40 && head.bytes().take(40).all(|b| b.is_ascii_hexdigit());
        let is_head = is_hash
            || head.strip_prefix("ref:").is_some_and(|name| name.trim().starts_with("refs/"));
        let common_dir = match fs::symlink_metadata(view(&git_dir.join("commondir"))) {
            Ok(_) => read_pointer(&git_dir, "commondir", view)?,
            Err(_) => git_dir.clone(),
        };
        if !is_head || !["objects", "refs"].iter().all(|name| view(&common_dir.join(name)).is_dir())
        {
            return None;
        }
        let unverified = Self { work_tree, git_dir, common_dir, link: Link::Unverified };
        Some(Self { link: unverified.verify(view).unwrap_or(Link::Unverified), ..unverified })
    }

    fn verify(&self, view: View<'_>) -> Option<Link> {
        let dot_git = self.work_tree.as_ref().map(|work_tree| work_tree.join(".git"));
        if self.git_dir != self.common_dir {
            // The back pointer counts only if it lies in the `worktrees` folder of that repository.
            let listed = self.git_dir.parent()? == self.common_dir.join("worktrees");
            let points_back =
                dot_git.is_none() || read_pointer(&self.git_dir, "gitdir", view) == dot_git;
            return (listed && points_back).then_some(Link::WorkTree);
        }
        if dot_git.is_none_or(|dot_git| dot_git == self.git_dir) {
            return Some(Link::Direct);
        }
        if self.git_dir.parent() == self.work_tree.as_deref()
            && self.own_setting("core.bare", view).as_deref() == Some("true")
        {
            return Some(Link::Direct);
        }
        let named = last_value(&self.git_dir.join("config.worktree"), "core.worktree", view)
            .or_else(|| self.own_setting("core.worktree", view))?;
        (resolve(&self.git_dir, named.as_str().into(), view) == self.work_tree)
            .then_some(Link::Submodule)
    }
}

fn last_value(file: &Utf8Path, key: &str, view: View<'_>) -> Option<String> {
    let text = read_file(&view(file)).ok()?;
    let settings = Settings::new(&text).map_while(Result::ok);
    settings.filter(|setting: &Setting| setting.key == key).last()?.value
}

/// Where the file `name` in `folder` points.
fn read_pointer(folder: &Utf8Path, name: &str, view: View<'_>) -> Option<Utf8PathBuf> {
    let target = Utf8PathBuf::from(read_line(&folder.join(name), view)?);
    match target.parent() {
        // The last name is not resolved: a `.git` symlink must not pass for its target.
        Some(parent) if name == "gitdir" => {
            Some(resolve(folder, parent, view)?.join(target.file_name()?))
        }
        _ => resolve(folder, &target, view),
    }
}

/// The folders in `folder`, in order. Symlinks are skipped, and so is all of a symlinked `folder`.
fn subfolders(folder: &Utf8Path, view: View<'_>) -> Vec<Utf8PathBuf> {
    let host = view(folder);
    if host.is_symlink() {
        return Vec::new();
    }
    let Ok(entries) = host.read_dir_utf8() else { return Vec::new() };
    let mut folders: Vec<_> = entries
        .flatten()
        .take(MAX_FOLDERS)
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| folder.join(entry.file_name()))
        .collect();
    folders.sort();
    folders
}
