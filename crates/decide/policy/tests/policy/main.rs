//! The decision, on a made-up machine.
#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

mod fixtures;
mod lint;
mod machine;
mod model;
mod pitfalls;
mod properties;
mod reach;
mod run_time;
