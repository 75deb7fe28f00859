//! `cargo xtask fuzz [SECONDS]`: every target in `xtask/fuzz`, side by side, under libFuzzer.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::process::{cargo, command, succeed};
use crate::tools;

/// The counters that `cargo fuzz` asks for, without the sanitizer that needs a nightly compiler.
const FLAGS: &str = "--cfg fuzzing -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=4 -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table -Cllvm-args=-sanitizer-coverage-trace-compares";

/// Each target, and the fixtures whose lines it starts from.
const TARGETS: [(&str, &[&str]); 4] = [
    ("bash", &["bash/commands.txt", "parts/scripts.txt", "parts/state.txt", "parts/wrappers.txt"]),
    ("gate", &[]),
    ("hook", &["hook/events.txt"]),
    ("rules", &["rules/valid.txt", "rules/invalid.txt"]),
];

pub fn fuzz(args: &[OsString]) -> Result<()> {
    let seconds = args.first().map_or(Ok(600_u32), |it| it.to_string_lossy().parse());
    let seconds = seconds.context("SECONDS is a whole number")?;
    tools::provide(tools::FOR_FUZZING)?;
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").canonicalize()?;
    let built = root.join("xtask/fuzz/target");
    fs::copy(root.join("Cargo.lock"), root.join("xtask/fuzz/Cargo.lock"))?;
    // Naming the target keeps the counters out of build scripts.
    let mut build = cargo("build --manifest-path xtask/fuzz/Cargo.toml --target host-tuple");
    succeed(build.env("RUSTFLAGS", FLAGS).env("CARGO_TARGET_DIR", &built))?;
    let programs = built.join(format!("{}-unknown-linux-gnu/debug", std::env::consts::ARCH));

    let mut running = Vec::new();
    for (target, fixtures) in TARGETS {
        let corpus = built.join("corpus").join(target);
        fs::create_dir_all(&corpus)?;
        let seeds = fixtures.iter().map(|it| fs::read_to_string(root.join("fixtures").join(it)));
        let seeds = seeds.collect::<Result<String, _>>()?;
        let seeds = seeds.replace("PROJECT", &built.join("scratch/project").to_string_lossy());
        for (number, seed) in seeds.lines().enumerate() {
            fs::write(corpus.join(number.to_string()), seed)?;
        }
        let mut fuzzer = command(programs.join(target));
        fuzzer.arg(corpus).arg(format!("-max_total_time={seconds}")).current_dir(&built);
        fuzzer.args(["-timeout=20", "-max_len=1024", "-verbosity=0", "-print_final_stats=1"]);
        let log = built.join(target).with_extension("log");
        running.push((fuzzer.stderr(fs::File::create(&log)?).spawn()?, log));
    }
    let mut is_sound = true;
    for (mut fuzzer, log) in running {
        let status = fuzzer.wait()?;
        is_sound &= status.success();
        let text = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
        let runs = text.lines().find_map(|it| it.strip_prefix("stat::number_of_executed_units:"));
        eprintln!("xtask: {status} after{} inputs: {}", runs.unwrap_or(" no"), log.display());
    }
    ensure!(is_sound, "a target failed; its log names the input");
    Ok(())
}
