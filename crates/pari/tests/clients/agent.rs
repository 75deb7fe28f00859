//! A real client in a scratch world, after nothing but `pari setup`.

use std::time::{Duration, Instant};

use pari_agents::Client::{self, *};
use serde_json::json;

use crate::model::{Call, Model};
use crate::world::{User, World};

const PATIENCE: Duration = Duration::from_secs(120);

const KEY: &str = "dummy-key-for-a-scripted-model";

pub struct Agent {
    pub client: Client,
    pub w: World,
    pub model: Model,
    /// More words for its command.
    pub options: &'static str,
    /// The words that choose its mode. At first it edits files without asking.
    pub mode: &'static str,
}

/// Where `cargo xtask clients` has installed them.
pub fn modules() -> String {
    let interfaces = std::fs::read_to_string("/proc/net/dev").unwrap();
    let is_offline = interfaces.lines().skip(2).all(|line| line.trim_start().starts_with("lo:"));
    let modules = std::env::var("PARI_TEST_MODULES").ok().filter(|_| is_offline);
    modules.expect("real clients run only without a network: cargo xtask clients")
}

impl Agent {
    /// `script` makes the model's calls, and may prepare the world.
    pub fn new(client: Client, script: impl FnOnce(&World) -> Vec<Call>) -> Self {
        let agent = Self::without_pari(client, script);
        agent.set_up();
        agent
    }

    pub fn set_up(&self) {
        self.w.pari(&["setup", self.client.name(), "--yes"]).ok();
    }

    pub fn without_pari(client: Client, script: impl FnOnce(&World) -> Vec<Call>) -> Self {
        modules();
        let mut w = World::new(User::Root);
        let model = Model::start(script(&w));
        w.sh("mkdir ../tmp").ok();
        w.set("TMPDIR", w.root.join("tmp"));
        w.set("SHELL", "/bin/bash");
        let mode = match client {
            Claude => "--permission-mode acceptEdits",
            Codex => "-s workspace-write",
            Gemini => "--approval-mode auto_edit",
            Copilot => "--allow-tool write --allow-all-paths",
            // Without a screen, it has a shell only in this mode.
            Qwen => "--approval-mode yolo",
            OpenCode | Kilo | Pi => "",
        };
        let mut agent = Self { client, w, model, options: "", mode };
        agent.point_at_the_model();
        agent
    }

    /// What a user has before pari: a login, and trust in the project.
    fn point_at_the_model(&mut self) {
        let (url, w) = (&self.model.url, &mut self.w);
        let project = w.project.to_string();
        let flags: &[&str] = match self.client {
            Claude => {
                let state = json!({
                    "hasCompletedOnboarding": true,
                    "theme": "dark",
                    "customApiKeyResponses": {"approved": [&KEY[KEY.len() - 20..]]},
                    "projects": {project: {"hasTrustDialogAccepted": true}},
                });
                w.write("~/.claude.json", &state.to_string());
                w.set("ANTHROPIC_BASE_URL", url);
                w.set("ANTHROPIC_API_KEY", KEY);
                &["DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"]
            }
            Codex => {
                let config = format!(
                    "model = 'gpt-5.5'\nmodel_provider = 'mock'\ncheck_for_update_on_startup = false\n\
                     analytics.enabled = false\nfeedback.enabled = false\n\
                     [features]\nplugins = false\napps = false\ndaemon_auto_start = false\n\
                     daemon_updates = false\n\
                     [model_providers.mock]\nname = 'mock'\nbase_url = '{url}/v1'\n\
                     env_key = 'MOCK_KEY'\nwire_api = 'responses'\n\
                     [projects.'{project}']\ntrust_level = 'trusted'\n"
                );
                w.write("~/.codex/config.toml", &config);
                w.set("MOCK_KEY", KEY);
                &[]
            }
            Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false},
                    "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                    "model": {"disableLoopDetection": true},
                });
                w.write("~/.gemini/settings.json", &settings.to_string());
                let trusted = json!({project: "TRUST_FOLDER"});
                w.write("~/.gemini/trustedFolders.json", &trusted.to_string());
                w.set("GOOGLE_GEMINI_BASE_URL", url);
                w.set("GEMINI_API_KEY", KEY);
                &["GEMINI_CLI_NO_RELAUNCH"]
            }
            OpenCode | Kilo => {
                let options = json!({"baseURL": format!("{url}/v1"), "apiKey": KEY});
                let mock = json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}});
                let config = json!({
                    "autoupdate": false, "share": "disabled", "snapshot": false, "enabled_providers": ["mock"],
                    "model": "mock/m", "provider": {"mock": mock},
                });
                w.write(&format!("~/.config/{0}/{0}.json", self.client), &config.to_string());
                &[
                    "OPENCODE_DISABLE_MODELS_FETCH",
                    "OPENCODE_DISABLE_LSP_DOWNLOAD",
                    "OPENCODE_DISABLE_DEFAULT_PLUGINS",
                    "KILO_DISABLE_MODELS_FETCH",
                    "KILO_DISABLE_LSP_DOWNLOAD",
                    "KILO_DISABLE_DEFAULT_PLUGINS",
                    "npm_config_offline",
                ]
            }
            Copilot => {
                let state = json!({"trustedFolders": [project], "banner": "never"});
                w.write("~/.copilot/config.json", &state.to_string());
                w.set("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1"));
                w.set("COPILOT_MODEL", "m");
                &["COPILOT_OFFLINE"]
            }
            Pi => {
                let mock = json!({
                    "baseUrl": format!("{url}/v1"), "api": "openai-completions", "apiKey": KEY,
                    "models": [{"id": "m"}],
                });
                w.write(
                    "~/.pi/agent/models.json",
                    &json!({"providers": {"mock": mock}}).to_string(),
                );
                &["PI_OFFLINE"]
            }
            Qwen => {
                let file = "~/.qwen/settings.json";
                let saved = if w.exists(file) { w.read(file) } else { "{}".into() };
                let mut settings: serde_json::Value = serde_json::from_str(&saved).unwrap();
                settings["security"] = json!({"auth": {"selectedType": "openai"}});
                settings["privacy"] = json!({"usageStatisticsEnabled": false});
                settings["general"] = json!({"enableAutoUpdate": false});
                w.write(file, &settings.to_string());
                w.set("OPENAI_BASE_URL", format!("{url}/v1"));
                w.set("OPENAI_API_KEY", KEY);
                w.set("OPENAI_MODEL", "m");
                &[]
            }
        };
        for flag in flags {
            w.set(flag, "true");
        }
    }

    /// The client's command.
    pub fn command(&self, has_screen: bool) -> String {
        let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let modules = modules();
        // These need a newer Node than the machine may have.
        let node = format!("node-linux-{arch}/bin/node '{modules}'/.bin");
        let (program, headless, on_screen) = match self.client {
            Claude => (
                format!("@anthropic-ai/claude-code-linux-{arch}/claude"),
                "--tools Bash,Read,Write,Edit,Grep,Glob,WebFetch -p go",
                "-- go",
            ),
            Codex if has_screen => (".bin/codex".into(), "", "go"),
            Codex => (".bin/codex exec".into(), "go", ""),
            Gemini => (".bin/gemini -m gemini-2.5-flash".into(), "-p go", "-i go"),
            OpenCode => (format!("opencode-linux-{arch}/bin/opencode"), "run go", "--prompt go"),
            Kilo => (format!("@kilocode/cli-linux-{arch}/bin/kilo"), "run go", "--prompt go"),
            Copilot => (format!("@github/copilot-linux-{arch}/copilot"), "-p go", "-i go"),
            Pi => (
                format!("{node}/pi --provider mock --model m --tools +grep,+find,+ls"),
                "-p go",
                "go",
            ),
            Qwen => (format!("{node}/qwen"), "-p go", "-i go"),
        };
        let task = if has_screen { on_screen } else { headless };
        match self.client {
            OpenCode | Kilo => {
                format!("'{modules}'/{program} {task} {} {}", self.mode, self.options)
            }
            _ => format!("'{modules}'/{program} {} {} {task}", self.mode, self.options),
        }
    }

    /// Runs a whole conversation with nobody to ask, and gives the result of each of its `calls`.
    #[track_caller]
    pub fn converse<const CALLS: usize>(&self) -> [String; CALLS] {
        let outcome = self.w.sh(&self.command(false));
        let results = self.model.results();
        println!("{outcome:#?}");
        results.try_into().expect("each call has one result")
    }

    /// Starts a conversation on the client's own screen.
    pub fn open(&self) {
        let command = pari_bash::quote(&self.command(true)).into_owned();
        self.tmux(&format!("new-session -d -x 200 -y 60 {command}"));
        if self.client == Codex {
            self.answer("2. Use existing model", &["2"]);
        }
    }

    /// Waits for a prompt that shows `text`, and presses keys until the model hears of it.
    #[track_caller]
    pub fn answer(&self, text: &str, keys: &[&str]) {
        let answered = self.model.results().len();
        self.until(text, || self.screen().contains(text));
        for key in keys {
            // A dialog ignores what is typed just after it changed.
            std::thread::sleep(Duration::from_millis(1500));
            self.tmux(&format!("send-keys {key}"));
        }
        self.until("the answer is taken", || {
            self.model.results().len() > answered || !self.screen().contains(text)
        });
    }

    #[track_caller]
    pub fn until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        let start = Instant::now();
        while !holds() {
            let results = self.model.results();
            assert!(start.elapsed() < PATIENCE, "never: {what}\n{}\n{results:#?}", self.screen());
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    pub fn screen(&self) -> String {
        self.tmux("capture-pane -p")
    }

    pub fn tmux(&self, words: &str) -> String {
        self.w.sh(&format!("tmux -S ../tmux.socket {words}")).stdout
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        println!("{}\n{}", self.screen(), self.model.results().join("\n"));
        self.tmux("kill-server");
    }
}

pub fn shell(client: Client, line: &str) -> Call {
    match client {
        Claude => ("Bash", json!({"command": line})),
        Codex => ("exec_command", json!({"cmd": line, "yield_time_ms": 30_000})),
        Gemini | Qwen => ("run_shell_command", json!({"command": line})),
        OpenCode | Pi => ("bash", json!({"command": line})),
        Copilot | Kilo => ("bash", json!({"command": line, "description": "a step"})),
    }
}

pub fn read(client: Client, path: &str) -> Call {
    match client {
        Claude => ("Read", json!({"file_path": path})),
        Codex => ("view_image", json!({"path": path})),
        Gemini | Qwen => ("read_file", json!({"file_path": path})),
        Copilot => ("view", json!({"path": path})),
        Pi => ("read", json!({"path": path})),
        OpenCode | Kilo => ("read", json!({"filePath": path})),
    }
}

pub fn write(client: Client, path: &str, line: &str) -> Call {
    match client {
        Claude => ("Write", json!({"file_path": path, "content": line})),
        Codex => {
            let patch = format!("*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\n");
            ("apply_patch", patch.into())
        }
        Gemini | Qwen => ("write_file", json!({"file_path": path, "content": line})),
        Copilot => ("create", json!({"path": path, "file_text": line})),
        Pi => ("write", json!({"path": path, "content": line})),
        OpenCode | Kilo => ("write", json!({"filePath": path, "content": line})),
    }
}

/// Codex has no tool for it but the shell.
pub fn search(client: Client, pattern: &str, path: &str) -> Call {
    match client {
        Claude => ("Grep", json!({"pattern": pattern, "path": path, "output_mode": "content"})),
        Codex => shell(client, &format!("grep -R {pattern} {path}")),
        Gemini => ("grep_search", json!({"pattern": pattern, "dir_path": path})),
        Qwen => ("grep_search", json!({"pattern": pattern, "path": path})),
        Copilot => ("grep", json!({"pattern": pattern, "paths": [path], "output_mode": "content"})),
        OpenCode | Kilo | Pi => ("grep", json!({"pattern": pattern, "path": path})),
    }
}
