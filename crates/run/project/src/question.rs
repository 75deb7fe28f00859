//! Questions, and who answers them.

use std::fmt;

use pari_grant::escaped;
use pari_policy::{Decision, PartDecision, Verdict};
use pari_rules::Rule;

/// A command with more rows than this is cut, and the parts that ask are shown by themselves.
const MAX_ROWS: usize = 16;
const ROW_WIDTH: usize = 160;

/// Whoever can put a question to a person: a terminal, or an agent's own screen.
pub trait Asker {
    /// Waits for the answer.
    fn ask(&mut self, question: &Question) -> Answer;

    /// Whether anyone is there. If not, tools are told that they are offline.
    fn is_present(&self) -> bool {
        true
    }
}

/// An [`Asker`] for unattended work: each question becomes a refusal.
pub struct Nobody;

impl Asker for Nobody {
    fn ask(&mut self, _: &Question) -> Answer {
        Answer::Nobody
    }

    fn is_present(&self) -> bool {
        false
    }
}

/// One question. It prints as a prompt's text. Its `command`, `parts` and `changes` are not pari's
/// words: escape them before showing them in any other way.
#[derive(Clone, Debug)]
pub struct Question {
    /// The line that is asked about.
    pub command: String,
    /// The words of each part that asks, for when the line is too long to show.
    pub parts: Vec<String>,
    /// `git push needs network and a git write`.
    pub message: String,
    /// `uses GitHub token`, and the like.
    pub cautions: Vec<String>,
    /// What [`Answer::ThisRepo`] saves. Without them, that answer is not offered.
    pub rules: Option<Vec<Rule>>,
    /// What [`Answer::Trust`] accepts, as the lines of a diff. Without any, it is not offered.
    pub changes: Vec<String>,
}

impl Question {
    /// The question about the parts of `decision` that ask.
    pub fn new(command: &str, decision: &Decision) -> Self {
        let asking = decision.parts.iter().filter(|part| part.verdict() == Verdict::Ask);
        let parts = asking.clone().map(|part| pari_bash::join(&part.argv)).collect();
        let mut cautions: Vec<_> = asking.flat_map(PartDecision::cautions).collect();
        cautions.sort_unstable();
        cautions.dedup();
        Self {
            command: command.to_owned(),
            parts,
            message: decision.message(),
            cautions,
            rules: decision.rules_to_save(),
            changes: Vec::new(),
        }
    }

    /// What can be answered, with its label. "no" is last.
    pub fn choices(&self) -> Vec<(&'static str, Answer)> {
        let mut choices = vec![("once", Answer::Once)];
        if self.rules.is_some() {
            choices.push(("this repo", Answer::ThisRepo));
        }
        if !self.changes.is_empty() {
            choices.push(("trust", Answer::Trust));
        }
        choices.push(("no", Answer::No));
        choices
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![escaped(&self.message)];
        rows.extend(self.cautions.iter().cloned());
        rows.push(String::new());
        let (command, is_cut) = excerpt("  $ ", &self.command);
        rows.extend(command);
        if is_cut {
            for part in self.parts.iter().take(MAX_ROWS) {
                rows.extend(excerpt("  asks: ", part).0);
            }
        }
        let rules = self.rules.iter().flatten();
        rows.extend(
            rules.map(|rule| format!("  \"this repo\" saves: {}", escaped(&rule.to_string()))),
        );
        rows.extend(
            self.changes.iter().map(|change| format!("  \"trust\" accepts: {}", escaped(change))),
        );
        f.write_str(&rows.join("\n"))
    }
}

/// The rows of a command, each marked so that none can pass for pari's own, and whether it was cut.
fn excerpt(mark: &str, command: &str) -> (Vec<String>, bool) {
    let mut room = MAX_ROWS * ROW_WIDTH;
    let mut rows = Vec::new();
    for line in command.trim_end().split('\n') {
        let mark =
            if rows.is_empty() { mark.to_owned() } else { format!("{:>1$} ", "|", mark.len() - 1) };
        let shown = &line[..line.floor_char_boundary(room)];
        rows.push(format!("{mark}{}", escaped(shown)));
        room = room.saturating_sub(shown.len().max(ROW_WIDTH));
        if shown.len() < line.len() || rows.len() > MAX_ROWS {
            rows.push(format!("  ... cut: {} bytes in all", command.len()));
            return (rows, true);
        }
    }
    (rows, false)
}

/// What became of a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Run it, and ask again next time.
    Once,
    /// Save the question's rules, and run it.
    ThisRepo,
    /// Accept the project's rules as they were shown, and judge again.
    Trust,
    /// Run nothing.
    No,
    /// There was nobody to ask.
    Nobody,
}
