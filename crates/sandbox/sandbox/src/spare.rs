//! A plain run's sandbox, used again by the next plain run.
//!
//! A sandbox stays up while any channel to its PID 1 is open. So a run opens one more, and passes
//! it on if its command has left no process. Whoever holds that channel has the sandbox to itself.

use std::fmt::Write;
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use log::debug;
use pari_init::message::Request;
use pari_init::{Channel, wait_for_any};
use pari_os::version_of;
use rustix::event::PollFlags;
use rustix::process::getpriority_process;

use crate::bubblewrap::EmptySandbox;
use crate::error::Error;
use crate::label::Label;
use crate::launch::{Sandbox, Tools, identities};
use crate::mounts::{digest, planned};
use crate::plan::MountPlan;
use crate::protocol::send;

/// How long a spare may take to answer, before a new sandbox is started instead.
const ANSWER_TIME: Duration = Duration::from_millis(200);

/// The lines of `/proc/self/status` that say what a child inherits.
const INHERITED: [&str; 6] =
    ["Gid:", "Groups:", "NoNewPrivs:", "Seccomp", "Cpus_allowed:", "Mems_allowed:"];

/// A sandbox without processes: a channel to its PID 1, and a pidfd of Bubblewrap. It ends when the
/// last copy of the channel is closed.
pub struct Spare(pub [OwnedFd; 2]);

impl Sandbox {
    /// Takes `spare` if it is exactly what `plan` would start, and else does as [`Self::start`].
    /// Either sandbox can become a spare when its command has ended.
    pub fn reuse_or_start(
        spare: Option<Spare>,
        empty: Option<EmptySandbox>,
        plan: &MountPlan,
        tools: &Tools,
    ) -> Result<Self, Error> {
        let origin = format!("{}\n{}", version_of(&tools.bubblewrap)?, inherited_attributes());
        let label = Label::new(Some(plan), &tools.binary, &origin)?.encode()?;
        let mut unfit = None;
        if let Some(Spare([channel, process])) = spare {
            let mut sandbox = Self::connected(channel.into());
            if let Ok(is_fit) = sandbox.fits(plan, &label) {
                sandbox.process = Some(process);
                if is_fit {
                    debug!("using the last run's sandbox again");
                    sandbox.adopt(plan, tools);
                    return sandbox.with_spare_channel();
                }
                sandbox.release();
                unfit = Some(sandbox);
            }
        }
        let started = Self::start_with(plan, tools, empty, &label, None);
        // It has been ending meanwhile, so this does not wait.
        drop(unfit);
        started?.with_spare_channel()
    }

    /// Lets the sandbox stay up without this call, if it was started to be used again.
    pub(crate) fn take_spare(&mut self) -> Option<Spare> {
        let channel = self.spare_channel.take()?;
        send(&channel, &Request::Prepare, &[]).ok()?;
        Some(Spare([channel.into(), self.process.take()?]))
    }

    fn with_spare_channel(mut self) -> Result<Self, Error> {
        let (near, far) = Channel::pair()?;
        send(&self.channel, &Request::Attach, &[far.as_fd()])?;
        self.spare_channel = Some(near);
        Ok(self)
    }

    /// Checks every mount as for a new sandbox. It fails if PID 1 has gone, or does not answer.
    fn fits(&mut self, plan: &MountPlan, label: &[u8]) -> Result<bool, Error> {
        send(&self.channel, &Request::Inspect(identities(planned(plan))?), &[])?;
        let answer = [((), self.channel.as_fd(), PollFlags::IN)];
        if wait_for_any(&answer, Some(ANSWER_TIME))?.is_empty() {
            return Err(Error::Ended);
        }
        let found = self.receive_inspection()?;
        Ok(found.label == label
            && found.layout == digest(&plan.mounts)
            && found.stale.is_empty()
            && found.exposed.is_none()
            && !found.busy)
    }
}

/// What a command inherits from the process that started its sandbox, so that `nice`, `ulimit`,
/// `taskset` and a cgroup hold for a plain run as they do for any child.
fn inherited_attributes() -> String {
    let read = |name| std::fs::read_to_string(format!("/proc/self/{name}")).unwrap_or_default();
    let mut text = format!("{:?}\n", getpriority_process(None));
    for name in ["limits", "cgroup", "oom_score_adj"] {
        text.push_str(&read(name));
    }
    for line in read("status").lines() {
        if INHERITED.iter().any(|start| line.starts_with(start)) {
            text.push_str(line);
        }
    }
    for namespace in ["mnt", "net", "user"] {
        let _ = write!(text, "{:?}", std::fs::read_link(format!("/proc/self/ns/{namespace}")));
    }
    text
}
