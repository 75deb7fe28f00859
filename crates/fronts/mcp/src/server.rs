//! The loop that reads requests, and gives each tool call a thread.

use std::io::{self, BufRead, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, Scope};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::call::Calls;
use crate::service::{Reply, Service};
use crate::wire::{Fault, Incoming, Message, Outlet, STATELESS, WITH_HANDSHAKE};

/// How long calls in progress may go on once the input has ended, and then how long their commands
/// have between `SIGTERM` and `SIGKILL`.
const GRACE: Duration = Duration::from_secs(2);

/// How often a client that has asked for it hears that a call is still running.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);

/// Serves one client until its input ends. Calls that do not finish soon after are stopped.
pub fn serve(
    service: &impl Service,
    mut input: impl BufRead,
    output: impl Write + Send + 'static,
) -> io::Result<()> {
    let calls = Calls::new(Outlet::new(output));
    thread::scope(|scope| {
        let (serving, has_ended) = mpsc::channel::<()>();
        let calls = &calls;
        thread::Builder::new().spawn_scoped(scope, move || {
            while has_ended.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                calls.report_progress();
            }
        })?;
        let mut server = Server { service, calls, capabilities: Value::Null };
        let served = server.read_all(&mut input, scope);
        drop(serving);
        calls.stop_asking();
        for signal in [Signal::TERM, Signal::KILL] {
            calls.signal_those_left_after(GRACE, signal);
        }
        served
    })
}

struct Server<'a, S> {
    service: &'a S,
    calls: &'a Calls,
    /// What the client said it can do, if it began with a handshake.
    capabilities: Value,
}

impl<'a, S: Service> Server<'a, S> {
    fn read_all(&mut self, input: &mut impl BufRead, scope: &'a Scope<'a, '_>) -> io::Result<()> {
        while let Some(incoming) = Incoming::read(input)? {
            let messages = match incoming {
                Incoming::One(message) => vec![message],
                Incoming::Batch(messages) => {
                    self.calls.outlet.expect_batch(messages.iter().filter_map(Message::awaited_id));
                    messages
                }
            };
            for message in messages {
                self.handle(message, scope);
            }
        }
        Ok(())
    }

    fn handle(&mut self, mut message: Message, scope: &'a Scope<'a, '_>) {
        if let Some(fault) = message.fault.take() {
            return self.calls.outlet.respond(&message.id.unwrap_or_default(), false, Err(fault));
        }
        log::debug!("received {}", message.method.as_deref().unwrap_or("a response"));
        let revision = message.meta("protocolVersion").as_str();
        let is_stateless = revision == Some(STATELESS);
        let (id, outcome) = match (message.id.clone(), message.method.as_deref()) {
            (None, Some("notifications/cancelled")) => {
                return self.calls.cancel(&message.params["requestId"]);
            }
            (None, _) => return,
            (Some(id), None) => return self.calls.answer(&id, message.result),
            (Some(id), Some(_))
                if let Some(revision) = revision
                    && !is_stateless
                    && !WITH_HANDSHAKE.contains(&revision) =>
            {
                (id, Err(Fault::no_revision(revision)))
            }
            (Some(id), Some("tools/call")) => match self.start(&id, is_stateless, message, scope) {
                Ok(()) => return,
                Err(fault) => (id, Err(fault)),
            },
            (Some(id), Some(method)) => {
                (id, self.answer_at_once(method, &message.params, is_stateless))
            }
        };
        self.calls.outlet.respond(&id, is_stateless, outcome);
    }

    fn answer_at_once(
        &mut self,
        method: &str,
        params: &Value,
        is_stateless: bool,
    ) -> Result<Value, Fault> {
        let mut result = match method {
            "initialize" => {
                self.capabilities = params["capabilities"].clone();
                let shared = WITH_HANDSHAKE.iter().find(|it| params["protocolVersion"] == **it);
                let revision = shared.unwrap_or(&WITH_HANDSHAKE[0]);
                self.introduce(json!({"protocolVersion": revision, "serverInfo": identity()}))
            }
            "server/discover" => self.introduce(json!({
                "supportedVersions": [STATELESS],
                "_meta": {"io.modelcontextprotocol/serverInfo": identity()},
            })),
            "ping" => json!({}),
            "tools/list" => json!({"tools": self.service.tools()}),
            "resources/list" => json!({"resources": self.service.resources()?}),
            "resources/templates/list" => json!({"resourceTemplates": []}),
            "resources/read" => {
                let uri = params["uri"].as_str().unwrap_or_default();
                json!({"contents": [{"uri": uri, "text": self.service.read(uri)?}]})
            }
            _ => return Err(Fault::no_method(method)),
        };
        if is_stateless {
            // Trust and files can change at any time.
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "private".into();
        }
        Ok(result)
    }

    fn introduce(&self, mut result: Value) -> Value {
        result["capabilities"] = json!({"tools": {}, "resources": {}});
        if let Some(instructions) = self.service.instructions() {
            result["instructions"] = instructions.into();
        }
        result
    }

    fn start(
        &self,
        id: &Value,
        is_stateless: bool,
        mut message: Message,
        scope: &'a Scope<'a, '_>,
    ) -> Result<(), Fault> {
        if !message.params["requestState"].is_null() {
            return self.calls.resume(id, &message.params);
        }
        let abilities =
            if is_stateless { message.meta("clientCapabilities") } else { &self.capabilities };
        // Naming no mode means forms.
        let modes = abilities["elicitation"].as_object();
        let can_ask = modes.is_some_and(|it| it.contains_key("form") || !it.contains_key("url"));
        let tool = message.params["name"].as_str().map(str::to_owned);
        let tool = tool.ok_or_else(|| Fault::invalid("the call names no tool"))?;
        let arguments = Some(message.params["arguments"].take()).filter(|it| !it.is_null());

        let call =
            self.calls.begin(id, &message.params, is_stateless, can_ask).map_err(Fault::invalid)?;
        let service = self.service;
        let work = move || {
            let reply = service.call(&tool, arguments.unwrap_or_else(|| json!({})), &call);
            call.finish(reply.map(|Reply { text, is_error }| {
                json!({"content": [{"type": "text", "text": text}], "isError": is_error})
            }));
        };
        thread::Builder::new().spawn_scoped(scope, work).map(drop).map_err(Fault::invalid)
    }
}

fn identity() -> Value {
    json!({"name": "pari", "version": env!("CARGO_PKG_VERSION")})
}
