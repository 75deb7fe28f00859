//! The file in `trust/` that keeps a project's decision and what the user accepted.
//!
//! Its first line is JSON, and the rest is the accepted copy of the rules, byte for byte:
//!
//! ```text
//! {"version":1,"identity":"/code/app","project":"/code/app","trust":"trusted",...}
//! allow bash git push
//! ```

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use pari_os::FileLock;
use pari_rules::{Origin, SourcedRule};
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use crate::birth::Birth;
use crate::error::Error;
use crate::folder::{Folder, Owner};
use crate::key::project_key;
use crate::settings::Settings;
use crate::status::{Trust, TrustStatus};

const FOLDER: &str = "trust";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    version: u32,
    pub(crate) identity: Utf8PathBuf,
    /// The work tree in which the user last decided.
    pub(crate) project: Utf8PathBuf,
    pub(crate) trust: Trust,
    /// Tells the project from a later one at its path. Earlier releases did not save it.
    #[serde(default)]
    pub(crate) birth: Option<Birth>,
    /// The accepted copy of `config.toml`.
    pub(crate) settings: String,
    /// The rules that the user saved one by one, by the work tree whose file got them.
    pub(crate) saved: BTreeMap<Utf8PathBuf, BTreeSet<String>>,
    /// The user's answers that are kept here, because git tracks the project's file.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) answers: BTreeSet<String>,
    /// The answers that went in a file that git ignores, by that file's work tree.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) answers_in_file: BTreeMap<Utf8PathBuf, BTreeSet<String>>,
    /// The digest of each accepted server, by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) servers: BTreeMap<String, String>,
    /// The accepted copy of `permissions`.
    #[serde(skip)]
    pub(crate) rules: String,
    #[serde(skip)]
    pub(crate) path: Utf8PathBuf,
}

impl Record {
    /// What is saved for `identity`, else a record that accepts nothing.
    pub(crate) fn find(pari_home: &Utf8Path, identity: &Utf8Path) -> Result<Self, Error> {
        let (folder, name) = (pari_home.join(FOLDER), project_key(identity));
        let found = Folder::open(&folder, Owner::User)?.map(|folder| Self::read(&folder, &name));
        match found.transpose()?.flatten() {
            Some(record) if record.identity != identity => Err(record.damaged()),
            Some(record) if !record.is_of_earlier_project() => Ok(record),
            _ => Ok(Self {
                version: VERSION,
                identity: identity.to_owned(),
                project: identity.to_owned(),
                trust: Trust::Untrusted,
                birth: None,
                settings: String::new(),
                saved: BTreeMap::new(),
                answers: BTreeSet::new(),
                answers_in_file: BTreeMap::new(),
                servers: BTreeMap::new(),
                rules: String::new(),
                path: folder.join(name),
            }),
        }
    }

    /// What was saved for the project at `to` while it was at `from`, with its paths changed.
    pub(crate) fn moved(
        folder: &Folder,
        from: &Utf8Path,
        to: &Utf8Path,
    ) -> Result<Option<Self>, Error> {
        let Some(record) = Self::read(folder, &project_key(from))? else { return Ok(None) };
        let now = Birth::of(to);
        if !record.birth.is_some_and(|it| it.is_same_moment(now) && !it.is_other_project(now)) {
            return Ok(None);
        }
        let rebase = |path: Utf8PathBuf| match path.strip_prefix(from) {
            Ok(rest) => to.iter().chain(rest).collect(),
            Err(_) => path,
        };
        let rebase_keys = |by_tree: BTreeMap<Utf8PathBuf, BTreeSet<String>>| {
            by_tree.into_iter().map(|(tree, rules)| (rebase(tree), rules)).collect()
        };
        Ok(Some(Self {
            identity: to.to_owned(),
            project: rebase(record.project),
            saved: rebase_keys(record.saved),
            answers_in_file: rebase_keys(record.answers_in_file),
            ..record
        }))
    }

    pub(crate) fn is_of_earlier_project(&self) -> bool {
        self.birth.is_some_and(|birth| birth.is_other_project(Birth::of(&self.identity)))
    }

    pub(crate) fn all(pari_home: &Utf8Path) -> Result<Vec<Self>, Error> {
        let Some(folder) = Folder::open(&pari_home.join(FOLDER), Owner::User)? else {
            return Ok(Vec::new());
        };
        folder.names()?.iter().filter_map(|name| Self::read(&folder, name).transpose()).collect()
    }

    fn read(folder: &Folder, name: &str) -> Result<Option<Self>, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Some(bytes) = folder.read_bytes(name)? else { return Ok(None) };
        let path = folder.join(name);
        let damaged = || Error::Damaged { path: path.clone() };
        let mut rules = String::from_utf8(bytes).map_err(|_| damaged())?;
        let head: String = rules.drain(..=rules.find('\n').ok_or_else(damaged)?).collect();
        if serde_json::from_str::<Versioned>(&head).map_err(|_| damaged())?.version > VERSION {
            let cause = "is from a later pari; upgrade, or run `pari trust forget` in its project";
            return Err(Error::unfit(&path, cause));
        }
        let record = serde_json::from_str(&head).map_err(|_| damaged())?;
        Ok(Some(Self { rules, path, ..record }))
    }

    pub(crate) fn status(&self, flag: Option<bool>) -> TrustStatus {
        TrustStatus::of(self.trust, &self.path, flag)
    }

    pub(crate) fn accepted_rules(&self) -> Result<Vec<SourcedRule>, Error> {
        let mut rules = pari_rules::parse(&self.rules, &self.path).map_err(|_| self.damaged())?;
        for stated in &mut rules {
            if let Origin::File { line, .. } = &mut stated.origin {
                *line += 1;
            }
        }
        Ok(rules)
    }

    pub(crate) fn accepted_settings(&self) -> Result<Settings, Error> {
        let settings = Settings::parse(&self.settings, &self.path).map_err(|_| self.damaged())?;
        Ok(settings.on_line(1))
    }

    fn damaged(&self) -> Error {
        Error::Damaged { path: self.path.clone() }
    }
}

/// The right to change rules and records. It is in `trust/`, where no sandbox can take it.
pub(crate) struct Lock {
    pub(crate) folder: Folder,
    _held: FileLock,
}

impl Lock {
    /// Waits for other writers. The `flock` of one that is killed ends with it.
    pub(crate) fn take(pari_home: &Utf8Path) -> Result<Self, Error> {
        const NAME: &str = ".lock";
        let folder = Folder::create(&pari_home.join(FOLDER), Owner::User)?;
        let opened = folder.open_file(NAME, OFlags::WRONLY | OFlags::CREATE).map_err(Into::into);
        let held = opened.and_then(FileLock::acquire_file);
        Ok(Self { _held: held.map_err(|cause| Error::writing(&folder.join(NAME), cause))?, folder })
    }

    pub(crate) fn save(&self, record: &Record) -> Result<(), Error> {
        let record = &Record { birth: Some(Birth::to_save(&record.identity)), ..record.clone() };
        let head = serde_json::to_string(record).map_err(|it| Error::writing(&record.path, it))?;
        let text = format!("{head}\n{}", record.rules);
        self.folder.replace(&project_key(&record.identity), &text, &self.folder)
    }
}
