//! Everyday tools work with no rule, no network and no note. `cargo xtask slow` runs the ignored ones.

use crate::world::{User, World, as_each_user};

const SERVER: &str = "require('http').createServer((_, it) => it.end('<p>served</p>'))
    .listen(3000, 'localhost', () => require('fs').writeFileSync('up', ''))";
const START_SERVER: &str = "node server.js & until [ -e up ]; do sleep 0.05; done";

#[test]
fn a_node_server_and_its_client_meet_on_localhost() {
    as_each_user(|w| {
        w.write("server.js", SERVER);
        w.write(
            "client.js",
            "fetch('http://localhost:3000').then(it => it.text()).then(console.log)",
        );
        w.write("package.json", r#"{"scripts": {"test": "node client.js"}}"#);
        w.run(&format!("{START_SERVER}; npm test && curl -s localhost:3000"))
            .just_runs()
            .says("<p>served</p>\n<p>served</p>");
    });
}

#[test]
fn python_has_processes_sockets_and_scratch_folders() {
    as_each_user(|w| {
        w.write(
            "work.py",
            "import asyncio, multiprocessing, os, pty, socket, tempfile
if __name__ == '__main__':
    with multiprocessing.get_context('forkserver').Pool(2) as pool:
        print(pool.map(abs, [-1]), asyncio.run(asyncio.to_thread(abs, -2)), tempfile.gettempdir())
    socket.socket(socket.AF_UNIX).bind(os.environ['XDG_RUNTIME_DIR'] + '/socket')
    pty.openpty()
",
        );
        w.run("python3 work.py").just_runs().prints("[1] 2 /tmp");
    });
}

#[test]
fn tmux_runs_inside() {
    as_each_user(|w| {
        w.set("SHELL", "/bin/bash");
        w.set("TMUX", "/tmp/tmux-0/default,1,0");
        w.run(
            "tmux new -d && tmux send-keys 'echo $((6 * 7))' Enter
             until tmux capture-pane -p | grep -x 42; do sleep 0.05; done; tmux kill-server",
        )
        .just_runs()
        .prints("42");
    });
}

#[test]
fn a_toolchain_works_behind_a_version_managers_shims() {
    let mut w = World::new(User::Ordinary);
    // As pyenv does it: pip makes new shims after an install, and fails if it cannot.
    w.write(
        "~/.pyenv/shims/pip",
        "#!/bin/bash\n~/.pyenv/versions/$(<~/.pyenv/version)/pip && pyenv-rehash",
    );
    w.write("~/.pyenv/shims/pyenv-rehash", "#!/bin/sh\ntouch ~/.pyenv/shims/.lock");
    w.write("~/.pyenv/versions/3/pip", "#!/bin/sh\necho installed");
    w.write("~/.pyenv/version", "3");
    w.sh("chmod -R +x ~/.pyenv").ok();
    w.put_on_path(w.path("~/.pyenv/shims").as_str());
    w.run("pip install x").just_runs().prints("installed");
}

#[test]
fn nvm_meets_no_prefix_though_an_install_has_one() {
    let mut w = World::new(User::Ordinary);
    w.set("NVM_DIR", w.path("~/.nvm").as_str());
    w.write("tool/package.json", r#"{"name": "tool", "version": "1.0.0", "bin": "main.js"}"#);
    w.write("tool/main.js", "#!/usr/bin/env node\nconsole.log(process.env.npm_config_prefix)");
    w.run("npm install -s -g --offline ./tool && tool").just_runs().prints("undefined");
    w.run("cd tool && npm link -s --offline && npm ls -g").just_runs().says("tool@1.0.0");
    w.run("npm unlink -s -g --offline tool && ! command -v tool").just_runs();
}

#[test]
fn a_change_to_the_users_npm_settings_gets_a_note() {
    let w = World::new(User::Ordinary);
    w.write("~/.npmrc", "fund=false\n");
    w.run("npm config set save-exact true").fails().says("blocked a change to ~/.npmrc");
    w.run("npm config set --location project save-exact true").just_runs();
    assert_eq!(w.read("~/.npmrc"), "fund=false\n");
}

#[test]
fn a_refusal_that_offers_no_rule_names_another_way() {
    let w = World::new(User::Ordinary);
    w.run("echo x >> .git/config").refused().says("the user can run it outside pari");
    w.run("git tag v1").refused().never_says("outside pari");
}

#[test]
fn a_variable_can_carry_the_address_of_the_lines_own_server() {
    let w = World::new(User::Ordinary);
    w.write("page", "served");
    w.write("address", "http://127.0.0.1:8000");
    let serve = "python3 -m http.server 8000 >/dev/null 2>&1 &";
    let fetch = "curl -s --retry 30 --retry-connrefused --retry-delay 1 $BASE/page";
    w.run(&format!("{serve} BASE=http://localhost:8000; {fetch}")).just_runs().prints("served");
    let unnamed = format!("{serve} BASE=$(cat address); {fetch}");
    w.pari(&["run", "--approval", "never", &unnamed]).just_runs().prints("served");
    w.run("BASE=http://localhost.example.com; curl $BASE")
        .refused()
        .says("net localhost.example.com");
}

#[test]
#[ignore = "slow"]
fn go_tests_with_a_module_that_the_host_downloaded() {
    let mut w = World::new(User::Ordinary);
    w.set("GOFLAGS", "-mod=mod");
    w.set("GONOSUMDB", "example.com");
    w.write("../source/example.com/two@v1.0.0/two.go", "package two\nconst Two = 2\n");
    w.write("../modules/example.com/two/@v/v1.0.0.mod", "module example.com/two\n");
    w.write("../modules/example.com/two/@v/v1.0.0.info", r#"{"Version": "v1.0.0"}"#);
    w.write("go.mod", "module app\ngo 1.19\nrequire example.com/two v1.0.0\n");
    w.write(
        "app_test.go",
        "package app\nimport (\"testing\"; \"example.com/two\")
         func TestTwo(t *testing.T) { if two.Two != 2 { t.Fail() } }",
    );
    w.write("~/.netrc", "machine example.com password x\n");
    w.sh("(cd ../source; python3 -c 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], \"w\").write(sys.argv[2])' \
            ../modules/example.com/two/@v/v1.0.0.zip example.com/two@v1.0.0/two.go)
          GOPROXY=file://$PWD/../modules go mod download example.com/two")
        .ok();
    let before = w.home_digest();
    w.run("go vet && go test ./...").just_runs().says("ok");
    w.run("go test ./...").just_runs().says("(cached)");
    assert_eq!(w.home_digest(), before);
    w.pari(&["clean"]).ok();
}

#[test]
#[ignore = "slow"]
fn maven_builds_from_the_hosts_cache() {
    let w = World::new(User::Ordinary);
    // The distribution's own repository stands in for what the host has downloaded.
    w.sh("mkdir ~/.m2; cp -rL /usr/share/maven-repo ~/.m2/repository 2>/dev/null || true").ok();
    let plugins = "~/.m2/repository/org/apache/maven/plugins";
    let version = w.sh(&format!("ls {plugins}/maven-compiler-plugin | head -1")).ok().stdout;
    w.write("src/main/java/App.java", "class App {}");
    w.write(
        "pom.xml",
        "<project><modelVersion>4.0.0</modelVersion>
         <groupId>test</groupId><artifactId>app</artifactId><version>1</version></project>",
    );
    let before = w.home_digest();
    let goal = format!("org.apache.maven.plugins:maven-compiler-plugin:{}:compile", version.trim());
    w.run(&format!("mvn -B {goal}")).just_runs();
    assert!(w.exists("target/classes/App.class"));
    assert_eq!(w.home_digest(), before);
}

#[test]
#[ignore = "slow"]
fn headless_chromium_renders_a_page() {
    as_each_user(|w| {
        w.write("server.js", SERVER);
        let as_root = if w.user == User::Root { "--no-sandbox" } else { "" };
        let chromium = format!(
            "chromium --headless {as_root} --disable-gpu --no-proxy-server \
             --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE localhost'"
        );
        w.run(&format!("{START_SERVER}; {chromium} --dump-dom http://localhost:3000"))
            .just_runs()
            .says("<p>served</p>");
    });
}
