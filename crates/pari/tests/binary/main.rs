//! The real binary on real Bubblewrap, in scratch homes, as root and as an ordinary user.

#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod caches;
mod containment;
mod doctor;
mod error_streams;
mod everyday;
mod faults;
mod files;
mod gate;
mod git;
mod habits;
mod hiding;
mod hook;
mod hosts;
mod inspection;
mod installs;
mod judging;
mod lasting_sessions;
mod layouts;
mod limits;
mod load;
mod log;
mod manual;
mod mcp;
mod model;
mod notes;
mod odd_names;
mod offers;
mod older_systems;
mod paths;
mod placeholders;
mod ports;
mod promises;
mod prompt;
mod protected;
mod resources;
mod running;
mod secret_trials;
mod secrets;
mod sentry;
mod sessions;
mod setup;
mod shell;
mod tiers;
mod world;
