//! Reaping children, and telling which command an orphan belongs to.

use std::collections::HashSet;
use std::io;

use rustix::process::{Pid, WaitOptions, wait};

use super::{ConnectionId, Init};
use crate::connection::Progress;
use crate::message::{Exit, Reply};
use crate::processes;

impl Init {
    pub(super) fn reap(&mut self) -> io::Result<()> {
        self.child_signals.next()?;
        if let Some(devices) = &self.devices {
            devices.restore_modes();
        }
        let active = self.connections.iter().filter(|(_, connection)| connection.has_processes());
        let active: Vec<ConnectionId> = active.map(|(id, _)| *id).collect();
        let mut options = WaitOptions::NOHANG;
        // While PID 1 itself has stopped the processes, a stop is not the user's Ctrl-Z.
        options.set(WaitOptions::UNTRACED, self.frozen_until.is_none());
        let mut has_lost_last_process = false;
        self.has_children = loop {
            let (id, status) = match wait(options) {
                Ok(Some(child)) => child,
                Ok(None) => break true,
                Err(_) => break false,
            };
            for connection in self.connections.values_mut() {
                let is_leader = connection.progress == Progress::Running(id);
                match Exit::of(status) {
                    Some(exit) if is_leader => connection.exited(exit),
                    Some(_) if connection.orphans.remove(&id) => {}
                    None if is_leader && connection.on_terminal => {
                        connection.send(&Reply::Stopped, &[]);
                    }
                    _ => continue,
                }
                has_lost_last_process |= !connection.has_processes();
            }
        };
        if has_lost_last_process && self.has_children {
            self.assign_orphans(&active);
        }
        Ok(())
    }

    /// Each new orphan belongs to the command in whose session it is. One that has called `setsid`
    /// could be from any command that was `active`, so all of those keep their proxy for it.
    fn assign_orphans(&mut self, active: &[ConnectionId]) {
        let mut known = HashSet::<Pid>::new();
        for connection in self.connections.values() {
            known.extend(&connection.orphans);
            if let Progress::Running(leader) = connection.progress {
                known.insert(leader);
            }
        }
        for orphan in processes::children().into_iter().filter(|it| !known.contains(&it.id)) {
            let mut owners = active.to_vec();
            owners.retain(|&id| self.connection(id).session == orphan.session);
            if owners.is_empty() {
                owners = active.to_vec();
            }
            for id in owners {
                self.connection(id).orphans.insert(orphan.id);
            }
        }
    }
}
