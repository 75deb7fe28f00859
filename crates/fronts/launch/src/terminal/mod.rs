//! The user's terminal, which pari shares with an agent that draws on it.

mod keyboard;
mod modes;
mod prompt;
mod screen;

pub(crate) use prompt::Terminal;
