//! The mounter makes a new sandbox's mounts. Where it cannot, Bubblewrap makes the same ones.

use crate::world::{SECRET, User, World, as_each_user, eventually};

/// What the debug log says when the mounter has failed.
const FALLBACK: &str = "Bubblewrap makes every mount instead";

/// Runs its arguments as on a kernel before 5.12, which has no `mount_setattr`.
const WITHOUT_MOUNT_API: &str = r#"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **words) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mount_setattr, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {4, steps};
    if (count < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) return 99;
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) return 99;
    return execvp(words[1], words + 1);
}
"#;

/// Prints what a sandbox shows: a toolchain behind symlinks, a redacted file, and what is writable.
const SURVEY: &str = r#"#!/bin/sh
tool; cat .env ~/.ssh/id_ed25519 2>/dev/null; ls -A .. | xargs
for folder in . .git .pari .. ~ ~/tools /tmp /run /etc; do
    touch $folder/mark 2>/dev/null && rm $folder/mark && echo "writes $folder"
done; true"#;

#[test]
fn the_mounter_and_bubblewrap_make_the_same_sandboxes() {
    as_each_user(|w| {
        w.write("../bin/old.c", WITHOUT_MOUNT_API);
        w.write("~/tools/1.0/bin/tool", "#!/bin/sh\necho the tool ran\n");
        w.write("~/.ssh/id_ed25519", SECRET);
        w.write(".env", &format!("PORT=80\nAPI_TOKEN={SECRET}\n"));
        w.write(".git/hooks/post-commit", SURVEY);
        w.sh("gcc -o ../bin/old ../bin/old.c; chmod +x ~/tools/1.0/bin/tool .git/hooks/post-commit
              ln -s 1.0 ~/tools/current")
            .ok();
        w.rule("allow bash git commit");
        let survey = |wrapper: &str| {
            w.sh(&format!(
                "PARI_LOG=debug PATH=~/tools/current/bin:$PATH {wrapper} pari run \
                 '.git/hooks/post-commit; echo granted; git commit -q --allow-empty -m x 2>&1'"
            ))
        };

        let usual = survey("").ok().never_says(FALLBACK).keeps_the_secret().stdout;
        let (base, granted) = usual.split_once("granted\n").unwrap();
        for shown in [base, granted] {
            assert!(shown.contains("the tool ran\n") && shown.contains("PORT=80\n"), "{shown}");
            assert!(shown.contains("writes .\n") && !shown.contains("writes /etc"), "{shown}");
        }
        assert!(!base.contains("writes .git") && granted.contains("writes .git"), "{usual}");
        assert_eq!(survey("old").ok().says(FALLBACK).keeps_the_secret().stdout, usual);
    });
}

#[test]
fn the_sandbox_for_a_part_that_is_not_reached_ends_with_the_line() {
    as_each_user(|w| {
        w.rule("allow bash git commit");
        let sandboxes = || w.processes().iter().filter(|it| it.contains("bwrap --")).count();
        w.run_in_session("sleep 600 >/dev/null 2>&1 & false && git commit -m x").exits(1);
        assert_eq!(sandboxes(), 1);
        eventually("the mounters exit", || !w.processes().concat().contains("--mounter"));
    });
}

#[test]
fn nothing_is_mounted_or_run_if_bubblewrap_makes_no_mount_namespace() {
    let w = World::new(User::Root);
    let fake = format!("#!/bin/sh\nexec unshare --pid --fork {}/bin/pari --inside-first\n", w.root);
    w.write("~/shim/bwrap", &fake);
    // The test has a mount namespace of its own, so that its failure cannot harm the machine.
    let script = "before=$(cat /proc/self/mountinfo); pari run 'touch ran'; echo $?
                  test \"$before\" = \"$(cat /proc/self/mountinfo)\"";
    w.write("script", script);
    w.sh("chmod +x ~/shim/bwrap; PATH=~/shim:$PATH unshare --mount sh script").ok().prints("125");
    assert!(!w.exists("ran"));
}
