//! The redacted files that a command removes, by name or with their folder.
//!
//! Each is a mount point, which no command can unlink without a grant.

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_grant::Grant;
use pari_grant::wildcard::matches_shell_path;
use pari_needs::{Removal, RemovalScope};

use crate::fact_cache::FactCache;
use crate::requirements::Requirements;
use crate::resolved_path::Access;

impl Requirements {
    /// Needs the removal of each redacted file that goes when a command in `folder` runs.
    pub fn add_removal(
        &mut self,
        removal: &Removal,
        folder: Option<&Utf8Path>,
        cache: &FactCache<'_>,
    ) {
        for word in &removal.paths {
            for file in redacted_files(word, removal.scope, folder, cache).unwrap_or_default() {
                if removal.scope == RemovalScope::Ignored
                    && git_leaves(&file, removal, folder, cache)
                {
                    continue;
                }
                let resolved = cache.resolve_exactly(&file);
                let parent = file.parent().map(|parent| cache.resolve_exactly(parent).real);
                // Of a symlink to such a file, only the link goes.
                if resolved.real.parent() == parent.as_deref()
                    && resolved.real.file_name() == file.file_name()
                {
                    self.needs.insert(Grant::Remove(resolved.real.clone().into()));
                    self.add_access(resolved, cache);
                }
            }
        }
    }
}

/// The redacted files that go with `word`. `None` if that cannot be told yet.
fn redacted_files(
    word: &Word,
    scope: RemovalScope,
    folder: Option<&Utf8Path>,
    cache: &FactCache<'_>,
) -> Option<Vec<Utf8PathBuf>> {
    let source = word.to_string();
    let named = || Some(cache.resolve_word(word, folder, Access::Write)?.written);
    let (start, glob) = match word.known_start().rsplit_once('/') {
        _ if word.literal().is_some() => (named()?, ""),
        _ if source.contains(['$', '`']) => return None,
        Some((before, _)) => (named()?, source.strip_prefix(before)?),
        None => (folder?.to_owned(), source.as_str()),
    };
    if glob.is_empty() && cache.facts.is_redacted(&start) {
        return Some(vec![start]);
    }
    if glob.is_empty() && scope == RemovalScope::Nothing {
        return None;
    }
    let within = cache.facts.redacted_within(&start).into_iter();
    Some(within.filter(|file| glob_reaches(glob, file, scope)).map(|it| start.join(it)).collect())
}

/// Whether `glob` matches `file`, or a folder around it whose files go too. As in bash, only a dot
/// matches a leading dot.
fn glob_reaches(glob: &str, file: &Utf8Path, scope: RemovalScope) -> bool {
    let mut names = file.iter();
    let matches = glob.split('/').filter(|pattern| !pattern.is_empty()).all(|pattern| {
        names.next().is_some_and(|name| {
            matches_shell_path(pattern, name)
                && (pattern.starts_with('.') || !name.starts_with('.'))
        })
    });
    matches && (scope != RemovalScope::Nothing || names.next().is_none())
}

/// Whether `git clean` in `folder` leaves `file`, for its `-e` or because it is another repository's.
fn git_leaves(
    file: &Utf8Path,
    removal: &Removal,
    folder: Option<&Utf8Path>,
    cache: &FactCache<'_>,
) -> bool {
    let top_of = |folder: Option<&Utf8Path>| Some(cache.repository(folder?)?.work_tree);
    let Some(top) = top_of(folder).filter(|top| top_of(file.parent()).as_ref() == Some(top)) else {
        return true;
    };
    let inner = file.strip_prefix(&top).unwrap_or(file);
    removal.spared.iter().filter_map(Word::literal).any(|pattern| {
        let pattern = pattern.trim_end_matches('/');
        if pattern.contains('/') {
            let pattern = pattern.trim_start_matches('/');
            inner.ancestors().any(|path| matches_shell_path(pattern, path.as_str()))
        } else {
            inner.iter().any(|name| matches_shell_path(pattern, name))
        }
    })
}
