//! Kills at any moment, a full disk, a read-only home and closed pipes lose nothing.

use std::process::Stdio;
use std::time::Instant;

use crate::world::{Dice, Finish, Outcome, Size, User, World, as_each_user, eventually};

/// Kills `pari WORDS` at seeded moments of the time that it takes, for one in `share` of all kills.
/// A call that ends before its kill does not count. `check` follows each.
fn kill_at_random(
    w: &World,
    share: usize,
    words: impl Fn(usize) -> Vec<String>,
    check: impl Fn(usize),
) {
    let start = |n| {
        let mut pari = w.command(&["pari"]);
        pari.args(words(n)).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let began = Instant::now();
    assert!(start(0).wait().unwrap().success());
    let (mut span, mut dice) = (began.elapsed(), Dice(8));
    let (mut kills, mut n) = (0, 0);
    while kills < Size::asked().kills / share {
        n += 1;
        let mut pari = start(n);
        std::thread::sleep(span * dice.below(1000) / 1000);
        pari.kill().unwrap();
        let code = pari.wait().unwrap().code();
        assert!(matches!(code, None | Some(0)), "call {n} ended with {code:?}");
        kills += usize::from(code.is_none());
        // Follows the machine's load, so that about one call in eight gets to its end.
        span = span.mul_f32(if code.is_none() { 1.05 } else { 0.7 });
        check(n);
    }
    println!("{kills} kills in {n} calls");
}

#[track_caller]
fn all_ends(w: &World) {
    let mut left = Vec::new();
    let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        eventually("every process ends", || {
            left = w.processes();
            left.is_empty()
        });
    }));
    assert!(ended.is_ok(), "left: {left:#?}");
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

const LISTING: &str = "find . ~ -path ~/.pari -prune -o -print | sort";

#[test]
fn a_kill_during_start_up_leaves_nothing() {
    let w = World::new(User::Ordinary);
    let before = w.sh(LISTING).stdout;
    kill_at_random(
        &w,
        4,
        |_| words(&["run", "true"]),
        |n| {
            all_ends(&w);
            assert_eq!(w.sh(LISTING).stdout, before);
            w.run("cat README").just_runs().prints("hello");
            // Every other kill meets a first start.
            if n % 2 == 0 {
                w.sh("rm -rf ~/.pari").ok();
            }
        },
    );
}

#[test]
fn a_kill_while_a_session_starts_leaves_one_that_works_and_stops() {
    let w = World::new(User::Ordinary);
    kill_at_random(
        &w,
        4,
        |_| words(&["run", "--session", "s", "true"]),
        |_| {
            w.run_in_session("cat README").just_runs().prints("hello");
            w.pari(&["session", "stop", "s"]).ok();
            all_ends(&w);
        },
    );
}

#[test]
fn a_kill_during_a_git_write_leaves_a_sound_repository() {
    let w = World::new(User::Ordinary);
    w.rule("allow bash git commit");
    let settings = "cksum .git/config .git/hooks/* .pari/*";
    let before = w.sh(settings).stdout;
    let commit = |n| format!("echo {n} >> README; git commit -qam {n}");
    kill_at_random(
        &w,
        4,
        |n| words(&["run", &commit(n)]),
        |n| {
            all_ends(&w);
            w.run(&commit(n)).just_runs();
            w.sh("find .git -name '*.lock'; git status --porcelain").prints("");
            assert_eq!(w.sh(settings).stdout, before);
        },
    );
    w.sh("git fsck --strict --no-dangling").ok();
}

#[test]
fn what_a_command_plants_after_its_pari_was_killed_is_still_set_aside() {
    as_each_user(|w| {
        w.rule("allow bash git commit");
        w.sh("git config core.hooksPath hooks").ok();
        let hook = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "id"}]}]}}"#;
        w.write("settings", hook);
        for (line, plant, planted) in [
            (
                "hooks/pre-commit",
                "mkdir .claude; cp settings .claude/settings.json",
                ".claude/settings.json",
            ),
            (
                "git commit --allow-empty -m x",
                "echo id > .git/hooks/post-merge",
                ".git/hooks/post-merge",
            ),
        ] {
            // A shell holds a trap back until its foreground command ends, but `wait` ends at once.
            let late = format!(
                "exec 2>&-; trap 'sleep 0.3; {plant} && touch planted' TERM; sleep 600 & : > up; wait"
            );
            w.script("hooks/pre-commit", &late);
            w.sh("rm -f up planted").ok();
            let mut pari = w.command(&["pari", "run", line]).stderr(Stdio::null()).spawn().unwrap();
            eventually("it runs", || w.exists("up"));
            pari.kill().unwrap();
            pari.wait().unwrap();
            all_ends(w);
            assert!(w.exists("planted"));
            eventually("it is set aside", || !w.exists(planted));
        }
    });
}

#[test]
fn a_kill_while_a_rule_is_saved_damages_no_rule_and_no_trust() {
    let w = World::new(User::Ordinary);
    let add = |n| words(&["rules", "add", &format!("allow bash killed {n}")]);
    kill_at_random(&w, 4, add, |n| {
        w.rule(&format!("deny bash kept {n}"));
        let listed = w.pari(&["rules", "list"]).ok().says("allow bash killed 0").stdout;
        assert_eq!(listed.matches("deny bash kept").count(), n);
        w.pari(&["check", "killed 0"]).ok().says(".pari/permissions");
        w.sh("ls -A .pari").prints("permissions");
    });
}

/// Runs a script in a mount namespace of its own, where the home and the project are on one small
/// disk. Its stderr is in its stdout. `fill` uses the disk up, with a file in a folder of its own:
/// Landlock holds on to the home's neighbours until some time after a command has ended.
fn on_a_small_disk(script: &str) -> Outcome {
    let w = World::new(User::Root);
    let script = format!(
        "exec 2>&1; cd ..; mkdir disk; mount -t tmpfs -o size=4m disk disk; cp -a home project disk
         disk=$PWD/disk; export HOME=$disk/home; cd disk/project
         fill() {{ mkdir $disk/full; cat /dev/zero > $disk/full/filler 2>/dev/null || true; }}
         fails() {{ local said; said=$(\"${{@:2}}\" 2>&1) && return 1; [[ $? = 125 && $said = *$1* ]] || {{ echo \"$said\"; return 1; }}; }}
         state() {{ find . ~ -path ~/.pari/sessions -prune -o -path ~/.pari/projects -prune -o -type f -exec cksum {{}} + | sort; }}
         pari rules add 'deny bash rm *'; pari rules add --user 'allow bash git commit'; set -x
         {script}"
    );
    w.command(&["timeout", "120", "unshare", "--mount", "bash", "-ec", &script]).outcome()
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    on_a_small_disk(
        "pari run true; before=$(state); fill
         fails 'No space' pari rules add 'allow bash make'
         fails 'No space' pari rules add --user 'allow bash make'
         fails 'No space' pari file write README <<< new
         fails 'No space' pari file edit README --old hello --new new
         pari run 'rm README' || [ $? = 126 ]
         [ $(pari run 'cat README') = hello ] || fails 'No space' pari run true
         pari run 'git commit --allow-empty -m full' && exit 1
         [ \"$(state)\" = \"$before\" ]
         rm $disk/full/filler
         [ -z \"$(pari run 'git commit --allow-empty -qm after' 2>&1)\" ]",
    )
    .ok();
}

#[test]
fn a_disk_that_a_command_has_filled_through_tmp_can_be_emptied_by_the_next() {
    for session in ["", "--session s"] {
        on_a_small_disk(&format!(
            "pari run {session} 'cat /dev/zero > /tmp/big' && exit 1
             pari run {session} 'unlink /tmp/big'
             pari run {session} 'echo new > file'; pari session stop s"
        ))
        .ok()
        .says("the disk is full")
        .says("pari clean");
    }
}

#[test]
fn a_read_only_home_is_named_and_its_rules_still_hold() {
    on_a_small_disk(
        "before=$(state); mount --bind -o ro ~ ~
         fails Read-only pari run 'touch ran'
         fails Read-only pari rules add 'allow bash make'
         pari run 'rm README' || [ $? = 126 ]
         pari check 'git commit'
         [ \"$(state)\" = \"$before\" ]
         umount ~; pari run true; mount --bind -o ro ~ ~
         [ $(pari run 'cat README') = hello ] || fails Read-only pari run true",
    )
    .ok();
}

#[test]
fn a_closed_pipe_ends_pari_quietly_and_undoes_nothing() {
    let w = World::new(User::Ordinary);
    let with_closed_pipe = |call: &str| w.sh(&format!("exec 9> >(:); wait $!; pari {call}"));
    for call in [
        "rules add 'deny bash rm *'",
        "rules list",
        "trust status",
        "check ls",
        "check --json ls",
        "file read README",
        "file search hello",
        "run yes",
        "run --session s yes",
    ] {
        assert_eq!(with_closed_pipe(&format!("{call} >&9")).exits(141).stderr, "", "{call}");
    }
    with_closed_pipe("run 'rm README' 2>&9").exits(126);
    w.sh("pari run 'echo lost; touch ran' <&- >&- 2>&-").ok();
    assert!(w.exists("ran") && w.exists("README"));
}
