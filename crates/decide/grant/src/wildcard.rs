//! The wildcard matcher that every crate uses.
//!
//! pari starts afresh for each command and tries most patterns once, so compiling one would cost
//! more than it saves. `*` and `**` are matched directly. Only a name with `?`, `[...]` or a
//! backslash in [`matches_shell_path`] is handed to `globset`.

use std::path::Path;

use globset::GlobBuilder;
use memchr::memmem;

/// Whether `pattern` matches all of `text`. A `*` matches any text, slashes included, and every
/// other character stands for itself. The time is linear in the two lengths.
pub fn matches(pattern: &str, text: impl AsRef<[u8]>) -> bool {
    matches_with('*', pattern, text)
}

/// Like [`matches()`], for a pattern in which `star` is the wildcard and `*` is plain text.
pub fn matches_with(star: char, pattern: &str, text: impl AsRef<[u8]>) -> bool {
    let text = text.as_ref();
    let Some((start, later)) = pattern.split_once(star) else {
        return pattern.as_bytes() == text;
    };
    let (middle, end) = later.rsplit_once(star).unwrap_or(("", later));
    let between =
        text.strip_prefix(start.as_bytes()).and_then(|it| it.strip_suffix(end.as_bytes()));
    let Some(mut rest) = between else { return false };
    for piece in middle.split(star).filter(|piece| !piece.is_empty()) {
        let Some(at) = memmem::find(rest, piece.as_bytes()) else { return false };
        rest = &rest[at + piece.len()..];
    }
    true
}

/// Whether `path` is, or lies below, something that `pattern` names. A `*` stays within one name,
/// and a name that is `**` stands for any number of folders.
pub fn covers_path(pattern: &str, path: impl AsRef<Path>) -> bool {
    let wanted = Path::new(pattern).iter().filter_map(|name| name.to_str()).chain(["**"]);
    matches_names(wanted, path.as_ref().iter(), |wanted, name| {
        matches(wanted, name.as_encoded_bytes())
    })
}

/// Whether `pattern` matches all of `path` as git's `wildmatch` reads it. `*`, `?` and `[...]`
/// stay within one name, a backslash quotes the next character, and `**` crosses folders.
pub fn matches_shell_path(pattern: &str, path: &str) -> bool {
    // A final `**` names what is inside a folder, and not the folder itself.
    let one_more = pattern.rsplit('/').next().filter(|last| *last == "**").map(|_| "*");
    matches_names(pattern.split('/').chain(one_more), path.split('/'), matches_shell_name)
}

fn matches_shell_name(pattern: &str, name: &str) -> bool {
    if !pattern.contains(['?', '[', '\\']) {
        return matches(pattern, name);
    }
    // globset reads braces as alternatives, and git does not.
    let mut glob = String::new();
    let mut is_quoted = false;
    for c in pattern.chars() {
        if matches!(c, '{' | '}') && !is_quoted {
            glob.push('\\');
        }
        glob.push(c);
        is_quoted = c == '\\' && !is_quoted;
    }
    let glob = GlobBuilder::new(&glob).backslash_escape(true).build();
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(name))
}

/// Matches a path name by name. After a mismatch, only the latest `**` needs to take another name.
fn matches_names<'a, Name>(
    mut pattern: impl Iterator<Item = &'a str> + Clone,
    mut names: impl Iterator<Item = Name> + Clone,
    fits: impl Fn(&str, Name) -> bool,
) -> bool {
    let mut after_double_star = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some("**") {
            after_double_star = Some((pattern.clone(), names.clone()));
            continue;
        }
        let goes_on = match (wanted, names.next()) {
            (None, None) => return true,
            (Some(wanted), Some(name)) => fits(wanted, name),
            _ => false,
        };
        if !goes_on {
            let Some((later_pattern, later_names)) = &mut after_double_star else { return false };
            if later_names.next().is_none() {
                return false;
            }
            pattern = later_pattern.clone();
            names = later_names.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every sequence of up to `most` of the `pieces`, joined by `separator`.
    fn sequences(pieces: &[&str], separator: &str, most: usize) -> Vec<String> {
        let mut all: Vec<String> = pieces.iter().map(ToString::to_string).collect();
        if most > 1 {
            for tail in sequences(pieces, separator, most - 1) {
                all.extend(pieces.iter().map(|piece| format!("{piece}{separator}{tail}")));
            }
        }
        all
    }

    #[test]
    fn a_star_takes_any_text_and_the_ends_do_not_overlap() {
        assert!(matches("*", "") && matches("a*b*c", "a/bb/c") && matches("a**b", "ab"));
        assert!(!matches("ab*ba", "aba") && !matches("*a*a*", "a") && !matches("a?", "ab"));
        assert!(matches("*.txt", b"\xff.txt"));
        assert!(matches_with('\0', "*\0", "*x") && !matches_with('\0', "*\0", "x"));
    }

    #[test]
    fn paths_match_as_globset_says() {
        let paths = sequences(&["a", "ab", "b"], "/", 4);
        for pattern in sequences(&["a", "*b", "*", "**"], "/", 3) {
            let pattern = format!("/x/{pattern}/a*");
            let glob = GlobBuilder::new(&pattern).literal_separator(true).build().unwrap();
            let glob = glob.compile_matcher();
            for path in paths.iter().map(|path| format!("/x/{path}")) {
                let is_below = Path::new(&path).ancestors().any(|above| glob.is_match(above));
                assert_eq!(covers_path(&pattern, &path), is_below, "{pattern} {path}");
                let is_match = glob.is_match(&path);
                assert_eq!(matches_shell_path(&pattern, &path), is_match, "{pattern} {path}");
            }
        }
    }

    #[test]
    fn shell_paths_have_sets_and_quoting_but_no_braces() {
        for (pattern, path, expected) in [
            ("a/**", "a/b/c", true),
            ("a/**", "a", false),
            ("**/w[a-o]rk/?", "/home/work/x", true),
            ("[!a]", "a", false),
            ("[^a]", "b", true),
            ("a?b", "a/b", false),
            (r"\*\ x", "* x", true),
            (r"\*", "x", false),
            ("{a,b}?", "ax", false),
            (r"{a,b\}?", "{a,b}x", true),
            ("[a", "[a", false),
        ] {
            assert_eq!(matches_shell_path(pattern, path), expected, "{pattern} {path}");
        }
    }
}
