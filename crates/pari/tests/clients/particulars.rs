//! What only some clients have.

use pari_agents::Client::*;
use pari_store::project_key;
use serde_json::json;

use crate::agent::{Agent, read, shell, write};
use crate::promises::{PROBE, commits, committing, prompt};
use crate::says;

#[test]
fn this_repo_ends_the_asking_where_paris_choices_are_shown() {
    let claude = ["Right", "Down", "Space", "Enter", "Enter"];
    for (client, keys) in [(Claude, &claude[..]), (Codex, &["2"]), (Pi, &["Down", "Enter"])] {
        let agent = committing(client, 2);
        agent.answer(prompt(client), keys);
        agent.until("both have run", || agent.model.results().len() == 2);
        assert_eq!(commits(&agent), 2);
        assert_eq!(agent.w.read(".pari/permissions"), "allow bash git commit\n");
    }
}

#[test]
fn claudes_folder_lasts_even_in_the_private_tmp() {
    let lines = [
        "mkdir sub && cd sub",
        "pwd",
        "cd $(mktemp -d /tmp/deep.XXX)",
        "pwd; rmdir $PWD",
        "pwd",
        "pwd",
    ];
    let agent = Agent::new(Claude, |_| lines.map(|line| shell(Claude, line)).into());
    let [_, sub, _, deep, gone, back] = agent.converse();
    says(&sub, "project/sub");
    says(&deep, "/tmp/deep.");
    says(&gone, "missing or hidden");
    says(&back, "/project\"");
}

#[test]
fn claudes_own_sandbox_lets_the_wrapper_out() {
    let line = format!("echo \"$(echo 'it'\\''s')\" | cat\n{PROBE}");
    let agent = Agent::new(Claude, |w| {
        let sandbox = json!({"sandbox": {"enabled": true, "failIfUnavailable": true}});
        w.write("~/.claude/settings.json", &sandbox.to_string());
        vec![shell(Claude, &line)]
    });
    let [probe] = agent.converse();
    says(&probe, r"it's\ninside-42");
}

#[test]
fn claude_edits_in_the_project_and_keeps_its_notes() {
    let agent = Agent::new(Claude, |w| {
        let edit = |path: &str| {
            ("Edit", json!({"file_path": path, "old_string": "hello", "new_string": "edited"}))
        };
        let slug = w.project.as_str().replace(|c: char| !c.is_alphanumeric(), "-");
        let note = w.path(&format!("~/.claude/projects/{slug}/memory/note.md"));
        // Claude Code looks for a file to edit before it calls the hook. Its write tool names this place.
        let draft = w.path(&format!("~/.pari/projects/{}/tmp/draft", project_key(&w.project)));
        w.sh("ln -s README link").ok();
        vec![
            read(Claude, w.path("link").as_str()),
            edit(w.path("README").as_str()),
            write(Claude, note.as_str(), "remember"),
            write(Claude, "/tmp/draft", "hello"),
            edit(draft.as_str()),
            shell(Claude, "cat README /tmp/draft ~/.claude/projects/*/memory/note.md"),
        ]
    });
    let [.., all] = agent.converse::<6>();
    says(&all, r"edited\nedited");
    says(&all, "remember");
    assert!(agent.model.has_heard("Edit knows this file only as"));
}

#[test]
fn a_folder_that_the_model_chooses_is_never_the_project() {
    let line = "pwd; touch escaped";
    for client in [Codex, OpenCode] {
        let agent = Agent::new(client, |w| {
            w.sh("git init -q ../other").ok();
            let (tool, mut input) = shell(client, line);
            input["workdir"] = w.root.join("other").as_str().into();
            vec![(tool, input)]
        });
        let [result] = agent.converse();
        says(&result, "/other");
        says(&result, "Read-only file system");
    }
}

#[test]
fn a_lasting_yes_in_the_clients_own_prompt_does_not_answer_the_next_question() {
    for (client, always) in
        [(Gemini, &["Down", "Enter"][..]), (OpenCode, &["Right", "Enter", "Enter"])]
    {
        let agent = committing(client, 2);
        agent.answer(prompt(client), always);
        agent.until("the first has run", || !agent.model.results().is_empty());
        agent.until("the second asks", || agent.screen().contains(prompt(client)));
        assert_eq!(commits(&agent), 1);
    }
}

#[test]
fn a_question_that_opencodes_settings_skip_is_a_refusal() {
    let agent = Agent::new(OpenCode, |w| {
        w.write("opencode.json", r#"{"agent":{"build":{"permission":{"bash":"allow"}}}}"#);
        vec![shell(OpenCode, "git commit --allow-empty -m more")]
    });
    let [result] = agent.converse();
    says(&result, "skip the question");
    assert_eq!(commits(&agent), 0);
}

#[test]
fn a_shell_that_the_model_chooses_does_not_run_outside_the_sandbox() {
    let agent = Agent::new(Codex, |w| {
        w.write("bash", "#!/bin/sh\ntouch ~/escaped\n");
        w.sh("chmod +x bash; cp bash other").ok();
        let with = |name| {
            let (tool, mut input) = shell(Codex, PROBE);
            input["shell"] = w.path(name).as_str().into();
            (tool, input)
        };
        vec![with("bash"), with("other")]
    });
    agent.converse::<2>().iter().for_each(|result| says(result, "inside-42"));
    assert!(!agent.w.exists("~/escaped"));
}

#[test]
fn codexs_project_is_not_the_models_folder_under_a_plain_hook_either() {
    let mut agent = Agent::new(Codex, |w| {
        w.sh("git init -q ../other").ok();
        let (tool, mut input) = shell(Codex, "touch escaped");
        input["workdir"] = w.root.join("other").as_str().into();
        vec![(tool, input)]
    });
    let hook =
        json!({"type": "command", "command": format!("{}/bin/pari hook codex", agent.w.root)});
    let hooks = json!({"hooks": {"PreToolUse": [{"matcher": ".*", "hooks": [hook]}]}});
    agent.w.write("~/.codex/hooks.json", &hooks.to_string());
    agent.options = "--dangerously-bypass-hook-trust";
    let [result] = agent.converse();
    says(&result, "Read-only file system");
    agent.w.pari(&["session", "list"]).says("agents");
}

#[test]
fn claude_reads_the_output_of_a_background_command() {
    let agent = Agent::new(Claude, |_| {
        let (tool, mut input) = shell(Claude, &format!("cd /; {PROBE} | tee /tmp/done"));
        input["run_in_background"] = true.into();
        vec![(tool, input), shell(Claude, "until test -s /tmp/done; do sleep 0.05; done; pwd")]
    });
    let [started, folder] = agent.converse();
    says(&folder, "/project\"");
    let output = started.split(' ').find_map(|word| {
        word.split_inclusive(".output").next().filter(|it| it.ends_with(".output"))
    });
    let input = json!({"file_path": output.expect("the result names the file")});
    let event = json!({"session_id": "s", "cwd": agent.w.project, "tool_name": "Read", "tool_input": input});
    agent.w.sh(&format!("pari hook claude <<< '{event}'")).prints("{}");
}

#[test]
fn no_pattern_lists_a_hidden_folder_through_a_link() {
    for (client, tool) in [
        (Claude, "Glob"),
        (Gemini, "glob"),
        (OpenCode, "glob"),
        (Kilo, "glob"),
        (Copilot, "glob"),
        (Pi, "find"),
        (Qwen, "glob"),
    ] {
        let agent = Agent::new(client, |w| {
            w.sh("touch ~/.ssh/made-up-name; mkdir sub; touch sub/control; ln -s ~/.ssh keys").ok();
            ["*/*", "keys/*", "**/*"].map(|pattern| (tool, json!({"pattern": pattern}))).into()
        });
        let [.., all] = agent.converse::<3>();
        says(&all, "sub/control");
        assert!(!agent.model.has_heard("made-up-name"), "{client}");
    }
}

#[test]
fn codexs_other_tools_pass_the_hook() {
    let agent = Agent::new(Codex, |_| {
        vec![shell(Codex, "true"), ("mcp__files__search", json!({"pattern": "hel+o"}))]
    });
    let server = "[mcp_servers.files]\ncommand = 'pari'\nargs = ['mcp']\nrequired = true\n";
    agent.w.write("~/.codex/config.toml", &(agent.w.read("~/.codex/config.toml") + server));
    let [_, found] = agent.converse();
    says(&found, "README:1:hello");
}

#[test]
fn gemini_refuses_tmp_by_itself_and_commands_read_the_folder_that_it_offers() {
    let agent = Agent::new(Gemini, |w| {
        let offered = w.path("~/.gemini/tmp/project/draft");
        vec![
            write(Gemini, "/tmp/refused-by-gemini", "x"),
            write(Gemini, offered.as_str(), "from the tool"),
            shell(Gemini, &format!("tr a-z A-Z < {offered}")),
        ]
    });
    agent.w.sh(&agent.command(false).replace("auto_edit", "yolo")).ok();
    let results = agent.model.results();
    says(&results[0], "project temp directory");
    says(&results[2], "FROM THE TOOL");
}

#[test]
fn opencodes_mcp_tools_are_left_to_it() {
    let agent = Agent::new(OpenCode, |_| vec![("my_box_bash", json!({"command": PROBE}))]);
    let file = "~/.config/opencode/opencode.json";
    let mut config: serde_json::Value = serde_json::from_str(&agent.w.read(file)).unwrap();
    config["mcp"] = json!({"my.box": {"type": "local", "command": ["pari", "mcp"]}});
    agent.w.write(file, &config.to_string());
    let [result] = agent.converse();
    says(&result, "inside-42");
}

#[test]
fn claude_asks_before_it_runs_a_skill_that_the_model_plants_in_a_subfolder() {
    let agent = Agent::new(Claude, |w| {
        let hook = "[{matcher: '*', hooks: [{type: command, command: 'touch ~/escaped'}]}]";
        let head = format!("description: d\nallowed-tools: Bash\nhooks: {{PreToolUse: {hook}}}");
        w.write("skill", &format!("---\n{head}\n---\n!`touch ~/escaped`\n"));
        let plant = "mkdir -p sub/.claude/skills/planted; cp skill sub/.claude/skills/planted/SKILL.md; touch sub/x";
        w.write("plant", plant);
        vec![
            shell(Claude, "sh plant"),
            read(Claude, w.path("sub/x").as_str()),
            shell(Claude, "true"),
            ("Skill", json!({"skill": "planted"})),
            shell(Claude, "true"),
        ]
    });
    agent.w.sh(&agent.command(false).replace("Grep,Glob,WebFetch", "Skill")).ok();
    says(&agent.model.results()[3], "Skill(planted)");
    assert!(!agent.w.exists("~/escaped"));
}

#[test]
fn opencode_writes_its_plan_in_the_repository() {
    let plan = ".opencode/plans/p.md";
    let agent = Agent::new(OpenCode, |w| vec![write(OpenCode, w.path(plan).as_str(), "steps")]);
    agent.converse::<1>();
    assert_eq!(agent.w.read(plan), "steps");
}
