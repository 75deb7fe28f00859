//! The largest inputs are judged or refused under a cap on memory and processor time.

use crate::world::{Outcome, User, World};

/// KiB and seconds, with room for a build without optimisation.
const CAPS: &str = "ulimit -v 600000 -t 60";

fn judged(w: &World, line: &str) -> Outcome {
    std::fs::write(w.path("line"), format!("ls\n{line}")).unwrap();
    w.sh(&format!("{CAPS}; pari run --file line"))
}

/// Every line is denied, so none runs.
fn world() -> World {
    let w = World::new(User::Ordinary);
    w.rule("deny bash ls");
    w
}

#[test]
fn the_longest_line_of_the_smallest_pieces_is_refused_by_name() {
    let w = world();
    for piece in ["a;", "$()", "``", "<&-"] {
        let line = piece.repeat(8_000_000 / piece.len());
        judged(&w, &line).exits(125).says("limit of 500000 words");
    }
    judged(&w, &"a;".repeat(100_000)).exits(125).says("limit of 100000 commands");
}

#[test]
fn a_line_just_within_the_limits_is_judged() {
    let w = world();
    judged(&w, &"a b c d e;".repeat(99_999)).refused();
    judged(&w, &format!("cat <<E\n{}E", "some text\n".repeat(800_000))).refused();
}

#[test]
fn the_longest_rule_file_counts_to_its_last_line() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir .pari; { seq -f 'deny bash p%g *' 99999; echo deny bash ls; } > .pari/permissions")
        .ok();
    judged(&w, "").refused().says("permissions:100000");
    w.sh("echo read-only >> .pari/permissions").ok();
    judged(&w, "").exits(125).says("at most 100,000 lines");
}

/// Work that grew with the square of these would take many times the cap.
#[test]
fn pieces_that_invite_a_second_look_cost_in_proportion() {
    let w = world();
    let syntax = ["[", "{a,", "[]", "'a'", "<<A ", "! ", "\\\n", "${x:-'$('}"];
    let secrets = ["token=${a}", "a://b:c/", "--token -", "mysql "];
    for piece in syntax.iter().chain(&secrets) {
        judged(&w, &format!(": {}z", piece.repeat(100_000))).refused();
    }
    for piece in ["token=${", "cookie:$(", "token='${"] {
        judged(&w, &format!(": <<'E'\n{}\nE", piece.repeat(100_000))).refused();
    }
    judged(&w, &format!(": {}x{}", "$((".repeat(30), ") )".repeat(30))).refused();
}

#[test]
fn a_low_limit_on_open_files_is_raised_or_named() {
    let w = World::new(User::Ordinary);
    let commit = "pari run --yes 'git commit -q --allow-empty -m x'";
    w.sh(&format!("ulimit -Sn 32; {commit}")).just_runs();
    for count in [12, 32, 128] {
        w.sh(&format!("ulimit -n {count}; {commit}")).exits(125).says("open files");
    }
    w.sh(&format!("ulimit -n 64; {commit}")).says("`ulimit -n 1024`");
}

#[test]
fn a_reached_limit_on_processes_is_named() {
    // The limit does not hold for root.
    let w = World::new(User::Ordinary);
    w.sh("ulimit -u 1; exec pari run true").exits(125).says("`ulimit -u`").never_says("sysctl");
}

#[test]
fn a_relative_pari_home_is_refused() {
    let w = World::new(User::Ordinary);
    w.sh("PARI_HOME=state pari run true").exits(125).says("$PARI_HOME is not an absolute path");
    assert!(!w.exists("state"));
    w.sh("PARI_HOME=~/state pari run true").just_runs();
}
