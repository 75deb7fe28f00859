//! The real binary on real Bubblewrap, in scratch homes, as root and as an ordinary user.

#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod running;
mod world;
