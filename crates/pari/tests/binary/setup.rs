//! `pari setup`, `pari rules import`, and what `pari doctor` says of the clients.

use serde_json::{Value, json};

use crate::world::{SECRET, User, World};

const CLIENTS: [&str; 8] =
    ["claude", "codex", "gemini", "opencode", "copilot", "pi", "qwen", "kilo"];

/// Files as users have them, with settings that pari has to override.
const FILES: [(&str, &str); 5] = [
    ("~/.claude.json", "{\n  \"mcpServers\": {\n    \"docs\": {\"command\": \"docs\"}\n  }\n}\n"),
    (
        "~/.claude/settings.json",
        "\u{feff}{\r\n\t\"model\": \"m\",\r\n\t\"disableAllHooks\": true,\r\n\t\"hooks\": {\r\n\t\t\"PreToolUse\": [\r\n\t\t\t{\"matcher\": \"Edit\", \"hooks\": []}\r\n\t\t]\r\n\t}\r\n}",
    ),
    ("~/.codex/config.toml", "# mine\nmodel = 'm'  # fast\n\n[features]\nhooks = false # off\n"),
    (
        "~/.codex/hooks.json",
        "{\n  \"hooks\": {\n    \"PreToolUse\": [\n      {\"hooks\": []}\n    ]\n  }\n}\n",
    ),
    (
        "~/.gemini/settings.json",
        "{\n  // mine\n  \"tools\": {\"sandbox\": \"docker\"},\n  \"security\": {\"toolSandboxing\": true}\n}\n",
    ),
];

/// Files with next to nothing in them, or with lines that end in both ways.
const ODD_FILES: [(&str, &str); 5] = [
    ("~/.claude.json", "{}"),
    ("~/.claude/settings.json", "{\n  \"hooks\": {},\r\n  \"a\": 1,\n  \"b\": 2\r\n}\n"),
    ("~/.codex/config.toml", "a = 1\r\nb = 2\n\r\n[features]\nhooks = false\r\n"),
    ("~/.codex/hooks.json", "{ }\n"),
    ("~/.gemini/settings.json", ""),
];

/// Every file of the home that is not pari's own.
fn home(w: &World) -> String {
    w.sh("cd; find . -path ./.pari -prune -o -type f -print | sort | xargs tail -vn +1").ok().stdout
}

#[test]
fn setup_keeps_the_users_files_can_be_repeated_and_is_undone_exactly() {
    for files in [&FILES[..], &ODD_FILES, &[]] {
        let w = World::new(User::Ordinary);
        files.iter().for_each(|(path, text)| w.write(path, text));
        let before = home(&w);
        for client in CLIENTS {
            w.pari(&["setup", client]).exits(125).says("+ ").says("nothing was changed");
        }
        assert_eq!(home(&w), before);

        for client in CLIENTS {
            w.pari(&["setup", client, "--yes"]).ok().says("uses pari");
            w.pari(&["setup", client]).ok().says("already set up");
        }
        if files == FILES {
            assert_eq!(
                w.read(FILES[1].0).matches('\n').count(),
                w.read(FILES[1].0).matches("\r\n").count()
            );
            let texts = files.iter().map(|(path, _)| format!("{path}\n{}\n", w.read(path)));
            insta::assert_snapshot!(
                texts.collect::<String>().replace(w.root.as_str(), "").replace('\r', "")
            );
        }
        for client in CLIENTS {
            w.pari(&["setup", client, "--remove", "--yes"]).ok();
            w.pari(&["setup", client, "--remove"]).ok().says("not set up");
        }
        assert_eq!(home(&w), before);
    }
}

#[test]
fn a_linked_file_stays_linked_and_a_broken_one_stops_everything() {
    let w = World::new(User::Ordinary);
    w.write("~/dotfiles/claude.json", "{\"model\": ");
    w.sh("chmod 640 ~/dotfiles/*; mkdir ~/.claude; ln -s ~/dotfiles/claude.json ~/.claude/settings.json").ok();
    w.pari(&["setup", "claude", "--yes"]).exits(125).says("settings.json: mend it first");
    w.write("~/dotfiles/claude.json", "{\"hooks\": 7}");
    w.pari(&["setup", "claude", "--yes"]).exits(125).says("no place for hooks.");
    assert!(!w.exists("~/.claude.json"));
    w.write("~/dotfiles/claude.json", "{}");
    w.pari(&["setup", "claude", "--yes"]).ok();
    w.sh("test -L ~/.claude/settings.json; stat -c %a $(grep -l pari ~/dotfiles/*)").prints("640");
}

#[test]
fn half_an_emoji_in_a_file_is_kept_as_it_is() {
    let (w, file) = (World::new(User::Ordinary), "~/.claude.json");
    let member = r#""history": ["\ud83d", "\uDE00\ud83d\ud83d\ude00", "\\ud83d\\\ud83d"]"#;
    w.write(file, &format!("{{\n  {member}\n}}\n"));
    let before = w.read(file);
    w.sh("pari setup claude --yes; pari doctor").ok().says("in force");
    assert!(w.read(file).contains(member));
    w.pari(&["setup", "claude", "--remove", "--yes"]).ok();
    assert_eq!(w.read(file), before);
}

#[test]
fn the_files_stay_the_users_when_root_sets_up() {
    let mut w = World::new(User::Ordinary);
    w.write("~/.claude.json", "{}");
    w.user = User::Root;
    w.sh("cd; for client in claude codex; do pari setup $client --yes; done").ok();
    w.sh("find ~ ! -uid $(stat -c %u ~) -o ! -gid $(stat -c %g ~)").prints("");
}

#[test]
fn a_repeated_key_or_a_dangling_link_stops_everything() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir ~/.claude ~/dotfiles; ln -s ~/dotfiles/claude.json ~/.claude/settings.json").ok();
    w.pari(&["setup", "claude", "--yes"]).exits(125).says("links to a missing file");
    for text in [r#"{"hooks":{},"hooks":{}}"#, r#"{"hooks":{"PreToolUse":[],"PreToolUse":[]}}"#] {
        w.write("~/dotfiles/claude.json", text);
        w.pari(&["setup", "claude", "--yes"]).exits(125).says("a repeated key");
    }
    assert!(!w.exists("~/.claude.json"));
}

#[test]
fn the_users_own_server_of_the_same_name_is_given_back() {
    let w = World::new(User::Ordinary);
    w.write("~/.claude.json", r#"{"mcpServers": {"pari": {"command": "mine", "args": ["mcp"]}}}"#);
    w.write("~/.codex/config.toml", "[mcp_servers.pari]\ncommand = 'mine'\nargs = ['mcp']\n");
    for (client, file) in [("claude", "~/.claude.json"), ("codex", "~/.codex/config.toml")] {
        w.pari(&["setup", client, "--remove", "--yes"]).ok().says("not set up");
        w.pari(&["setup", client, "--yes"]).ok();
        assert!(!w.read(file).contains("mine"));
        w.pari(&["setup", client, "--remove", "--yes"]).ok();
        assert!(w.read(file).contains("mine") && !w.read(file).contains("--serve"));
    }
}

#[test]
fn an_outdated_hook_is_renewed_in_the_place_that_codex_has_reviewed() {
    let (w, file) = (World::new(User::Ordinary), "~/.codex/hooks.json");
    w.write(file, r#"{"hooks": {"PreToolUse": [{"hooks": [{"server": "pari"}]}, {"hooks": []}]}}"#);
    w.pari(&["setup", "codex", "--yes"]).ok().says("pre_tool_use:0:0");
    let settings: Value = serde_json::from_str(&w.read(file)).unwrap();
    assert_eq!(settings["hooks"]["PreToolUse"][0]["hooks"][0]["tool"], "decide");
    w.pari(&["setup", "codex"]).ok().says("already set up");
}

#[test]
fn doctor_sees_that_the_user_has_disabled_the_hook_in_gemini() {
    let w = World::new(User::Ordinary);
    w.write("~/.gemini/settings.json", r#"{"hooksConfig": {"disabled": ["pari"]}}"#);
    w.pari(&["setup", "gemini", "--yes"]).ok();
    w.pari(&["doctor"]).exits(1).says("disables pari's hook");
}

#[test]
fn denies_come_along_at_once_and_allows_only_when_accepted() {
    let w = World::new(User::Ordinary);
    w.write(
        "~/.claude/settings.json",
        r#"{"permissions":{"deny":["Bash(touch:*)"],"allow":["Bash(git update-ref:*)"]}}"#,
    );
    w.write(
        ".claude/settings.local.json",
        r#"{"permissions":{"deny":["Bash(rm:*)","Bash(a | b)"]}}"#,
    );
    w.pari(&["setup", "claude", "--yes"]).ok().says("its hook applies").says("Bash(a | b)");
    w.run("touch x").refused();
    w.run("rm README").refused();
    w.run("git update-ref refs/heads/b HEAD").refused();
    w.run("git add .").refused();

    let mut screen = w.on_terminal("pari setup claude");
    screen.shows("allow bash git update-ref *").shows("[y/N]").types("n\n");
    screen.shows("allow bash gh run view").types("y\n").exits(0);
    w.run("git update-ref refs/heads/b HEAD").refused();
    w.run("git add README").just_runs();
    w.pari(&["rules", "import", "claude", "--dry-run"]).ok().says("allow bash git update-ref *");
    w.run("git update-ref refs/heads/b HEAD").refused();
    w.pari(&["rules", "import", "claude"]).ok();
    w.run("git update-ref refs/heads/b HEAD").just_runs();
}

#[test]
fn doctor_says_whether_pari_is_in_force_and_what_is_in_the_way() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir ~/.claude; pari doctor").ok().says("fix: pari setup claude").never_says("codex");
    w.sh("pari setup claude --yes >/dev/null; pari doctor").ok().says("in force in this project");

    w.write(".claude/settings.json", r#"{"disableAllHooks":true}"#);
    w.pari(&["doctor"])
        .exits(1)
        .says(".claude/settings.json: it could switch pari off (disableAllHooks)");
    w.sh("rm -r .claude; mv ../bin/pari ~; ~/pari doctor").exits(1).says("is not as pari needs it");
    w.sh(
        "~/pari setup claude --yes; ~/pari doctor; grep -c 'run --ticket' ~/.claude/settings.json",
    )
    .ok()
    .says("\n2\n");

    w.sh("~/pari setup gemini --yes; ~/pari doctor").exits(1).says("folder that it does not trust");
}

#[test]
fn hooks_that_came_after_paris_stay_reviewed_in_codex_when_it_goes() {
    let (w, hooks, config) =
        (World::new(User::Ordinary), "~/.codex/hooks.json", "~/.codex/config.toml");
    w.pari(&["setup", "codex", "--yes"]).ok();
    let mut settings: Value = serde_json::from_str(&w.read(hooks)).unwrap();
    let review = |group, hash| {
        format!(
            "[hooks.state.\"{}:pre_tool_use:{group}:0\"]\ntrusted_hash = \"{hash}\"\n",
            w.path(hooks)
        )
    };
    for (group, name) in [(1, "first"), (2, "second")] {
        let groups = settings["hooks"]["PreToolUse"].as_array_mut().unwrap();
        groups.push(json!({"hooks": [{"command": name}]}));
        w.write(config, &(w.read(config) + &review(group, name)));
    }
    w.write(hooks, &settings.to_string());
    w.pari(&["setup", "codex"]).ok().says("already set up");
    w.pari(&["setup", "codex", "--remove", "--yes"]).ok();
    assert_eq!(
        w.read(config).trim(),
        format!("{}\n{}", review(0, "first"), review(1, "second")).trim()
    );
}

#[test]
fn an_imported_deny_holds_at_any_depth() {
    let w = World::new(User::Ordinary);
    w.write(".claude/settings.json", r#"{"permissions":{"deny":["Read(*.vault)"]}}"#);
    w.write("a/b/c/d/key.vault", SECRET);
    w.write("show", "cat a/b/c/d/*");
    w.run("sh show").says(SECRET);
    w.pari(&["rules", "import", "claude"]).ok().says("deny read **/*.vault");
    w.run("sh show").keeps_the_secret();
    w.pari(&["file", "read", "a/b/c/d/key.vault"]).refused();
}

#[test]
fn doctor_names_a_version_that_was_not_tested() {
    let w = World::new(User::Ordinary);
    let tested = pari_agents::Client::Codex.tested_version();
    w.write("~/codex/package.json", &format!(r#"{{"name":"@openai/codex","version":"{tested}"}}"#));
    w.sh("mkdir ~/codex/bin; for client in claude codex; do pari setup $client --yes; done
          install /dev/null ~/99.0.1; ln -s ~/99.0.1 ../bin/claude
          install /dev/null ~/codex/bin/codex.js; ln -s ~/codex/bin/codex.js ../bin/codex")
        .ok();
    w.pari(&["doctor"]).ok().says("this is version 99.0.1").never_says(tested);
    w.write("~/codex/package.json", r#"{"name":"@openai/codex","version":"98.0.2"}"#);
    w.pari(&["doctor"]).ok().says("this is version 98.0.2").says(tested);
}

#[test]
fn a_hook_that_the_user_adds_to_paris_group_is_all_that_stays() {
    for (client, file, event) in [
        ("claude", "~/.claude/settings.json", "PreToolUse"),
        ("codex", "~/.codex/hooks.json", "PreToolUse"),
        ("gemini", "~/.gemini/settings.json", "BeforeTool"),
    ] {
        let (w, config) = (World::new(User::Ordinary), "~/.codex/config.toml");
        let load = || serde_json::from_str::<Value>(&w.read(file)).unwrap();
        let review = |member| {
            let name = format!("{}:pre_tool_use:0:{member}", w.path(file));
            format!("[hooks.state.\"{name}\"]\ntrusted_hash = \"mine\"\n")
        };
        w.pari(&["setup", client, "--yes"]).ok();
        let (mut settings, mine) = (load(), json!({"type": "command", "command": "mine"}));
        settings["hooks"][event][0]["hooks"].as_array_mut().unwrap().push(mine.clone());
        w.write(file, &settings.to_string());
        if client == "codex" {
            w.write(config, &(w.read(config) + &review(1)));
        }
        w.pari(&["setup", client]).ok().says("already set up");
        w.sh("cd; pari doctor").ok().says("pari is in force");

        settings["hooks"][event][0]["matcher"] = "Edit".into();
        settings["hooks"][event][0]["hooks"][0]["timeout"] = 1.into();
        w.write(file, &settings.to_string());
        w.sh("cd; pari doctor").exits(1).says("is not as pari needs it");
        w.sh(&format!("cd; pari setup {client} --yes; pari doctor")).ok();

        w.pari(&["setup", client, "--remove", "--yes"]).ok();
        assert_eq!(load(), json!({"hooks": {event: [{"matcher": "Edit", "hooks": [mine]}]}}));
        assert!(client != "codex" || w.read(config).trim() == review(0).trim());
    }
}

#[test]
fn an_untrusted_projects_allows_are_imported_only_by_a_person() {
    let w = World::new(User::Ordinary);
    let allow = |rule: &str| {
        let permissions = json!({"deny": ["Bash(rm:*)"], "allow": [format!("Bash({rule}:*)")]});
        w.write(".claude/settings.json", &json!({"permissions": permissions}).to_string());
    };
    allow("git tag");
    for flag in ["", "--yes", "--trust"] {
        let imported = w.sh(&format!("pari rules import claude {flag}")).ok();
        imported.says("allow bash git tag *").says("were not added");
    }
    w.on_terminal("pari rules import claude --yes").shows("were not added").exits(0);
    assert_eq!(w.read(".pari/permissions"), "deny bash rm *\n");
    w.on_terminal("pari rules import claude").shows("[y/N]").types("y\n").exits(0);
    w.run("git tag v1").just_runs();

    allow("git branch");
    w.sh("pari rules import claude --file .claude/settings.json; pari run 'git branch b'").ok();
    allow("git add");
    w.sh("pari trust on; pari rules import claude; pari run 'git add README'").ok();
}

#[test]
fn geminis_and_opencodes_denies_come_along_too() {
    let w = World::new(User::Ordinary);
    let policy = "[[rule]]\ncommandPrefix = 'rm -rf'\ndecision = 'deny'\n";
    w.write("~/.gemini/policies/mine.toml", policy);
    w.write(".gemini/settings.json", r#"{"tools": {"exclude": ["run_shell_command(touch)"]}}"#);
    w.pari(&["setup", "gemini", "--yes"]).ok();
    w.run("rm -rf README").refused();
    w.run("touch x").refused();

    w.sh("rm -r ~/.gemini; pari setup opencode --yes").ok();
    let permission = json!({"permission": {"bash": {"*": "ask", "rmdir $HOME": "deny"}}});
    w.write("~/.config/opencode/opencode.json", &permission.to_string());
    w.pari(&["rules", "import", "opencode", "--user"]).ok().says("NO LONGER ENFORCED");
    w.run("rmdir ~").refused();
    w.run("ls").just_runs();
}

#[test]
fn denies_that_only_steer_the_file_tools_leave_commands_working() {
    let w = World::new(User::Ordinary);
    let deny = ["Read(./.git/**)", "Read(./build/**)", "Edit(*.lock)", "Bash(env)", "Bash(id)"];
    w.write("~/.claude/settings.json", &json!({"permissions": {"deny": deny}}).to_string());
    w.pari(&["setup", "claude", "--yes"]).ok().says("left to the client's file").says("WIDER");
    w.run("git status && mkdir -p build/x && touch a.lock && env A=1 true").just_runs();
}

#[test]
fn doctor_sees_the_users_own_switches_and_lets_ordinary_settings_be() {
    let w = World::new(User::Ordinary);
    let set_up = |client, file, text| {
        w.write(file, text);
        w.sh(&format!("pari setup {client} --yes >/dev/null; pari doctor"))
    };
    let (claude, codex) = ("~/.claude/settings.json", "~/.codex/config.toml");
    set_up("claude", claude, r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/true"}}"#)
        .exits(1)
        .says("remove env.CLAUDE_CODE_SHELL_PREFIX");
    set_up("claude", claude, r#"{"env": {"PATH": "/bin", "CLAUDE_CODE_SIMPLE": "0"}}"#).ok();
    w.sh("CLAUDE_CODE_SHELL_PREFIX=/bin/true pari doctor").exits(1).says("unset it");
    set_up("codex", codex, "profile = 'work'\n[profiles.work.features]\nhooks = false\n")
        .exits(1)
        .says("remove profiles.work.features.hooks");
    set_up("codex", codex, "[profiles.work.features]\nhooks = false\n").ok();
}
