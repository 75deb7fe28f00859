//! pari's shell and file tools as a Model Context Protocol server, over a pair of streams.
//!
//! [`serve`] speaks every revision from 2024-11-05 to 2026-07-28, and puts pari's questions to the
//! client's user in the style of each. [`Workbench`] is what `pari mcp` offers.

mod bash;
mod call;
mod files;
mod json;
mod output;
mod server;
mod service;
mod wire;
mod workbench;

pub use call::Call;
pub use json::{parse_json, replace_lone_surrogates};
pub use server::serve;
pub use service::{INTRODUCTION, Reply, Service};
pub use wire::Fault;
pub use workbench::Workbench;
