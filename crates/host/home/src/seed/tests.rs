use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use super::*;

const STORE: Store = Store {
    path: "",
    witness: ("", usize::MAX),
    takes: &[(Take::Copy, "index/*"), (Take::Link, "files/**")],
};

/// A host's store with two downloads and an index, and an empty private folder.
struct Sides(tempfile::TempDir);

impl Sides {
    fn new() -> Self {
        let sides = Self(tempfile::tempdir().unwrap());
        for file in ["host/files/a/one", "host/files/b/two", "host/index/list", "host/other"] {
            sides.write(file, "host");
        }
        fs::create_dir(sides.at("private")).unwrap();
        sides
    }

    fn at(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, content: &str) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), content).unwrap();
    }

    fn has(&self, path: &str) -> bool {
        self.at("private/store").join(path).symlink_metadata().is_ok()
    }

    fn refresh(&self, is_online: bool) -> io::Result<()> {
        let (host, root) = (self.at("host"), self.at("private"));
        let private = (root.as_path(), Path::new("store"));
        Seed { store: &STORE, host: &host, seen_at: &host, private, is_online }.refresh(&root)
    }

    /// Makes the host's store look changed, however coarse the clock.
    fn touch(&self) {
        File::open(self.at("host")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
}

#[test]
fn downloads_are_linked_and_indexes_copied() {
    let sides = Sides::new();
    sides.refresh(true).unwrap();
    let link = fs::read_link(sides.at("private/store/files/a/one")).unwrap();
    assert_eq!(link, sides.at("host/files/a/one"));
    sides.write("private/store/index/list", "private");
    assert_eq!(fs::read_to_string(sides.at("host/index/list")).unwrap(), "host");
    assert!(!sides.has("other"));
}

#[test]
fn links_follow_the_host_and_private_downloads_stay() {
    let sides = Sides::new();
    sides.refresh(false).unwrap();
    sides.write("private/store/files/b/own", "private");
    sides.write("host/files/c/three", "host");
    fs::remove_dir_all(sides.at("host/files/b")).unwrap();
    sides.touch();
    sides.refresh(false).unwrap();
    let found = ["a/one", "b/two", "b/own", "c/three"].map(|it| sides.has(&format!("files/{it}")));
    assert_eq!(found, [true, false, true, true]);

    fs::remove_dir_all(sides.at("host")).unwrap();
    sides.refresh(false).unwrap();
    assert!(!sides.has("files/a/one") && sides.has("files/b/own"));
}

#[test]
fn an_unchanged_store_is_not_walked_again() {
    let sides = Sides::new();
    sides.refresh(false).unwrap();
    fs::remove_file(sides.at("private/store/files/a/one")).unwrap();
    sides.refresh(false).unwrap();
    assert!(!sides.has("files/a/one"));
}

#[test]
fn a_large_store_waits_for_an_offline_install() {
    let sides = Sides::new();
    for number in 0..WORTH_IT_ONLINE {
        fs::hard_link(sides.at("host/other"), sides.at(&format!("host/{number}"))).unwrap();
    }
    sides.refresh(true).unwrap();
    assert!(!sides.has("files/a/one"));
    sides.refresh(false).unwrap();
    assert!(sides.has("files/a/one"));
}

#[test]
fn no_link_in_the_private_folder_is_followed() {
    for planted in ["", "/files", "/files/a", "/index", "/index/list", "/index/.pari-draft"] {
        for target in ["elsewhere", "elsewhere/file"] {
            let sides = Sides::new();
            sides.write("elsewhere/file", "untouched");
            let link = sides.at(&format!("private/store{planted}"));
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            symlink(sides.at(target), link).unwrap();
            sides.write("host/index/list", "newer");
            assert_eq!(sides.refresh(false).is_ok(), !planted.is_empty());
            assert_eq!(fs::read_dir(sides.at("elsewhere")).unwrap().count(), 1, "{planted}");
            assert_eq!(fs::read_to_string(sides.at("elsewhere/file")).unwrap(), "untouched");
        }
    }
}
