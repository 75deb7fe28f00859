//! Caches are private, last between commands, show the host's downloads and never change them.

use crate::world::{SECRET, User, World, as_each_user};

const CRATE: &str = "~/.cargo/registry/cache/example/a-1.0.0.crate";

#[test]
fn caches_last_until_cleaned_and_stay_in_their_project() {
    as_each_user(|w| {
        let before = w.home_digest();
        let folders = "$XDG_CACHE_HOME $XDG_STATE_HOME $CARGO_HOME $npm_config_cache $GOMODCACHE";
        w.run(&format!("for it in {folders}; do mkdir -p $it && echo -n x > $it/kept; done"))
            .just_runs();
        let read = format!("for it in {folders}; do cat $it/kept; done");
        w.run_in_session(&read).just_runs().prints("xxxxx");
        w.sh(&format!("mkdir ../other; cd ../other; pari run '{read}'")).prints("");
        w.pari(&["clean"]).ok();
        w.run(&read).prints("");
        assert_eq!(w.home_digest(), before);
    });
}

#[test]
fn the_hosts_downloads_are_seen_and_cannot_be_changed() {
    as_each_user(|w| {
        w.write("Cargo.toml", "");
        w.write(CRATE, "host");
        w.write("~/.cargo/bin/tool", "host");
        w.write("~/.cache/ms-playwright/chromium-1/chrome", "host");
        let before = w.home_digest();
        let files = format!("{CRATE} ~/.cargo/bin/tool $XDG_CACHE_HOME/ms-playwright/*/chrome");
        w.run(&format!("cat {files}")).just_runs().prints("hosthosthost");
        w.run(&format!("for it in {files}; do echo x >> $it && echo changed; done")).prints("");
        w.run("cd ~/.cargo && rm -r registry && echo '[alias]' > config.toml").just_runs();
        assert_eq!(w.home_digest(), before);
        w.run(&format!("cat {CRATE}")).prints("host");
    });
}

#[test]
fn cargos_home_shows_no_credential_by_any_path() {
    as_each_user(|w| {
        w.set("CARGO_HOME", w.path("~/moved").as_str());
        w.write("~/moved/registry/CACHEDIR.TAG", "host");
        w.write("~/moved/credentials.toml", &format!("[registry]\ntoken = '{SECRET}'\n"));
        w.write("~/dotfiles/cargo", &format!("[registry]\ntoken = '{SECRET}'\ndefault = 'ours'\n"));
        w.sh("ln -s ../dotfiles/cargo ~/moved/config.toml").ok();
        let search = "sh -c 'grep -Rh . $CARGO_HOME /run/pari/host'";
        w.run(search).keeps_the_secret().says("default = 'ours'").says("host");

        w.rule("allow read ~/moved/credentials.toml");
        w.run(search).says(SECRET);
    });
}

#[test]
fn a_denied_download_is_not_shown_a_second_time() {
    let w = World::new(User::Ordinary);
    w.write("Cargo.toml", "");
    w.write("~/.cargo/registry/index/ours/config.json", SECRET);
    w.rule("deny read ~/.cargo/registry/index/ours");
    let search = "sh -c 'grep -Rh . ~/.cargo /run/pari/host'";
    w.run(search).keeps_the_secret();
    w.pari(&["rules", "remove", "deny read ~/.cargo/registry/index/ours"]).ok();
    w.run(search).says(SECRET);
}

#[test]
fn a_cache_that_commands_can_write_anyway_is_left_alone() {
    let mut w = World::new(User::Ordinary);
    w.set("GOCACHE", w.path("go-cache").as_str());
    w.write("~/.cargo/env", "");
    w.rule("allow write ~/.cargo");
    w.run("mkdir $GOCACHE ~/.cargo/made").just_runs();
    assert!(w.exists("go-cache") && w.exists("~/.cargo/made"));
}

#[test]
fn python_sees_the_hosts_user_site_and_its_own() {
    as_each_user(|w| {
        let add =
            |name| format!("it=$(python3 -m site --user-site); mkdir -p $it; touch $it/{name}.py");
        w.sh(&add("hosts")).ok();
        w.run(&add("own")).just_runs();
        w.run("python3 -c 'import hosts, own'").just_runs();
        w.sh("python3 -c 'import own'").fails();
    });
}

#[test]
fn a_program_with_a_credential_loads_nothing_from_the_caches() {
    as_each_user(|w| {
        let program = "import os; print(os.listdir(os.path.expanduser('~/.aws')))
cache = os.environ['XDG_CACHE_HOME']; os.makedirs(cache, exist_ok=True)
print('left' in os.listdir(cache), '/run/pari/cache' in os.environ['PATH'])";
        w.write("../bin/aws", &format!("#!/usr/bin/env python3\n{program}"));
        w.sh("chmod +x ../bin/aws").ok();
        w.rule("allow bash aws *");
        w.run(
            "it=$(python3 -m site --user-site); mkdir -p $it $XDG_CACHE_HOME/left
             echo 'print(\"own code\")' > $it/usercustomize.py; python3 -c ''",
        )
        .prints("own code");
        w.run("aws s3 ls").just_runs().prints("['credentials']\nFalse False");
    });
}

#[test]
fn a_git_hook_has_the_caches_and_what_was_installed() {
    let w = World::new(User::Ordinary);
    w.write(".git/hooks/pre-commit", "#!/bin/sh\nlinter\n");
    w.sh("chmod +x .git/hooks/pre-commit").ok();
    w.run("cd $PYTHONUSERBASE/bin; echo 'mkdir $npm_config_cache && echo linted' > linter; chmod +x *")
        .just_runs();
    w.pari(&["run", "--yes", "git commit --allow-empty -m x"]).just_runs().says("linted");
}

#[test]
fn a_command_that_spoils_the_caches_stops_no_later_one() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir ~/.cargo").ok();
    w.run("cd ~/.cargo; mkdir config.toml; touch bin; chmod 0 . /run/pari/cache").just_runs();
    w.write("~/.cargo/config.toml", "a");
    w.write("~/.cargo/bin/tool", "b");
    w.run("mkdir $XDG_CACHE_HOME && cat ~/.cargo/config.toml ~/.cargo/bin/*")
        .just_runs()
        .prints("ab");
}

#[test]
fn many_first_commands_can_start_at_once() {
    let w = World::new(User::Ordinary);
    w.write("Cargo.toml", "");
    w.write(CRATE, "x");
    w.sh(&format!("for _ in $(seq 8); do pari run 'cat {CRATE}' & done; wait"))
        .just_runs()
        .prints("xxxxxxxx");
}
