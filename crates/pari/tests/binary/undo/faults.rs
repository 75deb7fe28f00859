//! Many lines, kills at any moment and a full disk lose nothing.

use std::process::Stdio;
use std::time::Instant;

use rustix::process::{Signal, kill_process};

use super::{WORK, tree};
use crate::world::{Dice, Size, User, World, eventually};

const CHURN: &str = "mv src moved; rm -r moved/deep; mkdir src; seq 30000 > src/a; rm README; mkdir README
                     for n in $(seq 30); do echo $n > README/$n; done; rmdir empty; ln -s src empty";

/// Starts a call, and kills the monitor, the call or both at a random moment of the time it takes.
fn interrupt(w: &World, words: &[&str], longest: std::time::Duration, dice: &mut Dice) {
    let mut command = w.command(&["pari"]);
    let mut pari = command.args(words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let monitors = w.monitors();
    std::thread::sleep(longest * dice.below(1000) / 1000);
    let victims = dice.below(3);
    for monitor in monitors.into_iter().filter(|_| victims != 0) {
        let _ = kill_process(monitor, Signal::KILL);
    }
    if victims != 1 {
        pari.kill().unwrap();
    }
    pari.wait().unwrap();
    eventually("the line's processes end", || w.processes().is_empty());
}

#[test]
fn kills_of_lines_undos_and_the_monitor_damage_nothing() {
    let w = World::new(User::Ordinary);
    w.sh(WORK).ok();
    let before = tree(&w);
    let timed = |words: &[&str]| {
        let began = Instant::now();
        w.pari(words).ok();
        began.elapsed()
    };
    let line_takes = timed(&["run", CHURN]);
    let undo_takes = timed(&["undo"]);
    let mut dice = Dice(16);
    for round in 0..Size::asked().kills / 2 {
        interrupt(&w, &["run", CHURN], line_takes, &mut dice);
        interrupt(&w, &["undo"], undo_takes, &mut dice);
        while !w.pari(&["undo"]).ok().stderr.contains("nothing to undo") {}
        assert_eq!(tree(&w), before, "round {round}");
    }
    w.sh("git fsck --strict").just_runs();
}

#[test]
fn a_build_and_test_loop_keeps_the_store_within_its_bound() {
    const BOUND: u64 = 1 << 20;
    let w = World::new(User::Ordinary);
    w.write("~/.pari/config.toml", "[undo]\nsize = '1 MiB'\n");
    w.write("Makefile", "test: app\n\t./app > report\napp: app.c\n\tcc -g -o app app.c\n");
    w.write("app.c", "#include <stdio.h>\nint main(void) { for (int n = 0; n < 9000; n++) printf(\"%d\\n\", n + 0); }\n");
    let mut earlier = String::new();
    for turn in 1..=Size::asked().kills {
        earlier = tree(&w);
        w.run_in_session(&format!("sed -i 's/n + [0-9]*/n + {turn}/' app.c && make -sB"))
            .just_runs();
    }
    let size = "find ~/.pari/projects/*/undo -type f -printf '%s\\n'";
    eventually("the store is within its bound", || {
        w.sh(size).stdout.lines().map(|it| it.parse::<u64>().unwrap()).sum::<u64>() <= BOUND
    });
    w.pari(&["undo"]).ok();
    assert_eq!(tree(&w), earlier);
}

/// Runs a script with `folder` on a file system of its own that holds 4 MiB.
fn on_small_disk(w: &World, folder: &str, script: &str) -> crate::world::Outcome {
    w.write(
        "~/script",
        &format!("mkdir -p {folder}; mount -t tmpfs -o size=4m tmpfs {folder}\n{script}"),
    );
    let outcome = w.sh("unshare --map-root-user --mount bash -e ~/script");
    for monitor in w.monitors() {
        kill_process(monitor, Signal::KILL).unwrap();
    }
    outcome
}

#[test]
fn an_undo_that_meets_a_full_disk_loses_nothing_and_can_be_run_again() {
    let w = World::new(User::Root);
    let script = "cd ~/small; seq 200000 > big; cksum big > ~/sum
                  pari run 'rm big; echo made > made'
                  ! cat /dev/zero > filler
                  pari undo || echo status $?
                  ls; rm filler; pari undo >/dev/null; ls; cksum big | cmp - ~/sum";
    let ran = on_small_disk(&w, "~/small", script).ok().says("big: No space left");
    ran.says("nothing is lost").says("status 125\nfiller\nmade\nbig\n");
}

#[test]
fn a_line_says_so_when_its_checkpoint_cannot_be_written() {
    let w = World::new(User::Root);
    let script = "pari run true; ! cat /dev/zero > ~/.pari/filler; seq 50000 > work
                  pari run 'echo ran' 2>&1
                  rm ~/.pari/filler; pari run true 2>&1 >/dev/null | grep -c undoable || true
                  pari run ': > work'; pari undo >/dev/null; wc -l < work";
    on_small_disk(&w, "~/.pari", script)
        .ok()
        .says("ran")
        .says("may not be undoable")
        .says("\n0\n50000\n");
}

#[test]
fn a_line_that_ends_on_a_full_disk_can_be_undone_once_there_is_room() {
    let w = World::new(User::Root);
    let script = "echo mine > work; pari run 'rm work; ! cat /dev/zero > /tmp/big' 2>&1
                  pari run 'rm /tmp/big'; pari undo >/dev/null; cat work";
    on_small_disk(&w, "~/.pari", script).ok().says("may not be undoable").says("\nmine\n");
}
