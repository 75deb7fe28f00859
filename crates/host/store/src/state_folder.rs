//! The folders in `projects/`: which project each belongs to, and whether that is still there.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use pari_os::{AtomicWrite, create_private_folder, remove_tree};
use serde::{Deserialize, Serialize};

use crate::birth::Birth;
use crate::key::project_key;

const PROJECTS: &str = "projects";
const OWNER: &str = "owner.json";

/// Folders are renamed into this one first, since removing a large one takes long.
const TRASH: &str = ".trash";

/// How long the state of a project is kept whose disk is not mounted.
const ABSENCE: Duration = Duration::from_secs(90 * 24 * 3600);

/// How long after its last use the state of a project is kept that may only have been moved.
const GRACE: Duration = Duration::from_secs(30 * 24 * 3600);

/// The project that a state folder belongs to.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// Its root.
    pub root: Utf8PathBuf,
    /// When that was made.
    pub birth: Birth,
    /// The file system that it is on.
    device: u64,
    /// Its folder's inode, by which it is known again after a move. A linked work tree has none,
    /// since those come and go too often to be waited for.
    #[serde(default)]
    inode: Option<u64>,
}

impl Owner {
    /// Whether the folder at `root` is this very one.
    fn is_at(&self, root: &Utf8Path) -> bool {
        root.metadata().is_ok_and(|it| it.dev() == self.device && Some(it.ino()) == self.inode)
            && self.birth.is_same_moment(Birth::of(root))
    }
}

/// One project's state folder, which need not exist.
#[derive(Clone, Debug)]
pub struct StateFolder(pub Utf8PathBuf);

impl StateFolder {
    /// That of the project at `root`.
    pub fn of(pari_home: &Utf8Path, root: &Utf8Path) -> Self {
        Self(pari_home.join(PROJECTS).join(project_key(root)))
    }

    /// Every project's.
    pub fn all(pari_home: &Utf8Path) -> Vec<Self> {
        let entries = pari_home.join(PROJECTS).read_dir_utf8().into_iter().flatten().flatten();
        let folders = entries.filter(|it| !it.file_name().starts_with('.') && it.path().is_dir());
        folders.map(|entry| Self(entry.into_path())).collect()
    }

    /// Its project, and how long ago that was recorded. Earlier releases recorded none.
    pub fn owner(&self) -> Option<(Owner, Duration)> {
        let file = std::fs::File::open(self.0.join(OWNER)).ok()?;
        let age = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
        Some((serde_json::from_str(&io::read_to_string(file).ok()?).ok()?, age))
    }

    /// Creates the folder if need be, and records that it belongs to what is at `root` now.
    pub fn set_owner(&self, root: &Utf8Path) -> io::Result<()> {
        create_private_folder(&self.0)?;
        let birth = Birth::to_save(root);
        let status = root.metadata()?;
        let inode = Some(status.ino()).filter(|_| !root.join(".git").is_file());
        let owner = Owner { root: root.into(), birth, device: status.dev(), inode };
        AtomicWrite::PRIVATE.write(self.0.join(OWNER), &serde_json::to_vec(&owner)?)
    }

    /// The state that the folder at `root` had before it was moved there, and its owner.
    pub fn before_move(pari_home: &Utf8Path, root: &Utf8Path) -> Option<(Self, Owner)> {
        let own = Self::of(pari_home, root);
        Self::all(pari_home).into_iter().filter(|folder| folder.0 != own.0).find_map(|folder| {
            let (owner, _) = folder.owner()?;
            // A bind mount shows one folder at two paths, and nothing has moved.
            let has_left = owner.root == root || !owner.is_at(&owner.root);
            (owner.is_at(root) && has_left).then_some((folder, owner))
        })
    }

    /// Makes room for another project at the same path. The state waits under another name for its
    /// own project to turn up, in place of any that waited there, unless that one's project is back.
    pub fn step_aside(&self) -> io::Result<()> {
        let aside = Self(format!("{}-earlier", self.0).into());
        if aside.owner().is_some_and(|(owner, _)| owner.is_at(&owner.root)) {
            return self.discard();
        }
        if aside.0.exists() {
            aside.discard()?;
        }
        std::fs::rename(&self.0, aside.0)
    }

    /// Whether its project, if that is lost, may still turn up at another path.
    pub fn is_awaited(&self) -> bool {
        self.owner().is_some_and(|(owner, age)| owner.inode.is_some() && age < GRACE)
    }

    /// The root of its project, if that has been removed or replaced, and not only been unmounted.
    pub fn lost_project(&self) -> Option<Utf8PathBuf> {
        let (owner, age) = self.owner()?;
        let is_missing =
            owner.root.metadata().is_err_and(|it| it.kind() == io::ErrorKind::NotFound)
                || owner.birth.is_other_folder(Birth::of(&owner.root));
        let around = owner.root.ancestors().find_map(|folder| folder.metadata().ok())?;
        (is_missing && (around.dev() == owner.device || age > ABSENCE)).then_some(owner.root)
    }

    /// Moves the folder out of use at once. [`Self::empty_trash`] frees its space.
    pub fn discard(&self) -> io::Result<()> {
        let trash = self.0.with_file_name(TRASH);
        create_private_folder(&trash)?;
        std::fs::rename(&self.0, trash.join(self.0.metadata()?.ino().to_string()))
    }

    /// Removes the folders that were discarded.
    pub fn empty_trash(pari_home: &Utf8Path) -> io::Result<()> {
        remove_tree(pari_home.join(PROJECTS).join(TRASH))
    }

    /// The bytes that it takes on the disk.
    pub fn size(&self) -> u64 {
        let mut folders = vec![Path::new(&self.0).to_owned()];
        let mut bytes = 0;
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let Ok(status) = entry.metadata() else { continue };
                bytes += status.blocks() * 512;
                if status.is_dir() {
                    folders.push(entry.path());
                }
            }
        }
        bytes
    }
}
