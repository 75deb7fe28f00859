//! Tools that pari does not know, told apart by their arguments.
//!
//! A client can add or rename a shell or a file tool in any release. Such a call cannot be wrapped,
//! so it goes ahead only if it stays with the project's ordinary files, or a person agrees.

use std::path::Path;

use pari_engine::{Access, Answer, Asker, Engine, Question, Verdict};
use serde_json::Value;

use super::request::Request;
use crate::error::Error;
use crate::setup::recipe::CLIENT_TOOLS_VARIABLE;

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
    fn add_argument(&mut self, name: &str, value: &'a Value) {
        match value {
            Value::Object(fields) => {
                for (name, inner) in fields {
                    self.add_argument(name, inner);
                }
            }
            Value::Array(list) => {
                for member in list {
                    self.add_argument(name, member);
                }
            }
            Value::String(text) if !text.is_empty() => {
                let name = name.to_lowercase().replace(['_', '-'], "");
                let name = name.trim_end_matches('s');
                let is_like = |ends: &[&str]| ends.iter().any(|end| name.ends_with(end));
                self.runs |= is_like(RUNS) || name == "code";
                let path = text.strip_prefix("file://").unwrap_or(text);
                let is_path =
                    path.starts_with("~/") || path.starts_with('/') && Path::new(path).is_file();
                if is_like(OPENS) || is_path {
                    self.paths.push(path);
                }
            }
            _ => {}
        }
    }
}

/// Returns if the call may go ahead as it is.
pub(super) fn check(request: &Request<'_>, asker: &mut dyn Asker) -> Result<(), Error> {
    let Request { hook, adapter, host, call } = request;
    let name = &call.tool_name;
    let listed = host.variable(CLIENT_TOOLS_VARIABLE).unwrap_or_default();
    if adapter.is_mcp(call) || listed.split(',').any(|tool| tool.trim() == name) {
        return Ok(());
    }
    let mut shape = Shape::default();
    shape.add_argument("", &call.tool_input);
    if !shape.runs && shape.paths.is_empty() {
        return Ok(());
    }
    let engine = request.engine()?;
    let mut doubt = None;
    if shape.runs {
        doubt = Some("run a command outside the sandbox".to_owned());
    }
    for path in shape.paths {
        let path = request.absolute(path);
        if !is_ordinary(&engine, path.as_ref())? {
            doubt.get_or_insert(format!("read or change {path:?}"));
        }
    }
    let Some(doubt) = doubt else { return Ok(()) };
    let message = format!("{name} is a tool that pari does not know, and it may {doubt}");
    let question = Question {
        command: format!("{name} {}", call.tool_input),
        message: message.clone(),
        parts: Vec::new(),
        cautions: Vec::new(),
        rules: None,
        changes: Vec::new(),
    };
    Err(Error::Refused(match asker.ask(&question) {
        Answer::Once => return Ok(()),
        Answer::Nobody => format!(
            "{message}; use the shell\n  to allow it, the user can start {} with {CLIENT_TOOLS_VARIABLE}={}",
            hook.client,
            pari_bash::quote(name)
        ),
        _ => format!("{message}, and the answer was no"),
    }))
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
