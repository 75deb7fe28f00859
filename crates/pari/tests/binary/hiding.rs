//! `.env` files, path and variable rules, and what is left of a hidden file's settings.

use crate::world::{SECRET, User, World, as_each_user};

#[test]
fn untracked_dotenv_files_are_hidden_and_templates_and_tracked_ones_are_not() {
    as_each_user(|w| {
        w.write(".env.test", "tracked\n");
        w.sh("git add .env.test && git commit -qm x").ok();
        w.write(".env.example", "template\n");
        for file in [".env", ".env.local", "apps/web/.env"] {
            w.write(file, SECRET);
        }
        w.run("cat .env.test .env.example").just_runs().prints("tracked\ntemplate");
        w.run("grep -r made-up .; cp .env copy; cat copy; mv .en[v] moved; cat moved; rm copy")
            .keeps_the_secret()
            .says("apps/web/.env is hidden");
        assert_eq!(w.read(".env"), SECRET);

        w.pari(&["run", "--yes", "git add -A && git ls-files"])
            .prints(".env.example\n.env.test\nREADME");
        w.rule("allow read .env");
        w.run("cat .env").just_runs().prints(SECRET);
        w.run("cat .env.local").keeps_the_secret();
    });
}

#[test]
fn a_dotenv_that_a_command_made_is_seen_until_the_user_changes_it() {
    as_each_user(|w| {
        w.run("echo A=1 > .env").just_runs();
        w.run("echo B=2 >> .env").just_runs();
        w.run("cat .env").just_runs().prints("A=1\nB=2");
        w.write(".env", SECRET);
        w.run("cat .env").keeps_the_secret().says(".env is hidden");
    });
}

#[test]
fn a_commands_read_and_env_grants_are_its_own() {
    as_each_user(|w| {
        w.write(".env", "file\n");
        w.write("show", "grep -v '#' .env; echo ${API_TOKEN:-none}");
        w.set("API_TOKEN", "variable");
        w.rule("allow bash sh show -> read .env, env API_TOKEN");
        w.run("sh show; bash show | cut -c-15").prints("file\nvariable\npariplaceholder");
        w.rule("allow env API_TOKEN");
        w.run("bash show").prints("variable");
        w.rule("deny env API_TOKEN");
        w.run("bash show").prints("none");
    });
}

#[test]
fn path_rules_open_and_close_folders() {
    as_each_user(|w| {
        w.write("secrets/deep/key", SECRET);
        w.write("certs/site.pem", SECRET);
        w.write("~/out/kept/file", "");
        w.write("script", "grep -r made-up .; touch ~/out/new ~/out/kept/new ~/new");
        w.run("sh script").says(SECRET);
        for rule in [
            "deny read secrets/**",
            "deny read **/*.pem",
            "allow write ~/out",
            "deny write ~/out/kept",
        ] {
            w.rule(rule);
        }
        w.run("sh script").keeps_the_secret();
        let made = ["~/out/new", "~/out/kept/new", "~/new"].map(|file| w.exists(file));
        assert_eq!(made, [true, false, false]);
    });
}

#[test]
fn a_hidden_files_harmless_settings_still_apply() {
    let w = World::new(User::Ordinary);
    w.write(
        "~/.npmrc",
        &format!("registry=http://mirror.test/\r\n//mirror.test/:_authToken={SECRET}"),
    );
    w.write(
        "~/.config/pip/pip.conf",
        &format!("[global]\nindex-url = http://me:{SECRET}@mirror.test/\n"),
    );
    w.write("show", "cat ~/.npmrc ~/.config/pip/pip.conf");
    w.run("npm config get registry; pip config get global.index-url; sh show")
        .just_runs()
        .says("http://mirror.test/\n")
        .keeps_the_secret();
    w.rule("allow bash sh show -> read ~/.npmrc");
    w.run("sh show").says(&format!("_authToken={SECRET}"));
}

#[test]
fn the_users_authorities_stay_named_and_readable() {
    let mut w = World::new(User::Ordinary);
    w.write("~/company.pem", "-----BEGIN CERTIFICATE-----\nY29tcGFu\n-----END CERTIFICATE-----\n");
    let names = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO"];
    names.iter().for_each(|name| w.set(name, w.path("~/company.pem").as_str()));
    w.run(&format!("cat ${} | grep -c ^Y29tcGFu$", names.join(" $"))).just_runs().prints("4");
}

#[test]
fn a_dotenv_stays_hidden_from_a_linked_work_tree_and_from_a_nested_repository() {
    let w = World::new(User::Ordinary);
    w.write(".env", SECRET);
    w.sh("git worktree add -q ../linked; git worktree add -q .trees/inner; mkdir -p sub/.git").ok();
    let file = w.path(".env");
    for folder in ["../linked", ".trees/inner", "sub"] {
        w.sh(&format!("cd {folder}; pari run 'cat {file}'")).says("is hidden").keeps_the_secret();
    }
    w.sh(&format!("cd ../linked; pari rules add 'allow read {file}'; pari run 'cat {file}'"))
        .says(SECRET);
}
