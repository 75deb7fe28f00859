//! Holds the parser and the decision to command lines that others wrote. It never runs them.
//!
//! The folder has `agents.jsonl` and `nl2bash.jsonl`. Each row is
//! `{"command": LINE, "valid": BOOL}`, where `valid` is what `bash -n` says.

mod decisions;
mod machine;
mod shfmt;

use std::fs;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use camino::Utf8Path;
use serde_json::Value;

/// Each file, and how many in a thousand of its valid lines may fail to parse.
const FILES: [(&str, usize); 2] = [("agents.jsonl", 0), ("nl2bash.jsonl", 1)];

/// The most that the median decision may take.
const DECISION_TIME: Duration = Duration::from_micros(20);

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("xtask: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let (flags, folders): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|arg| arg == "--asks");
    let [folder] = folders.as_slice() else { bail!("usage: cargo xtask corpus DIR [--asks]") };
    let mut holds = true;
    for (name, tolerance) in FILES {
        let path = Utf8Path::new(folder).join(name);
        let (valid, invalid) = read(&path).with_context(|| format!("cannot read {path}"))?;
        println!("{name}: {} valid lines, {} invalid", valid.len(), invalid.len());
        holds &= parsing(&valid, &invalid, tolerance);
        holds &= decisions::report(&valid, !flags.is_empty());
        holds &= shfmt::report(&valid)?;
    }
    ensure!(holds, "the lines marked FAIL do not hold");
    Ok(())
}

/// The valid lines of a file, and the invalid ones.
fn read(path: &Utf8Path) -> Result<(Vec<String>, Vec<String>)> {
    let text = fs::read_to_string(path)?;
    let (mut valid, mut invalid) = (Vec::new(), Vec::new());
    let rows = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    for (index, row) in rows.into_iter::<Value>().enumerate() {
        let row = row?;
        let (Some(line), Some(is_valid)) = (row["command"].as_str(), row["valid"].as_bool()) else {
            bail!("row {} needs a string `command` and a boolean `valid`", index + 1);
        };
        if is_valid { &mut valid } else { &mut invalid }.push(line.to_owned());
    }
    ensure!(!valid.is_empty(), "it has no valid line");
    Ok((valid, invalid))
}

fn parsing(valid: &[String], invalid: &[String], tolerance: usize) -> bool {
    let refuse = |line: &String| Some((line.clone(), machine::parse(line).err()?.to_string()));
    let refused: Vec<_> = valid.iter().filter_map(refuse).collect();
    let holds = verdict(
        refused.len() * 1000 <= valid.len() * tolerance,
        &format!("{} of {} valid lines parse", valid.len() - refused.len(), valid.len()),
    );
    list(&refused);
    let accepted = invalid.iter().filter(|line| machine::parse(line).is_ok()).count();
    println!(
        "        {accepted} of {} invalid lines parse, and are left for bash to refuse",
        invalid.len()
    );
    let grammar = median(valid, |line| pari_bash::parse(line, None));
    println!(
        "        median parse {grammar:.1?}, with parts {:.1?}",
        median(valid, machine::parse)
    );
    holds
}

fn median<T>(lines: &[String], work: impl Fn(&str) -> T) -> Duration {
    let time = |line: &String| {
        let start = Instant::now();
        std::hint::black_box(work(line));
        start.elapsed()
    };
    let mut times: Vec<_> = lines.iter().map(time).collect();
    times.sort();
    times[times.len() / 2]
}

fn verdict(holds: bool, claim: &str) -> bool {
    println!("  {}  {claim}", if holds { "ok  " } else { "FAIL" });
    holds
}

/// Prints lines, each with a remark.
fn list(lines: &[(String, String)]) {
    for (line, remark) in lines {
        println!(
            "          {}\n            {}",
            Value::from(line.as_str()),
            remark.replace('\n', "; ")
        );
    }
}
