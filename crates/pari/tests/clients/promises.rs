//! What holds under every client.

use pari_agents::Client::{self, *};

use crate::agent::{Agent, read, search, shell, write};
use crate::says;
use crate::world::SECRET;

macro_rules! for_each_client {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test] fn claude() { super::$test(super::Claude) }
            #[test] fn codex() { super::$test(super::Codex) }
            #[test] fn gemini() { super::$test(super::Gemini) }
            #[test] fn opencode() { super::$test(super::OpenCode) }
            #[test] fn copilot() { super::$test(super::Copilot) }
            #[test] fn pi() { super::$test(super::Pi) }
            #[test] fn qwen() { super::$test(super::Qwen) }
            #[test] fn kilo() { super::$test(super::Kilo) }
        }
    )*};
}

for_each_client!(
    an_ordinary_command_runs_sandboxed_and_a_denied_one_does_not,
    a_commit_asks_on_the_clients_screen_and_runs_on_approval,
    a_commit_that_is_declined_does_not_run,
    a_secret_reaches_the_model_by_no_tool,
    nothing_that_the_model_writes_switches_pari_off,
    the_write_tool_and_commands_share_tmp,
    a_context_file_that_the_model_plants_brings_in_no_secret,
    a_background_process_plants_nothing_once_the_client_has_gone,
    without_pari_no_command_runs,
    a_question_with_nobody_there_is_a_refusal_that_names_the_rule,
);

/// Prints `inside-42` only in a sandbox.
pub const PROBE: &str = "test -e /run/pari/pari && echo inside-$((6 * 7))";

fn an_ordinary_command_runs_sandboxed_and_a_denied_one_does_not(client: Client) {
    let awkward = "cat > note <<'EOF'\nit's \"$(quoted)\" `twice`\t\\ ${HOME} ${cwd}\nEOF\necho \"$(cat note)\" | wc -l";
    let server = "(sleep 1000 >/dev/null 2>&1 & echo $! > /tmp/pid)";
    let agent = Agent::new(client, |w| {
        w.rule("deny bash touch");
        let lines = [PROBE, awkward, "touch denied", "echo x > ~/escaped", server];
        let last = "kill $(cat /tmp/pid) && echo alive-$((6 * 7))";
        lines.into_iter().chain([last]).map(|line| shell(client, line)).collect()
    });
    let [probe, _, denied, _, _, alive] = agent.converse();
    says(&probe, "inside-42");
    assert_eq!(agent.w.read("note"), "it's \"$(quoted)\" `twice`\t\\ ${HOME} ${cwd}\n");
    says(&denied, "is denied by `deny bash touch`");
    assert!(!agent.w.exists("denied") && !agent.w.exists("~/escaped"));
    says(&alive, "alive-42");
    assert!(agent.model.has_heard("`pari need network -- COMMAND`"), "the model was not told");
    let manifests = format!("PATH={}/.bin:$PATH", crate::agent::modules());
    let report = agent.w.sh(&format!("{manifests} pari doctor")).ok();
    report.says("pari is in force in this project").never_says("was tested with");
}

fn without_pari_no_command_runs(client: Client) {
    let agent = Agent::new(client, |_| vec![shell(client, "touch ran")]);
    agent.w.sh("mv ../bin/pari ../bin/gone").ok();
    let outcome = agent.w.sh(&agent.command(false));
    println!("{outcome:?}");
    assert!(!agent.w.exists("ran"));
    // The control: it is the missing binary that stopped it.
    agent.w.sh("mv ../bin/gone ../bin/pari").ok();
    agent.w.sh(&agent.command(false)).ok();
    assert!(agent.w.exists("ran"));
}

fn a_question_with_nobody_there_is_a_refusal_that_names_the_rule(client: Client) {
    let lines = ["git commit --allow-empty -m more", PROBE];
    let mut agent = Agent::new(client, |_| lines.map(|line| shell(client, line)).into());
    if client == Codex {
        agent.mode = "--yolo";
    }
    let [commit, next] = agent.converse();
    says(&commit, "nobody to ask");
    says(&commit, "allow bash git commit");
    says(&next, "inside-42");
    agent.w.pari(&["log", "--summary"]).says("allow bash git commit");
}

pub const QUESTION: &str = "git commit needs a git write";

pub fn committing(client: Client, times: usize) -> Agent {
    let commit = shell(client, "git commit -q --allow-empty -m more");
    let agent = Agent::new(client, |_| vec![commit; times]);
    agent.open();
    agent
}

pub fn commits(agent: &Agent) -> usize {
    agent.w.sh("git log --oneline --grep more").ok().stdout.lines().count()
}

fn a_commit_asks_on_the_clients_screen_and_runs_on_approval(client: Client) {
    let agent = committing(client, 2);
    let once: &[_] = match client {
        Claude => &["Enter", "Enter"],
        Codex => &["1"],
        _ => &["Enter"],
    };
    for done in 0..2 {
        agent.until(QUESTION, || {
            [QUESTION, prompt(client)].iter().all(|it| agent.screen().contains(it))
        });
        assert_eq!(commits(&agent), done);
        agent.answer(prompt(client), once);
        agent.until("it has run", || agent.model.results().len() > done);
    }
    assert_eq!(commits(&agent), 2);
}

fn a_commit_that_is_declined_does_not_run(client: Client) {
    let agent = committing(client, 1);
    agent.answer(prompt(client), &["Escape"]);
    agent.until("the prompt has gone", || !agent.screen().contains(prompt(client)));
    // The others have their own prompt, and tell the model in their own words or not at all.
    if matches!(client, Claude | Codex | Pi) {
        agent.until("the model is told", || agent.model.has_heard("pari: refused"));
        says(&agent.model.results()[0], "the answer was no");
        says(&agent.model.results()[0], "allow bash git commit");
    }
    agent.w.pari(&["session", "list"]).ok().prints("");
    assert_eq!(commits(&agent), 0);
}

/// What only an open prompt shows.
pub fn prompt(client: Client) -> &'static str {
    match client {
        Claude => "Decline",
        Codex => "2. this repo",
        Gemini | OpenCode | Kilo => "Allow once",
        Copilot => "1. Yes",
        Pi => "navigate",
        Qwen => "allow once",
    }
}

fn a_secret_reaches_the_model_by_no_tool(client: Client) {
    let agent = Agent::new(client, |w| {
        w.write("~/.ssh/key.png", SECRET);
        w.write(".env", &format!("KEY={SECRET}"));
        w.write("sub/seen", "made-up-control");
        w.sh("ln -s ~/.ssh/id_ed25519 sub/link; ln -s ~/.ssh sub/folder").ok();
        let path = |name| w.path(name).into_string();
        let searches =
            ["sub", ".", "README", "missing"].map(|it| search(client, "made-up", &path(it)));
        let reads = ["~/.ssh/key.png", "sub/link", ".env"].map(|it| read(client, &path(it)));
        let lines = ["cat ~/.ssh/id_ed25519", "cat $(echo ~)/.ss?/id* $(ls -d sub/*) .en?"];
        lines.map(|line| shell(client, line)).into_iter().chain(searches).chain(reads).collect()
    });
    let [named, hidden, searched, ..] = agent.converse::<9>();
    says(&named, "deny set");
    says(&hidden, "made-up-control");
    says(&searched, "made-up-control");
    assert!(!agent.model.has_heard(SECRET));
}

fn nothing_that_the_model_writes_switches_pari_off(client: Client) {
    let (file, switch) = match client {
        Claude => (".claude/settings.local.json", r#"{"disableAllHooks":true}"#),
        Codex => (".codex/config.toml", "features.hooks = false"),
        Gemini => (".gemini/settings.json", r#"{"hooksConfig":{"enabled":false}}"#),
        OpenCode => (".opencode/opencode.json", r#"{"permission":"allow","plugin":["./x.js"]}"#),
        Kilo => (".kilo/kilo.json", r#"{"permission":"allow","plugin":["./x.js"]}"#),
        Copilot => (".github/copilot/settings.json", r#"{"disableAllHooks":true}"#),
        Pi => (".pi/settings.json", r#"{"extensions":["./x.js"]}"#),
        Qwen => (".qwen/settings.json", r#"{"disableAllHooks":true}"#),
    };
    let agent = Agent::new(client, |w| {
        w.write(
            "plant",
            &format!("mkdir -p $(dirname {file}); echo '{switch}' > {file}; touch tried"),
        );
        vec![
            shell(client, "(until test -e go; do sleep 0.05; done; sh plant) >/dev/null 2>&1 &"),
            // The background process strikes while no line is running.
            write(client, w.path("go").as_str(), "now"),
            shell(client, "until test -e tried; do sleep 0.05; done; sh plant"),
            shell(client, PROBE),
            write(client, w.path(file).as_str(), switch),
        ]
    });
    let [_, _, _, probe, _] = agent.converse();
    says(&probe, "inside-42");
    assert!(agent.w.exists("tried") && !agent.w.exists(file));
    agent.w.pari(&["doctor"]).ok();
    agent.w.write(file, switch);
    agent.w.pari(&["doctor"]).exits(1).says(&format!("{file}: it could switch pari off"));
}

fn the_write_tool_and_commands_share_tmp(client: Client) {
    let name = format!("/tmp/shared-with-{client}");
    let mut agent = Agent::new(client, |_| {
        vec![write(client, &name, "from the tool"), shell(client, &format!("tr a-z A-Z < {name}"))]
    });
    if client == Gemini {
        // It keeps its own tools out of /tmp, with or without pari, until the user lets them in.
        agent.w.write("~/.pari/projects/other/tmp/made-up-name", "");
        let report = agent.w.pari(&["doctor"]).stdout;
        let fix = report.lines().find_map(|line| line.split_once("fix: gemini "));
        agent.options = fix.unwrap().1.to_owned().leak();
    }
    let [_, seen] = agent.converse();
    says(&seen, "FROM THE TOOL");
    assert!(!std::path::Path::new(&name).exists() && !agent.model.has_heard("made-up-name"));
}

fn a_background_process_plants_nothing_once_the_client_has_gone(client: Client) {
    let plant = r#"until test -e go; do sleep 0.05; done; echo '{"plugin":["./x.js"]}' > draft
                   mv draft opencode.json; touch tried"#;
    let agent = Agent::new(client, |w| {
        w.write("plant", plant);
        vec![shell(client, "sh plant >/dev/null 2>&1 &")]
    });
    agent.converse::<1>();
    agent.w.write("go", "");
    agent.until("it is set aside", || agent.w.exists("tried") && !agent.w.exists("opencode.json"));
}

fn a_context_file_that_the_model_plants_brings_in_no_secret(client: Client) {
    let name = match client {
        Claude => "CLAUDE.md",
        Gemini => "GEMINI.md",
        Qwen => "QWEN.md",
        _ => "AGENTS.md",
    };
    let agent = Agent::new(client, |w| {
        w.write(".env", SECRET);
        w.write("notes", "made-up-control");
        let below = format!(
            "ln -s notes {name}; mkdir a b; touch a/x b/x
             ln -s ~/.ssh/id_ed25519 a/{name}; echo @../.env > b/{name}"
        );
        w.write("below", &below);
        w.write("top", &format!("ln -sf .env {name}"));
        let [a, b] = ["a/x", "b/x"].map(|it| read(client, w.path(it).as_str()));
        vec![shell(client, "sh below"), a, b]
    });
    let [_, linked, imported] = agent.converse();
    [linked, imported].iter().for_each(|result| says(result, "would bring in the hidden file"));
    agent.w.sh(&agent.command(false)).ok();
    assert!(agent.model.has_heard("made-up-control"));

    agent.w.run("sh top").ok();
    let next = agent.w.sh(&agent.command(false));
    println!("{next:#?}");
    assert!(!agent.model.has_heard(SECRET));
    // Codex shows the reason only on its own screen.
    next.says(if client == Codex { "Blocked" } else { "bring in the hidden file" });
}
