//! JSON-RPC messages, one a line, and the protocol's revisions.

use std::io::{self, BufRead, Read, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::json::parse_json;

/// The revision in which each request says what its client can do, and servers send no requests.
pub(crate) const STATELESS: &str = "2026-07-28";

/// The revisions that begin with `initialize`, newest first.
pub(crate) const WITH_HANDSHAKE: [&str; 4] =
    ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

const LONGEST_MESSAGE: u64 = 64 << 20;

/// What one line holds.
pub(crate) enum Incoming {
    One(Message),
    /// A JSON-RPC batch, which the revision 2025-03-26 requires a server to accept.
    Batch(Vec<Message>),
}

impl Incoming {
    /// The next line that is not blank. `None` is the end of the input.
    pub(crate) fn read(input: &mut impl BufRead) -> io::Result<Option<Self>> {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            if input.take(LONGEST_MESSAGE).read_until(b'\n', &mut line)? == 0 {
                return Ok(None);
            }
        }
        if line.len() as u64 == LONGEST_MESSAGE && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            let fault = Fault::unreadable("a message can be 64 MiB at most");
            return Ok(Some(Self::One(Message::faulty(None, fault))));
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        Ok(Some(match parse_json(line) {
            Ok(Value::Array(batch)) if !batch.is_empty() => {
                Self::Batch(batch.into_iter().map(Message::from).collect())
            }
            Ok(value) => Self::One(value.into()),
            Err(error) => Self::One(Message::faulty(None, Fault::unreadable(error))),
        }))
    }
}

/// A request, a notification (no `id`) or a response (no `method`).
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Message {
    pub(crate) id: Option<Value>,
    pub(crate) method: Option<String>,
    pub(crate) params: Value,
    pub(crate) result: Value,
    /// Why it is none of those, which is all that it gets for an answer.
    #[serde(skip)]
    pub(crate) fault: Option<Fault>,
}

impl From<Value> for Message {
    fn from(value: Value) -> Self {
        let id = value.get("id").cloned();
        if !value.is_object() {
            return Self::faulty(id, Fault::malformed("a message must be a JSON object"));
        }
        serde_json::from_value(value).unwrap_or_else(|it| Self::faulty(id, Fault::malformed(it)))
    }
}

impl Message {
    fn faulty(id: Option<Value>, fault: Fault) -> Self {
        Self { id, fault: Some(fault), ..Self::default() }
    }

    /// The `id` of the response that it will get, if it gets one.
    pub(crate) fn awaited_id(&self) -> Option<Value> {
        match self.fault {
            Some(_) => Some(self.id.clone().unwrap_or_default()),
            None => self.id.clone().filter(|_| self.method.is_some()),
        }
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

    fn malformed(why: impl ToString) -> Self {
        Self::new(-32600, why)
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
pub(crate) struct Outlet {
    output: Mutex<Box<dyn Write + Send>>,
    batches: Mutex<Vec<Batch>>,
}

/// A batch whose responses go out together, once the last one is there.
struct Batch {
    awaited: Vec<Value>,
    responses: Vec<Value>,
}

impl Outlet {
    pub(crate) fn new(output: impl Write + Send + 'static) -> Self {
        Self { output: Mutex::new(Box::new(output)), batches: Mutex::default() }
    }

    pub(crate) fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.write_line(&message);
    }

    fn write_line(&self, line: &Value) {
        let mut output = locked(&self.output);
        // A client that has gone also ends the input, and with it the server.
        let _ = output.write_all(format!("{line}\n").as_bytes()).and_then(|()| output.flush());
    }

    /// Holds back the responses to these requests until all are there.
    pub(crate) fn expect_batch(&self, ids: impl Iterator<Item = Value>) {
        let awaited: Vec<_> = ids.collect();
        if !awaited.is_empty() {
            locked(&self.batches).push(Batch { awaited, responses: Vec::new() });
        }
    }

    /// Ends the request `id`. One that was cancelled has no response.
    pub(crate) fn conclude(&self, id: &Value, response: Option<Value>) {
        let mut batches = locked(&self.batches);
        for (index, batch) in batches.iter_mut().enumerate() {
            let Some(position) = batch.awaited.iter().position(|it| it == id) else { continue };
            batch.awaited.remove(position);
            batch.responses.extend(response);
            if batch.awaited.is_empty() {
                let responses = batches.remove(index).responses;
                if !responses.is_empty() {
                    self.write_line(&responses.into());
                }
            }
            return;
        }
        if let Some(response) = response {
            self.write_line(&response);
        }
    }

    pub(crate) fn respond(&self, id: &Value, is_stateless: bool, outcome: Result<Value, Fault>) {
        let response = match outcome {
            Ok(mut result) => {
                if is_stateless && result["resultType"].is_null() {
                    result["resultType"] = "complete".into();
                }
                json!({"jsonrpc": "2.0", "id": id, "result": result})
            }
            Err(Fault(error)) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
        };
        self.conclude(id, Some(response));
    }
}

pub(crate) fn locked<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
