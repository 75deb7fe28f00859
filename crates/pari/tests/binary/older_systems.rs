//! What newer Landlock does is done another way on the kernels that most people have.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::process::Stdio;

use crate::world::{Outcome, SECRET, Server, User, World, as_each_user, eventually};

const CONNECT: &str = "import socket, sys\n\
    socket.socket(socket.AF_UNIX).connect(sys.argv[1].replace('@', '\\0')); print('reached')";

/// Each that this kernel can stand in for, which is none that is newer than itself.
fn on_each_older_kernel(test: impl Fn(&mut World)) {
    for abi in [0, 2, 4, 6].into_iter().filter(|&abi| abi <= pari_sys::landlock_abi()) {
        as_each_user(|w| {
            w.hold_landlock_to(abi);
            w.pari(&["doctor"]).says(&if abi == 0 {
                "off".into()
            } else {
                format!("version {abi}")
            });
            test(w);
        });
    }
}

/// Runs `line` once the host has done something, in a sandbox that was up before.
fn after<T>(w: &World, line: &str, host: impl FnOnce() -> T) -> (Outcome, T) {
    let line = format!("touch up; until rm go 2>/dev/null; do sleep 0.01; done; {line}");
    let pari = w
        .command(&["pari", "run", &line])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the command starts", || std::fs::remove_file(w.path("up")).is_ok());
    let done = host();
    w.write("go", "");
    (Outcome::new(line, pari.wait_with_output().unwrap()), done)
}

fn listen(w: &World, path: &str) -> UnixListener {
    let listener = UnixListener::bind(w.path(path)).unwrap();
    std::fs::set_permissions(w.path(path), PermissionsExt::from_mode(0o777)).unwrap();
    listener
}

#[test]
fn the_hosts_sockets_stay_out_of_reach() {
    on_each_older_kernel(|w| {
        w.write("connect.py", CONNECT);
        w.rule("allow bash python3 -u connect.py *");
        let _early = listen(w, "early.sock");
        let _nameless =
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(w.root.as_str()).unwrap())
                .unwrap();
        w.sh("mkdir ~/run; ln -s ~/run/late.sock link").ok();
        w.rule("allow read ~/run");
        let (outcome, _late) = after(w, "python3 connect.py link", || listen(w, "~/run/late.sock"));
        outcome.fails().prints("");

        // No mask can be there in time, and a command's own socket of that name proves nothing.
        w.write("own.py", "import os, socket\ns = socket.socket(socket.AF_UNIX); s.bind('own.sock'); s.listen()\nos.rename('late.sock', 'own.sock'); os.system('python3 connect.py own.sock')");
        let line = "python3 connect.py late.sock; python3 own.py";
        let (outcome, _shared) = after(w, line, || listen(w, "late.sock"));
        outcome.ok().prints("");

        for address in ["early.sock", "own.sock", "link", &format!("@{}", w.root)] {
            w.run(&format!("python3 connect.py {address} || python3 -u connect.py {address}"))
                .fails();
            w.sh(&format!("python3 connect.py {address}")).prints("reached");
        }
        w.rule("allow bash python3 -I connect.py * -> socket ~/run/late.sock");
        w.run("python3 -I connect.py ~/run/late.sock").prints("reached");
    });
}

#[test]
fn a_socket_that_the_host_opens_ends_no_server_and_stays_out_of_reach() {
    let mut w = World::new(User::Ordinary);
    w.hold_landlock_to(4);
    w.write("connect.py", CONNECT);
    w.run_in_session("sleep 600 > /dev/null 2>&1 &").just_runs();
    let _late = [listen(&w, "../late.sock"), listen(&w, "late.sock")];
    let line = "python3 connect.py ../late.sock; python3 connect.py late.sock; pgrep -c sleep";
    // Under another seccomp filter only masks are sure to hold, and new ones need a new sandbox.
    let is_filtered = w.sh("grep 'Seccomp:.0' /proc/self/status").code != 0;
    w.run_in_session(line).prints(if is_filtered { "0" } else { "1" });
    w.sh("python3 connect.py ../late.sock").prints("reached");
}

#[test]
fn without_landlock_a_projects_first_env_file_ends_no_server() {
    as_each_user(|w| {
        w.hold_landlock_to(0);
        w.run_in_session("sleep 600 > /dev/null 2>&1 &").just_runs();
        w.write(".env", &format!("KEY={SECRET}"));
        w.run_in_session("git status --short; pgrep -c sleep").just_runs().prints("1");
        w.write("plant", "touch /run/pari/planted");
        w.run_in_session("sh plant").fails().says("Read-only");
    });
}

#[test]
fn a_new_deny_hides_what_a_busy_session_has_of_the_home() {
    let mut w = World::new(User::Ordinary);
    w.hold_landlock_to(0);
    w.write("probe", "cat ~/notes ~/papers/draft");
    w.rule("allow read ~");
    for (file, rule) in
        [("~/notes", "deny read ~/notes"), ("~/papers/draft", "deny read ~/papers/draft")]
    {
        w.pari(&["session", "stop", "s"]);
        w.write(file, SECRET);
        w.run_in_session("sleep 600 > /dev/null 2>&1 & sh probe").says(SECRET);
        w.rule(rule);
        w.run_in_session("sh probe").fails().keeps_the_secret();
    }
}

#[test]
fn a_commands_own_sockets_and_its_network_work() {
    on_each_older_kernel(|w| {
        let server = Server::start();
        w.write(
            "own.py",
            "import os, socket, sys, threading\n\
             def connect(name):\n \
             s = socket.socket(socket.AF_UNIX); s.bind(name); s.listen(); c = socket.socket(socket.AF_UNIX)\n \
             t = threading.Thread(target=c.connect, args=[name]); t.start(); t.join(); c.send(b'x'); s.accept()[0].recv(1)\n\
             for name in ['own%s', '/tmp/own%s', '\\0' + os.getcwd() + '%s']: connect(name % len(sys.argv))\n\
             s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())",
        );
        w.rule("allow bash python3 own.py granted");
        w.rule("allow bash curl *");
        w.run(&format!("python3 own.py && python3 own.py granted && curl -s {}", server.url))
            .just_runs()
            .prints("served");
    });
}

#[test]
fn a_credential_that_is_replaced_or_made_meanwhile_stays_hidden() {
    on_each_older_kernel(|w| {
        w.write("probe", "cat ~/.pgpass ~/.netrc ~/.gitconfig; touch ~/new");
        let replace = format!("echo {SECRET} | tee ~/.netrc > ~/next; mv ~/next ~/.pgpass");
        after(w, "sh probe", || w.sh(&replace).ok()).0.says("Ada Example").keeps_the_secret();
        assert!(!w.exists("~/new"));
        w.sh("sh probe").says(SECRET);
    });
}
