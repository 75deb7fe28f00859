//! `cargo xtask stress [FILTER]`: the tests of load and faults, and those against real bash, at
//! full size.

use std::ffi::OsString;

use anyhow::Result;

use crate::process::{cargo, succeed};
use crate::tools;

pub fn stress(filters: &[OsString]) -> Result<()> {
    tools::provide(tools::FOR_TESTS)?;
    let suites: [(&str, &[OsString]); 3] = [
        ("-p pari --test binary", &["load::".into(), "faults::".into()]),
        ("-p pari-undo --test timeline", &["property::".into()]),
        ("-p pari-parts --test against_bash", &[]),
    ];
    for (suite, all) in suites {
        let mut tests = cargo(&format!("test --locked {suite} -- --nocapture --test-threads 1"));
        tests.args(if filters.is_empty() { all } else { filters }).env("PARI_TEST_STRESS", "1");
        succeed(&mut tests)?;
    }
    Ok(())
}
