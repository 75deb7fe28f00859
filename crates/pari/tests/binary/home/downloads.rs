//! Private caches show the host's downloads and never change them.

use crate::world::{SECRET, User, World, as_each_user};

const CRATE: &str = "~/.cargo/registry/cache/example/a-1.0.0.crate";

#[test]
fn the_hosts_downloads_are_seen_and_cannot_be_changed() {
    as_each_user(|w| {
        w.write("Cargo.toml", "");
        w.write(CRATE, "host");
        w.write("~/.cache/ms-playwright/chromium-1/chrome", "host");
        let before = w.home_digest();
        let files = format!("{CRATE} ~/.cache/ms-playwright/*/chrome");
        w.run_script(&format!("cat {files}")).just_runs().prints("hosthost");
        w.run_script(&format!("for it in {files}; do echo x >> $it && echo changed; done"))
            .prints("");
        w.run_script("cd ~/.cargo && rm -r registry && echo '[alias]' > config.toml").just_runs();
        assert_eq!(w.home_digest(), before);
        w.run(&format!("cat {CRATE}")).prints("host");
    });
}

#[test]
fn a_hook_that_the_host_has_cloned_can_be_built_for_another_python() {
    as_each_user(|w| {
        w.write(".pre-commit-config.yaml", "");
        w.write("~/.cache/pre-commit/repo1/py_env-python3.12/tool", "built on the host\n");
        w.write("~/.cache/pre-commit/repo1/src/hook.egg-info/PKG-INFO", "");
        w.write_program("~/.cache/pre-commit/repo1/check", "#!/bin/sh\necho checked");
        let before = w.home_digest();
        w.run_script(
            "set -e; cd ~/.cache/pre-commit/repo1; cat py_env-python3.12/tool; ./check
             mkdir py_env-python3.13; echo new > src/hook.egg-info/PKG-INFO",
        )
        .just_runs()
        .prints("built on the host\nchecked");
        assert_eq!(w.home_digest(), before);
    });
}

#[test]
fn cargos_home_shows_no_credential_by_any_path() {
    as_each_user(|w| {
        w.set("CARGO_HOME", w.path("~/moved").as_str());
        w.write("Cargo.toml", "");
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
cache = os.path.expanduser('~/.cache'); os.makedirs(cache, exist_ok=True)
print('left' in os.listdir(cache), '.local/pari' in os.environ['PATH'])";
        w.write("../bin/aws", &format!("#!/usr/bin/env python3\n{program}"));
        w.sh("chmod +x ../bin/aws").ok();
        w.rule("allow bash aws *");
        w.run(
            "it=$(python3 -m site --user-site); mkdir -p $it ~/.cache/left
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
    w.run("cd $PYTHONUSERBASE/bin; echo 'mkdir -p ~/.npm/x ~/.newtool && echo linted' > linter; chmod +x *")
        .just_runs();
    w.pari(&["run", "--yes", "git commit --allow-empty -m x"]).just_runs().says("linted");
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

#[test]
fn a_tool_whose_folder_is_outside_the_home_gets_a_private_one() {
    as_each_user(|w| {
        w.write_program("../bin/cargo-home/bin/tool", "#!/bin/sh\necho ran");
        w.write("../bin/cargo-home/config.toml", "[build]\n");
        w.set("CARGO_HOME", w.root.join("bin/cargo-home").as_str());
        w.set("GOCACHE", "/usr/share/go-cache");
        w.run_script(
            "cd $CARGO_HOME; touch .lock; cat config.toml; bin/tool; echo ${GOCACHE-usual}",
        )
        .just_runs()
        .prints("[build]\nran\nusual");
        assert!(!w.exists("../bin/cargo-home/.lock"));
    });
}

#[test]
fn what_an_install_takes_from_the_host_is_there_for_the_rest_of_its_line() {
    let w = World::new(User::Ordinary);
    w.write("~/.cache/uv/archive-v0/a", "host");
    w.write_program("../bin/uv", "#!/bin/sh\n");
    w.run("uv sync && cat ~/.cache/uv/archive-v0/a").ok().prints("host");
}
