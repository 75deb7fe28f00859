//! Writes that programs try in passing and do as well without. They earn no note.

use std::path::Path;

use pari_bash::Word;
use pari_grant::Grant;

/// Runs of names, anywhere in a path.
const PLACES: &[&str] = &[
    // Compiled code and fonts, kept for next time.
    "__pycache__",
    "cache/fontconfig",
    ".fontconfig",
    // Histories, statistics and the time of the last look for updates.
    ".bash_history",
    ".lesshst",
    ".python_history",
    ".viminfo",
    ".wget-hsts",
    ".config/configstore",
    ".config/go",
    ".java/.userPrefs",
    ".yarnrc",
    // A browser's crash reports and certificate store.
    ".config/chromium",
    ".config/google-chrome",
    ".config/google-chrome-for-testing",
    ".local/share/pki",
    ".pki",
];

/// Whether the process with these words loses nothing if it cannot write `path`.
pub(crate) fn is_harmless(path: &Path, words: &[String]) -> bool {
    let is_listed = path.ancestors().any(|above| PLACES.iter().any(|place| above.ends_with(place)));
    is_listed || (path.extension().is_some_and(|end| end == "lock") && is_reading_git(words))
}

/// Such a git tries to refresh its index.
fn is_reading_git(words: &[String]) -> bool {
    let words: Vec<_> = words.iter().map(|word| Word::from(word.as_str())).collect();
    let profile = pari_needs::profile(&words);
    profile.known && profile.git.is_some() && !profile.needs.contains(&Grant::GitWrite)
}
