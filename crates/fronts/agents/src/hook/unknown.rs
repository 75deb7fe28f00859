//! Tools that pari does not know, told apart by their arguments.
//!
//! A client can add or rename a shell or a file tool in any release. Such a call cannot be wrapped,
//! so it goes ahead only if it stays with the project's ordinary files, or a person agrees.

use std::path::Path;

use pari_engine::{Access, Answer, Asker, Engine, Question, Verdict};
use pari_git::variable;
use serde_json::Value;

use super::{Event, Hook};
use crate::{Client, Error};

/// The variable that lists more tools to leave to the client, with commas between.
pub(crate) const LEFT_ALONE: &str = "PARI_CLIENT_TOOLS";

/// How an argument's name ends, less a plural's `s`.
const RUNS: &[&str] =
    &["argv", "cmd", "cmdline", "command", "commandline", "patch", "patchtext", "script"];
const OPENS: &[&str] = &["cwd", "dir", "directory", "file", "filename", "folder", "path"];

/// What a call's arguments look like.
#[derive(Default)]
struct Shape<'a> {
    runs: bool,
    paths: Vec<&'a str>,
}

impl<'a> Shape<'a> {
    fn take_in(&mut self, name: &str, value: &'a Value) {
        match value {
            Value::Object(fields) => fields.iter().for_each(|(name, it)| self.take_in(name, it)),
            Value::Array(list) => list.iter().for_each(|it| self.take_in(name, it)),
            Value::String(text) if !text.is_empty() => {
                let name = name.to_lowercase().replace(['_', '-'], "");
                let name = name.trim_end_matches('s');
                let is_like = |ends: &[&str]| ends.iter().any(|end| name.ends_with(end));
                self.runs |= is_like(RUNS) || name == "code";
                let path = text.strip_prefix("file://").unwrap_or(text);
                let is_path =
                    path.starts_with("~/") || path.starts_with('/') && Path::new(path).is_file();
                self.paths.extend((is_like(OPENS) || is_path).then_some(path));
            }
            _ => {}
        }
    }
}

impl Hook {
    /// Returns if the call may go ahead as it is.
    pub(super) fn vet(&self, event: &Event, asker: &mut dyn Asker) -> Result<(), Error> {
        let (name, mut shape) = (&event.tool_name, Shape::default());
        let listed = variable(&self.surroundings.variables, LEFT_ALONE).unwrap_or_default();
        let is_mcp = match self.client {
            Client::Claude | Client::Codex => name.starts_with("mcp__"),
            Client::Gemini => name.starts_with("mcp_"),
            Client::OpenCode => event.is_mcp,
        };
        if is_mcp || listed.split(',').any(|it| it.trim() == name) {
            return Ok(());
        }
        shape.take_in("", &event.tool_input);
        if !shape.runs && shape.paths.is_empty() {
            return Ok(());
        }
        let engine = self.engine(&event.session_id)?;
        let mut doubt = shape.runs.then(|| "run a command outside the sandbox".to_owned());
        for path in shape.paths {
            let path = self.absolute(event, path)?;
            if !is_ordinary(&engine, path.as_ref())? {
                doubt.get_or_insert(format!("read or change {path:?}"));
            }
        }
        let Some(doubt) = doubt else { return Ok(()) };
        let message = format!("{name} is a tool that pari does not know, and it may {doubt}");
        let question = Question {
            command: format!("{name} {}", event.tool_input),
            message: message.clone(),
            parts: Vec::new(),
            cautions: Vec::new(),
            rules: None,
            changes: Vec::new(),
        };
        Err(Error::Unjudgeable(match asker.ask(&question) {
            Answer::Once => return Ok(()),
            Answer::Nobody => format!(
                "{message}; use the shell\n  to allow it, the user can start {} with {LEFT_ALONE}={}",
                self.client,
                pari_bash::quote(name)
            ),
            _ => format!("{message}, and the answer was no"),
        }))
    }
}

/// Whether a tool may do as it likes at and below `path`. One that may not even be read is an error.
fn is_ordinary(engine: &Engine, path: &Path) -> Result<bool, Error> {
    let read = engine.check_file(Access::Read, path)?;
    if read.verdict == Verdict::Deny {
        engine.admit_file(&read, &path.to_string_lossy(), &mut pari_engine::Nobody)?;
    }
    let is_translated = read.spot.host != read.spot.real;
    Ok(!is_translated
        && !read.spot.host.is_dir()
        && engine.check_file(Access::Write, path)?.verdict == Verdict::Allow)
}
