//! Relays between the caller's terminal and one of the sandbox's own.
//!
//! The real terminal never enters a sandbox: a command that held it could read the answer to a
//! prompt, or keep reading after it has ended.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};

use pari_init::Excerpt;
use rustix::event::PollFlags;
use rustix::io::{Errno, ioctl_fionbio, read, write};
use rustix::process::getpgrp;
use rustix::termios::{
    LocalModes, OptionalActions, OutputModes, SpecialCodeIndex, Termios, isatty, tcgetattr,
    tcgetpgrp, tcgetwinsize, tcsetattr, tcsetwinsize,
};

/// The two ends that [`Relay::sources`] names.
#[derive(Clone, Copy)]
pub(crate) enum End {
    Keyboard,
    Command,
}

type Observer = Box<dyn Fn(&[u8]) + Send>;

pub(crate) struct Relay {
    /// The caller's stdin, if that is the terminal.
    keyboard: Option<OwnedFd>,
    screen: File,
    /// The master of the sandbox's pseudo-terminal, until the command's side is closed.
    command: Option<OwnedFd>,
    /// Keys that the command has not yet had room for.
    typed: Vec<u8>,
    /// Whether the command wants each key as it is pressed. In a pipeline it shares the terminal
    /// with others, a pager perhaps, so the terminal is left alone until it asks.
    wants_raw: bool,
    /// The terminal's own settings, while they are changed.
    restore: Option<Termios>,
    listening: bool,
    /// What the command has written, for the closing note.
    pub(crate) excerpt: Excerpt,
    pub(crate) observer: Option<Observer>,
}

impl Relay {
    /// Whether any of a command's descriptors is a terminal.
    pub(crate) fn is_needed(descriptors: &[(RawFd, OwnedFd)]) -> bool {
        descriptors.iter().any(|(_, descriptor)| isatty(descriptor))
    }

    /// Whether both stdin and stdout are.
    pub(crate) fn is_interactive(descriptors: &[(RawFd, OwnedFd)]) -> bool {
        descriptors.iter().filter(|(number, descriptor)| *number < 2 && isatty(descriptor)).count()
            == 2
    }

    /// Puts `inner` in the place of each terminal among `descriptors`, and returns one such place.
    pub(crate) fn between(
        descriptors: &mut [(RawFd, OwnedFd)],
        outer: OwnedFd,
        inner: &OwnedFd,
    ) -> io::Result<(Self, RawFd)> {
        let wants_raw = Self::is_interactive(descriptors);
        let mut terminals = Vec::new();
        for (number, descriptor) in
            descriptors.iter_mut().filter(|(_, descriptor)| isatty(descriptor))
        {
            terminals.push((*number, std::mem::replace(descriptor, inner.try_clone()?)));
        }
        let (place, screen) = terminals.last().ok_or(io::ErrorKind::NotFound)?;
        let place = *place;
        let screen = File::from(screen.try_clone()?);
        let keyboard =
            terminals.into_iter().find(|(number, _)| *number == 0).map(|(_, keyboard)| keyboard);

        let mut settings = tcgetattr(&screen)?;
        if !wants_raw {
            // The real terminal does these, and once is enough.
            settings.local_modes -= LocalModes::ECHO;
            settings.local_modes |= LocalModes::ICANON;
            settings.output_modes -= OutputModes::OPOST;
        }
        tcsetattr(inner, OptionalActions::Now, &settings)?;
        ioctl_fionbio(&outer, true)?;
        let mut relay = Self {
            keyboard,
            screen,
            command: Some(outer),
            typed: Vec::new(),
            wants_raw,
            restore: None,
            listening: false,
            excerpt: Excerpt::default(),
            observer: None,
        };
        relay.resume();
        Ok((relay, place))
    }

    /// Takes the keyboard, unless this is a background job, and passes the window's size on.
    pub(crate) fn resume(&mut self) {
        if let (Some(command), Ok(size)) = (&self.command, tcgetwinsize(&self.screen)) {
            let _ = tcsetwinsize(command, size);
        }
        let Some(keyboard) = &self.keyboard else { return };
        self.listening = tcgetpgrp(keyboard).map_or(true, |foreground| foreground == getpgrp());
        if self.listening && self.wants_raw && self.restore.is_none() {
            self.restore = tcgetattr(keyboard).ok();
            if let Some(mut raw) = self.restore.clone() {
                let output_modes = raw.output_modes;
                raw.make_raw();
                if !self
                    .command_settings()
                    .is_some_and(|inner| inner.output_modes.contains(OutputModes::OPOST))
                {
                    raw.output_modes = output_modes;
                }
                let _ = tcsetattr(keyboard, OptionalActions::Now, &raw);
            }
        }
    }

    /// Shows what the command has written, and gives the terminal back as it was.
    pub(crate) fn pause(&mut self) {
        // Bounded, because a process that was left running may never fall silent.
        for _ in 0..64 {
            if !self.show() {
                break;
            }
        }
        self.listening = false;
        if let Some(settings) = self.restore.take() {
            let _ = tcsetattr(&self.screen, OptionalActions::Drain, &settings);
        }
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = (End, BorrowedFd<'_>, PollFlags)> {
        let room = if self.typed.is_empty() { PollFlags::empty() } else { PollFlags::OUT };
        let keyboard = self.keyboard.iter().filter(|_| self.listening && self.typed.is_empty());
        let keyboard = keyboard.map(|keyboard| (End::Keyboard, keyboard.as_fd(), PollFlags::IN));
        keyboard.chain(
            self.command
                .iter()
                .map(move |command| (End::Command, command.as_fd(), PollFlags::IN | room)),
        )
    }

    /// Moves what is ready at one end to the other.
    pub(crate) fn pump(&mut self, end: End) {
        match end {
            End::Keyboard => self.take_keys(),
            End::Command => drop(self.show()),
        }
        if let Some(command) = &self.command
            && !self.typed.is_empty()
            && let Ok(written) = write(command, &self.typed)
        {
            self.typed.drain(..written);
        }
        if !self.wants_raw
            && self.listening
            && self
                .command_settings()
                .is_some_and(|inner| !inner.local_modes.contains(LocalModes::ICANON))
        {
            self.wants_raw = true;
            self.resume();
        }
    }

    fn take_keys(&mut self) {
        let mut keys = [0; 4096];
        match self.keyboard.as_ref().map(|keyboard| read(keyboard, &mut keys)) {
            Some(Ok(count @ 1..)) => self.typed.extend(&keys[..count]),
            Some(Err(Errno::AGAIN | Errno::INTR)) => {}
            // Ctrl-D, or the terminal has gone.
            _ => {
                self.typed.extend(
                    self.command_settings()
                        .map(|inner| inner.special_codes[SpecialCodeIndex::VEOF]),
                );
                self.listening = self.keyboard.as_ref().is_some_and(isatty);
            }
        }
    }

    /// Says whether there was something to show.
    fn show(&mut self) -> bool {
        let mut output = [0; 16 << 10];
        match self.command.as_ref().map(|command| read(command, &mut output)) {
            Some(Ok(count @ 1..)) => {
                self.excerpt.push(&output[..count]);
                if let Some(observer) = &self.observer {
                    observer(&output[..count]);
                }
                self.screen.write_all(&output[..count]).is_ok()
            }
            Some(Err(Errno::AGAIN | Errno::INTR)) => false,
            _ => {
                self.command = None;
                false
            }
        }
    }

    fn command_settings(&self) -> Option<Termios> {
        tcgetattr(self.command.as_ref()?).ok()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.pause();
    }
}
