//! Real toolchains, installed in the home as their makers advise. `cargo xtask slow` runs these.

use std::process::Command;

use camino::Utf8Path;

use super::world_in_home;
use crate::world::{Finish, User, World};

fn world() -> World {
    let mut w = world_in_home(User::Ordinary).with_registries();
    w.put_on_path(w.path("~/.local/bin").as_str());
    w.set("PIP_DISABLE_PIP_VERSION_CHECK", "1");
    w
}

fn with_python_tools(names: &str) -> World {
    let w = world();
    w.sh(&format!("python3 -m pip install -q --user --break-system-packages {names}")).ok();
    w
}

#[test]
#[ignore = "slow"]
fn rustup_builds_with_a_toolchain_in_the_home() {
    let mut w = world_in_home(User::Root);
    let toolchain = Utf8Path::new(env!("CARGO")).parent().unwrap().parent().unwrap();
    let rustup = Command::new("sh").args(["-c", "command -v rustup"]).outcome().ok().stdout;
    w.put_on_path(w.path("~/.cargo/bin").as_str());
    w.sh(&format!(
        "mkdir -p ~/.cargo/bin ~/.rustup/toolchains; cd ~/.cargo/bin; cp {} rustup
         ln -s rustup cargo; ln -s rustup rustc; cp -r {toolchain} ~/.rustup/toolchains/own
         rustup default own; cd -; cargo init -q",
        rustup.trim()
    ))
    .ok();
    w.run("cargo run -q").just_runs().prints("Hello, world!");
}

#[test]
#[ignore = "slow"]
fn pipx_and_uv_tools_and_an_outside_environment_work() {
    let mut w = with_python_tools("pipx uv");
    w.sh("pipx install -q cowsay; uv tool install -q pyflakes
          uv venv -q ~/envs/app; VIRTUAL_ENV=~/envs/app uv pip install -q six")
        .ok();
    w.run("cowsay -t moo && pyflakes --version").just_runs().says("moo");
    w.run("pipx install -q pycodestyle && pycodestyle --version").ok();
    w.put_on_path(w.path("~/envs/app/bin").as_str());
    w.run("python -c 'import six; print(six.PY3)'").just_runs().prints("True");
}

#[test]
#[ignore = "slow"]
fn tox_and_a_cache_folder_in_uvs_settings_work() {
    let w = with_python_tools("uv tox tox-uv");
    w.write("~/.config/uv/uv.toml", &format!("cache-dir = '{}'\n", w.path("~/my-cache")));
    w.write(
        "tox.ini",
        "[testenv]\nskip_install = true\ndeps = six\ncommands = python -c 'import six'\n",
    );
    w.run("tox -e py").just_runs().says("congratulations");
    w.run("uv cache dir").just_runs().says("my-cache");
    assert!(!w.exists("~/my-cache"));
}

#[test]
#[ignore = "slow"]
fn pnpm_11_installs_a_program_that_later_commands_find() {
    let w = world();
    w.sh("npm install -s -g --prefix ~/.local node@24 pnpm@11").ok();
    // The host's store then has the packages already.
    w.sh("mkdir ../other; cd ../other; pnpm add cowsay").ok();
    w.run("pnpm add -g cowsay").ok();
    w.run("cowsay moo").just_runs().says("moo");
}

#[test]
#[ignore = "slow"]
fn go_builds_with_the_cache_that_its_settings_name() {
    let w = world();
    w.write("main.go", "package main\nfunc main() { println(\"built\") }\n");
    w.sh("go env -w GOCACHE=$HOME/go-cache; go mod init example.com/app").ok();
    w.run("go run . && go env GOCACHE").just_runs().says("built").says("go-cache");
    w.run("go install . && app").just_runs().says("built");
}

#[test]
#[ignore = "slow"]
fn mise_finds_the_version_that_its_settings_choose() {
    let mut w = world();
    w.set("MISE_OFFLINE", "1");
    w.sh("npm install -s -g --prefix ~/.local @jdxcode/mise
          npm install -s -g --prefix ~/.local/share/mise/installs/node/24.0.0 node@24
          mise use -g node@24.0.0; mise reshim")
        .ok();
    w.put_on_path(w.path("~/.local/share/mise/shims").as_str());
    w.run("node -p process.execPath").ok().says("mise/installs/node/24.0.0");
}

#[test]
#[ignore = "slow"]
fn gradle_keeps_its_state_in_the_private_home_and_reads_the_users_settings() {
    let w = world();
    w.write("~/.gradle/gradle.properties", "greeting=hello\n");
    w.write("build.gradle", "task greet { doLast { println greeting } }\n");
    w.run("gradle --no-daemon --offline -q greet && test -d ~/.gradle/caches").ok().says("hello");
    assert!(!w.exists("~/.gradle/caches"));
}
