//! The guard round one granted command.

use std::io;
use std::sync::Arc;

use pari_guard::{Approval, Lease, LeaseId, SetAside, Unapproved};

use crate::connection::Connection;
use crate::protocol::Request;

/// An open lease. If it is dropped, or its process is killed, the monitor finishes it, and no
/// change that needs a person's approval stays.
#[must_use = "what the command has planted is reported when the guard is finished"]
pub struct Guard {
    /// `None` once it is finished.
    connection: Option<Arc<Connection>>,
    id: LeaseId,
}

type Answer = Result<Vec<SetAside>, Vec<Unapproved>>;

impl Guard {
    pub(crate) fn begin(connection: Arc<Connection>, lease: Lease) -> io::Result<Self> {
        let id = LeaseId::random();
        connection.ask::<()>(&Request::Guard(id, lease))?;
        Ok(Self { connection: Some(connection), id })
    }

    /// Sets aside what was planted. If a git write has changed settings in a way that a person has
    /// to approve, `decide` says whether that stays.
    pub fn finish(
        mut self,
        decide: impl FnOnce(&[Unapproved]) -> Approval,
    ) -> io::Result<Vec<SetAside>> {
        self.end(decide)
    }

    fn end(&mut self, decide: impl FnOnce(&[Unapproved]) -> Approval) -> io::Result<Vec<SetAside>> {
        let Some(connection) = self.connection.take() else { return Ok(Vec::new()) };
        let finish =
            |approval| connection.ask::<Answer>(&Request::Finish { id: self.id, approval });
        match finish(None)? {
            Ok(found) => Ok(found),
            Err(unapproved) => Ok(finish(Some(decide(&unapproved)))?.unwrap_or_default()),
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = self.end(|_| Approval::Refused);
    }
}
