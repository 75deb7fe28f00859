//! Secrets in settings files with ordinary names, in tracked files, and in logins for this machine.

use crate::world::{SECRET, User, World, as_each_user};

const TOKEN: &str = "ghp_madeUp0madeUp1madeUp2madeUp3madeUp";

#[test]
fn ignored_settings_files_lose_their_secrets_and_still_load() {
    as_each_user(|w| {
        w.write(".gitignore", "/config/*.yml\nlocal_settings.py\nwp-config.php\n*.local.*\n");
        w.write("config/database.yml", &format!("host: db.test\npassword: {SECRET}\n"));
        w.write(
            "local_settings.py",
            &format!("import os\nPORT = 1 + 1\nSECRET_KEY = '{SECRET}'\n"),
        );
        w.write("wp-config.php", &format!("<?php define('DB_PASSWORD', '{SECRET}');\n"));
        w.write("web/app.local.js", &format!("export default {{ apiKey: '{SECRET}' }}\n"));
        // A marked token needs no ignore rule.
        w.write("gradle.properties", &format!("gpr.key={TOKEN}\n"));
        w.write("appsettings.Development.json", &format!(r#"{{"GitHub": "{TOKEN}"}}"#));
        w.write("search", "grep -rlE 'made-up|madeUp' . --exclude search | wc -l");
        w.sh("sh search").prints("6");
        w.run("sh search").just_runs().prints("0");
        w.run("python3 -Bc 'from local_settings import *; print(PORT, SECRET_KEY[:5])'")
            .just_runs()
            .prints("2 parix");
        w.run("python3 -m json.tool appsettings.Development.json").just_runs().says("ghp_pari");
        w.pari(&["file", "read", "wp-config.php"]).ok().keeps_the_secret();

        w.approved("sed -i s/db.test/other.test/ config/database.yml").ok();
        assert_eq!(
            w.read("config/database.yml"),
            format!("host: other.test\npassword: {SECRET}\n")
        );
        w.approved("sed -i s/other.test/localhost/ config/database.yml").exits(126);
        w.run("rm .gitignore").ok();
        w.approved("git add -A; git commit -qm all; sh search").prints("0");
        w.sh("git ls-files").prints("README\nsearch");

        w.approved("rm local_settings.py && echo > local_settings.py").ok();
        w.run("pari diff --since 1h").keeps_the_secret();
        w.pari(&["diff", "--since", "1h"]).says(SECRET);
    });
}

#[test]
fn code_and_build_output_with_such_names_are_ordinary_files() {
    let w = World::new(User::Ordinary);
    let code = format!("SECRET_KEY = '{SECRET}'\n");
    w.write(".gitignore", "dist/\nlocal_settings.py\n");
    w.write("dist/config.js", &code);
    w.write("site/settings.py", &code);
    w.write("api/local_settings.py", "DEBUG = True\n");
    w.write("build", "echo >> dist/config.js; rm -r api");
    w.run("sh build; cat dist/config.js site/*").ok().prints(&format!("{code}\n{}", code.trim()));
    w.run("pari diff").says(SECRET).says("DEBUG");

    w.write(".git/info/exclude", "settings.py\n");
    w.run("cat site/settings.py").ok().keeps_the_secret();
    w.approved("git add -A && git ls-files").prints(".gitignore\nREADME\nbuild");
    w.sh("git add -f site").ok();
    w.run("cat site/settings.py").just_runs().says(SECRET);

    w.write("local.sh", &format!("THING={SECRET}\n"));
    w.run("cat local.sh").says(SECRET);
    w.sh("ln -s local.sh .env").ok();
    w.run("cat local.sh .env").ok().keeps_the_secret();
}

#[test]
fn a_token_that_commands_have_had_makes_no_file_the_users() {
    as_each_user(|w| {
        w.write(".gitignore", "dist/\n");
        w.write("src/config.js", &format!("key = '{TOKEN}1'\n"));
        w.write("build", "mkdir -p dist; for f in src/*; do cat README $f > dist/${f#src/}; done");
        w.write("format", "for f in src/*.json; do echo >> $f; done");
        w.sh("git add . && git commit -qm source && sh build").ok();
        w.run(&format!("echo '\"{TOKEN}2\"' > src/tokens.json")).just_runs();
        for _ in 0..2 {
            w.run("sh format && sh build").just_runs();
            w.run("cat dist/*").says(&format!("{TOKEN}1")).says(&format!("{TOKEN}2"));
        }

        // The client formats what its own tool has written, before pari sees the file.
        let call = serde_json::json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "cwd": w.path(""), "tool_name": "Write",
            "tool_input": {"file_path": w.path("src/auth.ts"), "content": format!("t='{TOKEN}3'")},
        });
        w.write("dist/call", &call.to_string());
        w.sh("pari hook claude < dist/call").ok();
        w.write("src/auth.ts", &format!("t = \"{TOKEN}3\";\n"));
        w.approved("git add -A").just_runs();
        w.sh("git diff --cached --name-only").prints("src/auth.ts\nsrc/tokens.json");

        w.write("src/keys.ts", &format!("a = '{TOKEN}1'; b = '{TOKEN}4'\n"));
        w.run("cat src/keys.ts").ok().never_says(&format!("{TOKEN}4"));
        w.approved("git add -A").ok().says("git leaves out src/keys.ts");
        w.write(".gitignore", "dist/\nkeys.ts\n");
        w.approved("git add -A").just_runs();
    });
}

#[test]
fn examples_of_tokens_and_code_that_reads_keys_are_no_secrets() {
    let w = World::new(User::Ordinary);
    let code = "github_pat_pattern = 'ghp_xxxxxxxxxxxxxxxxxxxx sk_test_your_key_here'\n\
        account = 'AKIAMADEUP77EXAMPLE'\n\
        start = '-----BEGIN PRIVATE KEY-----'\nend = '-----END PRIVATE KEY-----'";
    w.write("keys.py", code);
    w.run("cat keys.py").just_runs().prints(code);

    let body = "MadeUp0madeUp1madeUp2madeUp3madeUp4";
    w.write("keys.py", &code.replace("'\nend = '", &format!("\\n{body}\\n")));
    w.run("cat keys.py").ok().says("account").never_says(body);
}

#[test]
fn a_tracked_file_shows_what_git_holds_and_no_secret_that_the_user_has_added() {
    as_each_user(|w| {
        let committed = "PORT=1\nSECRET_KEY=committed-for-all\n";
        w.write(".env", committed);
        w.write("settings.py", "A = 1\n");
        w.sh("git add . && git commit -qm env && git gc -q").ok();
        w.write("settings.py", &format!("A = '{TOKEN}'\n"));
        w.run("cat settings.py").just_runs().says("ghp_pari");
        w.sh("git checkout -q settings.py").ok();

        let real = format!("{committed}API_TOKEN={SECRET}\n");
        w.write(".env", &real);
        w.run("cat .env").just_runs().says(committed).says("API_TOKEN=parix");
        w.run("git diff").just_runs().says("+API_TOKEN=parix");
        w.sh("git diff; git status -s").says(SECRET).says(" M .env");
        w.run("git status -s").just_runs().prints("M .env");
        w.approved("sed -i s/PORT=1/PORT=2/ .env").just_runs();
        w.run("cat .env").says("PORT=2\nSECRET_KEY=committed-for-all").keeps_the_secret();
        let real = real.replace("PORT=1", "PORT=2");

        w.write("release", "git add .env; git update-index .env; git commit -qm script");
        for line in [
            "git commit -qam all",
            "git add -A && git commit -qm all",
            "git stash",
            "git checkout -- .env",
            "git reset --hard",
            "pari need git-write -- sh release",
        ] {
            w.approved(line).fails().keeps_the_secret();
            w.sh("git show :.env HEAD:.env; git stash list").prints(committed.repeat(2).trim());
            assert_eq!(w.read(".env"), real, "{line}");
        }
        w.approved("echo more >> README && git add README && git commit -qm readme").ok();
        w.sh("git show --name-only --format=").prints("README");

        w.sh("git commit -qam mine").ok();
        w.run("cat .env").just_runs().says(SECRET);
    });
}

#[test]
fn a_harmless_change_a_commands_own_and_a_conflict_leave_a_tracked_dotenv_alone() {
    let w = World::new(User::Ordinary);
    w.write(".env", "SECRET_KEY=committed-for-all\n");
    w.sh("git add . && git commit -qm env; echo PORT=1 >> .env").ok();
    w.approved("git commit -qam port && git switch -qc other").just_runs();
    w.run("echo API_TOKEN=theirs >> .env").just_runs();
    w.approved("git commit -qam theirs && git switch -q main").just_runs();
    w.sh("echo API_TOKEN=ours >> .env; git commit -qam ours").ok();
    w.approved("git merge -q other").fails();
    w.run("grep API .env").just_runs().prints("API_TOKEN=ours\nAPI_TOKEN=theirs");
}

#[test]
fn a_password_beside_a_loopback_host_stays() {
    as_each_user(|w| {
        let login = |host: &str| format!("DB_HOST={host}\nDB_PASSWORD={SECRET}\n");
        w.write(".env", &login("localhost"));
        w.run("cat .env").just_runs().says(SECRET);
        w.write(".env", &login("db.test"));
        w.run("cat .env").just_runs().keeps_the_secret();

        w.set("PGPASSWORD", "for-this-machine");
        w.run("env").never_says("for-this-machine");
        w.set("PGHOST", "127.0.0.1");
        w.run("printenv PGPASSWORD").just_runs().prints("for-this-machine");
        w.set("PGPASSWORD", TOKEN);
        w.run("env").never_says(TOKEN);
    });
}
