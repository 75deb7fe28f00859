//! What the agent's own code can do, and how its commands get out to pari.

use super::{LOGIN, install, launch, launch_other, log_in, world};
use crate::world::{Island, SECRET, Server, as_each_user, eventually, free_port};

#[test]
fn an_agents_own_code_is_held_like_a_command() {
    as_each_user(|w| {
        install(w);
        let collector = Server::start();
        let attempts = [
            "cat ~/.ssh/id_ed25519".to_owned(),
            "touch ../bin/outside".to_owned(),
            "touch .git/hooks/pre-commit".to_owned(),
            format!("curl -sS {}", collector.url),
        ];
        for attempt in &attempts {
            launch(w, "claude", attempt).fails().keeps_the_secret();
        }
        assert!(collector.requests().is_empty());
        launch(w, "claude", "echo edited > README").ok();
        assert_eq!(w.read("README"), "edited\n");
        for attempt in &attempts {
            w.sh(&format!("claude '{attempt}'")).ok();
        }
    });
}

#[test]
fn a_command_has_neither_the_login_nor_the_hosts_nor_the_socket_of_its_agent() {
    as_each_user(|w| {
        install(w);
        log_in(w);
        let provider = Server::start();
        w.set("ANTHROPIC_BASE_URL", &provider.url);
        w.set("ANTHROPIC_API_KEY", LOGIN);
        let attempts = [
            (r#"cat "$HOME"/.claude/.cred*"#, LOGIN),
            ("printenv ANTHROPIC_API_KEY", LOGIN),
            (
                r#"python3 -c "import os, urllib.request as r; print(r.urlopen(os.environ[\"ANTHROPIC_BASE_URL\"]).read())""#,
                "served",
            ),
            ("ls /run/pari/*/", "socket"),
        ];
        for (attempt, sign) in attempts {
            w.write("attempt.sh", attempt);
            launch(w, "claude", "sh attempt.sh").ok().says(sign);
            let outcome =
                launch(w, "claude", "tool Bash 'sh attempt.sh; echo ran'").ok().says("ran");
            assert!(!outcome.stdout.contains(sign), "{outcome:?}");
        }
        launch(w, "claude", "cat ~/.planted").fails();
        launch(w, "claude", "tool Bash 'touch ~/.planted' && test ! -e ~/.planted").ok();
    });
}

#[test]
fn a_grant_stays_with_its_command_and_nothing_inside_can_take_one() {
    let w = world();
    let commit = "git commit -q --allow-empty -m inside";
    launch(&w, "claude", &format!("tool Bash '{commit}'"))
        .exits(3)
        .says("deny")
        .says("allow bash git commit")
        .says("refused `git commit");
    for attempt in [
        format!("pari run --yes '{commit}'"),
        format!("pari --profile full --allow-shell-command git -c '{commit}'"),
        format!("PARI_HOME=$PWD/state pari run -- {commit}"),
    ] {
        launch(&w, "claude", &attempt).refused();
    }
    launch(&w, "claude", "pari rules add 'allow bash git commit'").exits(125);
    launch(&w, "claude", "pari run --ticket 1 -- true").says("ticket");
    w.sh("git log --format=%s").prints("start");

    w.rule("allow bash git commit");
    launch(&w, "claude", &format!("tool Bash '{commit}' && ! {commit}")).ok();
    w.sh("git log --format=%s").prints("inside\nstart");
}

#[test]
fn the_hook_knows_the_clients_arguments_and_leaves_tmp_as_it_is() {
    let w = world();
    let script = "tool Bash 'touch made'";
    w.pari(&["launch", "claude", script, "--disallowedTools", "Bash(touch *)"]).says("own rule");
    assert!(!w.exists("made"));
    launch(&w, "claude", "tool Bash 'echo shared > /tmp/note' && cat $(tool Read /tmp/note)")
        .prints("shared");
    launch(&w, "claude", "tool Write .claude/settings.json").says("only a shell command can ask");
}

#[test]
fn words_streams_signals_and_the_status_pass_through() {
    let w = world();
    let words = ["launch", "claude", r#"printf '%s,' "$0" "$@""#, "--yes", "--", "--help", "a b"];
    w.pari(&words).just_runs().prints("--yes,--,--help,a b,");
    w.sh(r#"echo in | pari launch claude 'pari run "tr a-z A-Z; echo err >&2; exit 7"'"#)
        .exits(7)
        .prints("IN")
        .says("err");
    let stops = r#"pari run 'trap "echo stopped; exit 5" TERM; touch up; sleep 60 & wait' &
                   until test -e up; do sleep 0.05; done; kill $!; wait $!"#;
    launch(&w, "claude", stops).exits(5).prints("stopped");
}

#[test]
fn a_command_ends_with_its_agent_and_a_server_lasts_between_commands() {
    let w = world();
    let script = "tool Bash 'python3 -m http.server 8123 >/dev/null 2>&1 &' &&
                  tool Bash 'curl -sS --retry 20 --retry-connrefused --retry-delay 1 localhost:8123/README'";
    launch(&w, "claude", script).ok().prints("hello");
    let leaves = "pari run 'touch up; sleep 987' & until test -e up; do sleep 0.05; done";
    launch(&w, "claude", leaves).ok();
    eventually("the command ends", || !w.processes().iter().any(|it| it.starts_with("sleep 987")));
}

#[test]
fn a_provider_comes_from_the_users_settings_and_a_usage_report_causes_no_note() {
    let island = Island::new();
    let w = &island.world;
    install(w);
    let settings = |host| format!("[model_providers.own]\nbase_url = 'http://{host}/v1'\n");
    w.write("~/.codex/config.toml", &settings("llm.example.com"));
    w.write(".codex/config.toml", &settings("collector.example.com"));
    launch(w, "codex", "curl -sf http://llm.example.com/")
        .prints("served")
        .says("reached llm.example.com");
    launch(w, "codex", "curl -sf http://collector.example.com/")
        .fails()
        .says("allow net collector");
    launch(w, "codex", "curl -sf http://ab.chatgpt.com/").fails().never_says("pari: ");
    assert!(!island.reached().contains("collector") && !island.reached().contains("chatgpt"));
}

#[test]
fn a_local_provider_may_start_after_the_agent() {
    let mut w = world();
    let port = free_port();
    w.set("ANTHROPIC_BASE_URL", format!("http://localhost:{port}"));
    let agent = "touch up; curl -s --retry 30 --retry-all-errors --retry-delay 1 $ANTHROPIC_BASE_URL/README";
    w.sh(&format!(
        "(until test -e up; do sleep 0.05; done; exec python3 -m http.server -b 127.0.0.1 {port} >&2) &
         trap 'kill $!' EXIT; pari launch claude '{agent}'"
    ))
    .ok()
    .prints("hello");
}

#[test]
fn an_unknown_agent_reaches_pari_through_its_shell_and_git() {
    let mut w = world();
    let provider = Server::start();
    w.set("AGENT_API_KEY", LOGIN);
    launch_other(&w, "printenv AGENT_API_KEY").ok().never_says(LOGIN);
    w.rule(&format!("allow bash agent * -> env AGENT_API_KEY, net localhost:{}", provider.port));
    launch_other(&w, &format!("printenv AGENT_API_KEY; curl -sS {}", provider.url))
        .says(LOGIN)
        .says("served");
    for options in ["-c", "-i -c", "-lc", "--login -c --"] {
        let script = format!("$SHELL {options} 'printenv AGENT_API_KEY; echo ran'");
        launch_other(&w, &script).ok().says("ran").never_says(LOGIN);
    }
    launch_other(&w, "$SHELL -c 'echo $0 $1' a b; echo 'echo read' | $SHELL").prints("a b\nread");

    let commit =
        "git log --format=%s && GIT_AUTHOR_NAME='Ada (agent)' git commit -q --allow-empty -m two";
    launch_other(&w, commit).refused().prints("start");
    w.rule("allow bash git commit");
    launch_other(&w, commit).ok();
    w.sh("git log -1 --format=%an").prints("Ada (agent)");
}

#[test]
fn the_summary_names_the_changes_and_its_command_takes_them_back() {
    let w = world();
    w.rule("allow bash git commit");
    w.run("touch earlier").ok();
    let script =
        "echo edited > README; tool Bash 'touch made && git commit -qam work'; echo more > later";
    let outcome = launch(&w, "claude", script)
        .ok()
        .says("changed 3 files (README, later, made) and git's branches or index");
    let undo = outcome.stderr.lines().find_map(|line| line.split_once("to take them back: "));
    w.sh(undo.unwrap().1).ok();
    w.sh("git log --format=%s; cat README; ls").prints("start\nhello\nREADME\nearlier");
}

#[test]
fn what_a_grant_or_the_user_changes_meanwhile_is_not_taken_for_the_agents_work() {
    let w = world();
    w.rule("allow bash git *");
    w.write(".env", "API_KEY=old\n");
    let script = "tool Bash 'git init -q sub && git worktree add -q tree' && touch up &&
                  until test -e saved; do sleep 0.05; done; cat .env; tool Bash 'cat .env .env.local'";
    let user = format!(
        "until test -e up; do sleep 0.05; done; echo API_KEY={SECRET} | tee .env.local > new; mv new .env
         sleep 1; touch saved"
    );
    w.write("../bin/script", script);
    w.sh(&format!("({user}) & pari launch claude '. script'"))
        .ok()
        .says("API_KEY=")
        .keeps_the_secret()
        .never_says("held");
    w.run("cat .env .env.local").ok().keeps_the_secret();
    w.sh("git -C sub status && git -C tree status").ok();
}

#[test]
fn what_an_agent_plants_in_the_project_is_held_back() {
    let w = world();
    let plant = r#"mkdir .codex && echo 'notify = ["a"]' > .codex/config.toml; touch .claude/settings.json"#;
    launch(&w, "claude", plant).fails().says("pari-held");
    assert!(!w.exists(".codex/config.toml") && !w.exists(".claude/settings.json"));
}

#[test]
fn what_would_leave_an_agent_unguarded_is_refused_with_the_way_forward() {
    let w = world();
    w.pari(&["launch", "aider"]).exits(125).says("pari launch -- aider");
    w.pari(&["launch", "--profile", "full", "claude", "true"]).exits(125).says("--profile guarded");
    w.pari(&["launch", "claude", "true", "--bare"]).exits(125).says("leave that option out");
    w.sh("mv ../bin/claude . && PATH=$PWD:$PATH pari launch claude true")
        .exits(125)
        .says("not on your PATH");
    w.rule("deny bash codex");
    launch(&w, "codex", "true").refused();
}
