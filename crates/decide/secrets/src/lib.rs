//! The one secret detector, and the placeholders that stand for secrets. It does no I/O, so the
//! policy, the log and the sandbox all share it.
//!
//! | For | Use |
//! |---|---|
//! | a command line or other text | [`mask`], [`contains_secret`] |
//! | a variable | [`is_secret`], [`is_removed`], [`redact_variable`] |
//! | a project's `.env` and its like | [`FileKind`], and [`Edit`] to save a change |
//! | a tool's settings in the home | [`strip_settings`] |
//!
//! Variables and tools' settings lose only what is known to be secret. So does a settings file with
//! an ordinary name, while a `.env` and its like keep only what is plainly harmless.

mod clue;
mod command;
mod file;
mod harmless;
mod local_login;
mod login;
mod marked;
mod names;
mod placeholder;
mod restore;
mod scan;
mod services;
mod span;
mod strip;
mod subject;
mod value;
mod variable;
mod vendors;

pub use clue::{Clue, CopyFilter};
pub use command::{contains_secret, mask};
pub use file::{FileKind, NotUnderstood, Shown, Syntax, speaks_of_settings};
pub use marked::marked_tokens;
pub use names::{is_reference, is_switch, marks_secret};
pub use placeholder::{PlaceholderKey, contains_placeholder};
pub use restore::{Edit, RestoreError};
pub use scan::{Found, find_secrets, replace_secrets};
pub use services::{usual_host, usual_secrets};
pub use span::{Redacted, Secret};
pub use strip::strip_settings;
pub use variable::{is_removed, is_secret, is_secret_among, redact_copy, redact_variable};
