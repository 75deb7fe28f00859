//! How a command is started.

use crate::gate_site::Arg;
use crate::shell::{Folder, Variables};

/// What a command's name may name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lookup {
    Anything,
    /// After `command`.
    NoFunctions,
    /// After `builtin`.
    Builtins,
    /// After `exec` or a program.
    Programs,
}

/// How a command is started. Each wrapper hands its own on, with its changes.
#[derive(Clone)]
pub(crate) struct Invocation<'a> {
    pub lookup: Lookup,
    pub variables: Variables,
    pub folder: Folder,
    /// The heredoc or here-string on its standard input.
    pub input: Option<Arg<'a>>,
    /// Whether it gets more words than the line shows, as from `xargs`.
    pub has_more: bool,
    pub depth: usize,
}

impl Invocation<'_> {
    /// How a program that was started this way starts another.
    pub fn for_child(self) -> Self {
        Self { lookup: Lookup::Programs, depth: self.depth + 1, ..self }
    }
}
