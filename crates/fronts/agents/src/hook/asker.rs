//! How a question reaches the client's user.

use pari_engine::{Answer, Asker, Question};
use pari_mcp::Call;

use crate::event::Audience;
use crate::launched::Launched;

/// Where a question goes.
pub(super) enum Route<'a> {
    /// To pari's own prompt, while the hook waits.
    Launcher(&'a Launched),
    /// To the client's screen, by an MCP elicitation, while the hook waits.
    Elicitation(&'a Call<'a>),
    /// Into the hook's reply. The client's own prompt then decides whether the call goes ahead.
    OwnPrompt,
    /// Nowhere: it becomes a refusal.
    Nowhere,
}

/// The [`Asker`] for one tool call.
pub(super) struct ClientAsker<'a> {
    route: Route<'a>,
    /// Finding this out may take reading a file, and few calls ask.
    audience: &'a dyn Fn() -> Audience,
    /// The question that was left for the client's own prompt.
    pub(super) deferred: Option<Question>,
    /// Whether a person has agreed to this call.
    pub(super) has_consent: bool,
}

impl<'a> ClientAsker<'a> {
    pub(super) fn new(route: Route<'a>, audience: &'a dyn Fn() -> Audience) -> Self {
        Self { route, audience, deferred: None, has_consent: false }
    }

    /// Whether the client has no way to ask about this tool, even with a person there.
    pub(super) fn has_no_route(&self) -> bool {
        matches!(self.route, Route::Nowhere)
    }

    /// Whether a question would be answered only after the hook has ended.
    pub(super) fn defers(&self) -> bool {
        matches!(self.route, Route::OwnPrompt) && (self.audience)() != Audience::Nobody
    }
}

impl Asker for ClientAsker<'_> {
    fn ask(&mut self, question: &Question) -> Answer {
        match (&self.route, (self.audience)()) {
            (Route::Launcher(launched), _) => {
                let answer = (launched.ask)(question);
                self.has_consent = matches!(answer, Answer::Once | Answer::ThisRepo);
                answer
            }
            (Route::Nowhere, _) | (_, Audience::Nobody) => Answer::Nobody,
            (Route::Elicitation(call), audience) => {
                let dismissed =
                    if audience == Audience::Person { Answer::No } else { Answer::Nobody };
                let answer = call.ask_user(question, dismissed);
                self.has_consent = matches!(answer, Answer::Once | Answer::ThisRepo);
                answer
            }
            (Route::OwnPrompt, _) => {
                self.deferred = Some(question.clone());
                Answer::Once
            }
        }
    }
}
