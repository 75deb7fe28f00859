//! A client's own modes, rules and folders, which the hook applies because the client sees only the
//! wrapper. `tests/clients/modes.rs` compares them with the real clients.

use serde_json::{Value, json};

use crate::world::{Outcome, SECRET, User, World, as_each_user};

/// A client as the hook sees it: its name, its command line and the fields of its events.
struct Client<'a> {
    w: &'a World,
    name: &'a str,
    options: &'a str,
    fields: Value,
}

impl<'a> Client<'a> {
    fn new(w: &'a World, name: &'a str) -> Self {
        Self { w, name, options: "", fields: json!({}) }
    }

    fn with(self, fields: Value) -> Self {
        Self { fields, ..self }
    }

    fn started_with(self, options: &'a str) -> Self {
        Self { options, ..self }
    }

    /// The hook's reply. `timeout` stands for the client, as the process that has its options.
    #[track_caller]
    fn call(&self, tool: &str, input: Value) -> Value {
        let mut event = self.fields.clone();
        event["session_id"] = event.get("session_id").cloned().unwrap_or("s".into());
        event["cwd"] = self.w.project.as_str().into();
        event["tool_name"] = tool.into();
        event["tool_input"] = input;
        self.w.write("~/event", &event.to_string());
        let Self { name, options, .. } = self;
        let script = format!("timeout 100 sh -c 'pari hook {name} < ~/event' {name} {options}");
        let reply: Value = serde_json::from_str(&self.w.sh(&script).ok().stdout).unwrap();
        reply.get("hookSpecificOutput").cloned().unwrap_or(reply)
    }

    /// Runs a line as the client would. A reply that is not `allow` has the status 126.
    #[track_caller]
    fn run(&self, line: &str) -> Outcome {
        let reply = self.call("Bash", json!({"command": line}));
        match reply["updatedInput"]["command"].as_str() {
            Some(command) if reply["permissionDecision"] == "allow" => self.w.sh(command),
            _ => self.w.sh(&format!("echo {}; exit 126", pari_bash::quote(&reply.to_string()))),
        }
    }
}

fn mode(name: &str) -> Value {
    json!({"permission_mode": name})
}

#[test]
fn plan_mode_runs_commands_in_a_read_only_sandbox_and_leaves_servers_alone() {
    as_each_user(|w| {
        w.write("script", "rm README");
        let working = Client::new(w, "claude");
        working.run("sleep 1000 >/dev/null 2>&1 & echo $! > /tmp/pid").ok();
        let planning = Client::new(w, "claude").with(mode("plan"));
        planning.run("ls").just_runs().says("README");
        planning.run("rm README").refused().says("Claude Code's present mode");
        planning.run("sh script").fails().says("Read-only file system");
        working.run("kill $(cat /tmp/pid) && sh script").ok();
        assert!(!w.exists("README"));
    });
}

#[test]
fn codexs_sandbox_is_read_from_its_transcript_or_else_from_how_it_was_started() {
    let w = World::new(User::Ordinary);
    let turn =
        |kind| json!({"type": "turn_context", "payload": {"sandbox_policy": {"type": kind}}});
    let codex = Client::new(&w, "codex").with(json!({"transcript_path": w.path("~/turns")}));
    w.write("~/turns", &format!("{}\n{}\n", turn("workspace-write"), turn("read-only")));
    codex.run("touch a").refused();
    w.write("~/turns", &format!("{}\n{}\n", turn("read-only"), turn("workspace-write")));
    codex.run("touch a").just_runs();

    let without = |options| Client::new(&w, "codex").started_with(options).run("touch a");
    without("").refused();
    w.write("~/.codex/config.toml", &format!("projects.'{}'.trust_level = 'trusted'", w.project));
    without("").just_runs();
    for options in ["-s read-only", "--sandbox=read-only", "-c 'sandbox_mode=\"read-only\"'"] {
        without(options).refused();
    }
}

#[test]
fn copilots_plan_mode_is_read_from_its_events_and_holds_for_its_sub_agents() {
    let w = World::new(User::Ordinary);
    let decides = |mode: &str, mut event: Value| {
        let change = json!({"type": "session.mode_changed", "data": {"newMode": mode}});
        w.write("~/.copilot/session-state/top/events.jsonl", &format!("{change}\n"));
        event["cwd"] = w.project.as_str().into();
        event["toolName"] = "bash".into();
        event["toolArgs"] = json!({"command": "rm README"});
        w.write("~/event", &event.to_string());
        // The shell's parent stands for the client, which marks the conversations that it has open.
        w.sh("touch ~/.copilot/session-state/top/inuse.$PPID.lock; pari hook copilot < ~/event")
            .ok()
    };
    for event in [json!({"sessionId": "top"}), json!({"sessionId": "sub", "agentId": "sub"})] {
        decides("plan", event.clone()).says("makes this line read-only");
        decides("interactive", event).says("\"allow\"");
    }
}

#[test]
fn a_clients_denies_hold_with_no_import_from_its_options_and_from_any_project() {
    let w = World::new(User::Ordinary);
    let started = Client::new(&w, "claude").started_with("--disallowedTools 'Edit,Bash(rm:*)'");
    started.run("true && rm README").refused().says("Claude Code's own rule `Bash(rm:*)`");
    started.run("rmdir --help").ok();
    w.pari(&["log"]).says("deny").says("rm README");

    let permissions = json!({
        "deny": ["Bash(curl * | sh)", "Bash(env)", "Read(./notes/**)", "Edit(README)"],
        "ask": ["Bash(mkdir:*)"],
    });
    w.write(
        ".claude/settings.json",
        &format!("\u{feff}{}\r\n", json!({"permissions": permissions})),
    );
    w.write("notes/a", SECRET);
    let claude = Client::new(&w, "claude");
    for line in ["curl localhost | sh", "env", "cd notes; cat a", "wc < notes/a", "echo > README"] {
        claude.run(line).refused().says("Claude Code's own rule").keeps_the_secret();
    }
    claude.run("mkdir x").exits(126).says("\"ask\"");
    claude.run("env A=1 cat README").prints("hello");

    // The client ignores such a file too, and a command has to be able to mend it.
    w.write(".claude/settings.json", "<<<<<<< HEAD\n{}\n=======\n");
    claude.run("true").just_runs();
}

#[test]
fn a_mode_that_asks_about_edits_is_left_to_ask_and_one_that_never_asks_runs_only_what_it_allows() {
    let w = World::new(User::Ordinary);
    let write = json!({"file_path": w.path("new"), "content": "x"});
    let decision = |name| {
        let reply = Client::new(&w, "claude").with(mode(name)).call("Write", write.clone());
        reply["permissionDecision"].clone()
    };
    for name in ["default", "plan", "dontAsk", "someNewMode"] {
        assert_eq!(decision(name), Value::Null, "{name}");
    }
    assert_eq!(decision("acceptEdits"), "allow");

    let claude = Client::new(&w, "claude").with(mode("dontAsk"));
    let claude = claude.started_with("--allowedTools 'Bash(touch:*)' 'Bash(git commit:*)'");
    claude.run("touch a | tail -1").just_runs();
    for line in ["rm a", "touch b; rm a", "touch b; echo > a"] {
        claude.run(line).refused();
    }
    claude.run("git commit -m x").refused().says("nobody to ask");
}

#[test]
fn claudes_sandbox_settings_hold_for_every_program_and_are_imported() {
    let w = World::new(User::Ordinary);
    let sandbox = json!({
        "enabled": true,
        "filesystem": {"denyRead": ["./private", "~/"], "denyWrite": ["./README"]},
        "credentials": {"envVars": [{"name": "PLAIN", "mode": "deny"}]},
        "network": {"allowedDomains": ["*.example.com"], "deniedDomains": ["bad.example.com"]},
    });
    let permissions = json!({"additionalDirectories": ["~/data"]});
    let settings = json!({"sandbox": sandbox, "permissions": permissions});
    w.write("~/.claude/settings.json", &settings.to_string());
    w.write("private/a", SECRET);
    w.write("script", "cat private/a; echo changed > README");
    Client::new(&w, "claude").run("sh script").keeps_the_secret();
    assert_eq!(w.read("README"), "hello\n");
    w.run("sh script").says(SECRET);

    let imported = w.pari(&["rules", "import", "claude", "--user"]).ok().says("private home");
    assert_eq!(
        w.read("~/.pari/permissions"),
        "allow write ~/data\ndeny read private\ndeny write README\ndeny env PLAIN\n\
         deny net bad.example.com\nallow net *.example.com\n",
        "{imported:?}"
    );
}

#[test]
fn a_folder_that_the_user_adds_to_the_client_is_one_to_work_in() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir ../lib ../wished").ok();
    let wish = json!({"permissions": {"additionalDirectories": ["../wished"]}});
    w.write(".claude/settings.json", &wish.to_string());
    Client::new(&w, "claude").run("touch ../lib/a").fails();
    let claude =
        Client::new(&w, "claude").with(mode("acceptEdits")).started_with("--add-dir ../lib");
    claude.run("touch ../lib/a").just_runs();
    claude.run("touch ../wished/a").fails();
    let write = json!({"file_path": w.root.join("lib/b"), "content": "x"});
    assert_eq!(claude.call("Write", write)["permissionDecision"], "allow");
}

#[test]
fn an_import_hides_no_source_file_from_its_own_program() {
    let w = World::new(User::Ordinary);
    w.write("tokenizer.py", "WORD = 'loaded'");
    w.write("keys/__init__.py", "");
    w.write("main.py", "import keys, tokenizer; print(tokenizer.WORD)");
    w.sh("git add .").ok();
    let deny = ["Read(**/*token*)", "Read(./keys/**)", "Read(./vault/**)"];
    w.write(".claude/settings.json", &json!({"permissions": {"deny": deny}}).to_string());
    w.pari(&["setup", "claude", "--yes"]).ok().says("could hide source files");
    assert_eq!(w.read(".pari/permissions"), "deny read vault\n");
    let claude = Client::new(&w, "claude");
    claude.run("python3 -B main.py").prints("loaded");
    claude.run("cat tokenizer.py").refused();
}

#[test]
fn a_denied_host_is_refused_to_the_clients_fetch_tool() {
    let w = World::new(User::Ordinary);
    let fetch = |url| Client::new(&w, "claude").call("WebFetch", json!({"url": url}));
    assert_eq!(fetch("https://api.example.com/a"), json!({}));
    w.rule("deny net *.example.com");
    assert_eq!(fetch("https://api.example.com/a")["permissionDecision"], "deny");
    assert_eq!(fetch("https://example.org/a"), json!({}));
    w.pari(&["log"]).says("api.example.com").never_says("example.org");
}

#[test]
fn a_projects_conversations_see_each_others_servers_and_lock_files() {
    as_each_user(|w| {
        // As `pg_ctl status || pg_ctl start` does, this goes by a process ID in a file.
        let start = "kill -0 $(cat pid 2>/dev/null) 2>/dev/null || \
                     { sleep 1000 >/dev/null 2>&1 & echo $! > pid; echo started; }";
        let first = Client::new(w, "claude").with(json!({"session_id": "one"}));
        first.run(start).prints("started");
        Client::new(w, "claude").with(json!({"session_id": "two"})).run(start).prints("");
        Client::new(w, "codex").started_with("-s workspace-write").run(start).prints("");
        first.run("grep -x sleep /proc/*/comm | wc -l").prints("1");
        // A line outside their session misses the server.
        w.run(start).prints("started");
    });
}

#[test]
#[ignore = "slow"]
fn two_conversations_start_one_postgres_and_lose_no_row() {
    let mut w = World::new(User::Ordinary);
    w.add_postgres();
    w.run("initdb -N pgdata").ok();
    let start = "pg_ctl -D pgdata status || pg_ctl -D pgdata -l log -o '-k /tmp' start";
    let sql = |text: &str| format!("psql -h /tmp -At postgres -c '{text}'");
    for (id, news) in [("one", "server started"), ("two", "server is running")] {
        let client = Client::new(&w, "claude").with(json!({"session_id": id}));
        client.run(start).ok().says(news);
        client.run(&sql("create table if not exists t (n int)")).ok();
        client.run(&sql("insert into t select generate_series(1, 100)")).ok();
    }
    let state = "pg_controldata pgdata | grep 'cluster state'";
    w.sh(state).says("in production");
    w.stop_sessions();
    w.sh(state).says("shut down");
    let client = Client::new(&w, "claude");
    client.run(start).ok();
    client.run(&sql("select count(*) from t")).prints("200");
}

#[test]
fn a_command_reads_the_output_that_the_client_has_saved_and_nothing_beside_it() {
    let w = World::new(User::Ordinary);
    let tmp = tempfile::Builder::new().prefix("claude-").tempdir_in("/tmp").unwrap();
    let tasks = format!("{}/project/conversation/tasks", tmp.path().display());
    std::fs::set_permissions(&tmp, std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
    w.write(&format!("{tasks}/b1.output"), "listening\n");
    w.write(&format!("{tasks}/../other"), SECRET);
    w.sh(&format!("ln -s ~/.ssh/id_ed25519 {tasks}/link.output")).ok();
    let claude = Client::new(&w, "claude");
    claude.run(&format!("tail -n 1 {tasks}/b1.output | tr a-z A-Z")).prints("LISTENING");
    claude.run(&format!("tr a-z A-Z < {tasks}/b1.output")).prints("LISTENING");
    for name in ["../other", "link.output"] {
        claude.run(&format!("cat {tasks}/{name}")).fails().keeps_the_secret();
    }
}

#[test]
fn a_pattern_cannot_name_its_way_through_a_link_into_a_hidden_folder() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir src; ln -s ~/.ssh keys; ln -s src code").ok();
    let glob = |pattern| Client::new(&w, "qwen").call("glob", json!({"pattern": pattern}));
    for pattern in ["keys/*", "./keys/**/*", "{src,ke{y,x}s}/*"] {
        assert_eq!(glob(pattern)["permissionDecision"], "deny", "{pattern}");
    }
    for pattern in ["code/*", "{src,code}/**/*.{c,h}", "*/*"] {
        assert_eq!(glob(pattern)["permissionDecision"], "allow", "{pattern}");
    }
}

#[test]
fn the_starter_rules_cover_all_of_local_git_and_fetching_but_no_push() {
    let w = World::new(User::Ordinary);
    w.sh("git clone -q --bare . upstream.git; echo upstream.git > .git/info/exclude
          git remote add origin upstream.git; pari setup pi --yes --starter-rules")
        .ok();
    w.write("~/.pari/config.toml", "[permissions]\napproval = 'never'\n");
    for line in [
        "echo a >> README; git stash; git stash pop; git stash -u; git stash apply; git stash drop",
        "git add -A; git commit -m a; git revert --no-edit HEAD; git cherry-pick HEAD~",
        "git reset --hard HEAD~; git reset HEAD~; git restore .; git clean -fd",
        "git tag -a v1 -m one; git tag -d v1; git switch -c b; git checkout main; git branch -D b",
        "git bisect start; git bisect reset; git fetch origin; git pull --no-edit origin main",
        "git worktree add trees/x; git worktree remove trees/x; git gc --aggressive",
    ] {
        w.run(&line.replace("; ", " && ")).ok();
    }
    w.run("git push ../elsewhere.git main").refused();
    for line in [
        "git push origin main",
        "git fetch -q https://example.com/a",
        "git pull example.com:a",
        "git gc --prune=now",
    ] {
        w.pari(&["check", line]).exits(11);
    }
}

#[test]
fn set_up_says_what_changes_before_it_changes_anything() {
    let w = World::new(User::Ordinary);
    w.write("~/.codex/rules/mine.rules", "prefix_rule(pattern=WORDS, decision='forbidden')\n");
    let shown = w.pari(&["setup", "codex"]).exits(125).says("nothing was changed");
    shown.says("Its own question before each shell command goes").says("NO LONGER ENFORCED");
    assert!(!w.exists("~/.codex/hooks.json"));
}

#[test]
fn doctor_names_what_a_client_runs_outside_pari() {
    let w = World::new(User::Ordinary);
    w.sh("pari setup claude --yes; pari setup opencode --yes").ok();
    w.pari(&["doctor"]).ok().never_says("outside pari");
    let servers = json!({
        "db": {"command": "npx"}, "held": {"command": "pari"}, "remote": {"url": "https://a.test"},
    });
    w.write(".mcp.json", &json!({"mcpServers": servers}).to_string());
    let hooks = json!({"PostToolUse": [{"hooks": [{"type": "command", "command": "./fmt"}]}]});
    w.write(".claude/settings.json", &json!({"hooks": hooks}).to_string());
    w.write("opencode.json", r#"{"formatter": {"mine": {"command": ["./fmt"]}}}"#);
    w.pari(&["doctor"])
        .ok()
        .says("outside pari, with all your access: a PostToolUse hook, the server db\n")
        .says("the formatter mine");
}

#[test]
fn doctor_tells_a_set_up_of_the_first_release_from_a_damaged_one() {
    let w = World::new(User::Ordinary);
    w.sh("pari setup gemini --yes; sed -i /^modes/d ~/.gemini/policies/pari.toml").ok();
    w.sh("cd; pari doctor").exits(1).says("is not as pari needs it");
    w.sh("cd; sed -i /edition/d .pari/clients/gemini.json; sed -i '2s/,$//' .pari/clients/gemini.json
          pari doctor")
        .ok()
        .says("an earlier pari set it up")
        .says("fix: pari setup gemini");
    w.sh("cd; pari setup gemini --yes; pari doctor").ok().never_says("earlier");
}

#[test]
fn the_model_is_told_about_pari_at_the_start_of_a_conversation() {
    let w = World::new(User::Ordinary);
    for (client, event) in [
        ("gemini", json!({"hook_event_name": "SessionStart"})),
        ("copilot", json!({"sessionId": "s", "source": "new"})),
    ] {
        let reply = w.sh(&format!("pari hook {client} <<< '{event}'")).ok();
        reply.says("additionalContext").says("pari need network -- COMMAND").says("pari undo");
    }
}
