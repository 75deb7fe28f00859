//! The redacted files that a recursive `rm` takes with their folder.
//!
//! Each is a mount point, which rm can unlink only in a sandbox that leaves it out.

use camino::Utf8Path;
use pari_bash::Word;
use pari_grant::wildcard::matches_shell_path;

use crate::fact_cache::FactCache;
use crate::form::Form;
use crate::requirements::Requirements;

impl Requirements {
    /// Needs a change to each redacted file that goes with `word`. `folder` is what the word names,
    /// or the folder before its first wildcard.
    pub fn add_removal(&mut self, word: &Word, folder: &Utf8Path, cache: &FactCache<'_>) {
        let source = word.to_string();
        let glob = match word.literal() {
            Some(_) => Some(""),
            // What a variable or a command expands to is not known yet.
            None if source.contains(['$', '`']) => None,
            None => word.known_start().rsplit_once('/').and_then(|it| source.strip_prefix(it.0)),
        };
        let Some(glob) = glob else { return };
        for file in cache.facts.redacted_within(folder) {
            if glob_reaches(glob, &file) {
                self.add_access(cache.resolve_exactly(&folder.join(file)), cache);
            }
        }
    }
}

/// Whether `glob` matches `file` or a folder around it. As in bash, only a dot matches a leading dot.
fn glob_reaches(glob: &str, file: &Utf8Path) -> bool {
    let mut names = file.iter();
    glob.split('/').filter(|pattern| !pattern.is_empty()).all(|pattern| {
        names.next().is_some_and(|name| {
            matches_shell_path(pattern, name)
                && (pattern.starts_with('.') || !name.starts_with('.'))
        })
    })
}

/// Whether `form` is a recursive `rm`.
pub(crate) fn removes_folders(form: &Form<'_>) -> bool {
    let is_recursive = |option: &str| match option.strip_prefix("--") {
        Some(name) => name == "recursive",
        None => option.starts_with('-') && option.contains(['r', 'R']),
    };
    Utf8Path::new(form.program()).ends_with("rm")
        && form.argv.iter().any(|word| is_recursive(word.shape()))
}
