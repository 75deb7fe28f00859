//! Seeing a command's error text while it reaches the caller unchanged.
//!
//! A regular file is handed to the command as it is, and read back afterwards. A pipe or a socket
//! cannot be, so the command gets a pipe of its own and a thread copies from there. All descriptors
//! that led to the same place share that pipe, which keeps their order. A terminal is relayed by the
//! supervisor, which sends its own excerpt.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::event::PollFlags;
use rustix::fs::{FileType, OFlags, Stat, fcntl_getfl, fstat, tell};
use rustix::io::{Errno, ioctl_fionread, read, write};
use rustix::pipe::{PipeFlags, SpliceFlags, fcntl_setpipe_size, pipe_with, splice};

use super::excerpt::{Excerpt, HEAD, TAIL};
use crate::channel::{has_hung_up, wait_for_any};

/// After this many bytes a stream is taken for data, and most of it is spliced without being read.
const BULK: usize = 1 << 20;

/// How much of the end of each burst of such a stream is still read.
const BURST_END: usize = 4096;

/// A tap on one of a command's output streams.
pub(crate) struct ErrorTap {
    state: State,
    excerpt: Arc<Mutex<Excerpt>>,
}

enum State {
    /// A regular file, and the offset at which the command began to write.
    File(OwnedFd, u64),
    /// Nothing has been written yet, so there is no thread.
    Idle(Arc<Relay>),
    /// The thread is running. A byte on `control` asks it to flush, and it answers with one.
    Relaying {
        control: UnixStream,
        is_flushing: bool,
    },
    Closed,
}

impl ErrorTap {
    /// Taps the descriptor `number` of a command that is about to start, if its kind allows that.
    pub(crate) fn attach(descriptors: &mut [(RawFd, OwnedFd)], number: RawFd) -> Option<Self> {
        let (_, stream) = descriptors.iter().find(|(place, _)| *place == number)?;
        let status = fstat(stream).ok()?;
        let flags = fcntl_getfl(stream).ok()?;
        let sink = stream.try_clone().ok()?;
        let excerpt = Arc::<Mutex<Excerpt>>::default();
        let state = match FileType::from_raw_mode(status.st_mode) {
            FileType::RegularFile if flags.contains(OFlags::APPEND) => {
                State::File(sink, status.st_size.cast_unsigned())
            }
            FileType::RegularFile => State::File(sink, tell(stream).ok()?),
            FileType::Fifo | FileType::Socket => {
                // A stream that the command also reads, or whose reader has gone, is left alone.
                let is_read = |(place, other): &(RawFd, OwnedFd)| {
                    is_same(&status, other) && (*place == 0 || is_read_only(other))
                };
                if descriptors.iter().any(is_read) || has_hung_up(&sink) {
                    return None;
                }
                let (source, writer) = pipe_with(PipeFlags::CLOEXEC).ok()?;
                let mut replacements = Vec::new();
                for (_, other) in descriptors.iter_mut().filter(|(_, it)| is_same(&status, it)) {
                    replacements.push((other, writer.try_clone().ok()?));
                }
                for (other, replacement) in replacements {
                    *other = replacement;
                }
                State::Idle(Arc::new(Relay { source, sink, excerpt: excerpt.clone() }))
            }
            _ => return None,
        };
        Some(Self { state, excerpt })
    }

    /// Whether the descriptors `one` and `other` lead to the same file, pipe or socket.
    pub(crate) fn are_joined(descriptors: &[(RawFd, OwnedFd)], one: RawFd, other: RawFd) -> bool {
        let find = |number| descriptors.iter().find(|(place, _)| *place == number);
        let (Some((_, one)), Some((_, other))) = (find(one), find(other)) else { return false };
        fstat(one).is_ok_and(|status| is_same(&status, other))
    }

    /// The descriptor that becomes readable when [`Self::advance`] is due. There is none once
    /// nothing is left to relay.
    pub(crate) fn source(&self) -> Option<BorrowedFd<'_>> {
        match &self.state {
            State::Idle(relay) => Some(relay.source.as_fd()),
            State::Relaying { control, .. } => Some(control.as_fd()),
            State::File(..) | State::Closed => None,
        }
    }

    pub(crate) fn advance(&mut self) {
        match &mut self.state {
            State::Idle(relay) if relay.waiting() > 0 => self.start_thread(),
            State::Idle(relay) if has_hung_up(&relay.source) && relay.waiting() == 0 => {
                self.state = State::Closed;
            }
            State::Relaying { control, is_flushing } => match control.read(&mut [0]) {
                Ok(1) => *is_flushing = false,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                _ => self.state = State::Closed,
            },
            State::Idle(_) | State::File(..) | State::Closed => {}
        }
    }

    /// Begins to deliver all that has been written so far.
    pub(crate) fn flush(&mut self) {
        self.advance();
        if let State::Relaying { control, is_flushing } = &mut self.state {
            *is_flushing = control.write_all(&[0]).is_ok();
        }
    }

    pub(crate) fn is_flushing(&self) -> bool {
        matches!(self.state, State::Relaying { is_flushing: true, .. })
    }

    /// The beginning and the end of what the command has written.
    pub(crate) fn take_text(&mut self) -> Vec<u8> {
        if let State::File(file, start) = &self.state {
            let text = read_back(file, *start).unwrap_or_default();
            self.state = State::Closed;
            return text;
        }
        lock(&self.excerpt).take()
    }

    fn start_thread(&mut self) {
        let State::Idle(relay) = &self.state else { return };
        let started = UnixStream::pair().and_then(|(control, far)| {
            control.set_nonblocking(true)?;
            let relay = relay.clone();
            std::thread::Builder::new().spawn(move || relay.run(far))?;
            Ok(control)
        });
        match started {
            Ok(control) => self.state = State::Relaying { control, is_flushing: false },
            // At the ceiling on processes there is no thread to be had, and no output may be lost.
            Err(_) if relay.copy(relay.waiting()).is_ok() => {}
            Err(_) => self.state = State::Closed,
        }
    }
}

/// Copies from the command's pipe to the caller's stream.
struct Relay {
    source: OwnedFd,
    sink: OwnedFd,
    excerpt: Arc<Mutex<Excerpt>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Ready {
    Source,
    Control,
    SinkClosed,
}

impl Relay {
    /// Runs until every writer or the reader has gone. In the second case, dropping the pipe gives
    /// the command its `SIGPIPE`.
    fn run(&self, mut control: UnixStream) -> io::Result<()> {
        let mut total = 0;
        loop {
            let sources = [
                (Ready::Source, self.source.as_fd(), PollFlags::IN),
                (Ready::Control, control.as_fd(), PollFlags::IN),
                (Ready::SinkClosed, self.sink.as_fd(), PollFlags::empty()),
            ];
            let ready = wait_for_any(&sources, None)?;
            let is_ready = |wanted| ready.iter().any(|(key, _)| *key == wanted);
            let count = self.waiting();
            if is_ready(Ready::SinkClosed) || (is_ready(Ready::Source) && count == 0) {
                return Ok(());
            }
            if total < BULK && total + count >= BULK {
                // A larger pipe means fewer switches between the command and this thread.
                let _ = fcntl_setpipe_size(&self.source, BULK);
            }
            let unread = if total >= BULK { count.saturating_sub(BURST_END) } else { 0 };
            let spliced = self.splice(unread)?;
            self.copy(count - spliced)?;
            total = total.saturating_add(count);
            if is_ready(Ready::Control) {
                control.read_exact(&mut [0])?;
                control.write_all(&[0])?;
            }
        }
    }

    fn waiting(&self) -> usize {
        ioctl_fionread(&self.source).unwrap_or(0) as usize
    }

    /// Moves up to `count` bytes without copying them, and returns how many that were.
    fn splice(&self, count: usize) -> io::Result<usize> {
        let mut moved = 0;
        while moved < count {
            match splice(&self.source, None, &self.sink, None, count - moved, SpliceFlags::MOVE) {
                Ok(0) | Err(Errno::INVAL) => break,
                Ok(more) => moved += more,
                Err(errno) => self.wait_after(errno)?,
            }
        }
        Ok(moved)
    }

    fn copy(&self, mut count: usize) -> io::Result<()> {
        let mut buffer = vec![0; count.min(64 << 10)];
        while count > 0 {
            let room = count.min(buffer.len());
            let length = read(&self.source, &mut buffer[..room])?;
            let mut bytes = &buffer[..length];
            lock(&self.excerpt).push(bytes);
            while !bytes.is_empty() {
                match write(&self.sink, bytes) {
                    Ok(written) => bytes = &bytes[written..],
                    Err(errno) => self.wait_after(errno)?,
                }
            }
            count = if length == 0 { 0 } else { count - length };
        }
        Ok(())
    }

    /// The caller's stream may be non-blocking.
    fn wait_after(&self, errno: Errno) -> io::Result<()> {
        if errno != Errno::AGAIN && errno != Errno::INTR {
            return Err(errno.into());
        }
        wait_for_any(&[((), self.sink.as_fd(), PollFlags::OUT)], None).map(drop)
    }
}

fn read_back(stream: &OwnedFd, start: u64) -> io::Result<Vec<u8>> {
    let end = fstat(stream)?.st_size.cast_unsigned();
    if end <= start {
        return Ok(Vec::new());
    }
    // The command's descriptor is mostly open for writing only.
    let file = File::open(pari_os::descriptor_path(stream))?;
    let head_end = end.min(start + HEAD as u64);
    let tail_start = head_end.max(end.saturating_sub(TAIL as u64));
    let mut text = vec![0; (head_end - start + end - tail_start) as usize];
    let (head, tail) = text.split_at_mut((head_end - start) as usize);
    file.read_exact_at(head, start)?;
    file.read_exact_at(tail, tail_start)?;
    Ok(text)
}

fn is_same(status: &Stat, other: &OwnedFd) -> bool {
    fstat(other).is_ok_and(|other| (other.st_dev, other.st_ino) == (status.st_dev, status.st_ino))
}

fn is_read_only(descriptor: &OwnedFd) -> bool {
    fcntl_getfl(descriptor).is_ok_and(|flags| flags & OFlags::RWMODE == OFlags::RDONLY)
}

fn lock(excerpt: &Mutex<Excerpt>) -> MutexGuard<'_, Excerpt> {
    excerpt.lock().unwrap_or_else(PoisonError::into_inner)
}
