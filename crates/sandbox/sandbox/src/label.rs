//! What a sandbox was started as, apart from its mounts.

use std::io;
use std::path::Path;

use pari_os::version_of;
use serde::{Deserialize, Serialize};

use crate::mounts::digest;
use crate::plan::MountPlan;

/// PID 1 keeps this, so that a later call can compare it with what it needs.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    /// A digest of the binary's identity. It is the first field in every version of pari.
    pub(crate) binary: u64,
    /// What calls have to agree on to use one sandbox, such as their options.
    pub(crate) options: String,
    /// A digest of what cannot change while a sandbox runs: its network and the host's sockets.
    pub(crate) reach: u64,
}

impl Label {
    /// Without a plan it is the label of a session that has no sandbox.
    pub(crate) fn new(plan: Option<&MountPlan>, binary: &Path, options: &str) -> io::Result<Self> {
        Ok(Self {
            binary: version_of(binary)?,
            options: options.to_owned(),
            reach: digest(&plan.map(|plan| (plan.host_network, &plan.sockets, &plan.own_ports))),
        })
    }

    pub(crate) fn encode(&self) -> io::Result<Vec<u8>> {
        postcard::to_stdvec(self).map_err(io::Error::other)
    }

    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}
