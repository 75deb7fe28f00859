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
    // Statistics, and the time of the last look for updates.
    ".wget-hsts",
    ".config/configstore",
    ".config/go/telemetry",
    ".java/.userPrefs",
    ".yarnrc",
];

/// How histories' names start. Many are saved through a draft, such as `.lesshsQ`.
const HISTORIES: &[&str] = &[
    ".bash_history",
    ".lesshs",
    ".mysql_history",
    ".psql_history",
    ".python_history",
    ".sqlite_history",
    ".viminf",
];

/// Programs that keep such things, and the folders that they try, from the home on.
const PROGRAMS: &[(&str, &[&str])] = &[
    ("chrome", BROWSER),
    ("chrome-headless-shell", BROWSER),
    ("chrome_crashpad_handler", BROWSER),
    ("chromium", BROWSER),
    ("headless_shell", BROWSER),
    ("go", &[".config"]),
];

const BROWSER: &[&str] = &[".cache", ".config", ".local", ".pki", "/opt", "/usr"];

/// Whether the process with these words loses nothing if it cannot write `path`.
pub(super) fn is_harmless(path: &Path, home: &Path, words: &[String]) -> bool {
    // A browser rewrites its words as one.
    let program = words.first().and_then(|word| word.split(' ').next()?.rsplit('/').next());
    let is_its_habit = |(name, folders): &(&str, &[&str])| {
        program == Some(name) && folders.iter().any(|folder| path.starts_with(home.join(folder)))
    };
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    path.ancestors().any(|above| PLACES.iter().any(|place| above.ends_with(place)))
        || HISTORIES.iter().any(|start| name.starts_with(start.as_bytes()))
        || PROGRAMS.iter().any(is_its_habit)
        || (path.extension().is_some_and(|end| end == "lock") && is_reading_git(words))
}

/// Such a git tries to refresh its index.
fn is_reading_git(words: &[String]) -> bool {
    let words: Vec<_> = words.iter().map(|word| Word::from(word.as_str())).collect();
    let profile = pari_needs::profile(&words);
    profile.known && profile.git.is_some() && !profile.needs.contains(&Grant::GitWrite)
}
