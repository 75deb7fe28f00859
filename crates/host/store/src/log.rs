//! The log: one JSON line for each decision.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::Verdict;
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::folder::{Folder, Owner};

const CURRENT: &str = "log.jsonl";
const PREVIOUS: &str = "log.1.jsonl";
/// The size at which the current file becomes the previous one.
const FULL: u64 = 4 << 20;
/// How every line starts. Within a line these quotes would be escaped.
const START: &str = "{\"time\":";

/// What became of a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    /// "once".
    Once,
    /// "this repo".
    ThisRepo,
    /// "no".
    No,
    /// There was nobody to ask.
    Nobody,
    /// The policy `auto` answered.
    Auto,
}

/// What a line has changed in the project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changed {
    /// How many files, outside git's folders.
    pub files: usize,
    /// Whether a repository's branches, index or other state.
    pub git: bool,
}

/// One decision. Rules, grants and hosts are kept as printed, so that any release can read them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Written as RFC 3339, in UTC.
    #[serde(with = "humantime_serde")]
    pub time: SystemTime,
    /// What `pari diff` and `pari undo` know it by. It is empty in an entry from before pari had undo.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The named session that it was called with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The project's root.
    pub project: Utf8PathBuf,
    /// The line or file operation. The caller masks its secrets.
    pub command: String,
    /// What the rules said.
    pub verdict: Verdict,
    /// What the user said, if there was a question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// The rule or default that decided.
    pub rule: String,
    /// The rules that would have spared its questions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suggested: Vec<String>,
    /// What the command was given.
    pub grants: Vec<String>,
    /// What it reached through the proxy.
    pub hosts: Vec<String>,
    /// The exit status, if it ran.
    pub exit: Option<i32>,
    /// What it changed, if anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<Changed>,
}

impl Entry {
    /// An entry that a default has decided, and that has nothing else to tell yet.
    pub fn new(time: SystemTime, project: Utf8PathBuf, command: String, verdict: Verdict) -> Self {
        Self {
            time,
            id: String::new(),
            session: None,
            project,
            command,
            verdict,
            answer: None,
            rule: "built-in".to_owned(),
            suggested: Vec::new(),
            grants: Vec::new(),
            hosts: Vec::new(),
            exit: None,
            changed: None,
        }
    }

    /// Marks each cut with `…`.
    fn shorten(&mut self) {
        const LONGEST_TEXT: usize = 4096;
        const LONGEST_ITEM: usize = 300;
        const LONGEST_LIST: usize = 200;
        let cut = |text: &mut String, longest| {
            if text.len() > longest {
                text.replace_range(text.floor_char_boundary(longest).., "…");
            }
        };
        cut(&mut self.command, LONGEST_TEXT);
        cut(&mut self.rule, LONGEST_TEXT);
        for list in [&mut self.suggested, &mut self.grants, &mut self.hosts] {
            if list.len() > LONGEST_LIST {
                list.splice(LONGEST_LIST.., ["…".to_owned()]);
            }
            list.iter_mut().for_each(|item| cut(item, LONGEST_ITEM));
        }
    }
}

/// Two files of about 4 MiB at most, which any number of processes append to at once.
#[derive(Clone, Debug)]
pub struct Log {
    folder: Utf8PathBuf,
}

impl Log {
    /// The log in `session_dir`, else in `sessions/` in pari's home. Touches no file.
    pub fn new(pari_home: &Utf8Path, session_dir: Option<&Utf8Path>) -> Self {
        Self { folder: session_dir.map_or_else(|| pari_home.join("sessions"), Utf8Path::to_owned) }
    }

    /// Adds a line, with very long texts and lists cut.
    pub fn append(&self, mut entry: Entry) -> Result<(), Error> {
        entry.shorten();
        let folder = Folder::create(&self.folder, Owner::User)?;
        let write = || -> io::Result<()> {
            let mut line = serde_json::to_vec(&entry)?;
            line.push(b'\n');
            let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE | OFlags::NOFOLLOW;
            let mut file = folder.open_file(CURRENT, flags)?;
            file.write_all(&line)?;
            rotate_if_full(&folder, &file)
        };
        write().map_err(|cause| Error::writing(&folder.join(CURRENT), cause))
    }

    /// Every entry, oldest first. What a killed writer or a full disk left of a line is skipped.
    pub fn read(&self) -> Result<Vec<Entry>, Error> {
        let Some(folder) = Folder::open(&self.folder, Owner::User)? else { return Ok(Vec::new()) };
        let mut entries = Vec::new();
        for name in [PREVIOUS, CURRENT] {
            entries.extend(parse(&folder.read_bytes(name)?.unwrap_or_default()));
        }
        Ok(entries)
    }

    /// Notes where the log ends now, and returns a function that reads at least the entries which
    /// are added from then on. It does not read the older ones, unless the file was full meanwhile.
    pub fn follow(self) -> impl FnOnce() -> Result<Vec<Entry>, Error> {
        let path = self.folder.join(CURRENT);
        let start = File::open(&path).and_then(|file| Ok((file.metadata()?, file)));
        move || match start {
            Ok((then, mut file)) if path.metadata().is_ok_and(|now| now.ino() == then.ino()) => {
                let mut bytes = Vec::new();
                file.seek(SeekFrom::Start(then.len()))
                    .and_then(|_| file.read_to_end(&mut bytes))
                    .map_or_else(|_| self.read(), |_| Ok(parse(&bytes)))
            }
            _ => self.read(),
        }
    }
}

fn parse(bytes: &[u8]) -> Vec<Entry> {
    let mut entries = Vec::new();
    for line in String::from_utf8_lossy(bytes).lines() {
        // A torn line has no end, so the next entry follows right behind it.
        let whole = line.rfind(START).and_then(|start| line.get(start..));
        entries.extend(whole.and_then(|line| serde_json::from_str(line).ok()));
    }
    entries
}

/// Of the writers that find a file full, one renames it. A second would discard it. The others wait
/// for that, so that the file does not grow on while the first is descheduled.
fn rotate_if_full(folder: &Folder, file: &File) -> io::Result<()> {
    let written = file.metadata()?;
    if written.len() >= FULL && file.lock().is_ok() {
        let current = folder.join(CURRENT);
        if current.symlink_metadata().is_ok_and(|now| now.ino() == written.ino()) {
            fs::rename(current, folder.join(PREVIOUS))?;
        }
    }
    Ok(())
}
