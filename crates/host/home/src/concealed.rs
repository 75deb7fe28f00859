//! The folders that hold people's own files, and so are out of every command's sight.

use std::path::{Path, PathBuf};

const USUAL: [&str; 4] = ["/home", "/media", "/mnt", "/root"];

/// The user IDs that distributions give to people.
const PEOPLE: std::ops::Range<u32> = 1000..60_000;

/// The user's home, other users' homes and the folders for other disks, without symlinks.
pub(crate) fn concealed_folders(home: &Path) -> Vec<PathBuf> {
    let accounts = std::fs::read_to_string("/etc/passwd").unwrap_or_default();
    let elsewhere = accounts.lines().filter_map(home_of).filter(|it| !it.starts_with("/home"));
    let others =
        USUAL.iter().map(Path::new).chain(elsewhere).filter_map(|it| it.canonicalize().ok());
    let mut folders: Vec<PathBuf> = others.chain([home.to_owned()]).collect();
    folders.retain(|folder| folder.parent().is_some());
    folders.sort();
    folders.dedup();
    folders
}

/// The home in a line of `/etc/passwd`, if it is a person's. A service's account may have `/app` or
/// `/opt/conda` as its home, which commands need.
fn home_of(line: &str) -> Option<&Path> {
    let fields: Vec<&str> = line.split(':').collect();
    let [name, _, id, _, _, home, ..] = fields[..] else { return None };
    let home = Path::new(home);
    let is_own_folder = home.is_absolute() && home.ends_with(name) && home.iter().count() > 2;
    (is_own_folder && PEOPLE.contains(&id.parse().ok()?)).then_some(home)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_persons_own_folder_is_a_home() {
        assert_eq!(home_of("ada:x:1001:1001::/data/ada:/bin/sh"), Some("/data/ada".as_ref()));
        for line in
            ["app:x:1001:0::/app:/bin/sh", "a:x:1001:0::/opt/conda:", "b:x:33:33::/srv/b:", "+"]
        {
            assert_eq!(home_of(line), None, "{line}");
        }
    }
}
