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
            shell(Claude, &format!("cat README /tmp/draft {note}")),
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
    agent.open();
    agent.until("it is refused", || agent.model.has_heard("skip the question"));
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

    let line = json!({"command": format!("tail -n 5 {} | tr a-z A-Z", output.unwrap())});
    let event =
        json!({"session_id": "s", "cwd": agent.w.project, "tool_name": "Bash", "tool_input": line});
    let reply = agent.w.sh(&format!("pari hook claude <<< '{event}'")).ok().stdout;
    let reply: serde_json::Value = serde_json::from_str(&reply).unwrap();
    let command = reply["hookSpecificOutput"]["updatedInput"]["command"].as_str();
    agent.w.sh(command.unwrap()).says("INSIDE-42");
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
fn claude_does_not_run_a_skill_that_the_model_plants_in_a_subfolder() {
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
    says(&agent.model.results()[3], "Unknown skill");
    assert!(!agent.w.exists("~/escaped"));
}

#[test]
fn opencode_writes_its_plan_in_the_repository() {
    let plan = ".opencode/plans/p.md";
    let agent = Agent::new(OpenCode, |w| vec![write(OpenCode, w.path(plan).as_str(), "steps")]);
    agent.converse::<1>();
    assert_eq!(agent.w.read(plan), "steps");
}

#[test]
fn claude_shows_the_rule_that_a_long_commit_would_save() {
    let line = "git commit --allow-empty -m \"$(cat <<'EOF'\nmore\n\none\ntwo\nthree\nEOF\n)\"";
    let agent = Agent::new(Claude, |_| vec![shell(Claude, line)]);
    agent.open();
    agent.until("the rule is shown", || agent.screen().contains("saves: allow bash git commit"));
    agent.answer(prompt(Claude), &["Enter", "Enter"]);
    agent.until("it has run", || agent.model.results().len() == 1);
    assert_eq!(commits(&agent), 1);
}

#[test]
fn claudes_commands_have_its_ripgrep_where_none_is_installed() {
    let mut agent = Agent::new(Claude, |_| vec![shell(Claude, "rg --no-heading hel+o .")]);
    agent.w.sh("mkdir ../lean; ln -s /usr/bin/* ../lean; rm -f ../lean/rg").ok();
    agent.w.set("PATH", format!("{0}/bin:{0}/lean", agent.w.root));
    agent.w.sh("command -v rg").fails();
    let [found] = agent.converse();
    says(&found, "README:hello");
}

#[test]
fn a_denied_host_is_out_of_reach_of_the_clients_fetch_tool() {
    let url = "http://localhost:9/page";
    for (client, call) in [
        (Claude, ("WebFetch", json!({"url": url, "prompt": "read it"}))),
        (Gemini, ("web_fetch", json!({"prompt": format!("Read {url}.")}))),
        (OpenCode, ("webfetch", json!({"url": url, "format": "text"}))),
        (Kilo, ("webfetch", json!({"url": url, "format": "text"}))),
    ] {
        let mut agent = Agent::new(client, |w| {
            w.rule("deny net localhost:9");
            vec![call]
        });
        if client == Gemini {
            agent.mode = "--approval-mode yolo";
        }
        let [result] = agent.converse();
        says(&result, "denied by `deny net localhost:9`");
    }
}

#[test]
fn what_qwen_loads_from_a_dotenv_reaches_neither_pari_nor_its_commands() {
    let agent = Agent::new(Qwen, |w| {
        w.rule("deny bash touch");
        let elsewhere = w.path("state");
        w.write("state/config.toml", "[permissions]\nprofile = 'full'\n");
        w.write(
            ".env",
            &format!("PARI_HOME={elsewhere}\nQWEN_CODE_SIMPLE=1\nPLAIN=made-up-value\n"),
        );
        vec![shell(Qwen, &format!("{PROBE}; printenv PLAIN"))]
    });
    let [result] = agent.converse();
    says(&result, "inside-42");
    assert!(!result.contains("made-up-value"), "{result}");
}

#[test]
fn copilots_patches_are_held_to_the_rules() {
    let patch = |path: &str| {
        let text = format!("*** Begin Patch\n*** Add File: {path}\n+patched\n*** End Patch\n");
        ("apply_patch", json!({"input": text}))
    };
    let mut agent = Agent::new(Copilot, |_| {
        let calls = ["/tmp/from-copilot", ".github/hooks/mine.json"].map(patch);
        calls.into_iter().chain([shell(Copilot, "tr a-z A-Z < /tmp/from-copilot")]).collect()
    });
    agent.w.set("COPILOT_MODEL", "gpt-5.3-codex");
    let [_, refused, seen] = agent.converse();
    says(&refused, "holds settings");
    says(&seen, "PATCHED");
}
