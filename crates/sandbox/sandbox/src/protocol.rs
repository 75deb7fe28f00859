//! The supervisor's side of the exchange with a sandbox's PID 1.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};

use pari_init::Channel;
use pari_init::message::{Reply, Request};

use crate::error::Error;

/// Sends a request and waits for its reply.
pub(crate) fn request(
    init: &Channel,
    request: &Request,
    descriptors: &[BorrowedFd<'_>],
) -> Result<(Reply, Vec<OwnedFd>), Error> {
    send(init, request, descriptors)?;
    receive(init)
}

pub(crate) fn send(
    init: &Channel,
    request: &Request,
    descriptors: &[BorrowedFd<'_>],
) -> Result<(), Error> {
    init.send(request, descriptors).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Error::Ended,
        _ => error.into(),
    })
}

/// Waits for PID 1's next message.
pub(crate) fn receive(init: &Channel) -> Result<(Reply, Vec<OwnedFd>), Error> {
    match init.receive().map_err(|_| Error::Ended)? {
        (Reply::Failed(why), _) => Err(Error::Failed(why)),
        (Reply::Exposed(path), _) => Err(Error::Exposed(path.into())),
        reply => Ok(reply),
    }
}
