//! `.env` files that a tool outside pari writes for the model, which are not the user's secrets.
//!
//! Such a tool is judged before it writes, and its user may yet say no and make the file by hand.
//! So a file is credited only if it holds no word that the model did not have.

use std::fs;
use std::io::{self, Read};
use std::time::Duration;

use camino::Utf8PathBuf;
use pari_os::{CWD, Symlinks, open_regular};
use pari_paths::{ProjectScan, SeenTokens, may_hold_secrets};
use pari_project::{Error, tidy_folder};

use crate::engine::Engine;
use crate::file_check::FileCheck;

/// It includes the time that a person takes to answer the client's own prompt.
const LIFETIME: Duration = Duration::from_secs(3600);

impl Engine {
    /// Notes that a tool of your own is about to write a file, out of these `texts` and what the
    /// file holds now. That write can then be undone, and a `.env` that it makes stays in sight.
    pub fn announce_write(&self, check: &FileCheck, texts: &[&str]) -> Result<(), Error> {
        let real = &check.spot.real;
        let command = format!("the agent's own write to {}", check.spot.shown());
        pari_history::announce_write(&self.context, check.id, &command, real)?;
        SeenTokens::new(&self.context.project.state_dir).add(texts.iter().map(|it| it.as_bytes()));
        let Some(path) = real.to_str().filter(|_| real.file_name().is_some_and(may_hold_secrets))
        else {
            return Ok(());
        };
        if self.context.file_view()?.secret_file(real).is_some() {
            return Ok(());
        }
        let old = read(path).map(|(text, _)| text).unwrap_or_default();
        let record = format!("{path}\0{}\n{}", old, texts.join("\n"));
        let folder = self.announcements();
        tidy_folder(&folder, LIFETIME)
            .and_then(|()| fs::write(folder.join(pari_store::project_key(path.into())), record))
            .map_err(|error| Error::Folder(folder, error))
    }

    /// Keeps the files in sight that were written as announced. Call it before judging anything.
    pub fn credit_announced_writes(&self) {
        let folder = self.announcements();
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let record = fs::read_to_string(entry.path()).unwrap_or_default();
            let Some((path, known)) = record.split_once('\0') else { continue };
            if let Some((text, status)) = read(path)
                && text.split(|c: char| c.is_whitespace() || c == '=').all(|it| known.contains(it))
            {
                ProjectScan::credit_version(
                    path.as_ref(),
                    &status,
                    &self.context.project.state_dir,
                );
            }
            // A file that is left only costs this look again.
            let _ = tidy_folder(&folder, LIFETIME);
        }
    }

    fn announcements(&self) -> Utf8PathBuf {
        self.context.project.state_dir.join("announced")
    }
}

/// A file's text, and which version of which file that was.
fn read(path: &str) -> Option<(String, fs::Metadata)> {
    let (file, _) = open_regular(CWD, path, Symlinks::RefuseLast).ok()?;
    let status = file.metadata().ok()?;
    Some((io::read_to_string(file.take(pari_git::MAX_FILE)).ok()?, status))
}
