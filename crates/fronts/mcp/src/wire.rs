//! JSON-RPC messages, one a line, and the protocol's revisions.

use std::io::{self, BufRead, Read, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::{Value, json};

/// The revision in which each request says what its client can do, and servers send no requests.
pub(crate) const STATELESS: &str = "2026-07-28";

/// The revisions that begin with `initialize`, newest first.
pub(crate) const WITH_HANDSHAKE: [&str; 4] =
    ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

const LONGEST_MESSAGE: u64 = 64 << 20;

/// A request, a notification (no `id`) or a response (no `method`).
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Message {
    pub(crate) id: Option<Value>,
    pub(crate) method: Option<String>,
    pub(crate) params: Value,
    pub(crate) result: Value,
}

impl Message {
    /// The next message, or why it is none. `None` is the end of the input.
    pub(crate) fn read(input: &mut impl BufRead) -> io::Result<Option<Result<Self, Fault>>> {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            if input.take(LONGEST_MESSAGE).read_until(b'\n', &mut line)? == 0 {
                return Ok(None);
            }
        }
        if line.len() as u64 == LONGEST_MESSAGE && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            return Ok(Some(Err(Fault::unreadable("a message can be 64 MiB at most"))));
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        Ok(Some(match line.trim_ascii_start().starts_with(b"{") {
            true => serde_json::from_slice(line).map_err(Fault::unreadable),
            false => Err(Fault::unreadable("each line must be one JSON object")),
        }))
    }

    /// What a stateless request says of its client.
    pub(crate) fn meta(&self, name: &str) -> &Value {
        &self.params["_meta"][format!("io.modelcontextprotocol/{name}")]
    }
}

/// An error of the protocol. A tool that fails is none: the model is to read why.
#[derive(Debug)]
pub struct Fault(Value);

impl Fault {
    fn new(code: i32, message: impl ToString) -> Self {
        Self(json!({"code": code, "message": message.to_string()}))
    }

    fn unreadable(why: impl ToString) -> Self {
        Self::new(-32700, why)
    }

    /// The request is well formed, but cannot be served.
    pub fn invalid(why: impl ToString) -> Self {
        Self::new(-32602, why)
    }

    pub(crate) fn no_method(name: &str) -> Self {
        Self::new(-32601, format!("there is no method {name:?}"))
    }

    pub(crate) fn no_revision(requested: &str) -> Self {
        let mut fault = Self::new(-32022, "this revision of the protocol is not supported");
        fault.0["data"] = json!({"supported": [STATELESS], "requested": requested});
        fault
    }
}

/// The way to the client, which any thread may use.
pub(crate) struct Outlet(Mutex<Box<dyn Write + Send>>);

impl Outlet {
    pub(crate) fn new(output: impl Write + Send + 'static) -> Self {
        Self(Mutex::new(Box::new(output)))
    }

    pub(crate) fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let mut output = locked(&self.0);
        // A client that has gone also ends the input, and with it the server.
        let _ = output.write_all(format!("{message}\n").as_bytes()).and_then(|()| output.flush());
    }

    pub(crate) fn respond(&self, id: &Value, is_stateless: bool, outcome: Result<Value, Fault>) {
        self.send(match outcome {
            Ok(mut result) => {
                if is_stateless && result["resultType"].is_null() {
                    result["resultType"] = "complete".into();
                }
                json!({"id": id, "result": result})
            }
            Err(Fault(error)) => json!({"id": id, "error": error}),
        });
    }
}

pub(crate) fn locked<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
