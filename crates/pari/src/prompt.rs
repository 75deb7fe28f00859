//! The prompt, on the controlling terminal and never on stdin.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use pari_engine::{Answer, Asker, Question};
use pari_init::wait_for_any;
use pari_sys::Signals;
use rustix::event::PollFlags;
use rustix::process::{Signal, getpgrp};
use rustix::termios::{OptionalActions, QueueSelector, tcflush, tcgetattr, tcgetpgrp, tcsetattr};

/// How long the rest of an arrow key may take, after the byte that is also Esc.
const ESCAPE: Duration = Duration::from_millis(50);

/// The person at the controlling terminal, if this is its foreground job.
pub struct Terminal;

impl Asker for Terminal {
    fn ask(&mut self, question: &Question) -> Answer {
        open().and_then(|terminal| prompt(&terminal, question).ok()).unwrap_or(Answer::Nobody)
    }

    fn is_present(&self) -> bool {
        open().is_some()
    }
}

fn open() -> Option<File> {
    let terminal = File::options().read(true).write(true).open("/dev/tty").ok()?;
    let is_foreground = tcgetpgrp(&terminal).ok()? == getpgrp();
    if is_foreground { Some(terminal) } else { None }
}

fn prompt(mut terminal: &File, question: &Question) -> io::Result<Answer> {
    // These wait until the terminal is as it was.
    let endings = Signals::catch(&[Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM])?;
    let before = tcgetattr(terminal)?;
    let mut raw = before.clone();
    raw.make_raw();
    tcsetattr(terminal, OptionalActions::Drain, &raw)?;
    let text = format!("{question}\n\n").replace('\n', "\r\n");
    let answer = terminal
        .write_all(text.as_bytes())
        .and_then(|()| choose(terminal, &choices(question), &endings));
    tcsetattr(terminal, OptionalActions::Drain, &before)?;
    answer
}

/// What can be answered, by its key and its label. "no" is last.
fn choices(question: &Question) -> Vec<(u8, &'static str, Answer)> {
    let key =
        |label: &str, answer| if answer == Answer::ThisRepo { b'r' } else { label.as_bytes()[0] };
    question
        .choices()
        .into_iter()
        .map(|(label, answer)| (key(label, answer), label, answer))
        .collect()
}

fn choose(
    mut terminal: &File,
    choices: &[(u8, &str, Answer)],
    endings: &Signals,
) -> io::Result<Answer> {
    const CTRL_C: u8 = 3;
    const CTRL_D: u8 = 4;
    let no = choices.len() - 1;
    let menu = |chosen: usize| -> String {
        let mark = |index| if index == chosen { '>' } else { ' ' };
        choices
            .iter()
            .enumerate()
            .map(|(index, (_, label, _))| format!("{} {label}\r\n", mark(index)))
            .collect()
    };
    // What was typed before the question is no answer to it.
    tcflush(terminal, QueueSelector::IFlush)?;
    let mut chosen = no;
    terminal.write_all(menu(chosen).as_bytes())?;
    loop {
        let (next, is_final) =
            match key(terminal, endings, None)?.map(|key| key.to_ascii_lowercase()) {
                None | Some(CTRL_C | CTRL_D) => (no, true),
                Some(b'\r' | b'\n') => (chosen, true),
                Some(0x1b) => match key(terminal, endings, Some(ESCAPE))? {
                    Some(b'[' | b'O') => match key(terminal, endings, Some(ESCAPE))? {
                        Some(b'A') => (chosen.saturating_sub(1), false),
                        Some(b'B') => (no.min(chosen + 1), false),
                        // The rest of a longer sequence must not be taken for letters.
                        _ => tcflush(terminal, QueueSelector::IFlush).map(|()| (chosen, false))?,
                    },
                    _ => (no, true),
                },
                Some(key) => choices
                    .iter()
                    .position(|choice| choice.0 == key)
                    .map_or((chosen, false), |index| (index, true)),
            };
        chosen = next;
        write!(terminal, "\x1b[{}A{}", choices.len(), menu(chosen))?;
        if is_final {
            terminal.write_all(b"\r\n")?;
            return Ok(choices[chosen].2);
        }
    }
}

/// The next byte typed. `None` if the time is up, or pari is told to end.
fn key(
    mut terminal: &File,
    endings: &Signals,
    patience: Option<Duration>,
) -> io::Result<Option<u8>> {
    let sources =
        [(true, terminal.as_fd(), PollFlags::IN), (false, endings.as_fd(), PollFlags::IN)];
    let mut byte = [0];
    match wait_for_any(&sources, patience)?[..] {
        [(true, _)] => terminal.read_exact(&mut byte).map(|()| Some(byte[0])),
        _ => Ok(None),
    }
}
