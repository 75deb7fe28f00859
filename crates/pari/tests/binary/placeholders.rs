//! Secrets stay outside, and placeholders let programs run.

use crate::world::{SECRET, User, World, as_each_user};

/// How the placeholder of a secret as long as [`SECRET`] begins.
const PLACEHOLDER: &str = "parix";

/// A `.env` as people write it.
fn dotenv() -> String {
    format!("# Local settings\r\nDEBUG=True\r\nexport PORT=8000\r\nSECRET_KEY='{SECRET}'\r\n")
}

#[test]
fn settings_files_are_redacted_at_any_depth_and_of_any_file_type() {
    as_each_user(|w| {
        let files = [
            (".env", dotenv()),
            (".envrc", format!("use flake\nexport API_TOKEN={SECRET}\n")),
            (".npmrc", format!("save-exact=true\n//mirror.test/:_authToken={SECRET}\n")),
            (".dev.vars", format!("THING={SECRET}")),
            ("prod.env", format!("URL=postgres://app:{SECRET}@db.test/app")),
            (
                ".mcp.json",
                format!(r#"{{"mcpServers": {{"a": {{"env": {{"KEY": "{SECRET}"}}}}}}}}"#),
            ),
            ("apps/web/server/.env", dotenv()),
        ];
        for (name, text) in &files {
            w.write(name, text);
            w.run(&format!("cat {name}")).just_runs().says(PLACEHOLDER).keeps_the_secret();
        }
        w.run("grep -c PORT .env; python3 -m json.tool .mcp.json | grep -c KEY").prints("1\n1");
        w.run("grep -r made-up . /proc/*/environ").keeps_the_secret();
        w.sh("grep -rl made-up . | wc -l").prints(&files.len().to_string());

        let serve =
            format!("mkdir pipe; mkfifo pipe/.env; echo 'A=1\nTOKEN={SECRET}' > pipe/.env &");
        w.sh(&format!("{serve} pari run 'cat pipe/.env'; wait"))
            .says("A=1")
            .says(PLACEHOLDER)
            .keeps_the_secret();
        w.run("cat pipe/.env").ok().says("named pipe");
    });
}

#[test]
fn a_file_that_is_not_understood_or_holds_a_key_is_hidden_with_a_note() {
    let w = World::new(User::Ordinary);
    w.write(".env", &format!("A=1\nand {SECRET}\n"));
    w.write("certs/site.pem", &format!("-----BEGIN PRIVATE KEY-----\n{SECRET}\n"));
    w.write("certs/ca.pem", "-----BEGIN CERTIFICATE-----\n");
    w.write("terraform.tfstate", &format!(r#"{{"password": "{SECRET}"}}"#));
    w.run(". ./.env; cat .env").ok().says("line 2 is not a setting").says("allow read .env");
    w.run("cat certs/site.pem terraform.tfstate")
        .fails()
        .says("site.pem is hidden")
        .keeps_the_secret();
    w.run("cat certs/ca.pem").just_runs();
    w.rule("allow read certs/site.pem");
    w.run("cat certs/site.pem").just_runs().says(SECRET);
}

#[test]
fn what_a_script_makes_is_shown_whole_and_what_the_user_saves_meanwhile_is_not() {
    let w = World::new(User::Ordinary);
    w.write(
        "setup",
        "echo TOKEN=generated-$$ > .env; openssl genpkey -algorithm ed25519 -out dev.pem",
    );
    w.run("sh setup").just_runs();
    w.run("cat .env dev.pem").just_runs().says("TOKEN=generated").says("PRIVATE KEY");

    let save =
        format!("until [ -e up ]; do sleep 0.01; done; echo TOKEN={SECRET} > prod.env; touch go");
    w.sh(&format!(
        "({save}) & pari run 'touch up; until [ -e go ]; do sleep 0.01; done; ls prod.env'"
    ))
    .ok();
    w.run("cat prod.env").says(PLACEHOLDER).keeps_the_secret();
}

#[test]
fn a_build_can_clean_up_its_copy_of_a_redacted_file_and_an_install_its_packages() {
    let w = World::new(User::Ordinary);
    w.write(".env", &dotenv());
    w.write("node_modules/lib/test/key.pem", "-----BEGIN PRIVATE KEY-----\n");
    w.write("node_modules/lib/.env", "TOKEN=example\n");
    for _ in 0..2 {
        w.run("rm -rf out node_modules && mkdir out && find . -maxdepth 1 -name '.e*' -exec cp {} out ';'").just_runs();
    }
    assert!(w.exists("out/.env") && !w.exists("node_modules"));
}

#[test]
fn a_symlink_with_a_settings_name_brings_nothing_into_view() {
    let w = World::new(User::Ordinary);
    w.write(".env", "words that only a script may hold\n");
    w.write("~/.aws/notes", "private words\n");
    w.write("~/diary", "private words\n");
    w.write("~/.curlrc", "user = me:words\n");
    w.sh("ln -s .env .envrc; ln -s ~/.aws/notes .envrc.a; ln -s ~/diary .envrc.b; ln -s ~/.curlrc .envrc.c").ok();
    w.write("probe", "cat .envrc* ~/diary ~/.curlrc");
    w.run("sh probe").never_says("words");
    w.sh("sh probe").says("private words");
    for name in [".envrc", ".envrc.a", ".envrc.b", ".envrc.c"] {
        w.pari(&["file", "read", name]).refused();
    }
}

#[test]
fn an_approved_edit_keeps_the_real_values() {
    as_each_user(|w| {
        w.write(".env", &dotenv());
        w.run("echo X=1 >> .env").refused().says("a change to");
        w.approved("echo X=1 >> .env").just_runs();
        assert_eq!(w.read(".env"), dotenv() + "X=1\n");
        w.approved("sed -i s/8000/9000/ .env && cat .env")
            .just_runs()
            .says("PORT=9000")
            .keeps_the_secret();
        w.approved("grep -v X= .env > /tmp/new && mv /tmp/new .env; cp .env new; mv new .env");
        assert_eq!(w.read(".env"), dotenv().replace("8000", "9000"));
        w.sh("ls -A").prints(".env\n.git\nREADME");

        w.write("change", "echo Y=1 >> .env");
        w.run("sh change").fails().says("name it in a redirect");
        w.approved("rm .env").ok().says("pari undo");
        assert!(!w.exists(".env"));
    });
}

#[test]
fn removing_a_folder_asks_about_the_redacted_and_hidden_files_in_it() {
    as_each_user(|w| {
        w.write("dist/server/app/.env", &dotenv());
        w.write("dist/master.key", SECRET);
        w.write("dist/a.js", "");
        w.write("dist/b.js", "");
        w.write("other/c.js", "");
        w.run("rm -r dist/a.* other").ok();
        w.run("rm -rf dist").refused().says("dist/server/app/.env");
        assert!(w.exists("dist/b.js"));
        w.approved("cat dist/server/app/.env; rm -rf dist && mkdir dist").ok().keeps_the_secret();
        w.sh("find dist").prints("dist");

        w.write("dist/.env", &dotenv());
        w.write("dist/server/.env", &dotenv());
        w.approved("rm -rf dist/*").ok();
        w.run("rm -rf dist/*").ok();
        w.sh("find dist").prints("dist\ndist/.env");
    });
}

#[test]
fn an_edit_in_a_session_is_seen_by_the_next_line_and_ends_no_server() {
    let w = World::new(User::Ordinary);
    w.write(".env", &dotenv());
    w.run_in_session("sleep 1000 > /dev/null 2>&1 &").ok();
    let session = w.pari(&["session", "list"]).stdout;
    let name = session.lines().last().and_then(|line| line.split_whitespace().next()).unwrap();
    for (line, port) in [("sed -i s/8000/9000/ .env", "9000"), ("echo PORT=7000 >> .env", "7000")] {
        w.pari(&["run", "--yes", "--session", name, line]).just_runs();
        w.run_in_session("cat .env; pgrep -c sleep").just_runs().says(port).keeps_the_secret();
    }
}

#[test]
fn the_file_tools_read_and_edit_the_redacted_copy() {
    as_each_user(|w| {
        w.write(".env", &dotenv());
        let shown = w.pari(&["file", "read", ".env"]).just_runs().keeps_the_secret().stdout;
        assert_eq!(shown, w.run("cat .env").stdout);
        w.pari(&["file", "search", "made-up|PORT", ".env"]).says("PORT=8000").keeps_the_secret();
        w.pari(&["file", "list"]).says(".env");

        w.sh("pari file edit .env --old 8000 --new 9000").refused();
        w.sh("pari file edit --yes .env --old made-up --new x").exits(125);
        w.sh("pari file edit --yes .env --old 8000 --new 9000").ok().keeps_the_secret();
        w.sh("{ pari file read .env; echo X=1; } > ../new; pari file write --yes .env < ../new")
            .ok();
        assert_eq!(w.read(".env"), dotenv().replace("8000", "9000") + "X=1\n");
        w.run("cat .env").keeps_the_secret();
    });
}

#[test]
fn a_placeholder_is_never_saved_or_committed_over_the_real_value() {
    let w = World::new(User::Ordinary);
    w.write(".env", &dotenv());
    w.approved("tr a-z A-Z < .env > /tmp/upper; cp /tmp/upper .env").exits(126).says("was altered");
    w.sh("pari file edit --yes .env --old parix --new x").exits(126).says("was altered");
    assert_eq!(w.read(".env"), dotenv());

    let rotated = dotenv().replace(SECRET, "made-up-secret-of-today");
    w.run("cp .env /tmp/old").just_runs();
    w.write(".env", &rotated);
    w.approved("cp /tmp/old .env").exits(126).says("out of date");

    w.write("release", "git add -f .env; git update-index --add .env");
    for line in
        ["git add -A", "git add -f .env", "git stash -a", "pari need git-write -- sh release"]
    {
        w.approved(line);
        w.sh("git ls-files; git stash list").never_says("env").never_says("stash");
    }
    assert_eq!(w.read(".env"), rotated);
}

#[test]
fn variables_keep_all_but_their_secret_parts() {
    as_each_user(|w| {
        let local = "postgres://app:local@localhost/app";
        w.set("DATABASE_URL", local);
        w.set("ACCESS_TOKEN_EXPIRE_MINUTES", "30");
        w.set("MAVEN_OPTS", format!("-Xmx2g -Djavax.net.ssl.trustStorePassword={SECRET}"));
        w.set("BUNDLE_GEMS__EXAMPLE__COM", format!("me:{SECRET}"));
        w.set("DENO_AUTH_TOKENS", format!("{SECRET}@deno.test"));
        w.set("DB_PASS_PROD", SECRET);
        w.set("OTEL_EXPORTER_OTLP_HEADERS", format!("x-team={SECRET}"));
        w.set("NPM_TOKEN", SECRET);
        w.run("echo $DATABASE_URL $ACCESS_TOKEN_EXPIRE_MINUTES")
            .just_runs()
            .prints(&format!("{local} 30"));
        w.run(&format!("env | grep -c {PLACEHOLDER}")).just_runs().prints("6");
        w.run("env").says("-Xmx2g").says("@deno.test").keeps_the_secret();
        w.sh("env").says(SECRET);
    });
}

#[test]
fn direnvs_copy_of_the_environment_is_removed_and_what_it_exported_is_replaced() {
    let mut w = World::new(User::Ordinary);
    w.write(".env", &format!("THING={SECRET}\n"));
    w.set("THING", SECRET);
    w.set("DIRENV_DIFF", w.sh("gzip < .env | base64 -w0").stdout);
    let decode = "printenv DIRENV_DIFF | base64 -d | gunzip; env";
    w.run(decode).says("THING=parix").keeps_the_secret();
    w.sh(decode).says(SECRET);
}

#[test]
fn a_line_that_names_a_replaced_variable_gets_a_note_and_doctor_lists_it() {
    let mut w = World::new(User::Ordinary);
    w.set("OPENAI_API_KEY", format!("sk-proj-{SECRET}"));
    w.write(".env", &dotenv());
    w.run("echo ${OPENAI_API_KEY:0:8}")
        .prints("sk-proj-")
        .says("allow secret OPENAI_API_KEY api.openai.com");
    w.run("grep -c OPENAI_API_KEY README; true").just_runs();
    w.pari(&["doctor"]).says("OPENAI_API_KEY").says("SECRET_KEY").keeps_the_secret();
}

#[test]
fn a_program_that_is_given_its_login_file_gets_no_placeholder_to_prefer() {
    let mut w = World::new(User::Ordinary);
    w.set("AWS_SECRET_ACCESS_KEY", SECRET);
    w.script("../bin/aws", "echo ${AWS_SECRET_ACCESS_KEY:-from the file}");
    w.rule("allow bash aws * -> network, read ~/.aws, write ~/.aws");
    w.run("aws s3 ls").prints("from the file");
}

#[test]
fn the_rule_for_a_change_to_a_redacted_file_keeps_its_values_and_shows_none() {
    as_each_user(|w| {
        let real = format!("PORT=1\nAPI_TOKEN={SECRET}\n");
        w.write(".env", &real);
        w.write("append", "echo C=3 >> .env; cat .env");
        let changes = [
            "pari run --session s 'echo A=1 >> .env; cat .env'",
            "pari run --session s 'sed -i s/PORT=1/PORT=2/ .env; cat .env'",
            "pari file edit .env --old A=1 --new A=2",
        ];
        for change in changes {
            w.sh(change).refused().says("pari rules add 'allow write .env'");
        }
        w.write(".netrc", &format!("password {SECRET}\n"));
        w.run("echo >> .netrc").refused().says("no rule is offered");
        w.rule("allow write .env");
        for change in changes {
            w.sh(change).just_runs().keeps_the_secret();
        }
        w.run("sh append").says("pari: blocked a change to .env").keeps_the_secret();
        w.run("pari need write .env -- sh append").just_runs().keeps_the_secret();
        w.pari(&["file", "read", ".env"]).ok().keeps_the_secret();
        assert_eq!(w.read(".env"), format!("PORT=2\nAPI_TOKEN={SECRET}\nA=2\nC=3\n"));

        w.run("pari need read .env -- cat .env").refused();
        w.rule("allow bash sed * -> read .env");
        w.run("sed -i s/C=3/C=4/ .env && sed -n p .env").just_runs().says(SECRET).says("C=4");
        w.run("rm .env").ok();
        assert!(!w.exists(".env"));
    });
}

#[test]
fn yes_opens_no_secret() {
    let mut w = World::new(User::Ordinary);
    w.set("OPENAI_API_KEY", SECRET);
    w.write("prod.env", &dotenv());
    for grant in
        ["env OPENAI_API_KEY", "secret OPENAI_API_KEY a.test", "read prod.env", "write prod.env"]
    {
        let line = format!("pari need {grant} -- sh -c 'env; cat prod.env'");
        w.approved(&line).refused().keeps_the_secret();
    }
    w.on_terminal("pari run 'pari need env OPENAI_API_KEY -- printenv OPENAI_API_KEY'")
        .shows("once")
        .answer("o")
        .shows(SECRET);
}

#[test]
fn an_edit_can_be_undone_and_neither_diff_nor_undo_shows_a_line_the_secret() {
    let w = World::new(User::Ordinary);
    w.write(".env", &dotenv());
    w.approved("sed -i s/8000/9000/ .env").just_runs();
    w.run("pari diff").keeps_the_secret();
    w.pari(&["diff"]).says("PORT=9000");
    w.pari(&["undo"]).ok();
    assert_eq!(w.read(".env"), dotenv());

    w.approved("rm .env").ok();
    w.approved("pari diff; pari undo; cat .env").keeps_the_secret();
    w.run("cat .env").keeps_the_secret();
}
