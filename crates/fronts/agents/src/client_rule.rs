//! A client's own rules and modes, in one form for all clients.
//!
//! The hook applies them to each line as the client would have, and an import translates them.

use pari_engine::Access;
use pari_rules::Rule;

/// What a rule says, from the loosest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    Allow,
    Ask,
    Deny,
}

/// What a rule is about.
#[derive(Clone, Debug)]
pub(crate) enum Subject {
    /// The commands that fit this text, in which `*` stands for any text.
    Command(String),
    /// The commands that start with these words.
    Prefix(Vec<String>),
    /// The calls whose arguments, as JSON, match this regular expression.
    Regex(String),
    /// The files that fit this pattern, which is written as in `.gitignore` with `//` for the
    /// machine's root. The client applies it to its file tools, and to commands such as `cat`.
    Path(Access, String),
    /// A setting of the client's own sandbox, as the rule of pari's that says the same.
    Sandbox(Rule),
    /// Any other setting that one of pari's rules says exactly.
    Exact(Rule),
    /// A sandbox setting that hides the whole home, or more.
    WholeHome,
    /// A tool that pari does not wrap, for which the client still applies the rule.
    OtherTool,
    /// Something that pari cannot read or apply.
    Unreadable,
}

/// One of a client's rules.
#[derive(Clone, Debug)]
pub(crate) struct ClientRule {
    /// As the client's file has it.
    pub(crate) source: String,
    pub(crate) effect: Effect,
    pub(crate) subject: Subject,
    /// For a client in which a looser rule can win: the highest rank decides. Without ranks, the
    /// strictest rule does.
    pub(crate) rank: Option<u64>,
    /// Whether it holds only in some mode, which the hook is not told.
    pub(crate) has_condition: bool,
    /// Whether it holds only for one of the client's agents, and so cannot be imported for all.
    pub(crate) is_for_one_agent: bool,
}

impl ClientRule {
    pub(crate) fn new(source: String, effect: Effect, subject: Subject) -> Self {
        Self { source, effect, subject, rank: None, has_condition: false, is_for_one_agent: false }
    }

    /// Whether it is about every command.
    pub(crate) fn is_catch_all(&self) -> bool {
        matches!(&self.subject, Subject::Command(text) if text == "*")
    }
}

/// What a client would have refused of one shell call, had it seen the real command.
#[derive(Default)]
pub(crate) struct Limits {
    pub(crate) rules: Vec<ClientRule>,
    pub(crate) mode: Mode,
    /// Whether its own sandbox is on, which holds every program to its path rules.
    pub(crate) is_sandboxed: bool,
}

/// What a client's mode lets a command change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Whatever its rules do not refuse.
    #[default]
    Ordinary,
    /// Nothing, unless its rules allow that very command.
    AllowedOnly,
    /// Nothing.
    ReadOnly,
}
