//! A bash line as the commands that it runs, and where a gate goes in front of each.
//!
//! A command is a part wherever it stands: in the line's own syntax, behind a wrapper such as
//! `timeout` or `xargs`, or in a script that the line hands to `bash -c`, `eval` or `trap`.
//! Folders and variables are what the text says. Whoever grants anything checks them at the gate.

mod builtins;
mod command;
mod gate_site;
mod invocation;
mod part;
mod script;
mod shell;
mod walk;
mod wrapper;
mod wrapper_table;

use camino::Utf8Path;
use pari_bash::{Error, Node};

pub use builtins::is_builtin;
pub use part::{Kind, Part, Redirect, Variable};

/// Where a line starts.
#[derive(Clone, Copy, Debug)]
pub struct Start<'a> {
    /// What `~` means.
    pub home: &'a Utf8Path,
    /// The current folder, as an absolute path.
    pub folder: &'a Utf8Path,
}

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// What a line runs and opens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its commands. Each comes before those that it wraps and those in its substitutions.
    pub parts: Vec<Part>,
    /// The files that the shell opens for them.
    pub redirects: Vec<Redirect>,
    /// The words, if the whole line is one literal simple command that starts a program, so that no
    /// shell is needed. `true` and `false` count as programs. So does a wrapper, whose command may
    /// still need a gate.
    pub plain: Option<Vec<String>>,
    /// Whether a loopback address stands anywhere in it, as in `BASE=http://localhost:8000`.
    pub mentions_loopback: bool,
}

impl Line {
    /// Finds the parts of `text`.
    pub fn parse(text: &str, start: Start<'_>) -> Result<Self, Error> {
        let home = (!may_set(text, "HOME")).then_some(start.home.as_str());
        let nodes = pari_bash::parse(text, home)?;
        let walk = walk::Walker::new(home, start.folder, may_set(text, "CDPATH"));
        let (parts, redirects) = walk.line(&nodes).map_err(|error| error.located(text))?;
        let plain = Node::plain(&nodes, text).filter(|words| {
            let is_program = |name| matches!(name, "true" | "false") || !builtins::is_builtin(name);
            words.first().is_some_and(|name| is_program(name))
        });
        let mentions_loopback = LOOPBACK.iter().any(|name| text.contains(name));
        Ok(Self { parts, redirects, plain, mentions_loopback })
    }

    /// The `text` that was parsed, with `gate(i)` in front of the program word of each part `i`
    /// that [can be gated](Part::can_be_gated). Every other byte stays.
    ///
    /// A gate is words of `[A-Za-z0-9/_.-]`, each followed by a space. The spaces are escaped to
    /// suit the quotes that they land in.
    pub fn with_gates(&self, text: &str, gate: impl Fn(usize) -> Option<String>) -> String {
        let parts = self.parts.iter().enumerate();
        let mut gates: Vec<_> =
            parts.filter_map(|(i, part)| Some((part.site?, gate(i)?))).collect();
        gates.sort_by_key(|(site, _)| site.offset);

        let mut gated = String::with_capacity(text.len());
        let mut copied = 0;
        for (site, gate) in gates {
            let Some(before) = text.get(copied..site.offset) else { continue };
            gated.push_str(before);
            gated.push_str(&gate.replace(' ', &format!("{} ", r"\".repeat(site.backslashes))));
            copied = site.offset;
        }
        gated + &text[copied..]
    }
}

/// Whether `text` has `name` as a word anywhere but in `$name` and `${name}`.
fn may_set(text: &str, name: &str) -> bool {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.contains(name)
        && text.match_indices(name).any(|(at, _)| {
            let before = &text[..at];
            let after = &text[at + name.len()..];
            let is_read = before.ends_with('$') || before.ends_with("${");
            !is_read && !before.ends_with(is_name) && !after.starts_with(is_name)
        })
}
