//! One reading of a folder, in place of a system call for each name that it does not hold.

use std::path::{Path, PathBuf};

use pari_os::inner_path;

use crate::text::bytes;

/// With more entries than this, looking each name up is quicker.
const MOST_ENTRIES: usize = 512;

/// The names in a folder.
#[derive(Debug)]
pub(crate) struct Listing {
    folder: PathBuf,
    /// Sorted, and in lower case since a file system may ignore case. `None` if some are unknown.
    names: Option<Vec<Vec<u8>>>,
}

impl Listing {
    pub(crate) fn of(folder: &Path) -> Self {
        Self { folder: folder.into(), names: names_in(folder) }
    }

    /// Whether `path` lies below the folder, under a name that is certainly not there.
    pub(crate) fn lacks(&self, path: &Path) -> bool {
        let (Some(names), Some(inner)) = (&self.names, inner_path(path, &self.folder)) else {
            return false;
        };
        let name = bytes(inner).split(|&byte| byte == b'/').next().unwrap_or_default();
        name.is_ascii()
            && !matches!(name, b"" | b"." | b"..")
            && names.binary_search(&name.to_ascii_lowercase()).is_err()
    }
}

fn names_in(folder: &Path) -> Option<Vec<Vec<u8>>> {
    let mut names = Vec::new();
    for entry in folder.read_dir().ok()? {
        if names.len() == MOST_ENTRIES {
            return None;
        }
        names.push(entry.ok()?.file_name().to_ascii_lowercase().into_encoded_bytes());
    }
    names.sort_unstable();
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_certainly_missing_is_lacking() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path();
        std::fs::create_dir(home.join(".Kube")).unwrap();
        std::os::unix::fs::symlink("nowhere", home.join(".aws")).unwrap();
        let listing = Listing::of(home);

        for missing in [".ssh", ".config/gh"] {
            assert!(listing.lacks(&home.join(missing)), "{missing}");
        }
        for unsure in ["", ".kube", ".Kube/absent", ".aws", "./.aws", "../other", "/etc", "clé"] {
            assert!(!listing.lacks(&home.join(unsure)), "{unsure}");
        }
    }

    #[test]
    fn a_folder_that_is_too_large_or_cannot_be_listed_lacks_nothing() {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..=MOST_ENTRIES {
            std::fs::write(folder.path().join(number.to_string()), "").unwrap();
        }
        for home in [folder.path(), &folder.path().join("0")] {
            assert!(!Listing::of(home).lacks(&home.join(".ssh")));
        }
    }
}
