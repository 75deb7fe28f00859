//! Finding out what a command was kept from, for the closing note, without slowing it down.
//!
//! The mounts and the network namespace do the refusing, and the kernel reports a refusal only to
//! the command. So PID 1 keeps an excerpt of the command's error text. When the command has ended,
//! it checks each complaint there against the real mounts and the network's counters. Text alone
//! never earns a note, and no promise rests on any of this.

mod complaints;
mod counters;
mod excerpt;
mod tap;
mod verify;

pub(crate) use counters::Counters;
pub use excerpt::Excerpt;
pub(crate) use tap::ErrorTap;
pub(crate) use verify::Circumstances;
