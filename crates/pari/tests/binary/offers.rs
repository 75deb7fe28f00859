//! The rule that a question offers, and what a rule is taken to name.

use std::os::unix::net::UnixListener;

use crate::world::{User, World};

#[test]
fn no_offered_rule_holds_what_the_log_masks() {
    let w = World::new(User::Ordinary);
    let line = "pari need network -- ./deploy.sh xoxb-1234-5678-madeupvalue";
    w.pari(&["check", line]).exits(10).says("`allow bash ./deploy.sh * -> network`");
    w.run(line).refused().never_says("madeupvalue");
    w.pari(&["log"]).says("deploy.sh").never_says("madeupvalue");
}

#[test]
fn no_rule_is_offered_for_changing_git_by_hand() {
    let w = World::new(User::Ordinary);
    w.run("touch .git/x").refused().says("git write").never_says("allow bash");
    w.approved("touch .git/x").just_runs();
}

#[test]
fn a_deny_sees_behind_a_runner() {
    let w = World::new(User::Ordinary);
    w.rule("deny bash prisma migrate reset");
    w.pari(&["check", "npx prisma migrate reset"]).exits(11);
    w.pari(&["check", "npx prisma migrate dev"]).exits(0);
    w.run("verb=reset; npx --offline prisma migrate $verb").refused().says("prisma migrate reset");
}

#[test]
fn docker_asks_for_the_socket_that_its_variable_names() {
    let mut w = World::new(User::Root);
    let socket = w.root.join("rootless.sock");
    let _daemon = UnixListener::bind(&socket).unwrap();
    // It stands in for docker, and only connects.
    let connect =
        "import os, socket; socket.socket(socket.AF_UNIX).connect(os.environ['DOCKER_HOST'][7:])";
    w.script("../bin/docker", &format!("python3 -c \"{connect}\""));

    let rule = format!("allow bash docker ps -> socket {socket}");
    let literal = format!("DOCKER_HOST=unix://{socket} docker ps");
    let computed = format!("DOCKER_HOST=unix://$(echo {socket}) docker ps");
    w.rule("allow bash docker ps");
    w.run(&literal).refused().says(&rule);
    w.run(&computed).refused().says(&rule);

    // The caller's own variable names the usual socket, which a rule for the program opens.
    w.set("DOCKER_HOST", format!("unix://{socket}"));
    w.run("docker ps").just_runs();
    w.variables.remove("DOCKER_HOST");
    w.rule(&rule);
    w.run(&literal).just_runs();
    w.run(&computed).just_runs();
}
