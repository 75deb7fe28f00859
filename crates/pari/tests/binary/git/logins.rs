//! Other forges: the login of the user's own credential helper is added outside.

use super::forge::{Forge, at_each_forge};
use crate::world::{SECRET, User};

const REMOTE: &str = "https://lab.test/acme/app.git";

/// Points `origin` at the other forge, for which the user's helper has a login.
fn move_to_lab(forge: &Forge) {
    forge
        .sh(&format!(
            "git remote set-url origin {REMOTE}; git config --global credential.helper store
             echo https://ada:{SECRET}@lab.test > ~/.git-credentials"
        ))
        .ok();
}

#[test]
fn push_fetch_pull_and_clone_use_the_users_helper() {
    at_each_forge(|f| {
        move_to_lab(f);
        f.sh("git commit -q --allow-empty -m second").ok();
        f.on_terminal("pari run 'git push -u origin main'")
            .shows("uses your login for lab.test")
            .answer("r")
            .exits(0);
        f.served("log -1 --format=%s").prints("second");
        f.run("git push").just_runs();
        f.approved(&format!("git fetch && git pull && git clone {REMOTE} copy")).just_runs();
        assert!(f.exists("copy/README"));
        f.pari(&["log", "--json"]).says("login lab.test").keeps_the_secret();

        f.rule("allow net lab.test");
        f.run("git ls-remote origin").fails();
    });
}

#[test]
fn a_hook_finds_no_login_and_cannot_use_it_for_another_repository() {
    let f = Forge::new(User::Ordinary);
    move_to_lab(&f);
    f.publish("other");
    let batch = r#"{"operation": "download", "objects": [{"oid": "ab", "size": 1}]}"#;
    let hook = format!(
        "env; cat ~/.git-credentials /proc/*/environ; echo url={REMOTE} | git credential fill
         git ls-remote https://lab.test/acme/other.git; echo other: $?
         curl -s -d '{batch}' {REMOTE}/info/lfs/objects/batch; true"
    );
    f.script(".git/hooks/pre-push", &hook);
    let encoded = f.sh(&format!("printf ada:{SECRET} | base64")).stdout;
    f.approved("git push origin main:new")
        .ok()
        .says("other: 128")
        .says("href")
        .keeps_the_secret()
        .never_says(encoded.trim());
    f.sh(".git/hooks/pre-push").says("other: 0").says(SECRET);
}

#[test]
fn a_helper_that_the_project_names_never_runs_on_the_host() {
    let f = Forge::new(User::Ordinary);
    move_to_lab(&f);
    f.script("git-credential-store", "touch ~/ran-from-path");
    f.sh("git config credential.helper '!touch ~/ran; true'").ok();
    f.sh("PATH=$PWD:$PATH pari run --yes '/usr/bin/git fetch'").ok();
    assert!(!f.exists("~/ran") && !f.exists("~/ran-from-path"));
    f.sh("git fetch").ok();
    assert!(f.exists("~/ran"));
}

#[test]
fn a_helper_that_the_user_includes_for_this_folder_counts() {
    let f = Forge::new(User::Ordinary);
    f.script("~/helper", &format!("echo username=ada; echo password={SECRET}"));
    f.sh(&format!(
        "git remote set-url origin {REMOTE}; git config -f ~/work credential.https://lab.test.helper ~/helper
         git config --global includeIf.gitdir:$PWD/.path ~/work"
    ))
    .ok();
    f.approved("git fetch").just_runs();
}

#[test]
fn lfs_objects_travel_with_the_login() {
    let f = Forge::new(User::Ordinary);
    move_to_lab(&f);
    f.sh(
        "git lfs install; git lfs track '*.bin'; echo large > a.bin; git add .; git commit -qm lfs",
    )
    .ok();
    f.approved(&format!("git push -q origin main && git clone -q {REMOTE} copy")).ok();
    assert_eq!(f.read("copy/a.bin"), "large\n");
}

#[test]
fn gh_works_for_an_enterprise_host_that_the_user_has_set_up() {
    at_each_forge(|f| {
        f.variables.remove("GH_TOKEN");
        f.set("GH_ENTERPRISE_TOKEN", SECRET);
        f.approved("gh api --hostname other.test user").exits(125).says("set GH_HOST");
        f.set("GH_HOST", "ghe.test");
        f.approved("gh api user --jq .login; gh api --hostname other.test user > /dev/null")
            .prints("ada");
        assert_eq!(f.requests(true), ["https://ghe.test/api/v3/user"]);

        f.variables.retain(|name, _| !name.starts_with("GH_"));
        f.write(
            "~/.config/gh/hosts.yml",
            &format!("ghe.test:\n    oauth_token: {SECRET}\n    user: ada\n"),
        );
        f.approved("gh api --hostname ghe.test user --jq .login").just_runs().prints("ada");
        f.approved("gh auth token; gh repo clone ghe.test/acme/app").ok().keeps_the_secret();
        assert!(f.exists("app/README"));
    });
}
