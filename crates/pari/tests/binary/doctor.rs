//! `pari doctor` finds what is missing, and prints the fix.

use crate::world::{User, World, as_each_user};

#[test]
fn a_sound_machine_passes_from_any_folder_and_nothing_is_written() {
    as_each_user(|w| {
        w.pari(&["doctor"]).ok().says("ok    sandbox").says("Landlock").says("`guarded`");
        w.sh("cd ~ && pari doctor").ok().says("ok    sandbox");
        assert!(!w.exists("~/.pari"));
    });
}

#[test]
fn a_missing_old_or_planted_bubblewrap_is_named() {
    let w = World::new(User::Ordinary);
    w.sh("PATH=$PWD ../bin/pari doctor").exits(1).says("sudo apt install bubblewrap");

    w.write("bwrap", "#!/bin/sh\necho bubblewrap 0.4.0 --as-pid-1 --cap-drop\n");
    w.sh("chmod +x bwrap; PATH=$PWD:$PATH pari doctor").ok().never_says("0.4.0");
    w.sh("mv bwrap ../bin; pari doctor").exits(1).says("lacks --perms").says("0.6.1 or later");
}

#[test]
fn a_machine_without_user_namespaces_gets_the_setting() {
    // The limit holds only below the test's own namespace.
    let limited = "echo 0 > /proc/sys/user/max_user_namespaces; setpriv --bounding-set -all pari";
    World::new(User::Ordinary)
        .sh(&format!("unshare --map-root-user sh -c '{limited} doctor'"))
        .exits(1)
        .says("user.max_user_namespaces=");
}

#[test]
fn a_container_that_masks_proc_gets_its_option() {
    World::new(User::Ordinary)
        .sh("unshare --map-root-user --mount sh -c 'mount --bind /dev/null /proc/uptime; pari doctor'")
        .exits(1)
        .says("systempaths=unconfined");
}

#[test]
fn apparmors_refusal_gets_the_profile() {
    let w = World::new(User::Ordinary);
    let refuse = "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1";
    w.write("../bin/bwrap", &format!("#!/bin/sh\n{refuse}\n"));
    w.sh("chmod +x ../bin/bwrap; pari doctor").exits(1).says("apparmor_parser -r");
}

#[test]
fn a_bad_rule_is_found() {
    let w = World::new(User::Ordinary);
    w.write(".pari/permissions", "deny git push\n");
    w.pari(&["doctor"]).exits(1).says("ok    sandbox").says("permissions:1");
}
