//! Why nothing ran, and what would allow it.

use std::fmt;

use pari_rules::Rule;

use crate::question::Answer;

/// Why nothing ran. It prints with the way forward.
#[derive(Debug)]
pub struct Refusal {
    /// What the rules made of the line.
    pub message: String,
    /// What became of the question, if there was one.
    pub answer: Option<Answer>,
    /// The rules that would allow it.
    pub rules: Vec<Rule>,
    /// Whether a person could approve a part that no offered rule covers.
    pub needs_answer: bool,
    /// Whether the project's rule file has changes that nobody has accepted.
    pub has_pending: bool,
    /// How the commands that it advises start: [`Project::pari`](crate::Project::pari).
    pub pari: String,
}

impl Refusal {
    /// What to say of rules that wait to be accepted.
    pub fn pending(pari: &str) -> String {
        format!(
            "this project's rules have changes that do not count until the user accepts them: {pari} trust on"
        )
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.answer {
            None => write!(f, "refused: {}", self.message)?,
            Some(Answer::Nobody) => {
                write!(f, "refused: {}, and there is nobody to ask", self.message)?
            }
            Some(_) => return write!(f, "refused: {}, and the answer was no", self.message),
        }
        for rule in &self.rules {
            write!(f, "\n  to allow it, the user can run: {}", add_rule_command(&self.pari, rule))?;
        }
        if self.needs_answer {
            write!(
                f,
                "\n  no rule is offered; the user can run it outside pari, or where pari can ask"
            )?;
        }
        if self.has_pending {
            write!(f, "\n  {}", Self::pending(&self.pari))?;
        }
        Ok(())
    }
}

/// The command that saves `rule`.
pub fn add_rule_command(pari: &str, rule: &Rule) -> String {
    format!("{pari} rules add {}", pari_bash::quote(&rule.to_string()))
}
