//! `pari mcp`, and the hook as a server, message by message.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::world::{User, World, eventually};

const COMMIT: &str = "git commit -q --allow-empty -m more";

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    fn start(w: &World, words: &[&str]) -> Self {
        let mut command = w.command(&[&["timeout", "120", "pari"], words].concat());
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()), server }
    }

    fn send(&mut self, message: impl std::fmt::Display) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn exchange(&mut self, message: impl std::fmt::Display) -> Value {
        self.send(message);
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.exchange(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
    }

    fn call(&mut self, tool: &str, arguments: Value) -> String {
        text(&self.request("tools/call", json!({"name": tool, "arguments": arguments})))
    }

    fn bash(&mut self, line: &str) -> String {
        self.call("bash", json!({"command": line}))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

/// A tool's reply, with a `!` in front of an error.
#[track_caller]
fn text(response: &Value) -> String {
    let text = response["result"]["content"][0]["text"].as_str();
    let mark = if response["result"]["isError"] == true { "!" } else { "" };
    format!("{mark}{}", text.unwrap_or_else(|| panic!("{response}")))
}

fn stateless(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
    });
    params
}

fn choosing(choice: &str) -> Value {
    json!({"action": "accept", "content": {"choice": choice}})
}

#[test]
fn the_folder_tmp_and_servers_last_until_the_client_leaves() {
    let w = World::new(User::Ordinary);
    let mut client = Client::start(&w, &["mcp"]);
    assert_eq!(
        client.call("write", json!({"path": "/tmp/a/f", "content": "1\n2\n3\n"})),
        "wrote /tmp/a/f"
    );
    client.bash("cd /tmp/a; (while echo noise; do sleep 0.01; done) & echo $! > pid");
    assert_eq!(
        client.bash("kill -0 $(cat pid) && pwd; echo loud >&2; exit 3"),
        "!/tmp/a\nloud\nexit status 3"
    );
    let second = client.call("read", json!({"path": "/tmp/a/f", "offset": 2, "limit": 1}));
    assert_eq!(second, "2\n\npari: the file goes on at line 3");
    assert!(client.call("list", json!({})).contains("README"));
    drop(client);
    eventually("nothing is left", || w.processes().is_empty());
}

#[test]
fn output_and_time_are_bounded() {
    let w = World::new(User::Ordinary);
    let mut client = Client::start(&w, &["mcp"]);
    let long = client.bash("seq 1000000");
    assert!(long.starts_with("1\n2\n") && long.ends_with("\n1000000\n") && long.len() < 70_000);
    assert!(long.contains("bytes are left out here"));
    let stubborn = json!({"command": "trap '' TERM; yes", "timeout": 0.5});
    assert!(client.call("bash", stubborn).ends_with("pari: stopped after 0.5 seconds"));
}

#[test]
fn a_cancelled_call_ends_its_command_and_gets_no_reply() {
    let w = World::new(User::Ordinary);
    let mut client = Client::start(&w, &["mcp"]);
    let params = json!({"name": "bash", "arguments": {"command": "sleep 1234; true"}});
    client.send(json!({"id": "slow", "method": "tools/call", "params": params}));
    let is_asleep = || w.processes().iter().any(|it| it.starts_with("sleep 1234"));
    eventually("it runs", is_asleep);
    assert_eq!(client.bash("echo meanwhile"), "meanwhile\n");
    client.send(json!({"method": "notifications/cancelled", "params": {"requestId": "slow"}}));
    eventually("it has ended", || !is_asleep());
    assert_eq!(client.bash("echo after"), "after\n");
}

#[test]
fn a_client_that_cannot_ask_is_told_the_rule() {
    let w = World::new(User::Ordinary);
    let mut client = Client::start(&w, &["mcp"]);
    assert!(client.bash(COMMIT).ends_with("pari rules add 'allow bash git commit'"));
    w.rule("allow bash git commit");
    assert_eq!(client.bash(COMMIT), "");
}

#[test]
fn an_older_client_is_asked_by_a_request_and_needs_are_asked_for() {
    let w = World::new(User::Ordinary);
    let mut client = Client::start(&w, &["mcp"]);
    let greeting = json!({"protocolVersion": "2025-06-18", "capabilities": {"elicitation": {}}});
    assert_eq!(client.request("initialize", greeting)["result"]["protocolVersion"], "2025-06-18");
    w.sh("mkdir ~/'my out'").ok();
    let arguments = json!({"command": "cd ~/my*; touch made && ls", "needs": [format!("write '{}/my out'", w.home)]});
    for (choice, result) in [("this repo, surely", "the answer was no"), ("once", "made\n")] {
        let asked = client.request("tools/call", json!({"name": "bash", "arguments": arguments}));
        assert!(
            asked["params"]["message"].as_str().unwrap().contains("needs a write to"),
            "{asked}"
        );
        let reply = text(&client.exchange(json!({"id": asked["id"], "result": choosing(choice)})));
        assert!(reply.ends_with(result), "{reply}");
    }
}

#[test]
fn a_line_with_needs_keeps_its_folder_and_its_processes() {
    let w = World::new(User::Ordinary);
    w.write("src/deep/script", "echo sourced");
    let mut client = Client::start(&w, &["mcp", "--yes"]);
    let mut needing = |line| client.call("bash", json!({"command": line, "needs": ["net a.test"]}));
    assert_eq!(needing("cd src"), "");
    assert_eq!(needing("cd deep && echo 'a  b' && ls"), "a  b\nscript\n");
    assert_eq!(needing("source ./script"), "sourced\n");
    assert_eq!(needing("cd .. # && echo no"), "");
    let note = needing("(until [ -e go ]; do sleep 0.01; done; touch alive) >/dev/null 2>&1 &");
    assert!(note.contains("left running has process numbers of its own"), "{note}");
    w.write("src/deep/go", "");
    eventually("the process goes on", || w.exists("src/deep/alive"));
    drop(client);
    eventually("every process ends", || w.processes().is_empty());
}

#[test]
fn a_stateless_answer_counts_once_and_only_for_the_call_that_asked() {
    let w = World::new(User::Ordinary);
    let mut client = Client::start(&w, &["mcp"]);
    let mut params = stateless(json!({"name": "bash", "arguments": {"command": COMMIT}}));
    let asked = client.request("tools/call", params.clone());
    assert_eq!(asked["result"]["resultType"], "input_required");

    params["arguments"]["command"] = "git tag swapped".into();
    params["inputResponses"] = json!({"approval": choosing("once")});
    params["requestState"] = "guessed".into();
    assert_eq!(client.request("tools/call", params.clone())["error"]["code"], -32602);
    params["requestState"] = asked["result"]["requestState"].clone();
    assert_eq!(text(&client.request("tools/call", params.clone())), "");
    assert_eq!(client.request("tools/call", params)["error"]["code"], -32602);
    w.sh("git tag; git log --format=%s").prints("more\nstart");
}

#[test]
fn bad_messages_get_errors_and_the_server_goes_on() {
    let w = World::new(User::Ordinary);
    let mut client = Client::start(&w, &["mcp"]);
    assert_eq!(client.exchange("{oops")["error"]["code"], -32700);
    assert_eq!(client.exchange("[]")["error"]["code"], -32600);
    let wrong_type = client.exchange(r#"{"id": 7, "method": 1}"#);
    assert_eq!((&wrong_type["id"], &wrong_type["error"]["code"]), (&json!(7), &json!(-32600)));
    assert_eq!(client.request("no/such", json!({}))["error"]["code"], -32601);
    for params in [json!({"name": "rm"}), json!([]), json!(7), Value::Null] {
        assert_eq!(client.request("tools/call", params)["error"]["code"], -32602);
    }
    let future = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}});
    assert_eq!(client.request("tools/list", future)["error"]["code"], -32022);
    assert!(client.call("bash", json!({"cmd": "ls"})).starts_with("!pari: bad arguments"));
    assert!(client.call("bash", json!({"command": "ls", "timeout": 1e9})).contains("in seconds"));
    assert!(
        client.call("bash", json!({"command": "ls", "needs": ["root; rm"]})).starts_with("!pari")
    );
    assert_eq!(
        client.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len(),
        6
    );
}

#[test]
fn half_an_emoji_is_answered_like_any_other_text() {
    let w = World::new(User::Ordinary);
    let params = r#"{"name": "bash", "arguments": {"command": "echo a\ud83db \ud83d\ude00"}}"#;
    let call = format!(r#"{{"id": 1, "method": "tools/call", "params": {params}}}"#);
    assert_eq!(text(&Client::start(&w, &["mcp"]).exchange(call)), "a\u{fffd}b \u{1f600}\n");
}

#[test]
fn a_batch_gets_one_list_with_a_response_for_each_request() {
    let w = World::new(User::Ordinary);
    let params = json!({"name": "bash", "arguments": {"command": "echo hi"}});
    let responses = Client::start(&w, &["mcp"]).exchange(json!([
        {"id": "call", "method": "tools/call", "params": params},
        {"method": "notifications/initialized"},
        {"id": "ping", "method": "ping"},
        1,
    ]));
    let to = |id: Value| responses.as_array().unwrap().iter().find(|it| it["id"] == id).unwrap();
    assert_eq!(responses.as_array().unwrap().len(), 3);
    assert_eq!(text(to("call".into())), "hi\n");
    assert_eq!(to("ping".into())["result"], json!({}));
    assert_eq!(to(Value::Null)["error"]["code"], -32600);
}

#[test]
fn a_long_call_reports_progress_and_ends_when_the_input_does() {
    let w = World::new(User::Ordinary);
    let mut client = Client::start(&w, &["mcp"]);
    let arguments = json!({"command": "trap '' TERM; sleep 3456", "timeout": 3600});
    let params = json!({"name": "bash", "arguments": arguments, "_meta": {"progressToken": "p"}});
    let progress = client.request("tools/call", params);
    assert_eq!(progress["method"], "notifications/progress");
    assert_eq!(progress["params"]["progressToken"], "p");

    let is_running = || w.processes().iter().any(|words| words.starts_with("sleep 3456"));
    eventually("the command runs", is_running);
    drop(client.server.stdin.take());
    assert!(client.server.wait().unwrap().success());
    eventually("the command has ended", || !is_running());
}

#[test]
fn a_projects_skills_are_resources_once_it_is_trusted() {
    let w = World::new(User::Ordinary);
    w.write(".agents/skills/cut release/SKILL.md", "Tag it.");
    let mut client = Client::start(&w, &["mcp"]);
    let uri = json!({"uri": "pari://skills/cut%20release"});
    assert_eq!(client.request("resources/read", uri.clone())["error"]["code"], -32602);
    w.pari(&["trust", "on"]).ok();
    assert_eq!(
        client.request("resources/list", json!({}))["result"]["resources"][0]["uri"],
        uri["uri"]
    );
    assert_eq!(client.request("resources/read", uri)["result"]["contents"][0]["text"], "Tag it.");
}

#[test]
fn the_served_hook_asks_with_paris_own_choices() {
    let w = World::new(User::Ordinary);
    let mut client = Client::start(&w, &["hook", "claude", "--serve"]);
    assert_eq!(client.request("tools/list", json!({}))["result"]["tools"], json!([]));
    let input = json!({"command": COMMIT}).to_string();
    let event =
        json!({"session_id": "s", "cwd": w.project, "tool_name": "Bash", "tool_input": input});
    let mut params = stateless(json!({"name": "decide", "arguments": event}));
    params["requestState"] =
        client.request("tools/call", params.clone())["result"]["requestState"].take();
    params["inputResponses"] = json!({"approval": choosing("this repo")});
    let reply: Value = serde_json::from_str(&text(&client.request("tools/call", params))).unwrap();
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "allow");
    w.sh(reply["hookSpecificOutput"]["updatedInput"]["command"].as_str().unwrap()).just_runs();
    assert_eq!(w.read(".pari/permissions"), "allow bash git commit\n");

    w.write(".pari/permissions", "broken");
    assert!(client.call("decide", event).contains(r#""permissionDecision":"deny""#));
}

#[test]
fn a_question_does_not_keep_a_command_past_its_time() {
    let w = World::new(User::Ordinary);
    let mut client = Client::start(&w, &["mcp"]);
    let greeting = json!({"protocolVersion": "2025-06-18", "capabilities": {"elicitation": {}}});
    client.request("initialize", greeting);
    let line = "name=$(echo git); $name commit --allow-empty -m late; sleep 1000";
    let params = json!({"name": "bash", "arguments": {"command": line, "timeout": 2}});
    let mut message = client.request("tools/call", params);
    // On a slow machine the time is over before the question comes up.
    if message["method"] == "elicitation/create" {
        assert_eq!(client.exchange("")["params"]["requestId"], message["id"]);
        message = client.exchange("");
    }
    assert!(text(&message).ends_with("pari: stopped after 2 seconds"));
    w.sh("git log --format=%s").prints("start");
}

#[test]
fn a_long_file_is_read_whole_by_going_on_where_each_result_says() {
    let w = World::new(User::Ordinary);
    w.sh("seq -f %080g 3000 > long; printf '%070000d\\nend\\n' 1 > wide").ok();
    let mut client = Client::start(&w, &["mcp"]);
    let (mut seen, mut offset) = (String::new(), Some(1));
    while offset.is_some() {
        let page = client.call("read", json!({"path": "long", "offset": offset}));
        let split = page.split_once("\npari: the file goes on at line ");
        seen += split.map_or(&page[..], |(text, _)| text);
        offset = split.map(|(_, next)| next.parse().unwrap());
    }
    assert!(seen == w.read("long"));
    let wide = client.call("read", json!({"path": "wide"}));
    assert!(wide.contains("are left out here") && wide.ends_with("goes on at line 2"));
}
