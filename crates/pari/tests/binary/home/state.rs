//! pari's state stays bounded, is never inherited, and survives an upgrade.

use super::world_in_home;
use crate::world::{User, World};

const INSTALL: &str = "cd $CARGO_INSTALL_ROOT/bin; echo 'echo installed' > tool; chmod +x tool";

fn state_folders(w: &World) -> String {
    w.sh("ls ~/.pari/projects | cut -d- -f1 | xargs").stdout.trim().to_owned()
}

#[test]
fn a_new_project_at_the_same_path_inherits_no_trust_and_no_program() {
    for replace in ["cd ..; rm -rf app; git init -q app", "rm -rf .git; git init -q"] {
        let w = world_in_home(User::Ordinary);
        w.rule("allow bash git commit");
        w.pari(&["trust", "on", "--yes"]).ok();
        w.run_script(INSTALL).ok();
        w.run("tool").prints("installed");
        w.pari(&["check", "git commit -m x"]).ok();

        w.sh(&format!("sleep 0.02; {replace}")).ok();
        w.write(".pari/permissions", "allow bash git commit\n");
        w.pari(&["trust", "status"]).says("untrusted");
        w.pari(&["check", "git commit -m x"]).exits(10);
        w.run("tool").exits(127);
    }
}

#[test]
fn a_moved_project_keeps_its_checkpoints_its_trust_and_its_home() {
    // Meanwhile pari meets another project, or a new one takes the old path.
    for other in ["next", "app"] {
        let w = world_in_home(User::Ordinary);
        w.rule("allow bash git commit");
        w.pari(&["trust", "on", "--yes"]).ok();
        w.run_script(INSTALL).ok();
        w.write("notes", "only copy");
        w.run("rm notes").ok();

        let start = format!("cd ..; mv app renamed; git init -q {other}; cd {other}");
        let moved = "cd ../renamed; pari check 'git commit -m x' > /dev/null && pari run tool";
        let script = format!(
            "{start}; ! pari run tool 2> /dev/null; {moved} && pari undo > /dev/null && cat notes"
        );
        let back = format!("cd ..; rm -rf {other}; mv renamed app");
        w.sh(&format!("({script}); {back}")).prints("installed\nonly copy");
        w.run("tool").prints("installed");
        w.pari(&["check", "git commit -m x"]).ok();
    }
}

#[test]
fn a_project_that_is_put_back_after_another_had_its_path_finds_its_state() {
    let w = world_in_home(User::Ordinary);
    w.run_script(INSTALL).ok();
    w.sh("cd ..; mv app old; git init -q app; (cd app; pari run true); rm -rf app; mv old app")
        .ok();
    w.run("tool").prints("installed");
}

#[test]
fn a_removed_project_is_awaited_for_thirty_days() {
    let w = world_in_home(User::Ordinary);
    let visit = |name: &str| w.sh(&format!("mkdir ../{name}; cd ../{name}; pari run true")).ok();
    visit("gone");
    w.sh("rm -r ../gone").ok();
    visit("next");
    assert!(state_folders(&w).contains("gone"));
    w.sh("touch -d '31 days ago' ~/.pari/projects/gone-*/owner.json").ok();
    visit("last");
    assert!(!state_folders(&w).contains("gone"));
}

#[test]
fn git_init_keeps_a_folders_state() {
    let w = World::new(User::Ordinary);
    w.write("~/plain/install.sh", INSTALL);
    w.sh("cd ~/plain; pari run 'sh install.sh'; git init -q; pari run tool").prints("installed");
}

#[test]
fn the_state_of_a_project_that_is_gone_is_collected() {
    let w = world_in_home(User::Ordinary);
    w.sh("git worktree add -q ../gone; cd ../gone; pari run true").ok();
    assert_eq!(state_folders(&w), "app gone");
    w.sh("git worktree remove ../gone; mkdir ../next; cd ../next; pari run true").ok();
    assert_eq!(state_folders(&w), "app next");
}

#[test]
fn doctor_shows_the_size_and_clean_all_frees_it() {
    let w = world_in_home(User::Ordinary);
    let fill = "pari run 'head -c 2000000 /dev/zero > ~/big'";
    w.sh(&format!("{fill}; mkdir ../a ../b; cd ../a; {fill}; cd ../b; {fill}; rm -r ../b")).ok();
    w.pari(&["doctor"]).says("MiB for 3 projects");
    w.sh("cd; pari clean --all").ok().says("MiB freed");
    w.pari(&["doctor"]).says("KiB for 2 projects");
    w.run("test -e ~/big").fails();
}

#[test]
fn work_trees_share_downloads_and_not_what_was_installed() {
    let w = world_in_home(User::Ordinary);
    w.sh("touch Cargo.toml; git add .; git commit -qm x; git worktree add -q ../second").ok();
    w.run_script(&format!(
        "mkdir -p ~/.cargo/registry; echo kept > ~/.cargo/registry/a; {INSTALL}"
    ))
    .ok();
    w.sh("cd ../second; pari run 'cat ~/.cargo/registry/a; tool'").exits(127).prints("kept");
}

#[test]
fn what_an_earlier_release_kept_in_its_caches_is_still_found() {
    let w = world_in_home(User::Ordinary);
    w.write("~/.npm/_cacache/content-v2/a", "host");
    w.run("true").ok();
    w.sh(r#"cd ~/.pari/projects/*; rm -r home owner.json; mkdir -p cache/shared; cd cache/shared
            mkdir -p local/bin local/pipx xdg/pip npm/_cacache/content-v2
            printf '#!/bin/sh\ncat /run/pari/cache/local/pipx/data' > local/bin/tool; chmod +x local/bin/tool
            echo installed > local/pipx/data; echo wheel > xdg/pip/a; echo own > npm/_cacache/content-v2/b
            ln -s ~/.npm/_cacache/content-v2/a npm/_cacache/content-v2; ln -s 1f npm/_cacache/.pari-seeded"#)
        .ok();
    w.run_script("tool; cat ~/.cache/pip/a ~/.npm/_cacache/content-v2/*")
        .just_runs()
        .prints("installed\nwheel\nown");
    w.run("tool").just_runs().prints("installed");
}
