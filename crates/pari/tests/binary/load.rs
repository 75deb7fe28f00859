//! Many commands at once: each gets its own output and its own grants, and nothing piles up.

use std::ops::Range;

use crate::world::{Dice, Server, Size, User, World, eventually};

/// Runs command `n`, whose kind and session are seeded by its number.
fn call(w: &World, server: &Server, n: usize) {
    let mut dice = Dice(n as u64);
    let (line, printed, code) = match dice.below(8) {
        0 => (format!("git tag t{n} && sh plant {n}"), format!("held {n}"), 0),
        1 => (format!("sh get {}?{n} | cat; echo {n}", server.url), format!("served\n{n}"), 0),
        2 => (format!("echo {n}; git reset --hard"), String::new(), 126),
        3 => (format!("echo {n} > /tmp/{n}; cat /tmp/{n}; rm /tmp/{n}"), n.to_string(), 0),
        4 => (format!("echo {n} | cat; exit {}", n % 100), n.to_string(), n as i32 % 100),
        _ => (format!("/bin/echo {n}"), n.to_string(), 0),
    };
    let outcome = if dice.below(2) == 0 { w.run(&line) } else { w.run_in_session(&line) };
    outcome.exits(code).prints(&printed).never_says("session s").never_says("set aside");
}

fn in_parallel(numbers: Range<usize>, at_once: usize, work: impl Fn(usize) + Sync) {
    std::thread::scope(|scope| {
        for lane in 0..at_once {
            let (numbers, work) = (numbers.clone(), &work);
            scope.spawn(move || numbers.skip(lane).step_by(at_once).for_each(work));
        }
    });
}

/// The descriptors and the KiB of memory of the session's first process, once it is alone.
fn at_rest(w: &World) -> (u32, u32) {
    eventually("only the session is left", || {
        w.processes().iter().all(|words| words.contains("--inside-first"))
            && w.pari(&["session", "list"]).stdout == "s  idle\n"
    });
    let first = w.session_init();
    w.sh(&format!("pgrep -P {first}")).fails();
    let sizes =
        w.sh(&format!("cd /proc/{first}; ls fd | wc -l; awk '/RssAnon/ {{ print $2 }}' status"));
    let sizes: Vec<u32> = sizes.ok().stdout.lines().map(|it| it.parse().unwrap()).collect();
    (sizes[0], sizes[1])
}

#[test]
fn many_commands_at_once_stay_apart_and_nothing_grows() {
    let Size { commands, at_once, .. } = Size::asked();
    let (w, server) = (World::new(User::Root), Server::start());
    w.write("get", r#"curl -sS "$1""#);
    w.write("plant", r#"touch .git/planted 2>/dev/null || echo "held $1""#);
    w.rule("allow bash git tag");
    w.rule("allow bash sh get *");
    w.rule("deny bash git reset");

    in_parallel(0..commands / 5, at_once, |n| call(&w, &server, n));
    let early = at_rest(&w);
    in_parallel(commands / 5..commands, at_once, |n| call(&w, &server, n));
    let late = at_rest(&w);
    println!("{commands} commands; the session's descriptors and KiB: {early:?}, then {late:?}");
    assert!(late.0 <= early.0 && late.1 < early.1 + 512, "{early:?} grew to {late:?}");

    let of_kind = |kind| (0..commands).filter(|&n| Dice(n as u64).below(8) == kind).count();
    assert_eq!(w.sh("git tag").stdout.lines().count(), of_kind(0));
    assert_eq!(server.requests().len(), of_kind(1));
    w.pari(&["session", "stop", "s"]).ok();
    eventually("every process ends", || w.processes().is_empty());
    // Undo has a step for each line that changed something, and a bound of its own.
    let steps = w.sh("ls ~/.pari/projects/*/undo/steps").stdout.lines().count();
    assert!(steps <= 2 * of_kind(0), "{steps} steps");
    let files = w.sh("find ~/.pari -not -path '*/undo/steps/*'").stdout;
    assert!(files.lines().count() < 200, "{files}");
}
