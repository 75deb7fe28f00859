//! `cargo xtask stress [FILTER]`: the tests of load and faults, at full size.

use std::ffi::OsString;

use anyhow::Result;

use crate::process::{cargo, succeed};
use crate::tools;

pub fn stress(filters: &[OsString]) -> Result<()> {
    tools::provide(tools::FOR_TESTS)?;
    let all = ["load::".into(), "faults::".into()];
    let mut tests = cargo("test --locked -p pari --test binary -- --nocapture --test-threads 1");
    tests.args(if filters.is_empty() { &all } else { filters }).env("PARI_TEST_STRESS", "1");
    succeed(&mut tests).map(drop)
}
