//! Replacing a shell command with the one that runs it through pari.
//!
//! All that matters is in the ticket. The client's standing permission for the wrapper therefore
//! allows nothing that the hook has not seen.

use std::io;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::{Asker, Engine, Surroundings, tidy_folder};
use pari_grant::{Tier, escaped, normalize};

use super::tools::Shell;
use super::{Event, Hook, Input, required, text};
use crate::Error;

/// One argument holds 128 KiB at most.
const MOST_SHOWN: usize = 8 << 10;

/// How long a conversation's folder is remembered.
const BOOKMARK_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

impl Hook {
    pub(super) fn wrap(
        &self,
        event: &Event,
        shell: Shell,
        mut input: Input,
        asker: &mut dyn Asker,
    ) -> Result<Input, Error> {
        let binary = binary(&self.surroundings)?;
        let line = required(&input, "command")?;
        let line = unwrapped(line, binary).unwrap_or_else(|| line.to_owned());
        let engine = self.engine(&event.session_id)?;
        let is_subagent = event.agent_id.as_ref().is_some_and(|id| !id.is_empty());
        let (folder, bookmark) = match shell {
            Shell::In(name) => {
                let folder = event.cwd.join(text(&input, name)?.unwrap_or("."));
                // The client could not enter a folder of the private `/tmp`.
                input.remove(name);
                (normalize(&folder), None)
            }
            Shell::Lasting if !is_subagent => {
                let bookmark = self.bookmark(event)?;
                let folder = crate::read(&bookmark)?.map_or(event.cwd.clone(), Into::into);
                (folder, Some(bookmark))
            }
            Shell::Here | Shell::Lasting => (event.cwd.clone(), None),
        };
        let Some(folder) = engine.folder_to_start_in(&folder) else {
            let was_marked = bookmark.is_some_and(|file| std::fs::remove_file(file).is_ok());
            let next = format!("; the next one starts in {}", event.cwd);
            let next = if was_marked { &next[..] } else { "" };
            return Err(Error::Unjudgeable(format!(
                "no command can start in {folder}, which is missing or hidden{next}"
            )));
        };
        self.occupy_settings(&engine);

        let approved = engine.approve(&line, &folder, asker)?;
        let stays =
            event.tool_name == "Bash" && input.get("run_in_background") != Some(&true.into());
        let ticket = approved.defer(bookmark.filter(|_| stays))?;
        let command = format!("{} {ticket} -- {}", wrapper(binary), quoted(&shown(&line)));
        input.insert("command".to_owned(), command.into());
        Ok(input)
    }

    /// The file that holds the conversation's folder. A client that moves by itself starts afresh.
    fn bookmark(&self, event: &Event) -> Result<Utf8PathBuf, Error> {
        let name =
            pari_store::project_key(&event.cwd.join(event.session_id.replace(['/', '.'], "-")));
        Ok(self.surroundings.pari_home()?.join("bookmarks").join(name))
    }

    /// A sandbox can only protect a folder that exists. Without it, a background process could
    /// plant a setting between two lines, while no guard looks.
    fn occupy_settings(&self, engine: &Engine) {
        if engine.tier() != Tier::Full {
            // Where this fails, the folder is there already or no command can make it either.
            let _ = std::fs::create_dir(engine.project().root().join(self.client.project_folder()));
        }
    }
}

/// Saves the folder that a line ended in, for the conversation's next one.
pub fn leave_bookmark(bookmark: &Utf8Path, folder: &Utf8Path) -> io::Result<()> {
    tidy_folder(bookmark.parent().unwrap_or(bookmark), BOOKMARK_LIFETIME)?;
    std::fs::write(bookmark, folder.as_str())
}

pub(crate) fn binary(surroundings: &Surroundings) -> Result<&str, Error> {
    Ok(surroundings.binary.to_str().ok_or(pari_engine::Error::BadPath("pari's own binary"))?)
}

/// How every wrapped command starts.
pub(crate) fn wrapper(binary: &str) -> String {
    format!("{} run --ticket", pari_bash::quote(binary))
}

/// A line as its wrapper carries it, for people to read.
pub fn shown(line: &str) -> String {
    let start = &line[..line.floor_char_boundary(MOST_SHOWN)];
    let rows: Vec<_> = start.split('\n').map(|row| row.split('\t').map(escaped)).collect();
    let rows: Vec<_> = rows.into_iter().map(|row| row.collect::<Vec<_>>().join("\t")).collect();
    let cut = format!(" ... cut: {} bytes in all", line.len());
    rows.join("\n") + if start.len() < line.len() { &cut } else { "" }
}

/// In the only quotes that every client's own parser knows, and without anything that one of them
/// takes for a substitution even there.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r#"'"'"'"#).replace("$(", "$''("))
}

/// A model that sees wrapped commands imitates them. It means the line inside.
fn unwrapped(line: &str, binary: &str) -> Option<String> {
    let line = line.trim_start_matches("PARI_ASKS=1 ");
    match &pari_bash::split(line.strip_prefix(&wrapper(binary))?)?[..] {
        [_ticket, dashes, inner] if dashes == "--" => Some(inner.clone()),
        _ => None,
    }
}
