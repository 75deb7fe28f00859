//! Puts pari under a coding agent: each client's hook, its set-up and its rules.
//!
//! A [`Hook`] answers before each of a client's tool calls. It replaces a shell command with one
//! that runs it through pari, and judges a file tool by its paths. The client's own rules and modes
//! no longer see the real command, so the hook applies them too. A [`Setup`] makes the client call
//! that hook, and [`import`] turns the client's rules into pari's.
//!
//! All that differs between clients is behind the `Adapter` trait, with one module for each client
//! in `clients/`. To add one, give it a record in `pari-clients`, write its module, and list it in
//! `client.rs`.

mod adapter;
mod client;
mod client_rule;
mod clients;
mod doctor;
mod document;
mod error;
mod event;
mod hook;
mod host;
mod import;
mod launched;
mod own_files;
mod setup;
mod tool;
mod transcript;
mod wrapper;

pub use client::{Client, restore_environment};
pub use doctor::examine;
pub use document::{KeyChange, edit_settings, parse_settings};
pub use error::Error;
pub use hook::{Hook, SESSION, leave_bookmark};
pub use import::{Import, Skipped, import, rule_files};
pub use launched::{LaunchSetup, Launched};
pub use setup::{STARTER_RULES, Setup};
pub use wrapper::shown;
