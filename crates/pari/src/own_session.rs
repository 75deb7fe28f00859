//! A session that belongs to this process, and ends with it however that ends.

use std::io::{self, PipeWriter, Read};

use anyhow::{Result, anyhow};
use pari_engine::{Exit, Options, Project, SessionName, Token};
use rustix::process::{Pid, WaitOptions, waitpid};

use crate::front;

/// A child process stops the session once `lifeline` closes, as it does even on `SIGKILL`.
pub struct OwnSession {
    pub name: SessionName,
    lifeline: Option<PipeWriter>,
    child: Pid,
}

impl OwnSession {
    /// Puts one in `options`, if they name no session. This has to come before any thread.
    pub fn unless_named(
        project: &Project,
        options: &mut Options,
        kind: &str,
    ) -> Result<Option<Self>> {
        if options.session.is_some() {
            return Ok(None);
        }
        let name = format!("{kind}-{}", Token::random()?);
        let name: SessionName = name.parse().map_err(|why| anyhow!("{why}"))?;
        let (mut far_end, lifeline) = io::pipe()?;
        if let Some(child) = pari_sys::fork()? {
            options.session = Some(name.clone());
            return Ok(Some(Self { name, lifeline: Some(lifeline), child }));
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
