//! Regions by the path at which each begins.
//!
//! A project can have thousands, and each line plans them afresh. A sorted `Vec` with paths compared
//! as bytes does that several times faster than a `BTreeMap`, which parses both paths at each step.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use pari_os::{is_within, parent_of};

use crate::regions::Access;
use crate::text::bytes;

/// What begins at each path. A folder comes directly before what is in it.
#[derive(Clone, Debug, Default)]
pub struct RegionMap(Vec<(PathBuf, Access)>);

impl RegionMap {
    /// An empty map with room for this many regions.
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    /// Begins a region at `start`, in place of any that began there.
    pub fn insert(&mut self, start: PathBuf, access: Access) {
        let start = if is_plain(&start) { start } else { start.components().collect() };
        match self.position(&start) {
            Ok(index) => self.0[index].1 = access,
            Err(index) => self.0.insert(index, (start, access)),
        }
    }

    /// Begins a region at `start`, unless one begins there.
    pub fn insert_if_absent(&mut self, start: PathBuf, access: Access) {
        if !self.contains(&start) {
            self.insert(start, access);
        }
    }

    /// Removes the region that begins at `start`.
    pub fn remove(&mut self, start: &Path) {
        if let Ok(index) = self.position(&plain(start)) {
            self.0.remove(index);
        }
    }

    /// Removes the regions that begin at or below `folder`.
    pub fn remove_within(&mut self, folder: &Path) {
        self.0.drain(self.range_within(folder));
    }

    /// Keeps the regions that pass `test`, which sees them in order.
    pub fn retain(&mut self, mut test: impl FnMut(&Path, &Access) -> bool) {
        self.0.retain(|(start, access)| test(start, access));
    }

    /// The region that begins at `start`.
    pub fn get(&self, start: &Path) -> Option<&Access> {
        Some(&self.0[self.position(&plain(start)).ok()?].1)
    }

    /// The same, to be changed.
    pub fn get_mut(&mut self, start: &Path) -> Option<&mut Access> {
        let index = self.position(&plain(start)).ok()?;
        Some(&mut self.0[index].1)
    }

    /// Whether a region begins at `start`.
    pub fn contains(&self, start: &Path) -> bool {
        self.get(start).is_some()
    }

    /// Whether a region begins at or below `folder`.
    pub fn has_any_within(&self, folder: &Path) -> bool {
        !self.range_within(folder).is_empty()
    }

    /// The regions that begin at or below `folder`.
    pub fn within(&self, folder: &Path) -> &[(PathBuf, Access)] {
        &self.0[self.range_within(folder)]
    }

    /// The same, to be changed.
    pub fn within_mut(&mut self, folder: &Path) -> impl Iterator<Item = &mut Access> {
        let range = self.range_within(folder);
        self.0[range].iter_mut().map(|(_, access)| access)
    }

    /// The innermost region that `path` lies in, and where that begins.
    pub fn around(&self, path: &Path) -> Option<(&Path, &Access)> {
        let path = plain(path);
        // The last region up to the path either holds it, or shares the folder in which the search
        // goes on.
        let mut folder = &*path;
        loop {
            let index = self.position(folder).or_else(|after| after.checked_sub(1).ok_or(()));
            let (start, access) = &self.0[index.ok()?];
            if is_within(&path, start) {
                return Some((start, access));
            }
            while !is_within(start, folder) {
                folder = parent_of(folder)?;
            }
        }
    }

    /// Each region in order.
    pub fn iter(&self) -> std::slice::Iter<'_, (PathBuf, Access)> {
        self.0.iter()
    }

    /// Each region in order, with the one that it lies in.
    pub fn nested(&self) -> impl Iterator<Item = Nested<'_>> {
        let mut enclosing: Vec<(&Path, &Access)> = Vec::new();
        self.0.iter().map(move |(path, access)| {
            while enclosing.last().is_some_and(|(folder, _)| !is_within(path, folder)) {
                enclosing.pop();
            }
            let parent = enclosing.last().copied();
            enclosing.push((path, access));
            Nested { path, access, parent }
        })
    }

    /// How many regions there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Where a plain path is, or else where it belongs.
    fn position(&self, path: &Path) -> Result<usize, usize> {
        // A plan is built in order.
        if self.0.last().is_some_and(|(last, _)| compare(last, path).is_lt()) {
            return Err(self.0.len());
        }
        self.0.binary_search_by(|(start, _)| compare(start, path))
    }

    fn range_within(&self, folder: &Path) -> std::ops::Range<usize> {
        let folder = plain(folder);
        let (Ok(first) | Err(first)) = self.position(&folder);
        first..first + self.0[first..].partition_point(|(start, _)| is_within(start, &folder))
    }
}

/// A region, with the one that it lies in.
#[derive(Clone, Copy)]
pub struct Nested<'a> {
    /// Where it begins.
    pub path: &'a Path,
    /// What it shows.
    pub access: &'a Access,
    /// The innermost other region around it, and where that begins.
    pub parent: Option<(&'a Path, &'a Access)>,
}

impl Extend<(PathBuf, Access)> for RegionMap {
    fn extend<T: IntoIterator<Item = (PathBuf, Access)>>(&mut self, regions: T) {
        for (start, access) in regions {
            self.insert(start, access);
        }
    }
}

impl IntoIterator for RegionMap {
    type Item = (PathBuf, Access);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a RegionMap {
    type Item = &'a (PathBuf, Access);
    type IntoIter = std::slice::Iter<'a, (PathBuf, Access)>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl Hash for RegionMap {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for (start, access) in self {
            let detail = match access {
                Access::Read(path) | Access::Write(path) | Access::Link(path) => bytes(path),
                Access::StandIn(content) | Access::Hint(content) => content,
                Access::HiddenFolder | Access::HiddenFile | Access::Empty | Access::Scratch => &[],
            };
            (bytes(start), std::mem::discriminant(access), detail).hash(state);
        }
    }
}

/// The order of [`Path`] for plain paths: that of their bytes, with `/` before any other.
fn compare(one: &Path, other: &Path) -> Ordering {
    let (one, other) = (bytes(one), bytes(other));
    let words = one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0);
    let same = 8 * words.take_while(|(one, other)| one == other).count();
    match one[same..].iter().zip(&other[same..]).find(|(one, other)| one != other) {
        Some((&one, &other)) => (one != b'/', one).cmp(&(other != b'/', other)),
        None => one.len().cmp(&other.len()),
    }
}

/// Whether a path has no `.`, no doubled slash and none at its end, so that its bytes can be compared.
fn is_plain(path: &Path) -> bool {
    let path = bytes(path);
    // Without an early exit the compiler checks many bytes at once.
    let pairs = path.iter().zip(path.get(1..).unwrap_or_default());
    let is_odd = pairs.fold(false, |is_odd, (&one, &next)| {
        is_odd | (matches!(one, b'/' | b'.') & (next == b'/'))
    });
    !is_odd && !matches!(path, [_, .., b'/'] | [.., b'/', b'.'])
}

pub(crate) fn plain(path: &Path) -> Cow<'_, Path> {
    if is_plain(path) { Cow::Borrowed(path) } else { Cow::Owned(path.components().collect()) }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Few names, so that paths often share a folder. `-` and `.` sort before `/`.
    const PATH: &str = "(/(a|a-b|a\\.|ab|long-folder|\\.|)){0,4}/(a|a-b|ab|long-folder|\\.|)";

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn it_answers_as_paths_do_however_they_are_spelt(
            starts in prop::collection::vec(PATH, 0..12),
            asked in prop::collection::vec(PATH, 20),
        ) {
            let model: BTreeSet<&Path> = starts.iter().map(Path::new).collect();
            let mut map = RegionMap::default();
            map.extend(starts.iter().map(|start| (start.into(), Access::Empty)));
            let innermost = |path: &Path| model.iter().copied().rfind(|it| path.starts_with(it));

            prop_assert!(map.iter().map(|(start, _)| start).eq(&model));
            for Nested { path, parent, .. } in map.nested() {
                prop_assert_eq!(parent.map(|it| it.0), path.parent().and_then(innermost));
            }
            for path in asked.iter().map(Path::new) {
                prop_assert_eq!(map.contains(path), model.contains(path));
                prop_assert_eq!(map.around(path).map(|it| it.0), innermost(path));
                let within = model.iter().filter(|start| start.starts_with(path));
                prop_assert!(map.within(path).iter().map(|(start, _)| start).eq(within));
            }
        }
    }
}
