//! What checkpoints, an undo and the monitor cost.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::cases::{Case, Work, plain, quick, with_line};
use super::scene::{Project, Scene};

const TEN_FILES: &str = "pari run 'rm package0/module0/part0/file?.txt'";

/// A monitor ends when its socket is gone. The lock is free once it has.
const FORGET: &str = "for state in ~/.pari/projects/large-*; do \
                      test -d $state || continue; rm -f $state/monitor.socket; flock $state/monitor.lock rm -rf $state/undo; done";

pub fn cases(scene: &Scene) -> Vec<Case> {
    let first = Work {
        reset: |scene| scene.run(Project::Large, FORGET),
        ..plain(Project::Large, "pari run true")
    };
    let undo = Work {
        reset: |scene| scene.run(Project::Large, TEN_FILES),
        ..plain(Project::Large, "pari undo")
    };
    vec![
        checkpoint(scene, "undo: a checkpoint, added to a session's command", Project::Small),
        checkpoint(scene, "undo: a checkpoint, 100,000 files", Project::Large),
        Case {
            base: plain(Project::Large, "git status"),
            less: vec![plain(Project::Small, "pari run true")],
            rounds: 7,
            ..quick("undo: first checkpoint, 100,000 files, against git status", 3.0, first)
        },
        Case { rounds: 21, ..quick("undo: taking back ten files, 100,000 files", 3.0, undo) },
    ]
}

/// A session's command, less the same in a pari home where undo is switched off. The monitor then
/// still follows folders, so the two requests to it are in both.
fn checkpoint(scene: &Scene, name: &'static str, project: Project) -> Case {
    let with = with_line(project, "env pari run --session s", "true");
    let without = Work {
        reset: |scene| {
            fs::create_dir_all(scene.path("without-undo"))?;
            Ok(fs::write(scene.path("without-undo/config.toml"), "[undo]\nenabled = false\n")?)
        },
        ..with_line(
            project,
            &format!("env PARI_HOME={} pari run --session s", scene.path("without-undo").display()),
            "true",
        )
    };
    Case { less: vec![without], ..quick(name, 0.05, with) }
}

/// Prints the monitor's peak memory at 100,000 files, and its processor time in an idle second.
pub fn report_monitor(scene: &Scene) -> Result<()> {
    Project::Large.preparation()(scene)?;
    scene.run(Project::Large, &format!("{FORGET}; pari run true"))?;
    let monitor = find_monitor(scene).context("the large project has no monitor")?;
    let status = fs::read_to_string(monitor.join("status"))?;
    let peak: f64 = super::memory::field(&status, "VmHWM:").parse()?;
    println!(
        "{:<52} {:>9.1} MiB {:>18}",
        "undo: the monitor's memory, 100,000 files",
        peak / 1024.0,
        40
    );

    let nanoseconds = || -> Result<f64> {
        let statistics = fs::read_to_string(monitor.join("schedstat"))?;
        Ok(statistics.split(' ').next().unwrap_or_default().parse()?)
    };
    std::thread::sleep(Duration::from_secs(1));
    let before = nanoseconds()?;
    std::thread::sleep(Duration::from_secs(1));
    let used = (nanoseconds()? - before) / 1e6;
    println!(
        "{:<52} {used:>9.1} ms {:>19}",
        "undo: the monitor's processor time in an idle second", 0
    );
    Ok(())
}

/// Its folder in `/proc`.
fn find_monitor(scene: &Scene) -> Option<PathBuf> {
    let wanted = format!("--monitor\0{}", scene.path("home/.pari/projects/large-").display());
    let mut processes = fs::read_dir("/proc").ok()?.flatten().map(|entry| entry.path());
    processes.find(|it| {
        fs::read_to_string(it.join("cmdline")).is_ok_and(|words| words.contains(&wanted))
    })
}
