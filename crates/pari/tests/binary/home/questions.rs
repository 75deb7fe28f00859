//! Lines that name the user's own files, and commands that fail for want of one.

use super::{in_home, world_in_home};
use crate::world::{Outcome, User, World};

/// Runs the one `pari rules add` that pari has printed.
fn follow_advice(w: &World, outcome: &Outcome) {
    let start = outcome.stderr.find("pari rules add").unwrap_or_else(|| panic!("{outcome:?}"));
    w.sh(outcome.stderr[start..].lines().next().unwrap()).ok();
}

#[test]
fn a_line_that_names_a_file_in_the_home_asks_for_it() {
    in_home(|w| {
        w.write("~/Documents/a.txt", "a\n");
        w.write("../other/b.txt", "b\n");
        w.sh("git clone -q . ../third").ok();
        w.write("~/store/c.txt", "c\n");
        w.sh("ln -s store ~/data; python3 -m venv --without-pip ~/envs/app").ok();
        let lines = [
            ("cat ~/data/c.txt", "c", "~/data/c.txt"),
            ("~/envs/app/bin/python -c 'print(1)'", "1", "~/envs/app'"),
            ("source ~/envs/app/bin/activate; python -c 'print(2)'", "2", "~/envs/app'"),
            ("git -C ../third log --format=%s", "start", "~/code/third'"),
            ("cat ~/Documents/a.txt", "a", "~/Documents/a.txt"),
            ("wc -l < ../other/b.txt", "1", "~/code/other/b.txt"),
            ("cd ../other && cat b.txt", "b", "~/code/other"),
            ("cat ~/Documents/*.txt", "a", "~/Documents"),
        ];
        for (line, output, path) in lines {
            w.pari(&["run", "--yes", line]).refused();
            let refusal = w.run(line).refused().says(&format!("allow read {path}"));
            follow_advice(w, &refusal);
            w.run(line).just_runs().prints(output);
            w.sh("rm .pari/permissions").ok();
        }
    });
}

#[test]
fn once_shows_only_what_the_line_named() {
    let w = world_in_home(User::Ordinary);
    w.write("../other/a", "named-file");
    w.write("../third/b", "other-file");
    w.write("read.sh", "cat ~/code/third/b");
    w.on_terminal("pari run 'cd ../other && cat a; sh ../app/read.sh'")
        .shows("a read of")
        .answer("o")
        .shows("named-file")
        .shows("No such file");
}

#[test]
fn what_is_not_the_users_own_asks_nothing() {
    let w = world_in_home(User::Ordinary);
    w.write("~/.cargo/registry/src/example/a/lib.rs", "source");
    w.write("~/.cargo/env", "echo sourced");
    w.write("~/.config/newtool/x", "");
    w.run("cd; echo $HOME; ls ~ ~/.config; cat ~/.gitconfig").just_runs();
    w.run("mkdir ~/new; echo x > ~/new/a").ok().says("~/new was written");
    w.run("cat ~/.cargo/registry/src/example/a/lib.rs").just_runs().prints("source");
    w.run("source ~/.cargo/env").just_runs().prints("sourced");
    w.pari(&["file", "read", "~/new/a"]).ok().says("x");
}

#[test]
fn the_next_line_starts_in_a_folder_that_only_the_private_home_has() {
    let w = world_in_home(User::Ordinary);
    w.sh("printf 'mkdir ~/new; cd ~/new\npwd\n' | pari shell").ok().says("/home/new");
}

#[test]
fn a_named_write_never_goes_to_the_private_copy() {
    in_home(|w| {
        w.write("~/.bashrc", "old\n");
        w.write("~/Documents/a", "");
        for line in ["echo new >> ~/.bashrc", "rm ~/.bashrc", "mkdir -p ~/Documents/new"] {
            w.pari(&["run", "--yes", line]).refused().says("a write to");
        }
        w.run("mkdir ../new").fails();
        follow_advice(w, &w.run("echo new >> ~/.bashrc").refused());
        w.run("echo new >> ~/.bashrc").just_runs();
        assert_eq!(w.read("~/.bashrc"), "old\nnew\n");
    });
}

#[test]
fn a_new_file_that_a_line_names_in_the_home_is_not_made_in_silence() {
    in_home(|w| {
        for line in ["cp README ~", "mkdir -p ~/out/a", "cd ~ && dd if=/dev/null of=b status=none"]
        {
            w.run(line).ok().says("was written in the project's private home");
        }
        w.run("echo tool > ~/.state; cat ~/README; ls ~/out ~; echo ~/none").just_runs();

        let told = w.run("echo r > ~/report.txt").ok().says("~/report.txt was written");
        let copy = told.stderr.split([' ', ';']).find(|word| word.starts_with('/')).unwrap();
        assert!(!w.exists("~/report.txt"));
        w.sh(&format!("mv {copy} ~")).ok();
        follow_advice(w, &told);
        w.run("echo more >> ~/report.txt").just_runs();
        assert_eq!(w.read("~/report.txt"), "r\nmore\n");
    });
}

#[test]
fn yes_opens_no_existing_path_outside_the_project() {
    in_home(|w| {
        w.write("~/precious/a", "");
        for grant in ["write ~", "write ~/precious", "write ..", "read ~"] {
            w.pari(&["run", "--yes", &format!("pari need {grant} -- rm -r ~/precious")]).refused();
        }
        assert!(w.exists("~/precious/a"));
        w.pari(&["run", "--yes", "git worktree add -q ../new"]).just_runs();
    });
}

#[test]
fn a_work_tree_that_comes_and_goes_in_one_line_earns_no_advice() {
    let w = world_in_home(User::Ordinary);
    let line = "git worktree add -q ../old && git worktree remove ../old";
    w.pari(&["run", "--yes", line]).ok().says("the work tree is gone").never_says("blocked");
    assert!(!w.exists("../old"));
}

#[test]
fn a_sibling_path_dependency_is_mended_by_the_rule_in_the_note() {
    let mut w = world_in_home(User::Root);
    w.put_on_path(camino::Utf8Path::new(env!("CARGO")).parent().unwrap().as_str());
    w.sh("cargo new -q --lib ../sdk; cargo init -q; echo 'sdk = { path = \"../sdk\" }' >> Cargo.toml").ok();
    let failed = w.run("cargo check -q --offline").fails().says("allow read ~/code/sdk'");
    follow_advice(&w, &failed);
    w.run("cargo check -q --offline").just_runs();

    w.run("cargo new ../x").fails().says("~/code/x").never_says("~/code'");
}

#[test]
fn a_workspace_around_the_project_is_mended_in_one_step() {
    let mut w = world_in_home(User::Ordinary);
    w.write("package.json", r#"{"name": "all", "workspaces": ["packages/*"]}"#);
    w.write("packages/a/package.json", r#"{"name": "a", "version": "1.0.0"}"#);
    w.project = w.path("packages/a");
    let install = "pari --project . run 'npm install --offline --no-audit'";
    let failed = w.sh(install).fails();
    let start = failed.stderr.find("pari --project").unwrap_or_else(|| panic!("{failed:?}"));
    w.sh(failed.stderr[start..].lines().next().unwrap()).ok();
    w.sh(install).just_runs();
    assert!(w.exists("../../node_modules/a"));
}

#[test]
fn a_folder_that_the_host_runs_programs_from_is_no_project() {
    let w = World::new(User::Ordinary);
    for folder in ["~/.local/bin", "~/.config/autostart", "~/.config/systemd/user", "~/.config"] {
        w.sh(&format!("mkdir -p {folder}; cd {folder}; pari run 'touch x'")).exits(125);
    }
    w.sh("mkdir ~/.config/nvim; cd ~/.config/nvim; pari run 'touch x'").just_runs();
}
