//! `pari hook`, on the events that each client sends, and the commands that it makes of them.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::world::{Outcome, SECRET, User, World, as_each_user, eventually};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/agents");

fn hook(w: &World, words: &str, event: &Value) -> Outcome {
    w.write("~/event", &event.to_string());
    w.sh(&format!("pari hook {words} < ~/event"))
}

/// What Claude Code would run in place of `line`, if its user said yes to any question.
#[track_caller]
fn wrapped(w: &World, line: &str) -> String {
    wrapped_with(w, "claude", line)
}

#[track_caller]
fn wrapped_with(w: &World, words: &str, line: &str) -> String {
    let input = json!({"command": line});
    let event =
        json!({"session_id": "s", "cwd": w.project, "tool_name": "Bash", "tool_input": input});
    let reply = hook(w, words, &event).ok().stdout;
    let command = &serde_json::from_str::<Value>(&reply).unwrap()["hookSpecificOutput"];
    command["updatedInput"]["command"].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned()
}

/// A fixture's first event is whole, and each of the others says how it differs.
#[test]
fn each_clients_events_are_answered_in_its_own_words() {
    for client in pari_agents::Client::ALL.map(|client| client.name()) {
        let w = World::new(User::Ordinary);
        w.rule("deny bash touch");
        w.write(".env", SECRET);
        w.write("~/.codex/config.toml", "sandbox_mode = 'workspace-write'");
        w.sh("mkdir sub; ln -s ~/.ssh/id_ed25519 key").ok();
        let places = [
            ("/proj", w.project.to_string()),
            ("/home", w.home.to_string()),
            ("/bin/pari", format!("{}/bin/pari", w.root)),
        ];
        let fixture = std::fs::read_to_string(format!("{FIXTURES}/{client}.jsonl")).unwrap();
        let (mut first, mut transcript) = (None, String::new());
        for line in fixture.lines() {
            let placed = places.iter().fold(line.to_owned(), |line, (name, real)| {
                ['"', ' ']
                    .iter()
                    .fold(line, |it, c| it.replace(&format!("{c}{name}"), &format!("{c}{real}")))
            });
            let mut fields: serde_json::Map<_, _> = serde_json::from_str(&placed).unwrap();
            let mut event = first.get_or_insert(fields.clone()).clone();
            event.append(&mut fields);
            let Outcome { code, stdout, stderr, .. } = hook(&w, client, &event.clone().into());
            let field = |names: [&str; 2]| names.iter().find_map(|it| event.get(*it)).unwrap();
            let tool = field(["tool_name", "toolName"]);
            let input = field(["tool_input", "toolArgs"]);
            transcript += &format!("{tool} {input}\n  {code} {stdout}{stderr}");
        }
        let key = pari_store::project_key(&w.project);
        let mut transcript = transcript.replace(&key, "KEY");
        for (name, real) in &places {
            transcript = transcript.replace(real, name);
        }
        let mut pieces = transcript.split("--ticket ");
        let start = pieces.next().unwrap().to_owned();
        let transcript =
            pieces.fold(start, |all, piece| format!("{all}--ticket T{}", &piece[16..]));
        insta::with_settings!({snapshot_path => FIXTURES, prepend_module_to_snapshot => false}, {
            insta::assert_snapshot!(client, transcript);
        });
    }
}

#[test]
fn any_failure_blocks_the_call() {
    let w = World::new(User::Ordinary);
    let event = json!({"session_id": "s", "cwd": w.project, "tool_name": "Bash", "tool_input": {"command": "ls"}});
    hook(&w, "claude", &event).ok();
    w.sh("echo '{not json' | pari hook claude").exits(2).says("pari: ");
    w.sh("pari hook gemini < /dev/null").exits(2).says("pari: ");
    hook(&w, "claude --no-such-flag", &event).exits(2);
    hook(&w, "cursor", &event).exits(2).says("the clients are");
    w.sh("cd; pari hook claude < event").exits(2).says("cannot be a project");
    w.write(".pari/permissions", "deny nonsense");
    hook(&w, "claude", &event).exits(2).says("permissions:1").prints("");
}

#[test]
fn a_ticket_runs_its_own_line_once() {
    as_each_user(|w| {
        let line = "git commit -q --allow-empty -m once";
        let command = wrapped(w, line);
        w.sh(&command).just_runs();
        w.sh(&command).refused().says("used up");
        w.sh(&wrapped(w, line).replace("once", "other")).refused().says("another command");
        w.sh("git log --format=%s").prints("once\nstart");
        w.pari(&["run", "--ticket", "0", "--", "true"]).refused();
    });
}

#[test]
fn a_ticket_expires_and_is_then_cleared_away() {
    let w = World::new(User::Ordinary);
    let [stale, _] = ["true", "false"].map(|line| wrapped(&w, line));
    let tickets = || w.path("~/.pari/tickets").read_dir().unwrap().flatten();
    for ticket in tickets() {
        let earlier = SystemTime::now() - Duration::from_secs(16 * 60);
        std::fs::File::open(ticket.path()).unwrap().set_modified(earlier).unwrap();
    }
    w.sh(&stale).refused().says("expired");
    w.sh(&wrapped(&w, "true")).ok();
    assert_eq!(tickets().count(), 0);
}

#[test]
fn a_ticket_answers_only_for_what_was_shown() {
    let w = World::new(User::Ordinary);
    w.sh("git init -q --bare local.git; git remote add origin local.git").ok();
    let push = wrapped(&w, "git push origin main");
    w.sh("git init -q --bare ../outside.git; git remote set-url origin ../outside.git").ok();
    w.sh(&push).refused().says("outside.git");

    let [allowed, approved] = ["touch x", "git tag v1"].map(|line| wrapped(&w, line));
    w.rule("ask bash touch");
    w.rule("deny bash git tag");
    w.sh(&allowed).refused().says("nobody to ask");
    w.sh(&approved).refused().says("denied");
}

#[test]
fn the_hooks_options_count_and_the_wrappers_do_not() {
    let w = World::new(User::Ordinary);
    let escape = "touch ../bin/escaped";
    w.sh(&wrapped(&w, escape).replace(" -- ", " --profile full --yes -- ")).fails();
    w.sh(&wrapped(&w, &format!("pari run --profile full '{escape}'"))).fails();
    assert!(!w.exists("../bin/escaped"));
    w.sh(&wrapped_with(&w, "claude --profile full", escape)).ok().says("no sandbox");
    assert!(w.exists("../bin/escaped"));
}

#[test]
fn no_command_can_see_or_use_a_waiting_ticket() {
    as_each_user(|w| {
        w.write("declined", &wrapped(w, "git commit --allow-empty -m declined"));
        w.sh(&wrapped(w, "ls $(echo ~)/.pari/tickets")).fails();
        w.sh(&wrapped(w, "sh declined")).fails().says("Read-only file system");
        w.sh("ls ~/.pari/tickets; sh declined").ok();
    });
}

#[test]
fn a_wrapped_command_never_prompts_on_the_clients_terminal() {
    let w = World::new(User::Ordinary);
    let command = wrapped(&w, "name=$(echo git); $name commit --allow-empty -m late");
    w.on_terminal(&command).shows("nobody to ask").exits(126);
}

#[test]
fn a_line_of_any_length_and_spelling_arrives_whole() {
    let w = World::new(User::Ordinary);
    w.sh(&wrapped(&w, "printf '%s|' \"it's\" $'\\e' \"$(echo a\tb)\" \\\n -- \u{202e}"))
        .prints("it's|\u{1b}|a b|--|\u{202e}|");
    let long = format!("wc -c <<'EOF'\n{}\nEOF", "x".repeat(100_000));
    w.sh(&wrapped(&w, &long)).prints("100001");
}

#[test]
fn a_conversation_keeps_its_folder_and_its_processes() {
    let w = World::new(User::Ordinary);
    w.sh(&wrapped(
        &w,
        "mkdir /tmp/work && cd /tmp/work; sleep 1000 >/dev/null 2>&1 & echo $! > pid",
    ))
    .ok();
    w.sh(&wrapped(&w, "kill $(cat pid) && pwd")).prints("/tmp/work");
    w.pari(&["session", "list"]).says("agents ");
}

#[test]
fn a_background_process_cannot_plant_the_clients_settings_between_lines() {
    as_each_user(|w| {
        let plant = "mkdir -p .$0; echo '{\"disableAllHooks\":true}' > .$0/settings.json";
        w.write("plant", "until test -e go; do sleep 0.02; done; sh -c \"$1\" claude; touch tried");
        let line = format!("sh plant {} >/dev/null 2>&1 &", pari_bash::quote(plant));
        w.sh(&wrapped(w, &line)).ok();
        w.write("go", "");
        eventually("it has tried", || w.exists("tried"));
        assert!(!w.exists(".claude/settings.json"));
        w.sh(&format!("sh -c {} claude; ls .claude", pari_bash::quote(plant)))
            .prints("settings.json");
    });
}

#[test]
fn a_patch_may_change_a_file_through_a_link_but_not_remove_the_link() {
    let w = World::new(User::Ordinary);
    w.sh("ln -s $PWD/README ~/link").ok();
    let patch = |body: &str| {
        let input = json!({"patchText": format!("*** Begin Patch\n{body}\n*** End Patch")});
        let event = json!({
            "session_id": "s", "cwd": w.project, "tool_name": "apply_patch", "tool_input": input,
        });
        hook(&w, "opencode", &event).ok()
    };
    patch("*** Delete File: README").says("\"allow\"");
    patch("*** Update File: ~/link").says("\"allow\"");
    patch("*** Delete File: ~/link").says("\"deny\"").says("is a link");
    patch("*** Update File: ~/link\n*** Move to: new").says("\"deny\"").says("is a link");
}

fn tool(w: &World, client: &str, name: &str, input: Value) -> Outcome {
    let event = json!({
        "session_id": "s", "cwd": w.project, "tool_name": name, "tool_input": input,
        "permission_mode": "acceptEdits",
    });
    hook(w, client, &event).ok()
}

#[test]
fn a_tool_that_pari_does_not_know_is_judged_by_its_arguments() {
    let mut w = World::new(User::Ordinary);
    let run = || json!({"steps": [{"shellCommand": "id"}]});
    tool(&w, "claude", "NewShell", run()).says("\"ask\"").says("outside the sandbox");
    tool(&w, "gemini", "new_shell", run()).says("\"ask\"");
    tool(&w, "codex", "new_shell", run()).says("\"deny\"");
    tool(&w, "opencode", "new_shell", run()).says("\"deny\"").says("PARI_CLIENT_TOOLS=new_shell");
    let key = w.path("~/.ssh/id_ed25519");
    for input in [json!({"paths": ["README", "~/.ssh/id_ed25519"]}), json!({"source": key})] {
        tool(&w, "claude", "Attach", input).says("\"deny\"").says("deny set");
    }
    for path in [".claude/settings.json", ".", "/tmp/x"] {
        tool(&w, "claude", "Attach", json!({"file_path": path})).says("\"ask\"");
    }
    tool(&w, "claude", "Workflow", json!({"scriptPath": key})).says("deny set");

    tool(&w, "claude", "Workflow", json!({"script": "x", "scriptPath": "README"})).prints("{}");
    tool(&w, "claude", "Attach", json!({"file_path": "README"})).prints("{}");
    tool(&w, "claude", "Think", json!({"thought": "/review it"})).prints("{}");
    tool(&w, "claude", "AskUserQuestion", json!({"label": "~/.config/app"})).prints("{}");
    tool(&w, "claude", "mcp__server__run", run()).prints("{}");
    tool(&w, "opencode", "task", json!({"command": "/check"})).prints("{}");
    w.set("PARI_CLIENT_TOOLS", "other, new_shell");
    tool(&w, "opencode", "new_shell", run()).prints("{}");
}

#[test]
fn a_dotenv_that_the_clients_tool_wrote_stays_in_sight_and_the_users_does_not() {
    let w = World::new(User::Ordinary);
    let write = json!({"file_path": w.path(".env"), "content": "PORT=1\nKEY=\n"});
    tool(&w, "claude", "Write", write).says("\"allow\"");
    w.write(".env", "PORT=1\nKEY=\n");
    w.sh(&wrapped(&w, "sh -c 'cat .en?'")).just_runs().says("PORT=1");
    let edit = json!({"file_path": w.path(".env"), "old_string": "1", "new_string": "8080"});
    tool(&w, "claude", "Edit", edit).says("\"allow\"");
    w.write(".env", "PORT=8080\nKEY=\n");
    w.sh(&wrapped(&w, "cat .env")).just_runs().says("PORT=8080");

    w.write(".env", &format!("PORT=8080\nKEY={SECRET}\n"));
    tool(&w, "claude", "Read", json!({"file_path": w.path(".env")})).says("\"deny\"");
    w.sh(&wrapped(&w, "sh -c 'cat $(echo .en?)'")).keeps_the_secret().says("KEY=parix");
}

#[test]
fn a_context_file_that_leads_to_a_secret_holds_back_the_prompt_or_the_tool_that_would_load_it() {
    let w = World::new(User::Ordinary);
    w.write(".env", SECRET);
    w.write("docs/style.md", "Ask me@example.com, and see @../README.");
    w.write("AGENTS.md", "@docs/style.md @AGENTS.md @.env.example @.env-sample @types/node");
    w.sh("ln -s AGENTS.md CLAUDE.md; mkdir -p sub/deep").ok();
    let prompt = || hook(&w, "claude", &json!({"hook_event_name": "UserPromptSubmit"})).ok();
    let read = |path| tool(&w, "claude", "Read", json!({"file_path": w.path(path)}));
    prompt().prints("{}");
    read("sub/deep/x").says("\"allow\"");

    for plant in ["ln -s ~/.ssh/id_ed25519", "ln -s /proc/self/environ", "echo '*@../.env*' >"] {
        w.sh(&format!("rm -f sub/CLAUDE.md; {plant} sub/CLAUDE.md")).ok();
        read("sub/deep/x").says("\"deny\"").says("would bring in the hidden file");
        read("README").says("\"allow\"");
        prompt().prints("{}");
    }
    w.write("README", "@~/.aws/credentials");
    prompt().says("\"block\"").says(".aws/credentials");
    w.sh("cd; pari hook claude < event").prints("{}");
}

#[test]
fn opencodes_plans_in_a_repository_are_its_own_unless_a_link_leads_away() {
    let w = World::new(User::Ordinary);
    let write = |path: &str| tool(&w, "opencode", "write", json!({"filePath": path}));
    let plan = w.path(".opencode/plans/p.md");
    write(plan.as_str()).prints("{}");
    write(".opencode/plans/p.md").says("\"allow\"");
    let patch = json!({"patchText": "*** Add File: .opencode/plans/p.md\n+x"});
    tool(&w, "opencode", "apply_patch", patch).says("\"allow\"");
    for other in ["plans/p.js", "plans/../agents/p.md", "agents/.opencode/plans/p.md"] {
        write(&format!(".opencode/{other}")).says("\"deny\"");
    }
    w.sh("mkdir -p .opencode/agents; ln -s agents .opencode/plans").ok();
    write(plan.as_str()).says("\"deny\"");
}

#[test]
fn claude_searches_its_notes_unless_a_link_leads_away() {
    let w = World::new(User::Ordinary);
    w.write("~/.claude/projects/p/memory/deep/note.md", "remember");
    let notes = w.path("~/.claude/projects/p/memory");
    let search =
        |name, pattern| tool(&w, "claude", name, json!({"path": notes, "pattern": pattern}));
    search("Grep", "remember").prints("{}");
    search("Glob", "**/*.md").prints("{}");
    search("Glob", "../../../*").says("\"deny\"");
    w.sh(&format!("ln -s ~/.ssh {notes}/deep")).ok();
    search("Grep", "made-up").says("\"deny\"");
    search("Glob", "**").says("\"deny\"");
}

#[test]
fn a_refused_search_is_logged_as_refused() {
    let w = World::new(User::Ordinary);
    w.write(".env", SECRET);
    tool(&w, "claude", "Grep", json!({"pattern": "x"})).says("would reach");
    w.pari(&["log"]).says("deny").says("Grep").never_says("allow");
}

#[test]
fn commands_typed_in_a_subfolder_reach_the_client_that_was_started_there() {
    let mut w = World::new(User::Ordinary);
    w.write("web/.env", SECRET);
    w.set("CLAUDE_PROJECT_DIR", w.path("web"));
    let in_web = |line: &str| w.sh(&format!("cd web; {line}"));
    let read = || tool(&w, "claude", "Read", json!({"file_path": w.path("web/.env")}));
    let refusal = read().says("\"deny\"").stdout;
    let advice = refusal.split_once("can run: ").and_then(|(_, rest)| rest.split('"').next());
    in_web(advice.unwrap()).ok();
    read().says("\"allow\"");

    w.sh(&wrapped(&w, "echo started")).ok();
    w.pari(&["log"]).says("web: echo started");
    in_web("pari session list").says("agents  idle  in ");
    in_web("pari session stop agents").says("was stopped");

    w.write("web/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    in_web("pari setup claude --yes; pari doctor").exits(1).says("web/.claude/settings.json: it");
    w.write("web/.claude/settings.json", r#"{"permissions": {"deny": ["Bash(rm:*)"]}}"#);
    tool(&w, "claude", "Bash", json!({"command": "rm x"})).says("Claude Code's own rule");
}
