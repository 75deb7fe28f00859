//! A model server that makes a fixed list of tool calls, in the protocol of each client.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// A tool's name and its arguments. Arguments that are text make a free-form call.
pub type Call = (&'static str, Value);

pub struct Model {
    pub url: String,
    heard: Arc<Mutex<Heard>>,
}

#[derive(Default)]
struct Heard {
    everything: String,
    results: Vec<String>,
}

impl Model {
    pub fn start(script: Vec<Call>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let heard = Arc::<Mutex<Heard>>::default();
        let shared = Arc::new((script, heard.clone()));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || serve(&stream, &shared.0, &shared.1));
            }
        });
        Self { url, heard }
    }

    /// The result of each call so far, as JSON text.
    pub fn results(&self) -> Vec<String> {
        self.heard.lock().unwrap().results.clone()
    }

    /// Makes ready for another conversation.
    pub fn forget(&self) {
        *self.heard.lock().unwrap() = Heard::default();
    }

    /// Whether any request held `text`.
    pub fn has_heard(&self, text: &str) -> bool {
        self.heard.lock().unwrap().everything.contains(text)
    }
}

fn serve(mut stream: &TcpStream, script: &[Call], heard: &Mutex<Heard>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> =
        lines.take_while(|line| !line.is_empty()).map(|it| it.to_lowercase()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;
    let request: Value = serde_json::from_str(&body).unwrap_or_default();

    // Titles and the like are asked for in conversations of their own, without these tools.
    let is_main = request["tools"].to_string().contains(&format!(r#""name":"{}""#, script[0].0));
    let mut results = Vec::new();
    gather(&request, &mut results);
    let step = results.len();
    let call = script.get(step).filter(|_| is_main);
    let mut heard = heard.lock().unwrap();
    heard.everything += &body;
    if is_main && step > heard.results.len() {
        heard.results = results;
    }
    drop(heard);

    let id = format!("call_{step}");
    let events = match head.first()? {
        line if line.contains("/v1/messages") => anthropic(&id, call),
        line if line.contains("/v1/responses") => responses(&id, call),
        line if line.contains(":streamgeneratecontent") => gemini(call),
        line if line.contains("/v1/chat/completions") => chat(&id, call),
        _ => return stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n").ok(),
    };
    let spelt = |event: &Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    let body: String = events.iter().map(spelt).collect();
    let head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close";
    write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).ok()
}

fn gather(value: &Value, results: &mut Vec<String>) {
    let kinds = ["tool_result", "function_call_output", "custom_tool_call_output"];
    match value {
        _ if kinds.iter().any(|kind| value["type"] == *kind)
            || value["role"] == "tool"
            || value["functionResponse"].is_object() =>
        {
            results.push(value.to_string());
        }
        Value::Array(list) => list.iter().for_each(|it| gather(it, results)),
        Value::Object(map) => map.values().for_each(|it| gather(it, results)),
        _ => {}
    }
}

fn anthropic(id: &str, call: Option<&Call>) -> Vec<Value> {
    let (block, delta, stop) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "finished"}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "scripted",
        "content": [], "usage": usage,
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(id: &str, call: Option<&Call>) -> Vec<Value> {
    let item = match call {
        Some((name, Value::String(input))) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
        Some((name, input)) => {
            let (namespace, name) =
                name.rsplit_once("__").map_or((None, *name), |it| (Some(it.0), it.1));
            json!({
                "type": "function_call", "call_id": id, "namespace": namespace, "name": name,
                "arguments": input.to_string(),
            })
        }
        None => json!({
            "type": "message", "role": "assistant",
            "content": [{"type": "output_text", "text": "finished"}],
        }),
    };
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id}}),
    ]
}

fn gemini(call: Option<&Call>) -> Vec<Value> {
    let part = match call {
        Some((name, args)) => json!({"functionCall": {"name": name, "args": args}}),
        None => json!({"text": "finished"}),
    };
    let content = json!({"role": "model", "parts": [part]});
    vec![json!({"candidates": [{"content": content, "finishReason": "STOP"}]})]
}

fn chat(id: &str, call: Option<&Call>) -> Vec<Value> {
    let (delta, stop) = match call {
        Some((name, input)) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        None => (json!({"role": "assistant", "content": "finished"}), "stop"),
    };
    vec![
        json!({"choices": [{"index": 0, "delta": delta}]}),
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": stop}]}),
    ]
}
