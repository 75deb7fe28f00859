//! The loop that reads requests, and gives each tool call a thread.

use std::io::{self, BufRead, Write};
use std::sync::Mutex;
use std::thread::{self, Scope};

use serde_json::{Value, json};

use crate::call::{Call, Calls};
use crate::wire::{Fault, Message, Outlet, STATELESS, WITH_HANDSHAKE};

/// What a server offers.
pub trait Service: Sync {
    /// What the model is told about the server.
    fn instructions(&self) -> Option<String> {
        None
    }

    /// The tools that are listed, as the protocol describes them.
    fn tools(&self) -> Vec<Value> {
        Vec::new()
    }

    /// Runs a tool, on a thread of its own.
    fn call(&self, tool: &str, arguments: Value, call: &Call<'_>) -> Result<Reply, Fault>;

    /// The resources that are listed, as the protocol describes them.
    fn resources(&self) -> Result<Vec<Value>, Fault> {
        Ok(Vec::new())
    }

    /// The text of a listed resource.
    fn read(&self, uri: &str) -> Result<String, Fault> {
        Err(Fault::invalid(format!("there is no resource {uri:?}")))
    }
}

/// What a tool has to say.
pub struct Reply {
    /// For the model.
    pub text: String,
    /// Whether the tool was refused, or failed.
    pub is_error: bool,
}

/// Serves one client until its input ends, and then until the calls in progress have.
pub fn serve(
    service: &impl Service,
    mut input: impl BufRead,
    output: impl Write + Send + 'static,
) -> io::Result<()> {
    let calls = Calls { outlet: Outlet::new(output), open: Mutex::default() };
    thread::scope(|scope| {
        let mut server = Server { service, calls: &calls, greeting: Value::Null };
        let served = (|| {
            while let Some(message) = Message::read(&mut input)? {
                match message {
                    Ok(message) => server.take(message, scope),
                    Err(fault) => calls.outlet.respond(&Value::Null, false, Err(fault)),
                }
            }
            Ok(())
        })();
        calls.stop_asking();
        served
    })
}

struct Server<'a, S> {
    service: &'a S,
    calls: &'a Calls,
    /// What the client said it can do, if it began with a handshake.
    greeting: Value,
}

impl<'a, S: Service> Server<'a, S> {
    fn take(&mut self, message: Message, scope: &'a Scope<'a, '_>) {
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
            (Some(id), Some(method)) => (id, self.look_up(method, &message.params, is_stateless)),
        };
        self.calls.outlet.respond(&id, is_stateless, outcome);
    }

    fn look_up(
        &mut self,
        method: &str,
        params: &Value,
        is_stateless: bool,
    ) -> Result<Value, Fault> {
        let mut result = match method {
            "initialize" => {
                self.greeting = params["capabilities"].clone();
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
            (result["ttlMs"], result["cacheScope"]) = (0.into(), "private".into());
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
            if is_stateless { message.meta("clientCapabilities") } else { &self.greeting };
        // Naming no mode means forms.
        let modes = abilities["elicitation"].as_object();
        let can_ask = modes.is_some_and(|it| it.contains_key("form") || !it.contains_key("url"));
        let tool = message.params["name"].as_str().map(str::to_owned);
        let tool = tool.ok_or_else(|| Fault::invalid("the call names no tool"))?;
        let arguments = Some(message.params["arguments"].take()).filter(|it| !it.is_null());

        let call = self.calls.begin(id, is_stateless, can_ask).map_err(Fault::invalid)?;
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
