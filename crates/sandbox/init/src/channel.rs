//! Typed messages and descriptors (`SCM_RIGHTS`), over a Unix socket.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// More than the kernel lets one command have in arguments and variables.
const LONGEST_MESSAGE: u32 = 16 << 20;

/// The kernel's own limit for one message.
const MOST_DESCRIPTORS: usize = 253;

type Space = [MaybeUninit<u8>; rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];

/// One end of a Unix stream socket. A message is its length, then its bytes.
#[derive(Debug)]
pub struct Channel(UnixStream);

impl Channel {
    /// Both ends of a new channel.
    pub fn pair() -> io::Result<(Self, Self)> {
        UnixStream::pair().map(|(one, other)| (Self(one), Self(other)))
    }

    /// Sends a message with copies of `descriptors`.
    pub fn send(&self, message: &impl Serialize, descriptors: &[BorrowedFd<'_>]) -> io::Result<()> {
        send_frame(&self.0, message, descriptors)
    }

    /// Waits for the next message and its descriptors. The other end's leaving is an error too.
    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<(T, Vec<OwnedFd>)> {
        let (bytes, descriptors) = receive_frame(&self.0, LONGEST_MESSAGE)?;
        Ok((postcard::from_bytes(&bytes).map_err(io::Error::other)?, descriptors))
    }

    /// Tells the other end that nothing more will come.
    pub fn hang_up(&self) {
        let _ = self.0.shutdown(std::net::Shutdown::Write);
    }
}

impl From<OwnedFd> for Channel {
    fn from(socket: OwnedFd) -> Self {
        Self(socket.into())
    }
}

impl From<Channel> for OwnedFd {
    fn from(channel: Channel) -> Self {
        channel.0.into()
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Sends a message's length in four bytes, and then the message in postcard's encoding.
pub fn send_frame(
    socket: &UnixStream,
    message: &impl Serialize,
    descriptors: &[BorrowedFd<'_>],
) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(frame.len() - 4).map_err(io::Error::other)?;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    let mut sent = send_with(socket.as_fd(), &frame, descriptors)?;
    while sent < frame.len() {
        sent += send_with(socket.as_fd(), &frame[sent..], &[])?;
    }
    Ok(())
}

/// The bytes and descriptors of the next message. One longer than `limit` is an error of the kind
/// `InvalidData`.
pub fn receive_frame(mut socket: &UnixStream, limit: u32) -> io::Result<(Vec<u8>, Vec<OwnedFd>)> {
    let mut length = [0; 4];
    let (read, descriptors) = receive_with(socket.as_fd(), &mut length)?;
    socket.read_exact(&mut length[read..])?;
    let length = u32::from_le_bytes(length);
    if length > limit {
        let message = format!("a message is longer than {} MiB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    let mut bytes = vec![0; length as usize];
    socket.read_exact(&mut bytes)?;
    Ok((bytes, descriptors))
}

/// One `sendmsg` with descriptors. It returns how many bytes were sent.
pub(crate) fn send_with(
    socket: BorrowedFd<'_>,
    bytes: &[u8],
    descriptors: &[BorrowedFd<'_>],
) -> io::Result<usize> {
    let mut space: Space = [MaybeUninit::uninit(); _];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !descriptors.is_empty() && !control.push(SendAncillaryMessage::ScmRights(descriptors)) {
        return Err(io::Error::other("a command has more than 253 open descriptors"));
    }
    let bytes = [IoSlice::new(bytes)];
    Ok(retry_on_intr(|| sendmsg(socket, &bytes, &mut control, SendFlags::NOSIGNAL))?)
}

/// One `recvmsg`. It returns how many bytes were read, and the descriptors that came with them.
pub(crate) fn receive_with(
    socket: BorrowedFd<'_>,
    bytes: &mut [u8],
) -> io::Result<(usize, Vec<OwnedFd>)> {
    let mut space: Space = [MaybeUninit::uninit(); _];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut bytes = [IoSliceMut::new(bytes)];
    let read =
        retry_on_intr(|| recvmsg(socket, &mut bytes, &mut control, RecvFlags::CMSG_CLOEXEC))?;
    let mut descriptors = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(received) = message {
            descriptors.extend(received);
        }
    }
    Ok((read.bytes, descriptors))
}

/// Waits until a source is ready or the time is up. Each source is known by a key of the
/// caller's, and the ready ones come back in the order given, with what happened to them.
pub fn wait_for_any<K: Copy>(
    sources: &[(K, BorrowedFd<'_>, PollFlags)],
    timeout: Option<Duration>,
) -> io::Result<Vec<(K, PollFlags)>> {
    let mut polled: Vec<_> = sources.iter().map(|(_, fd, flags)| PollFd::new(fd, *flags)).collect();
    let timeout = timeout.map(Timespec::try_from).transpose().map_err(io::Error::other)?;
    retry_on_intr(|| poll(&mut polled, timeout.as_ref()))?;
    let events = sources.iter().zip(&polled).map(|((key, ..), polled)| (*key, polled.revents()));
    Ok(events.filter(|(_, events)| !events.is_empty()).collect())
}

/// Whether the other end of a pipe or a socket has been closed.
pub(crate) fn has_hung_up(source: &impl AsFd) -> bool {
    wait_for_any(&[((), source.as_fd(), PollFlags::empty())], Some(Duration::ZERO))
        .is_ok_and(|ready| !ready.is_empty())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_long_message_arrives_whole_with_its_descriptor() {
        let (near, far) = Channel::pair().unwrap();
        let (mut reader, writer) = io::pipe().unwrap();
        let text = "x".repeat(3 << 20);
        let sent = text.clone();
        std::thread::spawn(move || near.send(&sent, &[writer.as_fd()]).unwrap());

        let (received, mut descriptors) = far.receive::<String>().unwrap();
        std::fs::File::from(descriptors.remove(0)).write_all(b"through").unwrap();

        assert_eq!(received, text);
        assert_eq!(io::read_to_string(&mut reader).unwrap(), "through");
    }

    #[test]
    fn a_false_length_is_refused_before_anything_is_allocated() {
        let (near, far) = Channel::pair().unwrap();
        (&near.0).write_all(&[0xff; 4]).unwrap();
        assert!(far.receive::<String>().unwrap_err().to_string().contains("16 MiB"));
    }
}
