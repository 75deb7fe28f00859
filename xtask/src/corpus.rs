//! `cargo xtask corpus DIR`. The work is a package of its own, as its timings need an optimised
//! build of the crates that it measures.

use std::ffi::OsString;

use anyhow::Result;

use crate::process::{become_command, built};
use crate::tools;

pub fn corpus(args: &[OsString]) -> Result<()> {
    tools::provide(&[tools::SHFMT])?;
    become_command(built("--release --package xtask-corpus")?.args(args))
}
