//! `cargo xtask slow`: the tests that `check` leaves out, for their large tools and downloads.

use std::ffi::OsString;

use anyhow::Result;

use crate::process::{cargo, succeed};
use crate::tools;

pub fn slow(filters: &[OsString]) -> Result<()> {
    tools::provide(tools::FOR_TESTS)?;
    tools::provide(tools::FOR_SLOW_TESTS)?;
    succeed(cargo("test --locked -p pari --test binary -- --ignored").args(filters)).map(drop)
}

/// `cargo xtask real`: those of them that compare ordinary work with pari and without.
pub fn real() -> Result<()> {
    tools::provide(tools::FOR_TESTS)?;
    succeed(&mut cargo("test --locked -p pari --test binary -- --include-ignored real::")).map(drop)
}
