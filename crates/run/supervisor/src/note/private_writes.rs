//! Notes on new files that a line names in the home. They are made in the private home, where the
//! user would never look. Tools' dot folders belong there, and earn no note.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{escaped, normalize};
use pari_parts::Line;
use pari_project::{Context, add_rule_command};
use pari_rules::Rule;

use super::report::{MAX_NAMED, Report};

/// How many of a line's paths are watched.
const MAX_WATCHED: usize = 64;

/// A file's ctime, in seconds and nanoseconds, and its size.
type Version = (i64, i64, u64);

/// The paths that a line names in the home, each with the version of its private copy beforehand.
pub(crate) struct PrivateWrites(BTreeMap<Utf8PathBuf, Option<Version>>);

impl PrivateWrites {
    /// Looks at the private copies before the line runs. Most lines name none.
    pub(crate) fn begin(context: &Context, line: &Line) -> Self {
        let home = &context.project.roots.home;
        let mut named = Vec::new();
        for redirect in line.redirects.iter().filter(|redirect| redirect.writes) {
            let folder = redirect.folder.as_deref();
            named.extend(redirect.target.literal().and_then(|it| in_home(context, it, folder)));
        }
        for part in &line.parts {
            let words = || part.argv.iter().skip(1).filter_map(|word| word.literal());
            for word in words() {
                let value = word.split_once('=').map_or(word, |(_, value)| value);
                match in_home(context, value, part.folder.as_deref()) {
                    // As in `cp report.txt ~`.
                    Some(path) if path == *home && named.len() < MAX_WATCHED => {
                        let names = words().filter_map(|word| Utf8Path::new(word).file_name());
                        named.extend(names.filter_map(|name| in_home(context, name, Some(home))));
                    }
                    path => named.extend(path),
                }
            }
        }
        let mut watched = BTreeMap::new();
        for path in named.into_iter().filter(|path| path != home).take(MAX_WATCHED) {
            let before = private_copy(context, &path).map(|(_, version)| version);
            watched.insert(path, before);
        }
        Self(watched)
    }

    /// Says where each of them is that the line has written.
    pub(crate) fn note(&self, context: &Context, report: &Report) {
        let home = &context.project.roots.home;
        let mut noted: Vec<&Utf8Path> = Vec::new();
        for (path, before) in &self.0 {
            let Some((copy, version)) = private_copy(context, path) else { continue };
            if *before == Some(version)
                || noted.len() == MAX_NAMED
                || noted.iter().any(|folder| path.starts_with(folder))
            {
                continue;
            }
            noted.push(path);
            let shown = Utf8Path::new("~").join(path.strip_prefix(home).unwrap_or(path));
            let rule = Rule::AllowWrite(shown.clone().into());
            report.tell(format!(
                "{} was written in the project's private home, so the user has it at {}; to have it \
                 in the real home, the user can move it there and run: {}",
                escaped(shown.as_str()),
                escaped(copy.as_str()),
                add_rule_command(&context.project.pari(), &rule)
            ));
        }
    }
}

/// The path that `word` names, if that is in the home, but neither in the project nor in a dot folder.
fn in_home(context: &Context, word: &str, folder: Option<&Utf8Path>) -> Option<Utf8PathBuf> {
    let roots = &context.project.roots;
    let start = if word.starts_with('/') { Utf8Path::new("/") } else { folder? };
    let path = normalize(&start.join(word));
    let is_dotted = path.strip_prefix(&roots.home).ok()?.as_str().starts_with('.');
    if is_dotted || path.starts_with(&roots.project) { None } else { Some(path) }
}

fn private_copy(context: &Context, path: &Utf8Path) -> Option<(Utf8PathBuf, Version)> {
    let copy = context.private_home().private_copy(path.as_ref())?;
    let status = copy.symlink_metadata().ok()?;
    Some((pari_paths::lossy(copy), (status.ctime(), status.ctime_nsec(), status.len())))
}
