//! The real binary on real Bubblewrap, in scratch homes, as root and as an ordinary user.

#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod caches;
mod containment;
mod doctor;
mod everyday;
mod gate;
mod git;
mod hiding;
mod hosts;
mod installs;
mod judging;
mod notes;
mod ports;
mod prompt;
mod running;
mod secrets;
mod sessions;
mod world;
