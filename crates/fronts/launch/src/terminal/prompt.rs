//! pari's prompt, on a screen that it takes from the agent.

use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pari_engine::{Answer, Asker, Question, Signal};
use pari_supervisor::OutputObserver;
use pari_sys::Signals;
use rustix::process::getpgrp;
use rustix::termios::{OptionalActions, tcgetattr, tcgetpgrp, tcgetwinsize, tcsetattr};

use super::keyboard::{Key, Keyboard};
use super::screen::{Screen, Size};

/// How long a question waits. Some agents run a command unwrapped once their hook has taken too long,
/// and one that is left alone should get on with other work.
const TIMEOUT: Duration = Duration::from_secs(10 * 60);

/// A question that comes this soon after an unanswered one has been waiting behind it.
const QUEUED: Duration = Duration::from_millis(200);

/// The person at the controlling terminal, if there is one.
pub(crate) struct Terminal {
    /// `/dev/tty`, which never enters the sandbox.
    shared: Option<Arc<SharedScreen>>,
    last_unanswered: Option<Instant>,
}

struct SharedScreen {
    terminal: File,
    screen: Mutex<Screen>,
}

impl SharedScreen {
    fn screen(&self) -> MutexGuard<'_, Screen> {
        self.screen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Terminal {
    pub(crate) fn open() -> Self {
        let terminal = File::options().read(true).write(true).open("/dev/tty").ok();
        let shared = terminal.map(|terminal| {
            let screen = Mutex::new(Screen::new(size_of(&terminal)));
            Arc::new(SharedScreen { terminal, screen })
        });
        Self { shared, last_unanswered: None }
    }

    /// What has to be given all that the agent writes to the terminal.
    pub(crate) fn observer(&self) -> Option<OutputObserver> {
        let shared = self.shared.clone()?;
        Some(Arc::new(move |output| shared.screen().follow(output, size_of(&shared.terminal))))
    }

    /// Undoes what the agent has left of its modes.
    pub(crate) fn clean_up(&self) {
        if let Some(shared) = self.in_foreground() {
            let _ = (&shared.terminal).write_all(shared.screen().clean_up().as_bytes());
        }
    }

    fn in_foreground(&self) -> Option<&SharedScreen> {
        self.shared.as_deref().filter(|shared| tcgetpgrp(&shared.terminal) == Ok(getpgrp()))
    }
}

impl Asker for Terminal {
    fn ask(&mut self, question: &Question) -> Answer {
        let mut answer = None;
        if self.last_unanswered.is_none_or(|time| time.elapsed() > QUEUED)
            && let Some(shared) = self.in_foreground()
        {
            answer = prompt(shared, question).ok();
        }
        self.last_unanswered = if answer.is_none() { Some(Instant::now()) } else { None };
        answer.unwrap_or(Answer::Nobody)
    }

    fn is_present(&self) -> bool {
        self.shared.is_some()
    }
}

fn size_of(terminal: &File) -> Size {
    let size = tcgetwinsize(terminal).ok();
    // A terminal that nobody has sized says zero, and programs then assume this.
    let or = |count: Option<u16>, usual: u16| {
        NonZeroU16::new(count.filter(|&count| count > 1).unwrap_or(usual))
            .unwrap_or(NonZeroU16::MIN)
    };
    (or(size.map(|it| it.ws_row), 24), or(size.map(|it| it.ws_col), 80))
}

fn prompt(shared: &SharedScreen, question: &Question) -> io::Result<Answer> {
    let mut terminal = &shared.terminal;
    let endings = Signals::catch(&[Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM])?;
    let settings = tcgetattr(terminal)?;
    let mut raw = settings.clone();
    raw.make_raw();
    tcsetattr(terminal, OptionalActions::Now, &raw)?;

    let screen = shared.screen();
    let keyboard = Keyboard { terminal, endings: &endings, deadline: Instant::now() + TIMEOUT };
    let answer =
        terminal.write_all(screen.take().as_bytes()).and_then(|()| choose(&keyboard, question));
    let given_back = terminal.write_all(&screen.give_back());
    tcsetattr(terminal, OptionalActions::Drain, &settings)?;
    given_back.and(answer)
}

fn choose(keyboard: &Keyboard<'_>, question: &Question) -> io::Result<Answer> {
    let choices = question.choices();
    let no = choices.len() - 1;
    // No choice is marked while the prompt does not listen.
    let mut marked = None;
    loop {
        draw(keyboard.terminal, question, marked)?;
        let Some(current) = marked else {
            keyboard.await_silence()?;
            marked = Some(no);
            continue;
        };
        marked = match keyboard.next_key()? {
            Key::Cancel => return Ok(Answer::No),
            Key::Enter => return Ok(choices[current].1),
            Key::Up => Some(current.saturating_sub(1)),
            Key::Down => Some(no.min(current + 1)),
            Key::Letter(letter) => match choices.iter().find(|choice| key_of(choice.1) == letter) {
                Some(&(_, answer)) => return Ok(answer),
                None => None,
            },
            Key::Noise => None,
        };
    }
}

fn key_of(answer: Answer) -> u8 {
    match answer {
        Answer::Once => b'o',
        Answer::ThisRepo => b'r',
        Answer::Trust => b't',
        Answer::No | Answer::Nobody => b'n',
    }
}

fn draw(mut terminal: &File, question: &Question, marked: Option<usize>) -> io::Result<()> {
    let mut text = format!("pari: {question}\n\n");
    let choices = question.choices();
    let (rows, columns) = size_of(terminal);
    let height: usize = text.lines().map(|row| row.len() / usize::from(columns.get()) + 1).sum();
    if height + choices.len() >= usize::from(rows.get()) {
        // The alternate screen has no scrollback, so the first row would be out of sight.
        text += &format!("pari: {}\n\n", pari_grant::escaped(&question.message));
    }
    for (index, (label, answer)) in choices.into_iter().enumerate() {
        let mark = if marked == Some(index) { '>' } else { ' ' };
        text += &format!("{mark} {label:<10} {}\n", char::from(key_of(answer)));
    }
    terminal.write_all(format!("\x1b[H\x1b[2J{}", text.replace('\n', "\r\n")).as_bytes())
}
