//! `cargo xtask check`: all that must hold before a change goes in, the quickest first.

use anyhow::Result;

use crate::process::{cargo, succeed};
use crate::{layers, scripts, tools};

pub fn check() -> Result<()> {
    tools::provide(tools::FOR_TESTS)?;
    tools::provide_for_cargo(tools::FOR_CHECKS)?;
    step("fmt --all --check")?;
    step("clippy --workspace --all-targets --locked -- -D warnings")?;
    // Advisories need a network, and change without any change here.
    step("deny check --hide-inclusion-graph licenses bans sources")?;
    scripts::check()?;
    eprintln!("xtask: layering");
    layers::check()?;
    step("test --workspace --locked")
}

fn step(args: &str) -> Result<()> {
    eprintln!("xtask: cargo {args}");
    succeed(&mut cargo(args)).map(drop)
}
