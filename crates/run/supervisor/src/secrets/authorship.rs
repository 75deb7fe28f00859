//! Which of the files that appeared while a line ran are its own work, and so are shown whole.
//!
//! The kernel does not say who wrote a file, and the user may have saved a `.env` meanwhile. So a file
//! counts as the line's only if the line, or a script that it names, says that it writes that file,
//! or if it holds nothing to hide.

use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_os::{CWD, Symlinks, read_regular};
use pari_secrets::FileKind;

/// Programs that run a script which their words do not name.
const RUNNERS: &[(&str, &str)] = &[
    ("bun", "package.json"),
    ("just", "justfile"),
    ("make", "Makefile"),
    ("npm", "package.json"),
    ("pnpm", "package.json"),
    ("yarn", "package.json"),
];

/// Programs that write the file that is their last word.
const WRITERS: &[&str] = &["cp", "install", "ln", "mv", "sed", "tee", "touch"];

/// What stands just before the path of a file that is written.
const BEFORE_OUTPUT: &[&str] = &[">", ">|", "-o", "-out", "--out", "--output"];

/// What a statement in Python or JavaScript holds if it writes a file.
const WRITING_CALLS: &[&str] =
    &["writeFile", "copyFile", "write_text", "shutil.copy", "'w')", "\"w\")"];

const MAX_SCRIPTS: usize = 16;
const MAX_SCRIPT_SIZE: u64 = 256 << 10;

/// Those of the `changed` files that `line` has written.
pub(crate) fn written_by<'a>(
    line: &str,
    project: &Utf8Path,
    changed: &'a [PathBuf],
) -> Vec<&'a Path> {
    let mut candidates = Vec::new();
    for path in changed {
        if let Some(name) = path.file_name().and_then(|name| name.to_str())
            && let Some(kind) = FileKind::of(name.as_bytes())
        {
            candidates.push((path.as_path(), name, kind));
        }
    }
    if candidates.is_empty() {
        return Vec::new();
    }
    let mut texts = scripts(line, project);
    texts.push(line.to_owned());
    candidates.retain(|(path, name, kind)| match kind {
        FileKind::Settings(_) => {
            texts.iter().any(|text| writes(text, name))
                || read(path)
                    .is_some_and(|text| !text.is_empty() && kind.is_harmless(text.as_bytes()))
        }
        // Tools take a key's name in too many ways, and nobody saves one while a line names it.
        _ => texts.iter().any(|text| text.contains(name)),
    });
    candidates.into_iter().map(|(path, ..)| path).collect()
}

/// The text of the project's files that the line's words name.
fn scripts(line: &str, project: &Utf8Path) -> Vec<String> {
    let words = line.split(|c: char| c.is_whitespace() || ";&|()'\"".contains(c));
    let names = words.map(|word| RUNNERS.iter().find(|it| it.0 == word).map_or(word, |it| it.1));
    let texts = names.take(16 * MAX_SCRIPTS).filter_map(|name| read(project.join(name).as_ref()));
    texts.take(MAX_SCRIPTS).collect()
}

fn read(path: &Path) -> Option<String> {
    String::from_utf8(read_regular(CWD, path, Symlinks::RefuseLast, MAX_SCRIPT_SIZE).ok()?).ok()
}

/// Whether some statement of `text` writes a file of this `name`.
fn writes(text: &str, name: &str) -> bool {
    text.split(['\n', ';', '&']).any(|statement| {
        let Some((before, after)) = statement.rsplit_once(name) else { return false };
        if after.starts_with(|c: char| c.is_alphanumeric() || ".-_".contains(c)) {
            return false;
        }
        let is_path = |c: char| c.is_alphanumeric() || "./_-~${}\"'".contains(c);
        let before_path = before.trim_end_matches(is_path).trim_end();
        let is_last_word = after.trim_matches(['"', '\'', ',', ' ', '\r']).is_empty();
        let mut words = before_path.split(|c: char| !c.is_alphanumeric());
        BEFORE_OUTPUT.iter().any(|mark| before_path.ends_with(mark))
            || (is_last_word && words.any(|word| WRITERS.contains(&word)))
            || WRITING_CALLS.iter().any(|call| statement.contains(call))
    })
}

#[cfg(test)]
mod tests {
    use super::writes;

    #[test]
    fn a_write_is_told_from_a_read() {
        for text in [
            "echo A=1 >> .env",
            "cat > \"$DIR/.env\" <<EOF",
            "[ -f .env ] || cp .env.example .env",
            "echo A=1 | tee -a api/.env",
            "with open('.env', 'w') as file:",
            "\"setup\": \"cp .env.example .env\",",
        ] {
            assert!(writes(text, ".env"), "{text}");
        }
        for text in [
            "until [ -e .env ]; do sleep 1; done; cat .env > copy",
            "node --env-file=.env server.js > log",
            "cp .env .env.bak",
            "cp .env backup",
            "echo > .env.local",
            ". ./.env",
        ] {
            assert!(!writes(text, ".env"), "{text}");
        }
    }
}
