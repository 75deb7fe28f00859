//! Context files such as `AGENTS.md`, which a client reads by itself and sends to the model.
//!
//! Any command can make one a link to a secret, or have it import one with `@path`. A client reads
//! those at the project's top for each prompt, and those further down when a file tool goes there.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;

use camino::Utf8Path;
use pari_engine::{Access, Engine};
use pari_grant::normalize;

use super::request::as_commands_know;
use crate::client::Client;
use crate::error::Error;
use crate::host::Host;

const MOST_BYTES: u64 = 16 << 20;
const MOST_IMPORTS: usize = 100_000;
const LONGEST_PATH: usize = 4096;

/// Refuses if a context file in one of the host's `folders` leads to what is hidden.
pub(super) fn check<'a>(
    client: Client,
    host: &Host<'_>,
    engine: &Engine,
    folders: impl IntoIterator<Item = &'a Utf8Path>,
) -> Result<(), Error> {
    for folder in folders {
        for file in pari_clients::context_files().map(|name| folder.join(name)) {
            if file.symlink_metadata().is_ok()
                && let Some(why) = fault_of(host, engine, &file)?
            {
                return Err(Error::Refused(format!(
                    "{client} reads {file:?} by itself, and {why}"
                )));
            }
        }
    }
    Ok(())
}

/// Follows the symlinks and imports from `top`, and says why it must not be loaded, if so.
fn fault_of(host: &Host<'_>, engine: &Engine, top: &Utf8Path) -> Result<Option<String>, Error> {
    const TOO_MUCH: &str = "it brings in too much to check";
    let mut pending = vec![top.to_owned()];
    let mut seen = BTreeSet::new();
    while let Some(file) = pending.pop() {
        // A plain file at the top is its author's to show.
        if (file != top || file.is_symlink()) && is_hidden(host, engine, &file)? {
            return Ok(Some(format!(
                "it would bring in the hidden file {file:?}; remove that link or import"
            )));
        }
        let Some(text) = text_of(&file) else { return Ok(Some(TOO_MUCH.into())) };
        let real = file.canonicalize_utf8().unwrap_or(file.clone());
        for import in imports(&text) {
            let import =
                import.strip_prefix("~/").map_or(import.clone().into(), |it| host.home.join(it));
            // Clients differ on whether an import starts from the symlink or from its target.
            for importer in [&file, &real] {
                let place = normalize(&importer.parent().unwrap_or(importer).join(&import));
                if seen.insert(place.clone()) && (place.is_file() || place.is_symlink()) {
                    pending.push(place);
                }
            }
            if seen.len() > MOST_IMPORTS {
                return Ok(Some(TOO_MUCH.into()));
            }
        }
    }
    Ok(None)
}

/// Whether the host's `file` is one that commands cannot read.
fn is_hidden(host: &Host<'_>, engine: &Engine, file: &Utf8Path) -> Result<bool, Error> {
    let check = engine.check_file(Access::Read, as_commands_know(host, engine, file)?.as_ref())?;
    let is_another = file.canonicalize().is_ok_and(|real| real != check.spot.host);
    let is_virtual = ["/dev", "/proc"].iter().any(|top| check.spot.real.starts_with(top));
    Ok(is_virtual || is_another || (check.is_secret() && file.exists()))
}

/// Empty for what is no file, and `None` for one that is too large.
fn text_of(file: &Utf8Path) -> Option<String> {
    let mut bytes = Vec::new();
    if file.is_file() {
        // What pari cannot read, the client cannot either.
        let _ = File::open(file).and_then(|it| it.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    }
    if bytes.len() as u64 > MOST_BYTES {
        return None;
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Each text that some client's Markdown parser may take for an import: from any `@`, up to any mark.
fn imports(text: &str) -> impl Iterator<Item = String> {
    text.match_indices('@').flat_map(|(start, _)| {
        let rest = &text[start + 1..];
        let rest = &rest[..rest.floor_char_boundary(LONGEST_PATH)];
        let mut blanks = rest.match_indices([' ', '\n']).map(|(index, _)| index);
        let word = &rest[..blanks.find(|&it| !rest[..it].ends_with('\\')).unwrap_or(rest.len())];
        let marks = word.match_indices(|c: char| !c.is_alphanumeric()).map(|(index, _)| index);
        let marks = marks.filter(|&index| !goes_on(&word[index..]));
        marks.chain([word.len()]).map(|end| word[..end].replace("\\ ", " "))
    })
}

/// Whether a mark is only a joint within a path, as in `.env.example`.
fn goes_on(rest: &str) -> bool {
    rest.strip_prefix(['.', '-', '/']).is_some_and(|name| name.starts_with(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_import_is_found_whatever_surrounds_it() {
        for text in ["@a/b", "see *@a/b*.", "[@a/b#top](x)", "x\r\n@a/b\r\n", "@@a/b\u{feff}c"] {
            assert!(super::imports(text).any(|import| import == "a/b"), "{text:?}");
        }
        assert!(super::imports(r"@a\ b c").any(|import| import == "a b"));
    }
}
