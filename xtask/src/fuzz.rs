//! `cargo xtask fuzz [SECONDS [TARGET...]]`: the targets in `xtask/fuzz`, one after another.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::process::{cargo, succeed};
use crate::tools;

/// Each target, and the fixtures whose lines it starts from.
const TARGETS: [(&str, &[&str]); 6] = [
    ("bash", &["bash/commands.txt", "parts/scripts.txt", "parts/state.txt", "parts/wrappers.txt"]),
    ("rules", &["rules/valid.txt", "rules/invalid.txt"]),
    ("gate", &[]),
    ("hook", &["hook/events.txt"]),
    ("secrets", &["secrets/files.txt", "secrets/commands.txt", "secrets/variables.txt"]),
    ("output", &[]),
];

/// Optimised, with assertions and overflow checks. The sanitizers need a nightly compiler.
const RUN: &str = "fuzz run --fuzz-dir xtask/fuzz --sanitizer none --codegen-units 16";

pub fn fuzz(args: &[OsString]) -> Result<()> {
    let seconds = args.first().map_or(Ok(600_u32), |it| it.to_string_lossy().parse());
    let seconds = seconds.context("SECONDS is a whole number")?;
    let find = |name: &OsString| {
        let found = TARGETS.into_iter().find(|(target, _)| name == target);
        found.with_context(|| format!("the targets are {:?}", TARGETS.map(|(name, _)| name)))
    };
    let named = args.iter().skip(1).map(find).collect::<Result<Vec<_>>>()?;
    tools::provide(tools::FOR_FUZZING)?;
    tools::provide_for_cargo(&[tools::CARGO_FUZZ])?;
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").canonicalize()?;
    let own = root.join("xtask/fuzz");
    fs::copy(root.join("Cargo.lock"), own.join("Cargo.lock"))?;

    for (target, fixtures) in if named.is_empty() { &TARGETS[..] } else { &named } {
        let corpus = own.join("corpus").join(target);
        fs::create_dir_all(&corpus)?;
        let seeds = fixtures.iter().map(|it| fs::read_to_string(root.join("fixtures").join(it)));
        let seeds = seeds.collect::<Result<String, _>>()?;
        for (number, seed) in seeds.lines().enumerate() {
            fs::write(corpus.join(number.to_string()), seed)?;
        }
        let mut run = cargo(RUN);
        run.args([target, "--", "-timeout=20", "-max_len=1024", "-print_final_stats=1"]);
        run.arg(format!("-dict=xtask/fuzz/words/{target}.dict"));
        succeed(run.arg(format!("-max_total_time={seconds}")))?;
    }
    Ok(())
}
