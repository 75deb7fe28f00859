//! `cargo xtask older [FILTER]`: the binary's tests as on the systems that most people have.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::process::{cargo, command, succeed};
use crate::tools;

/// No Landlock, and that of Debian 12's and of Ubuntu 24.04's first kernels.
const LANDLOCKS: [&str; 3] = ["0", "2", "4"];

/// Unpacks the oldest Bubblewrap that apt offers, which is 0.8 on Debian 12.
const FETCH: &str = "apt-get download bubblewrap=$(apt-cache madison bubblewrap | grep Packages | tail -1 | cut -d'|' -f2 | xargs) \
                     && dpkg-deb --extract ./*.deb . && usr/bin/bwrap --version";

pub fn older(filter: &[OsString]) -> Result<()> {
    tools::provide(tools::FOR_TESTS)?;
    let folder = tempfile::tempdir()?;
    let bubblewrap = oldest_bubblewrap(folder.path())?;
    let mut failed = Vec::new();
    for landlock in LANDLOCKS {
        eprintln!("xtask: tests with Landlock held to ABI {landlock}");
        let mut tests = cargo("test --locked --package pari --test binary --");
        tests.args(filter).env("PARI_TEST_LANDLOCK", landlock);
        tests.env("PARI_TEST_BWRAP", &bubblewrap);
        if succeed(&mut tests).is_err() {
            failed.push(landlock);
        }
    }
    ensure!(failed.is_empty(), "tests failed with Landlock held to ABI {}", failed.join(" and "));
    Ok(())
}

/// Unpacks that Bubblewrap into `folder`, and returns the path of its program.
fn oldest_bubblewrap(folder: &Path) -> Result<PathBuf> {
    eprintln!("xtask: fetching the oldest Bubblewrap that apt offers");
    succeed(command("sh").args(["-c", FETCH]).current_dir(folder))
        .context("this task needs apt")?;
    Ok(folder.join("usr/bin/bwrap"))
}
