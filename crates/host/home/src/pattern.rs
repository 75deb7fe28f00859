//! Patterns that are matched a name at a time, on the way down a tree.
//!
//! A `*` stands for any part of one name, and `**` for any folders. A last `**` is every file below.

use pari_grant::wildcard::matches;

/// What to do with one of the host's entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Take {
    Link,
    /// Copy the file, unless the private one is newer.
    Copy,
    /// Make a git object store that also searches the host's. libgit2 clones none with links in it.
    Objects,
    Skip,
}

/// What is left of each pattern that has matched so far.
pub(crate) type Patterns = Vec<(Take, &'static str)>;

/// What the patterns make of an entry.
#[derive(Debug, PartialEq)]
pub(crate) enum Step {
    Take(Take),
    Enter(Patterns),
}

pub(crate) fn step(patterns: &[(Take, &'static str)], name: &[u8], is_folder: bool) -> Step {
    let mut below = Patterns::new();
    for &(take, whole) in patterns {
        let (anywhere, pattern) = match whole.strip_prefix("**") {
            Some(rest) => (true, rest.strip_prefix('/').unwrap_or("*")),
            None => (false, whole),
        };
        match pattern.split_once('/') {
            None if matches(pattern, name) && !(anywhere && is_folder) => return Step::Take(take),
            Some((first, rest)) if is_folder && matches(first, name) => below.push((take, rest)),
            _ => {}
        }
        if anywhere && is_folder {
            below.push((take, whole));
        }
    }
    if below.iter().all(|(take, _)| *take == Take::Skip) {
        Step::Take(Take::Skip)
    } else {
        Step::Enter(below)
    }
}

#[cfg(test)]
mod tests {
    use super::Take::{Copy, Link, Skip};
    use super::*;

    #[test]
    fn the_first_pattern_that_matches_decides() {
        let table =
            [(Skip, "**/*.lock"), (Link, "src/*-*"), (Copy, "db/**/v*/list"), (Link, "db/**")];
        for (path, depth, taken) in [
            ("src/a-1/lib.rs", 2, Link),
            ("src/plain/lib.rs", 2, Skip),
            ("db/file", 2, Link),
            ("db/a/b/file", 4, Link),
            ("db/a/b/file.lock", 4, Skip),
            ("db/v1/list", 3, Copy),
            ("db/a/v1/list", 4, Copy),
            ("other/file", 1, Skip),
        ] {
            let names: Vec<_> = path.split('/').collect();
            let mut patterns = table.to_vec();
            let found = (1..).zip(&names).find_map(|(depth, name)| {
                match step(&patterns, name.as_bytes(), depth < names.len()) {
                    Step::Take(take) => return Some((depth, take)),
                    Step::Enter(below) => patterns = below,
                }
                None
            });
            assert_eq!(found, Some((depth, taken)), "{path}");
        }
    }
}
