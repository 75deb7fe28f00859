//! Which hosts a command reaches through the proxy.

mod registries;

use crate::world::{Island, Server, User, World, eventually};

/// An island whose project has `./get URL`, a program that pari knows nothing about.
fn island() -> Island {
    let island = Island::new();
    island.world.write("get", "#!/bin/sh\nexec curl -fsS \"$@\"");
    island.world.sh("chmod +x get").ok();
    island
}

/// Makes `pip install URL` a download, which is all that an install is to the proxy.
fn with_pip(w: &World) {
    w.write("../bin/pip", "#!/bin/sh\nexec curl -fsS --noproxy '' \"$2\"");
    w.sh("chmod +x ../bin/pip").ok();
}

#[test]
fn with_nobody_to_ask_a_connection_fails_and_the_note_has_the_rule() {
    let island = island();
    let w = &island.world;
    w.run("./get http://api.test/ | cat")
        .ok()
        .says("pari: blocked a connection to api.test:80")
        .says("pari rules add 'allow net api.test'");
    assert_eq!(island.reached(), "");

    w.rule("allow net api.test");
    w.run("./get http://api.test/ && ./get -p http://api.test:8080/x").just_runs();
    assert_eq!(island.reached(), "http://api.test/\napi.test:8080\n/x\n");
    w.sh("cat ~/.pari/sessions/*").says("api.test:8080");
}

#[test]
fn a_net_grant_gives_its_hosts_to_its_command_alone() {
    let island = island();
    let w = &island.world;
    w.rule("allow bash ./get * -> net *.good.test, net one.test:81");
    w.run("./get http://a.good.test/ http://one.test:81/").just_runs().prints("served\nserved");
    for url in ["notgood.test", "a.good.test.bad.test", "one.test:82"] {
        w.run(&format!("./get http://{url}/")).fails().says("blocked a connection");
    }
    w.run("./get http://a.good.test/ && sh get http://a.good.test/").fails().prints("served");
}

#[test]
fn deny_net_binds_every_grant() {
    let island = island();
    let w = &island.world;
    with_pip(w);
    w.rule("deny net *.bad.test");
    w.rule("allow net www.bad.test");
    w.rule("allow bash ./get *");
    w.run("./get http://good.test/").just_runs();
    w.write("url", "http://WWW.bad.test./");
    for line in ["./get $(cat url)", "sh get $(cat url)", "pip install $(cat url)"] {
        for options in ["--yes", "--profile=workspace"] {
            w.pari(&["run", options, line]).says("deny net").never_says("served");
        }
    }
    assert_eq!(island.reached(), "http://good.test/\n");
}

#[test]
fn package_network_rules_limit_installs_whatever_else_is_allowed() {
    let island = island();
    let w = &island.world;
    with_pip(w);
    w.rule("allow net any.test");
    w.run("pip install http://any.test/").just_runs().prints("served");
    w.rule("allow package-network mirror.test");
    w.run("pip install http://mirror.test/").just_runs();
    w.run("pip install http://any.test/").fails().says("`package-network` rule");
    w.rule("deny package-network");
    w.pari(&["run", "--profile=workspace", "pip install http://mirror.test/"]).fails();
    assert_eq!(island.reached(), "http://any.test/\nhttp://mirror.test/\n");
}

#[test]
fn the_hosts_other_addresses_take_a_persons_answer_or_a_rule() {
    let island = island();
    let (w, line) = (&island.world, "pip install http://192.0.2.7/");
    with_pip(w);
    w.pari(&["run", "--yes", line]).just_runs().prints("served");
    island.add_address("192.0.2.7/32");
    w.pari(&["run", "--yes", line]).fails().says("local address");
    w.on_terminal(&format!("pari run '{line}'")).answer("o").shows("served").exits(0);
    w.rule("allow package-network 192.0.2.7");
    w.run(line).just_runs().prints("served");
}

#[test]
fn an_install_reaches_the_hosts_loopback_only_by_a_rule() {
    let (w, server) = (World::new(User::Ordinary), Server::start());
    with_pip(&w);
    for host in ["127.0.0.1", "localhost", "app.localhost"] {
        let line = format!("pip install http://{host}:{}/", server.port);
        w.pari(&["run", "--yes", &line]).fails().says("blocked a connection to localhost");
    }
    assert_eq!(server.requests(), [""; 0]);
    w.rule(&format!("allow package-network localhost:{}", server.port));
    w.run(&format!("pip install http://localhost:{}/", server.port)).just_runs().prints("served");
}

#[test]
fn a_connection_waits_for_the_answer() {
    let island = island();
    let w = &island.world;
    let twice = "pari run './get http://api.test/ && ./get http://api.test/'";
    w.on_terminal(twice).shows("allow net api.test").answer("n").exits(22);
    assert_eq!(island.reached(), "");
    w.on_terminal(twice).answer("o").shows("served\nserved").exits(0);
    w.run("./get http://api.test/").fails();
    w.on_terminal(twice).answer("r").exits(0);
    assert_eq!(w.read(".pari/permissions"), "allow net api.test\n");
    w.run("./get http://api.test/").just_runs();
}

#[test]
fn need_asks_and_gives_no_more_than_it_names() {
    let island = island();
    let w = &island.world;
    let line = "pari need net api.test -- ./get http://api.test/ http://other.test/";
    w.run(line).refused();
    w.on_terminal(&format!("pari run '{line}'"))
        .answer("o")
        .shows("other.test:80")
        .answer("n")
        // Output that is still being relayed when a question comes is shown after the answer.
        .shows("served")
        .exits(22);
    assert_eq!(island.reached(), "http://api.test/\n");
}

#[test]
fn a_background_process_keeps_its_lines_proxy_and_later_lines_do_not_get_it() {
    let island = island();
    let w = &island.world;
    let wait = "until [ -e go ]; do sleep 0.02; done";
    let line =
        format!("echo ${{http_proxy#*@}} > address; ({wait}; ./get http://api.test/) >out 2>&1 &");
    w.pari(&["run", "--session=s", "--yes", &line]).just_runs();
    w.run_in_session("./get --proxy $(cat address) http://api.test/").fails().says("407");
    w.write("go", "");
    eventually("it is served", || w.read("out") == "served\n");
}

#[test]
fn two_hundred_connections_are_served_at_once() {
    let island = island();
    let w = &island.world;
    w.rule("allow net api.test");
    w.run("./get -pZ --parallel-immediate --parallel-max 200 'http://api.test/[1-200]' | grep -c served")
        .just_runs()
        .prints("200");
}

#[test]
fn java_is_told_of_the_proxy() {
    let island = island();
    let w = &island.world;
    let check = "for it in \"$MAVEN_OPTS\" \"$GRADLE_OPTS\" \"$JAVA_TOOL_OPTIONS\"; do
        echo $it | grep -c \"Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=${https_proxy##*:}\"; done";
    w.run(check).prints("1\n1\n0");
    w.rule("allow net api.test");
    w.run(check).prints("1\n1\n1");
}

#[test]
fn a_password_that_leads_out_is_never_among_javas_arguments() {
    let w = World::new(User::Ordinary);
    w.script("mvnw", "true");
    let check = r#"./mvnw; for it in "$MAVEN_OPTS $GRADLE_OPTS" "$JAVA_TOOL_OPTIONS"; do
        echo $it | grep -c proxyPassword; done"#;
    w.run_in_session(check).prints("1\n0");
    w.pari(&["run", "--session", "s", "--yes", check]).prints("0\n1");
    w.rule("allow net api.test");
    w.run_in_session(check).prints("0\n1");
}

#[test]
fn only_a_line_that_runs_a_tool_gets_the_variables_that_make_it_print() {
    let w = World::new(User::Ordinary);
    w.script("gradlew", "true");
    w.script("../bin/corepack/yarn.js", "true");
    w.script("../bin/pnpm", "true");
    w.sh("ln -s corepack/yarn.js ../bin/yarn").ok();
    for (line, set) in [
        ("./gradlew test", "java"),
        ("timeout 9 sh gradlew test", "java"),
        ("touch build.gradle; echo mvn > /dev/null", ""),
        ("bash -c 'yarn test'", "node"),
        ("pnpm test", ""),
        ("touch yarn.lock corepack.txt", ""),
    ] {
        let line = format!("{line}; echo ${{JAVA_TOOL_OPTIONS+java}}${{NODE_USE_ENV_PROXY+node}}");
        w.pari(&["run", "--session", "s", "--yes", &line]).just_runs().prints(set);
    }
}

#[test]
#[ignore = "slow"]
fn java_downloads_through_the_proxy() {
    let island = island();
    let w = &island.world;
    w.rule("allow net api.test");
    let get = "new java.net.URI(\"http://api.test/\").toURL().openStream().transferTo(System.out);";
    w.write(
        "Get.java",
        &format!(
            "class Get {{ public static void main(String[] it) throws Exception {{ {get} }} }}"
        ),
    );
    w.run("java Get.java").just_runs().prints("served");
}
