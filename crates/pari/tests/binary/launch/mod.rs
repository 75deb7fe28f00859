//! `pari launch`, with a stand-in for the agent that runs the script which it is given.

mod commands;
mod state;
mod terminal;

use pari_agents::Client;

use crate::world::{Outcome, User, World};

/// Calls a tool as a client would: it asks the hook, then runs what the hook has made of a command.
const TOOL: &str = r#"#!/usr/bin/env python3
import json, os, subprocess, sys

def main(name: str, argument: str) -> int:
    given = {"command" if name == "Bash" else "file_path": argument}
    event = {"session_id": "s", "cwd": os.getcwd(), "permission_mode": "bypassPermissions",
             "tool_name": name, "tool_input": given}
    reply = subprocess.check_output(["pari", "hook", "claude"], input=json.dumps(event).encode())
    answer = json.loads(reply)["hookSpecificOutput"]
    if answer["permissionDecision"] != "allow":
        print(answer["permissionDecision"], answer["permissionDecisionReason"])
        return 3
    if name == "Bash":
        return subprocess.call(["bash", "-c", answer["updatedInput"]["command"]])
    print(answer["updatedInput"]["file_path"])
    return 0

sys.exit(main(*sys.argv[1:]))
"#;

const LOGIN: &str = "made-up-login-51c9";

/// Installs `tool`, and the stand-in under each client's name and as `agent`.
fn install(w: &World) {
    w.write("../bin/tool", TOOL);
    w.write("../bin/agent", "#!/bin/sh\nexec bash --norc -c \"$@\"\n");
    let names = Client::ALL.map(Client::name).join(" ");
    w.sh(&format!("cd ../bin; chmod +x tool agent; for name in {names}; do cp agent $name; done"))
        .ok();
}

fn world() -> World {
    let w = World::new(User::Ordinary);
    install(&w);
    w
}

fn log_in(w: &World) {
    let login = format!(r#"{{"claudeAiOauth": {{"accessToken": "{LOGIN}"}}}}"#);
    w.write("~/.claude/.credentials.json", &login);
}

/// Runs `script` as the client's own code, with nobody to ask.
fn launch(w: &World, client: &str, script: &str) -> Outcome {
    w.pari(&["launch", client, script])
}

/// The same for an agent that pari does not know.
fn launch_other(w: &World, script: &str) -> Outcome {
    w.pari(&["launch", "--", "agent", script])
}
