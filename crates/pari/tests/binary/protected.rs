//! What the host runs without the user meaning to is protected at any depth.

use std::process::Stdio;

use crate::world::{Outcome, User, World, as_each_user, eventually};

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
fn agents_settings_and_other_repositories_are_protected_at_any_depth() {
    let paths = [
        "sub/.claude/skills/x/SKILL.md",
        "a/b/c/d/.mcp.json",
        "sub/.github/hooks/x.json",
        ".vscode/tasks.json",
        ".jj/repo/config.toml",
        "sub/.hg/hgrc",
    ];
    as_each_user(|w| {
        for path in paths {
            w.write(path, "{}\n");
        }
        w.write("node_modules/x/.claude/settings.json", "{}");
        w.write("erase", "rm -rf .jj");
        for path in paths {
            is_protected(w, path);
        }
        w.run("sh erase").fails().says("pari: blocked a write to .jj;");
        w.write("touch", "touch sub/.hg/x");
        w.run("sh touch").fails().says("pari: blocked a write to .hg;");
        w.run("touch sub/a sub/.github/a .vscode/settings.json; rm -r node_modules").just_runs();
    });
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
fn a_script_that_an_agents_hook_names_is_protected_and_its_arguments_are_not() {
    let w = World::new(User::Ordinary);
    let hook = |command: &str| {
        format!(r#"{{"hooks": {{"Stop": [{{"hooks": [{{"command": {command:?}}}]}}]}}}}"#)
    };
    w.write(
        ".claude/settings.json",
        &hook(r#"python3 "$CLAUDE_PROJECT_DIR"/tools/lint.py app.py"#),
    );
    w.write("sub/.gemini/settings.json", &hook("sh check.sh"));
    for path in ["tools/lint.py", "sub/check.sh", "app.py"] {
        w.write(path, "#\n");
    }
    is_protected(&w, "tools/lint.py");
    is_protected(&w, "sub/check.sh");
    w.run("echo '#' >> app.py").just_runs();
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

#[test]
fn a_write_in_the_project_reaches_no_file_outside_through_a_hard_link() {
    as_each_user(|w| {
        w.write("~/store/index.js", "shared\n");
        w.write(".venv/pyvenv.cfg", "");
        // The first of these is there before pari has seen the project, and the others come later.
        for folder in ["node_modules/lib", "node_modules/later", ".venv/lib/x", "vendor"] {
            w.sh(&format!("mkdir -p {folder}; ln ~/store/index.js {folder}/index.js")).ok();
            w.run(&format!("echo x >> {folder}/index.js")).just_runs();
            assert_eq!(w.read(&format!("{folder}/index.js")), "shared\nx\n");
            assert_eq!(w.read("~/store/index.js"), "shared\n");
        }
        w.sh("ln ~/store/index.js control; echo x >> control").ok();
        assert_eq!(w.read("~/store/index.js"), "shared\nx\n");
    });
}
