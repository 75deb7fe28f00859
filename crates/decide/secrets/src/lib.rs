//! The one secret detector. It does no I/O, so the policy, the log and the sandbox all share it.
//!
//! [`is_secret`] judges a variable, [`contains_secret`] any text, and [`mask`] hides what it finds.

mod command;
mod names;
mod scan;
mod strip;
mod variable;

pub use command::{contains_secret, mask};
pub use names::{is_reference, is_switch, marks_secret};
pub use scan::{Found, find_secrets, replace_secrets};
pub use strip::strip_settings;
pub use variable::is_secret;
