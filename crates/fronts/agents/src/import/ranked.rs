//! Command rules of which a looser one can win, as Gemini's and OpenCode's. Only limits carry over.

use super::{Effect, Import, Left, wildcards};

pub(super) struct Ranked {
    /// As the client's file has it.
    pub(super) source: String,
    pub(super) effect: Effect,
    /// With `*` for any text. `None` if it cannot be put so.
    pub(super) line: Option<String>,
    /// Whether it holds only for one agent, or in one mode.
    pub(super) has_condition: bool,
}

pub(super) fn take(all: &[Ranked], import: &mut Import) {
    for Ranked { source, effect, line, has_condition } in all {
        let outcomes = match line {
            _ if *effect == Effect::Allow => vec![Err(Left::Needless)],
            None => vec![Err(Left::Unenforced)],
            Some(line) => {
                let start = line.split('*').next().unwrap_or(line);
                let is_exception = |other: &Ranked| {
                    other.effect < *effect
                        && other.line.as_ref().is_some_and(|it| it.starts_with(start))
                };
                let is_partial = *has_condition || all.iter().any(is_exception);
                // In pari it would outrank every allow, and the sandbox is there to spare the asking.
                if line == "*" && (is_partial || *effect == Effect::Ask) {
                    vec![Err(Left::Fallback)]
                } else {
                    let mut outcomes = wildcards::translate(*effect, line);
                    let is_stricter = is_partial && outcomes.iter().any(Result::is_ok);
                    outcomes.extend(is_stricter.then_some(Err(Left::Stricter)));
                    outcomes
                }
            }
        };
        import.take(source, outcomes);
    }
}
