//! One probe's state, and the file that keeps its answer.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use log::debug;
use pari_grant::HostPattern;
use pari_os::{AtomicWrite, create_private_folder};
use serde::{Deserialize, Serialize};

use crate::probes::{Probe, Purpose};
use crate::settings::Ecosystem;

/// A host that a manager has reached, or tried to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LearnedHost {
    /// The host, with its port.
    pub host: HostPattern,
    /// The probe that found it, such as `pip`.
    pub manager: &'static str,
    /// The ecosystem whose proxy and TLS settings apply to it.
    pub ecosystem: Ecosystem,
    /// Whether only installs and hook managers may download from it.
    pub is_for_installs: bool,
}

/// A probe's file.
#[derive(Clone, Serialize, Deserialize)]
struct Answer {
    hosts: Vec<HostPattern>,
    /// The time before which the probe is not run again.
    fresh_until: SystemTime,
}

/// A probe on the default registry, or on one mirror.
#[derive(Clone)]
pub(crate) struct Task {
    pub(crate) probe: &'static Probe,
    pub(crate) mirror: Option<String>,
    pub(crate) file: PathBuf,
    pub(crate) hosts: Vec<HostPattern>,
    pub(crate) progress: Progress,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    Due,
    Running,
    Done,
}

impl Task {
    /// A mirror's URL is part of the file's name, so changed settings are learned anew.
    pub(crate) fn load(probe: &'static Probe, mirror: Option<String>, folder: &Path) -> Self {
        let file = match &mirror {
            None => folder.join(format!("{}.json", probe.name)),
            Some(mirror) => {
                let mut hasher = DefaultHasher::new();
                mirror.hash(&mut hasher);
                folder.join(format!("{}-{:016x}.json", probe.name, hasher.finish()))
            }
        };
        let answer = fs::read(&file).ok().and_then(|text| serde_json::from_slice(&text).ok());
        let (hosts, progress) = match answer {
            Some(Answer { hosts, fresh_until }) if fresh_until > SystemTime::now() => {
                (hosts, Progress::Done)
            }
            Some(Answer { hosts, .. }) => (hosts, Progress::Due),
            None => (Vec::new(), Progress::Due),
        };
        Self { probe, mirror, file, hosts, progress }
    }

    /// An answer that cannot be saved only costs another probe.
    pub(crate) fn save(&self, hosts: Vec<HostPattern>, lifetime: Duration) {
        let answer = Answer { hosts, fresh_until: SystemTime::now() + lifetime };
        let write = || {
            create_private_folder(self.file.parent().unwrap_or(&self.file))?;
            AtomicWrite::PRIVATE.write(&self.file, &serde_json::to_vec(&answer)?)
        };
        if let Err(error) = write() {
            debug!("cannot save {}: {error}", self.file.display());
        }
    }

    pub(crate) fn learned(&self) -> impl Iterator<Item = LearnedHost> {
        self.hosts.iter().map(|host| LearnedHost {
            host: host.clone(),
            manager: self.probe.name,
            ecosystem: self.probe.ecosystem,
            is_for_installs: self.probe.purpose == Purpose::Releases,
        })
    }
}
