//! `cargo xtask run 'LINE'`: from a fresh checkout to a line that runs.

use std::ffi::OsString;

use anyhow::Result;

use crate::process::{become_command, built};
use crate::tools;

pub fn run(args: &[OsString]) -> Result<()> {
    tools::provide(&[tools::BUBBLEWRAP])?;
    become_command(built("--package pari --bin pari")?.arg("run").args(args))
}
