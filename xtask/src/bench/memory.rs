//! The peak memory of each process that pari runs for a granted command.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use anyhow::{Context, Result};

use super::scene::{Project, Scene};

pub fn report(scene: &Scene) -> Result<()> {
    let line = "pari need git-write -- cat";
    let mut command = scene.command(Project::Small, &["pari", "run", "--yes", line]);
    let mut pari = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    // Once a byte has been through `cat`, every process is up.
    std::io::Write::write_all(pari.stdin.as_mut().context("no stdin")?, b"x")?;
    pari.stdout.as_mut().context("no stdout")?.read_exact(&mut [0])?;
    let status = |process: fs::DirEntry| fs::read_to_string(process.path().join("status")).ok();
    let statuses: Vec<_> = fs::read_dir("/proc")?.flatten().filter_map(status).collect();
    let peak = peak_below(&pari.id().to_string(), &statuses);
    pari.wait()?;
    println!("{:<52} {:>9.1} MiB {:>18}", "memory of pari's largest process", peak / 1024.0, 8);
    Ok(())
}

/// In KiB, among the process and those below it that are pari.
fn peak_below(process: &str, statuses: &[String]) -> f64 {
    let own = statuses.iter().filter(|status| field(status, "Pid:") == process);
    let own = own.filter(|status| field(status, "Name:") == "pari");
    let own = own.filter_map(|status| field(status, "VmHWM:").parse().ok());
    let children = statuses.iter().filter(|status| field(status, "PPid:") == process);
    children.map(|child| peak_below(field(child, "Pid:"), statuses)).chain(own).fold(0.0, f64::max)
}

pub fn field<'a>(status: &'a str, name: &str) -> &'a str {
    let value = status.lines().find_map(|line| line.strip_prefix(name));
    value.and_then(|value| value.split_whitespace().next()).unwrap_or_default()
}
