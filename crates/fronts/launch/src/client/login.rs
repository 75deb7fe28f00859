//! Keeping a client's login the same in its sandbox and on the host.
//!
//! Clients save a login by rename, which a bind mount of the file would refuse, and their folders
//! hold programs and so cannot be shared. The sandbox therefore has a copy. All of the host's
//! changes go in. Only plain values of the listed keys come out.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use pari_agents::KeyChange;
use pari_clients::{JsonKeys, covers_key};
use pari_os::{AtomicWrite, FileLock, Ownership};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::keys;
use super::places::{Places, PrivateFile, read_text};
use crate::error::Error;

/// The kinds of login that hold only a key or tokens. OpenCode's `wellknown` loads settings from a URL.
const PLAIN_KINDS: [&str; 3] = ["api", "api_key", "oauth"];

/// The table in which a login file may keep what the user did in each project.
const PROJECTS: &str = "projects";

/// One file with a login, and its copy.
pub(crate) struct Login {
    pub(super) path: Utf8PathBuf,
    copy: PrivateFile,
    keys: &'static [&'static str],
    /// Where the last [`Agreement`] is saved, so that a killed launcher loses no new token.
    agreement_file: Utf8PathBuf,
    project: Utf8PathBuf,
    /// The inodes and times of the file and the copy, before the last comparison.
    seen: Option<[Option<(u64, i64, i64)>; 2]>,
    /// The entries that were not copied out.
    pub(super) withheld: BTreeSet<String>,
}

/// What both sides held after they were last compared.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Agreement {
    host: Value,
    copy: Value,
}

impl Login {
    /// Brings the copy up to date, and returns what the host's file holds. `additions` are for the
    /// copy alone.
    pub(super) fn begin(
        places: &Places<'_>,
        login: &JsonKeys,
        additions: &[KeyChange],
    ) -> Result<(Self, Value), Error> {
        let path = places.locate(&login.file);
        let name = path.file_name().unwrap_or_default();
        let mut login = Self {
            copy: places.private_file(&path)?,
            keys: login.keys,
            agreement_file: places.state.join("logins").join(name),
            project: places.project.root().into(),
            path,
            seen: None,
            withheld: BTreeSet::new(),
        };
        let held = login.reconcile(Some(additions))?;
        Ok((login, held))
    }

    /// Carries over what has changed on either side.
    pub(crate) fn sync(&mut self) -> Result<(), Error> {
        let stamp = |status: std::fs::Metadata| (status.ino(), status.ctime(), status.ctime_nsec());
        let now = [self.path.metadata(), self.copy.on_host().symlink_metadata()];
        let now = Some(now.map(|status| status.ok().map(stamp)));
        if now != self.seen {
            self.reconcile(None)?;
            self.seen = now;
        }
        Ok(())
    }

    /// Whether a file's content has any of the login's keys.
    pub(super) fn is_in(&self, held: &Value) -> bool {
        keys::leaves(held).iter().any(|(key, _)| covers_key(self.keys, key))
    }

    /// `additions` are given at the start, when a copy that is missing or broken is made anew.
    fn reconcile(&mut self, additions: Option<&[KeyChange]>) -> Result<Value, Error> {
        let folder = self.agreement_file.parent().unwrap_or(&self.agreement_file);
        pari_os::create_private_folder(folder).map_err(Error::at(folder))?;
        // Other launches in this project share the copy.
        let _lock = FileLock::acquire(folder).map_err(Error::at(folder))?;

        let host_text = read_text(&self.path)?;
        let mut host = parse(&self.path, host_text.as_deref().unwrap_or("{}"))?;
        hide_other_projects(&mut host, &self.project);
        let saved = read_text(&self.agreement_file)?;
        let mut last: Agreement =
            saved.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let found = match self.copy.read().and_then(|text| parse(&self.path, &text).ok()) {
            Some(found) => found,
            // The client is in the middle of writing it, or has logged out.
            None if additions.is_none() => return Ok(host),
            None => {
                last = Agreement::default();
                json!({})
            }
        };

        // Where both have changed a value, the host's wins.
        let mut copy = found.clone();
        for change in keys::changes(&last.host, &host).iter().chain(additions.unwrap_or_default()) {
            keys::apply(&mut copy, change);
        }
        if copy != found {
            self.copy.write(&format!("{copy:#}\n"))?;
        }

        let mut outgoing = keys::changes(&last.copy, &copy);
        outgoing.retain(|(key, value)| keys::get(&host, key) != value.as_ref());
        let outgoing = self.screen(outgoing);
        if !outgoing.is_empty() {
            self.save(host_text.as_deref().unwrap_or("{}\n"), &outgoing)?;
            for change in &outgoing {
                keys::apply(&mut host, change);
            }
        }

        let now = Agreement { host, copy };
        if now != last {
            let text = json!(now).to_string();
            let file = &self.agreement_file;
            AtomicWrite::PRIVATE.write(file, text.as_bytes()).map_err(Error::at(file))?;
        }
        Ok(now.host)
    }

    /// The changes that may leave the sandbox. An entry with one value that is not plain stays in
    /// whole, and so does the removal of an entry.
    fn screen(&mut self, mut changes: Vec<KeyChange>) -> Vec<KeyChange> {
        changes.retain(|(key, value)| {
            covers_key(self.keys, key) && (value.is_some() || key.len() > 1)
        });
        let mut doubtful = BTreeSet::new();
        for (key, value) in &changes {
            if value.as_ref().is_some_and(|value| !is_plain(key, value)) {
                doubtful.insert(key[0].clone());
            }
        }
        changes.retain(|(key, _)| !doubtful.contains(&key[0]));
        self.withheld.extend(doubtful);
        changes
    }

    fn save(&self, text: &str, changes: &[KeyChange]) -> Result<(), Error> {
        log::debug!("copying {} values of the login to {}", changes.len(), self.path);
        let text = pari_agents::edit_settings(&self.path, text, changes)?;
        // The user may keep it elsewhere, behind a symlink.
        let file = self.path.canonicalize_utf8().unwrap_or(self.path.clone());
        pari_os::create_private_folder(file.parent().unwrap_or(&file))
            .and_then(|()| {
                AtomicWrite::new(Ownership::KeepOr(0o600)).durable().write(&file, text.as_bytes())
            })
            .map_err(Error::at(&file))
    }
}

/// Plain JSON is by far the usual case, and is quicker to read.
fn parse(path: &Utf8Path, text: &str) -> Result<Value, Error> {
    let value = serde_json::from_str(text).or_else(|_| pari_agents::parse_settings(path, text))?;
    if value.is_object() {
        return Ok(value);
    }
    // An empty file may be one that the client has just truncated, so it must not count as a logout.
    Err(Error::File(
        path.into(),
        std::io::Error::other("it holds no JSON object; mend or remove it"),
    ))
}

fn hide_other_projects(file: &mut Value, project: &Utf8Path) {
    if let Some(Value::Object(projects)) = file.get_mut(PROJECTS) {
        projects.retain(|path, _| {
            project.starts_with(path) || Utf8Path::new(path).starts_with(project)
        });
    }
}

/// Whether a client would take a value as it is. pi runs one that starts with `!`, and clients fill
/// variables and files into a key.
fn is_plain(key: &[String], value: &Value) -> bool {
    let text = value.as_str();
    match key {
        [_, name, ..] if name == "type" => text.is_some_and(|kind| PLAIN_KINDS.contains(&kind)),
        [_, name, ..] if name == "key" => text.is_some_and(|key| !key.contains(['!', '$', '{'])),
        _ => !text.is_some_and(|text| text.trim_start().starts_with('!')),
    }
}
