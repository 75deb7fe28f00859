//! The host's ports and sockets, and the sandbox's servers, each shown to the other by name.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use crate::world::{Server, User, World, as_each_user, eventually, free_port};

fn serve(port: u16) -> String {
    format!("python3 -m http.server --bind 127.0.0.1 {port}")
}

fn get(port: u16) -> String {
    format!("curl -fsS localhost:{port}/README")
}

#[test]
fn a_host_port_is_reached_by_a_rule_and_no_other_is() {
    as_each_user(|w| {
        let (given, other) = (Server::start(), Server::start());
        w.write("get", "curl -fsS localhost:$1");
        w.run(&format!("sh get {}", given.port))
            .fails()
            .says(&format!("pari rules add 'allow net localhost:{}'", given.port));
        w.rule(&format!("allow net localhost:{}", given.port));
        w.run(&format!("sh get {}", given.port)).just_runs().prints("served");
        w.run(&format!("sh get {}", other.port)).fails();
        assert_eq!(other.requests(), [""; 0]);
    });
}

#[test]
fn a_commands_host_port_is_its_own() {
    let (w, server) = (World::new(User::Ordinary), Server::start());
    w.write("get", &get(server.port));
    w.rule(&format!("allow bash sh get -> net localhost:{}", server.port));
    w.run("sh get; bash get").fails().prints("served");
}

#[test]
fn a_port_that_the_host_does_not_serve_stays_the_sandboxs() {
    let (w, port) = (World::new(User::Ordinary), free_port());
    w.rule(&format!("allow net localhost:{port}"));
    w.run(&format!(
        "{} 2>/dev/null & until {}; do sleep 0.05; jobs %1 || exit; done",
        serve(port),
        get(port)
    ))
    .just_runs()
    .says("hello");
}

#[test]
fn a_withdrawn_host_port_closes_though_an_earlier_line_lives_on() {
    let (w, server) = (World::new(User::Ordinary), Server::start());
    let rule = format!("allow net localhost:{}", server.port);
    w.rule(&rule);
    w.run_in_session("sleep 600 >/dev/null 2>&1 &").just_runs();
    w.run_in_session(&get(server.port)).prints("served");
    w.pari(&["rules", "remove", &rule]).ok();
    w.run_in_session(&get(server.port)).fails();
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_host_port_that_one_call_has_by_its_options_is_closed_to_the_sessions_others() {
    let (w, server) = (World::new(User::Ordinary), Server::start());
    w.write(".pari/permissions", &format!("allow net localhost:{}\n", server.port));
    w.write("get", &get(server.port));
    let call = |option, line| w.pari(&["run", "--session", "s", option, line]);
    let linger = "sleep 600 >/dev/null 2>&1 &";

    call("--trust", linger).just_runs();
    call("--trust", "sh get").just_runs().prints("served");
    w.run_in_session("sh get").fails().says("a sandbox of its own");

    w.sh("pari session stop s; pari trust on").ok();
    w.run_in_session(linger).just_runs();
    call("--trust", "sh get").just_runs().prints("served");
    call("--no-trust", "sh get").fails().says("a sandbox of its own");
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_published_server_is_reached_from_the_host_until_its_session_stops() {
    for rule in ["allow publish PORT", "allow bash python3 * -> publish PORT"] {
        as_each_user(|w| {
            let (port, unpublished) = (free_port(), free_port());
            w.rule(&rule.replace("PORT", &port.to_string()));
            w.write("other", &serve(unpublished));
            w.run_in_session(&format!("{} >/dev/null 2>&1 &", serve(port))).just_runs();
            w.run_in_session("sh other >/dev/null 2>&1 &").just_runs();
            for port in [port, unpublished] {
                eventually("the session has it", || w.run_in_session(&get(port)).code == 0);
            }
            w.sh(&get(port)).prints("hello");
            w.sh(&get(unpublished)).fails();
            w.pari(&["session", "stop", "s"]).ok();
            eventually("the port closes", || w.sh(&get(port)).code == 7);
        });
    }
}

#[test]
fn a_port_that_cannot_be_published_is_reported() {
    let (w, server) = (World::new(User::Ordinary), Server::start());
    w.rule(&format!("allow bash sleep * -> publish {}", server.port));
    w.run("sleep 0").ok().says("was not published");
}

#[test]
fn a_host_socket_opens_for_the_command_that_a_rule_gives_it() {
    as_each_user(|w| {
        let socket = w.path("~/service.sock");
        let listener = UnixListener::bind(&socket).unwrap();
        std::fs::set_permissions(&socket, PermissionsExt::from_mode(0o777)).unwrap();
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|mut client| drop(client.write_all(b"served")))
        });
        let connect = format!("it = socket.socket(socket.AF_UNIX); it.connect('{socket}')");
        w.write("talk.py", &format!("import socket; {connect}; print(it.recv(9).decode())"));
        w.run("python3 talk.py").fails();
        w.pari(&["run", "--yes", "pari need socket ~/service.sock -- python3 talk.py"]).refused();
        w.rule("allow bash python3 talk.py -> socket ~/service.sock");
        w.run("python3 talk.py; python3 ./talk.py").fails().prints("served");
    });
}

/// Leaves a server in the session.
fn serve_in_session(w: &World) -> u16 {
    let port = free_port();
    w.run_in_session(&format!("{} >/dev/null 2>&1 &", serve(port))).just_runs();
    eventually("the server answers", || w.run_in_session(&get(port)).code == 0);
    port
}

#[test]
fn hooks_installs_and_other_granted_parts_reach_the_sessions_servers() {
    as_each_user(|w| {
        let port = serve_in_session(w);
        w.write("get", &format!("#!/bin/sh\n{}", get(port)));
        w.sh("chmod +x get; cp get .git/hooks/pre-commit; cp get ../bin/pip").ok();
        w.sh("git clone -q --bare . r.git; git -C r.git update-server-info").ok();
        let run = |line: &str| w.pari(&["run", "--session", "s", "--yes", line]);
        for line in
            ["git commit -q --allow-empty -m x", "pari need net a.test -- ./get", "pip install x"]
        {
            run(line).ok().says("hello");
            w.pari(&["run", "--yes", line]).fails();
        }
        run(&format!("git fetch -q http://localhost:{port}/r.git")).just_runs();
    });
}

#[test]
fn a_part_on_the_hosts_network_is_told_how_to_reach_the_sessions_server() {
    let w = World::new(User::Ordinary);
    let port = serve_in_session(&w);
    w.write("get", &get(port));
    w.rule("allow bash sh get");
    let rule = format!("allow publish {port}");
    w.run_in_session("sh get").fails().says(&format!("pari rules add '{rule}'"));
    w.rule(&rule);
    w.run_in_session("sh get").just_runs().prints("hello");
}

#[test]
fn a_granted_part_is_told_that_it_started_before_the_server() {
    let (w, port) = (World::new(User::Ordinary), free_port());
    let wait = |test: &str| format!("until {test}; do sleep 0.02; done");
    w.write("get", &format!("touch started; {}; {}", wait("[ -e up ]"), get(port)));
    w.write(
        "late",
        &format!("{}; {} & {}; touch up", wait("[ -e started ]"), serve(port), wait(&get(port))),
    );
    w.rule("allow bash sh get -> net a.test");
    w.run("sh late >/dev/null 2>&1 & sh get").fails().says("came up after it");
}

#[test]
fn a_limited_install_does_not_get_the_bases_way_to_the_host() {
    as_each_user(|w| {
        let server = Server::start();
        w.write("../bin/pip", &format!("#!/bin/sh\n{}", get(server.port)));
        w.sh("chmod +x ../bin/pip").ok();
        w.rule(&format!("allow net localhost:{}", server.port));
        w.rule("deny package-network");
        w.run_in_session("sh ../bin/pip").prints("served");
        w.run_in_session("pip install x; exit").fails();
        assert_eq!(server.requests().len(), 1);
    });
}

#[test]
fn each_name_and_address_of_the_loopback_is_the_sandboxs_own() {
    as_each_user(|w| {
        let (port, hosts) = (free_port(), Server::start());
        w.run_in_session(&format!("python3 -m http.server {port} >/dev/null 2>&1 &")).just_runs();
        eventually("the server answers", || w.run_in_session(&get(port)).code == 0);
        for host in ["app.localhost", "127.0.0.2"] {
            for curl in ["curl -fs", "no_proxy= NO_PROXY= curl -fs", "curl -fsS --proxytunnel"] {
                w.run_in_session(&format!("{curl} {host}:{port}/README"))
                    .just_runs()
                    .prints("hello");
                w.run_in_session(&format!("{curl} {host}:{}", hosts.port)).fails();
            }
        }
        assert_eq!(hosts.requests(), [""; 0]);
        w.sh(&format!("curl -fsS app.localhost:{}", hosts.port)).prints("served");
    });
}
