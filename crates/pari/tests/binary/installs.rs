//! Real installs from real registries, each followed by work without network. No other test reaches
//! a registry. `cargo xtask slow` runs the ignored ones.

use crate::world::{User, World};

const PACKAGE: &str = r#"{"name": "app", "version": "1.0.0", "scripts": {"test": "node test.js"}}"#;
const USES_IS_ODD: &str = "console.log(require('is-odd')(3))";
const USES_SIX: &str = "python3 -c 'import six; print(six.PY3)'";

fn world() -> World {
    World::new(User::Ordinary).with_registries()
}

fn node_project() -> World {
    let w = world();
    w.write("package.json", PACKAGE);
    w.write("test.js", USES_IS_ODD);
    w
}

/// Gives the host a tool, outside the home and the project.
fn install_on_host(w: &mut World, script: &str) {
    w.sh(&format!("cd ..; mkdir tools; export HOME=$PWD/tools; {script}")).ok();
    w.put_on_path(w.root.join("tools/bin").as_str());
}

fn with_python_tool(tool: &str) -> World {
    let mut w = world();
    let link = format!("mkdir tools/bin; ln -s ../venv/bin/{tool} tools/bin");
    install_on_host(
        &mut w,
        &format!("python3 -m venv ~/venv; ~/venv/bin/pip -q install {tool}; {link}"),
    );
    let project = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.9'\n";
    w.write("pyproject.toml", &format!("{project}[tool.poetry]\npackage-mode = false\n"));
    w
}

fn with_node_tool(tool: &str) -> World {
    let mut w = node_project();
    install_on_host(&mut w, &format!("npm install --global --prefix tools {tool}"));
    w
}

#[test]
fn pip_installs_with_no_environment_and_in_one() {
    let w = world();
    let before = w.home_digest();
    w.run("pip install -q cowsay").just_runs();
    w.run("cowsay -t moo").just_runs().says("moo");
    w.sh("python3 -c 'import cowsay'").fails();

    w.run("python3 -m venv .venv && source .venv/bin/activate && pip install -q six").just_runs();
    w.run(&format!(".venv/bin/{USES_SIX}")).just_runs().prints("True");
    assert_eq!(w.home_digest(), before);

    w.rule("deny package-network");
    w.run(".venv/bin/pip install idna").fails().says("`package-network` rule forbids");
}

#[test]
fn npm_installs_runs_scripts_and_uses_the_hosts_cache_offline() {
    let w = node_project();
    w.sh("mkdir ../other; cd ../other; echo {} > package.json; npm install is-odd").ok();
    let before = w.home_digest();
    w.rule("deny package-network");
    w.run("npm install is-even").fails().says("`package-network` rule forbids");
    w.run("npm install is-odd && npm test").just_runs().says("true");

    w.pari(&["rules", "remove", "deny package-network"]).ok();
    w.run("npm pkg set scripts.postinstall='cat ~/.ssh/* > seen; true' && npm i is-even && npm ci")
        .just_runs();
    assert_eq!(w.read("seen"), "");
    w.run("npm i -g semver && semver -i 1.2.3").just_runs().says("1.2.4");
    assert_eq!(w.home_digest(), before);
}

#[test]
fn cargo_shares_downloads_and_builds_with_the_host() {
    let w = World::with_rust().with_registries();
    w.sh("cargo init -q --name app && cargo add -q itoa && cargo build -q").ok();
    let before = w.home_digest();
    w.run("cargo build").just_runs().never_says("Compiling");
    w.sh("rm -r Cargo.lock target").ok();
    w.run("cargo test").just_runs().says("Compiling itoa");

    w.run("echo 'ryu = \"1\"' >> Cargo.toml; cargo build").just_runs().says("Compiling ryu");
    w.run("cargo fetch & cargo fetch; wait").just_runs();
    w.run("cargo install --debug --path . && cargo test").just_runs();
    w.run("app").just_runs().prints("Hello, world!");
    assert_eq!(w.home_digest(), before);
    w.sh("cargo build -q && pari run 'cargo build'").just_runs().never_says("Compiling");
}

#[test]
fn cargo_builds_a_git_dependency_from_the_hosts_checkout() {
    let w = World::with_rust();
    w.sh("cargo new -q --lib ../two && git -C ../two add . && git -C ../two commit -qm x
          cargo init -q --name app && cargo add -q --git file://$PWD/../two && cargo fetch -q
          mv ../two ../moved")
        .ok();
    let before = w.home_digest();
    w.run("cargo build").just_runs().says("Compiling two");
    w.sh("mv ../moved ../two; cd ../two; echo >> src/lib.rs; git commit -qam y").ok();
    w.run("cargo update && cargo build").just_runs().says("Compiling two");
    assert_eq!(w.home_digest(), before);
}

#[test]
fn an_install_ends_well_though_it_cannot_set_hooks_up() {
    let w = World::new(User::Ordinary);
    w.write("prepare", "git config core.hooksPath .husky || true");
    w.write("package.json", r#"{"scripts": {"prepare": "sh prepare"}}"#);
    w.run("npm install --offline").ok().says("pari: blocked a write to .git");
}

#[test]
fn an_install_leaves_husky_out_once_its_hooks_are_in_force() {
    let w = World::new(User::Ordinary);
    w.write("prepare", r#"[ "$HUSKY" = 0 ] || git config core.hooksPath .husky/_ || true"#);
    w.write("package.json", r#"{"scripts": {"prepare": "sh prepare"}}"#);
    w.write(".husky/pre-commit", "");
    w.script(
        "../bin/npx",
        "mkdir .husky/_ && touch .husky/_/h && git config core.hooksPath .husky/_",
    );
    let step = "pari run --yes 'npx husky'";
    w.run("npm install --offline").ok().says("run `npx husky` by itself").says(step);
    w.run("npx husky").refused();
    w.sh(step).just_runs();
    w.sh("git config core.hooksPath").prints(".husky/_");
    w.run("npm install --offline").just_runs();
}

#[test]
#[ignore = "slow"]
fn uv_installs_and_uses_the_hosts_cache_offline() {
    let mut w = with_python_tool("uv");
    w.set("UV_PYTHON_DOWNLOADS", "never");
    w.sh("uv add -q six; rm -r .venv").ok();
    let before = w.home_digest();
    w.rule("deny package-network");
    w.run(&format!("uv sync && uv run {USES_SIX}")).just_runs().prints("True");
    w.run("uv add idna").fails().says("cache");

    w.pari(&["rules", "remove", "deny package-network"]).ok();
    w.run("uv add idna && uv pip install cowsay && uv run python -c 'import idna'").just_runs();
    w.pari(&["run", "--yes", "uv tool install cowsay"]).just_runs();
    w.run("cowsay -t moo").just_runs().says("moo");
    assert_eq!(w.home_digest(), before);
}

#[test]
#[ignore = "slow"]
fn poetry_installs_into_an_environment_that_lasts() {
    let w = with_python_tool("poetry");
    let before = w.home_digest();
    w.run("poetry add six && poetry install").just_runs();
    w.run(&format!("poetry run {USES_SIX}")).just_runs().prints("True");
    assert_eq!(w.home_digest(), before);
}

#[test]
#[ignore = "slow"]
fn pnpm_needs_no_store_in_the_project() {
    let w = with_node_tool("pnpm@10");
    let before = w.home_digest();
    w.run("pnpm add is-odd").just_runs();
    w.run("pnpm test").just_runs().says("true");
    w.run("pnpm add -g semver && semver -i 1.2.3").just_runs().says("1.2.4");
    assert!(!w.exists(".pnpm-store") && !w.exists("node_modules/.pnpm-store"));
    assert_eq!(w.home_digest(), before);
}

#[test]
#[ignore = "slow"]
fn pnpm_carries_on_from_the_hosts_store_and_back() {
    let w = with_node_tool("pnpm@10");
    w.sh("pnpm add is-odd").ok();
    let before = w.home_digest();
    w.run("pnpm add is-even").just_runs();
    w.rule("deny package-network");
    w.run("rm -r node_modules && pnpm install && pnpm test").just_runs().says("true");
    assert_eq!(w.home_digest(), before);
    w.sh("pnpm add semver && pnpm test").ok().says("true");
    w.pari(&["rules", "remove", "deny package-network"]).ok();
    w.run("pnpm add -g semver && semver -i 1.2.3").just_runs().says("1.2.4");
    w.run("pnpm dlx semver -i 1.2.3").just_runs().says("1.2.4");
}

#[test]
#[ignore = "slow"]
fn yarn_installs_and_uses_the_hosts_cache_offline() {
    let w = with_node_tool("yarn@1");
    w.sh("yarn add is-odd; rm -r node_modules").ok();
    let before = w.home_digest();
    w.run("yarn --offline && yarn -s test").just_runs().says("true");
    w.run("yarn add is-even && node -e \"require('is-even')\"").just_runs();
    assert_eq!(w.home_digest(), before);
}

#[test]
fn commands_that_are_no_install_download_what_they_need() {
    let w = node_project();
    w.write("Makefile", "all:\n\tpip3 -q install --target site six\n");
    w.run("npx -y semver -i 1.2.3 && npm view ms name && make -s").just_runs().says("1.2.4\nms");
    w.pari(&["doctor"]).says("learned from npm").says("learned from pip");
}

#[test]
#[ignore = "slow"]
fn uv_and_tox_work_in_a_fresh_project() {
    let w = with_python_tool("uv");
    let project = "[project]\nname = 'app'\nversion = '1'\ndependencies = ['six', 'idna']\n";
    w.write("pyproject.toml", project);
    w.write("app.py", "");
    w.write(
        "tox.ini",
        &format!("[testenv]\ncommands = {}\n", USES_SIX.replace("python3", "python")),
    );
    w.run(&format!("uv run {USES_SIX}")).just_runs().prints("True");
    w.run("uv remove idna && uv lock && uv build && uv tool run tox -e py")
        .just_runs()
        .says("True");
}

#[test]
#[ignore = "slow"]
fn each_javascript_manager_adds_and_removes_a_package() {
    for (package, manager) in [
        ("@yarnpkg/cli-dist@4", "yarn"),
        ("pnpm@12 --allow-scripts=pnpm", "pn"),
        ("bun@1 --allow-scripts=bun", "bun"),
        ("corepack@0.34", "corepack pnpm@10"),
    ] {
        let w = with_node_tool(package);
        w.run(&format!("{manager} add is-odd ms && {manager} remove ms")).just_runs();
        w.run(&format!("{manager} run test")).just_runs().says("true");
    }
}

/// It opens a tunnel for each request, and this Node drops one that is answered too soon.
#[test]
#[ignore = "slow"]
fn pnpm_10_installs_many_packages_on_node_24() {
    let w = with_node_tool("pnpm@10 node-linux-$(node -p process.arch)@24");
    w.run("node --version && pnpm add express").just_runs().says("v24.");
}

#[test]
#[ignore = "slow"]
fn a_dependencys_install_script_runs_and_its_program_works() {
    let w = node_project();
    w.run("npm install --foreground-scripts esbuild").just_runs().says("install.js");
    w.run("npx esbuild --minify test.js").just_runs().says("is-odd");
}

#[test]
#[ignore = "slow"]
fn pytest_runs_processes_and_an_event_loop() {
    let w = world();
    w.write(
        "test_it.py",
        "import asyncio, multiprocessing
def test_processes():
    for method in ['fork', 'forkserver', 'spawn']:
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
def test_loop():
    async def main():
        server = await asyncio.start_server(lambda _, out: out.write(b'hi\\n'), 'localhost', 8123)
        reader, _ = await asyncio.open_connection('localhost', 8123)
        return await asyncio.to_thread(bytes, await reader.readline())
    assert asyncio.run(main()) == b'hi\\n'
",
    );
    w.run("pip install -q pytest && pytest -q").just_runs().says("2 passed");
}

#[test]
#[ignore = "slow"]
fn paris_own_unit_tests_pass_in_a_sandbox() {
    let w = World::with_rust().with_registries();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    w.sh(&format!("tar -C '{source}' --exclude ./target --exclude ./.git -c . | tar -x")).ok();
    w.run("cargo fetch --locked").just_runs();
    // A build from nothing can take longer than the harness waits.
    let line = "cargo test --workspace --lib --locked";
    crate::world::Finish::outcome(&mut w.command(&["pari", "run", line])).just_runs();
}
