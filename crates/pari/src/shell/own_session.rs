//! A session that belongs to this process, and ends with it however that ends.

use std::io::{self, PipeWriter, Read};

use anyhow::{Result, anyhow};
use pari_engine::{Exit, Project, SessionName};
use rustix::process::{Pid, WaitOptions, waitpid};
use rustix::rand::{GetRandomFlags, getrandom};

use crate::front;

/// A child process stops the session once `lifeline` closes, as it does even on `SIGKILL`.
pub struct OwnSession {
    pub name: SessionName,
    lifeline: Option<PipeWriter>,
    child: Pid,
}

impl OwnSession {
    /// This has to come before any thread.
    pub fn new(project: &Project) -> Result<Self> {
        let mut random = [0; 8];
        getrandom(&mut random, GetRandomFlags::empty())?;
        let name = format!("shell-{:016x}", u64::from_ne_bytes(random));
        let name: SessionName = name.parse().map_err(|why| anyhow!("{why}"))?;
        let (mut far_end, lifeline) = io::pipe()?;
        if let Some(child) = pari_sys::fork()? {
            return Ok(Self { name, lifeline: Some(lifeline), child });
        }
        drop(lifeline);
        let _ = front::detach();
        let _ = far_end.read_to_end(&mut Vec::new());
        let _ = project.stop_session(&name);
        Exit::Code(0).mirror()
    }
}

impl Drop for OwnSession {
    fn drop(&mut self) {
        self.lifeline = None;
        let _ = rustix::io::retry_on_intr(|| waitpid(Some(self.child), WaitOptions::empty()));
    }
}
