//! `cargo xtask bench [WORD...]`: what pari costs, as ratios to other work in the same run.

mod cases;
mod home;
mod launch;
mod mcp;
mod memory;
mod network;
mod scene;
mod server;
mod sessions;
mod timing;
mod undo;

use std::ffi::OsString;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::process::{release_binary, shown};
use crate::tools;
use cases::{Case, Work};
use scene::Scene;
use timing::{median, show};

/// Agents pause between commands. Without that, each run would pay for the last one's clean-up.
const PAUSE: Duration = Duration::from_millis(20);

pub fn bench(filter: &[OsString]) -> Result<()> {
    tools::provide(&[tools::BUBBLEWRAP, tools::GIT, tools::RIPGREP])?;
    let scene = Scene::new(&release_binary()?)?;
    let is_chosen = |name: &str| {
        filter.is_empty() || filter.iter().any(|word| name.contains(&*word.to_string_lossy()))
    };
    println!("{:<52} {:>9} {:>9} {:>6} {:>5}", "work", "ms", "base ms", "ratio", "goal");
    let cases = cases::all(&scene)
        .into_iter()
        .chain(home::cases(&scene))
        .chain(launch::cases())
        .chain(undo::cases(&scene))
        .chain(sessions::cases());
    for case in cases.filter(|case| is_chosen(case.name)) {
        show(case.name, case.goal, measure(&scene, &case));
    }
    if is_chosen(mcp::NAME) {
        show(mcp::NAME, Some(mcp::GOAL), mcp::measure(&scene));
    }
    network::report(&scene, &is_chosen)?;
    if is_chosen("undo: the monitor's memory") {
        undo::report_monitor(&scene)?;
    }
    if is_chosen("memory") {
        memory::report(&scene)?;
    }
    Ok(())
}

/// The medians, in milliseconds, of a case's work and of its base. They take turns, so that
/// whatever else the machine does falls on both.
fn measure(scene: &Scene, case: &Case) -> Result<(f64, f64)> {
    (case.prepare)(scene)?;
    let works: Vec<&Work> = [&case.work, &case.base].into_iter().chain(&case.less).collect();
    let mut times = vec![Vec::new(); works.len()];
    for round in 0..=case.rounds {
        for (work, times) in works.iter().zip(&mut times) {
            let time = time(scene, work)?;
            // The first round starts the session and warms the caches.
            times.extend((round > 0).then_some(time));
        }
    }
    let medians: Vec<f64> = times.into_iter().map(median).collect();
    Ok((medians[0] - medians[2..].iter().sum::<f64>(), medians[1]))
}

fn time(scene: &Scene, work: &Work) -> Result<f64> {
    (work.reset)(scene)?;
    let mut command = scene.command(work.project, &work.words);
    command.stdout(Stdio::piped());
    if let Some(input) = work.input {
        command.stdin(std::fs::File::open(scene.path(input))?);
    }
    std::thread::sleep(PAUSE);
    let start = Instant::now();
    let mut child = command.spawn()?;
    std::io::copy(
        &mut child.stdout.take().context("no stdout")?,
        &mut std::fs::File::create("/dev/null")?,
    )?;
    let status = child.wait()?;
    let time = start.elapsed();
    ensure!(status.success(), "`{}` failed ({status})", shown(&command));
    Ok(time.as_secs_f64() * 1e3)
}
