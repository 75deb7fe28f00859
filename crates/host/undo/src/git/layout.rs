//! Which paths belong to a git folder, and what they are for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use pari_os::is_within;

/// The git folder that a plain `path` is or lies in: the outermost `.git`, or `own`, which is the
/// project's.
pub(crate) fn git_folder_of<'a>(path: &'a Path, own: Option<&Path>) -> Option<&'a Path> {
    // This is asked about every change, so it goes by bytes.
    let bytes = path.as_os_str().as_bytes();
    let up_to = |end: usize| Path::new(OsStr::from_bytes(&bytes[..end]));
    let ends = memchr::memchr_iter(b'.', bytes).map(|dot| dot + ".git".len());
    let mut named = ends.filter(|&end| {
        bytes.get(..end).is_some_and(|start| start.ends_with(b"/.git"))
            && bytes.get(end).is_none_or(|&next| next == b'/')
    });
    let own = own.filter(|own| is_within(path, own)).map(|own| own.as_os_str().len());
    named.next().into_iter().chain(own).min().map(up_to)
}

/// Whether git makes a file of this name only for the length of one command.
pub(crate) fn is_transient(name: &OsStr) -> bool {
    let name = name.as_bytes();
    name.ends_with(b".lock") || name == b"gc.pid"
}

/// Whether a path inside a git folder is, or lies in, an object database. A branch may be called
/// `objects` too.
pub(crate) fn is_in_objects(inner: &Path) -> bool {
    let mut names = inner.iter().take_while(|name| *name != "refs");
    names.any(|name| name == "objects")
}

/// Whether a path inside a git folder records the state of a remote, which no undo changes.
pub(crate) fn is_about_remote(inner: &Path) -> bool {
    let mut from_refs = inner.iter().skip_while(|name| *name != "refs");
    from_refs.nth(1).is_some_and(|name| name == "remotes") || inner.ends_with("FETCH_HEAD")
}

/// Whether a file inside a git folder names commits, one at the start of each line.
pub(crate) fn names_commits(inner: &Path) -> bool {
    inner.starts_with("refs") || inner == Path::new("packed-refs") || inner == Path::new("HEAD")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outermost_git_folder_counts() {
        let of = |path| git_folder_of(Path::new(path), Some("/own".as_ref()))?.to_str();
        assert_eq!(of("/a/.git"), Some("/a/.git"));
        assert_eq!(of("/a/.github/.git/modules/.git/HEAD"), Some("/a/.github/.git"));
        assert_eq!(of("/own/x/.git"), Some("/own"));
        assert_eq!([of("/a/b.git/HEAD"), of("/a/.gitignore"), of("/owner/.gi")], [None; 3]);
    }

    #[test]
    fn a_branch_is_not_taken_for_one_of_gits_own_folders() {
        assert!(is_in_objects("modules/lib/objects/pack".as_ref()));
        assert!(!is_in_objects("refs/heads/objects/x".as_ref()));
        assert!(is_about_remote("logs/refs/remotes/origin/main".as_ref()));
        assert!(!is_about_remote("refs/heads/remotes/x".as_ref()));
    }
}
