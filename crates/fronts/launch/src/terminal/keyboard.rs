//! Telling a person's answer from all else that arrives on a terminal.
//!
//! An agent can make the terminal send text, as the reply to a query, and the user may be in the
//! middle of a sentence for the agent. Both come as runs of bytes. So the prompt listens only after a
//! silence, and takes only a key that comes alone.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use pari_init::wait_for_any;
use pari_sys::Signals;
use rustix::event::PollFlags;

/// How long the terminal has to be silent before the prompt listens.
const SILENCE_BEFORE: Duration = Duration::from_millis(700);

/// How long it has to be silent after a letter or Enter, which may otherwise begin a word.
const SILENCE_AFTER: Duration = Duration::from_millis(250);

/// How long the rest of an arrow key may take, after the byte that is also Esc.
const REST_OF_KEY: Duration = Duration::from_millis(50);

/// What has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    Letter(u8),
    Up,
    Down,
    Enter,
    /// Esc, Ctrl-C or Ctrl-D.
    Cancel,
    /// Anything but a single key.
    Noise,
}

/// The terminal's input, for as long as one prompt lasts.
pub(super) struct Keyboard<'a> {
    pub(super) terminal: &'a File,
    /// The signals that end the prompt. They are left for the agent's supervisor to read.
    pub(super) endings: &'a Signals,
    pub(super) deadline: Instant,
}

impl Keyboard<'_> {
    /// Drops all input until there has been none for a moment.
    pub(super) fn await_silence(&self) -> io::Result<()> {
        while self.read(SILENCE_BEFORE, &mut Vec::new())? {}
        Ok(())
    }

    pub(super) fn next_key(&self) -> io::Result<Key> {
        let mut bytes = Vec::new();
        while !self.read(Duration::MAX, &mut bytes)? {}
        let patience = if bytes[0] == 0x1b { REST_OF_KEY } else { SILENCE_AFTER };
        while bytes.len() <= 3 && self.read(patience, &mut bytes)? {}
        Ok(match bytes[..] {
            [0x1b | 3 | 4] => Key::Cancel,
            [b'\r' | b'\n'] => Key::Enter,
            [0x1b, b'[' | b'O', b'A'] => Key::Up,
            [0x1b, b'[' | b'O', b'B'] => Key::Down,
            [letter] => Key::Letter(letter.to_ascii_lowercase()),
            _ => Key::Noise,
        })
    }

    /// Adds what arrives within `patience` to `bytes`, and says whether anything did. The deadline,
    /// a signal and the terminal's end are errors.
    fn read(&self, patience: Duration, bytes: &mut Vec<u8>) -> io::Result<bool> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        let sources = [
            (true, self.terminal.as_fd(), PollFlags::IN),
            (false, self.endings.as_fd(), PollFlags::IN),
        ];
        match wait_for_any(&sources, Some(patience.min(left)))?[..] {
            _ if Instant::now() >= self.deadline => Err(io::ErrorKind::TimedOut.into()),
            [] => Ok(false),
            [(true, _)] => {
                let mut buffer = [0; 1024];
                let count = (&*self.terminal).read(&mut buffer)?;
                bytes.extend(&buffer[..count]);
                if count == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(true) }
            }
            _ => Err(io::ErrorKind::Interrupted.into()),
        }
    }
}
