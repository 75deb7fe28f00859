//! What the host runs without the user meaning to is protected at any depth.

use std::process::Stdio;

use crate::world::{Outcome, World, as_each_user, eventually};

/// A script cannot change `path`, a line or a file tool that names it has to ask, and the user can.
#[track_caller]
fn is_protected(w: &World, path: &str) {
    w.write("append", "echo '#' >> \"$TARGET\"");
    let before = w.read(path);
    w.run(&format!("TARGET={path} sh append")).fails().says("pari: blocked");
    w.run(&format!("echo '#' >> {path}")).refused();
    w.sh(&format!("echo '#' | pari file write {path}")).refused();
    assert_eq!(w.read(path), before);
    w.sh(&format!("TARGET={path} sh append")).ok();
}

#[test]
fn gits_hooks_are_protected_wherever_they_are_and_so_are_its_included_settings() {
    as_each_user(|w| {
        for path in
            [".husky/_/h", ".husky/pre-commit", "tools/check", "team.gitconfig", "sub/hooks/a"]
        {
            w.write(path, "#\n");
        }
        w.sh("ln -s ../../tools/check .git/hooks/pre-push; git config include.path ../team.gitconfig
              git config core.hooksPath .husky/_; git init -q sub; git -C sub config core.hooksPath hooks")
            .ok();
        for path in
            [".husky/_/h", ".husky/pre-commit", "tools/check", "team.gitconfig", "sub/hooks/a"]
        {
            is_protected(w, path);
        }
        w.write("plant", "touch .husky/_/post-index-change");
        w.run("sh plant").fails();
        w.run("touch tools/other sub/other").just_runs();
    });
}

#[test]
fn a_protected_file_stays_read_only_for_a_running_command_when_the_host_saves_it() {
    as_each_user(|w| {
        w.write(".mcp.json", "{}");
        w.sh("git add .mcp.json; git commit -qm servers").ok();
        w.write(
            "script",
            "touch up; until rm go 2>/dev/null; do sleep 0.01; done; echo >> .mcp.json",
        );
        for save in
            ["sed -i 's/{/{ /' .mcp.json", "rm .mcp.json; sleep 0.1; git checkout .mcp.json"]
        {
            let mut pari = w.command(&["pari", "run", "sh script"]);
            let pari = pari.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            eventually("the command starts", || std::fs::remove_file(w.path("up")).is_ok());
            w.sh(save).ok();
            w.write("go", "");
            Outcome::new(save.into(), pari.wait_with_output().unwrap()).fails().says("Read-only");
        }
        w.sh("touch go; sh script").ok();
    });
}
