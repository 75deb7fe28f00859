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
