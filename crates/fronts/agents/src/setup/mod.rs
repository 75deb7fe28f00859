//! Connecting a client, and disconnecting it: planned first, so that it can be shown.

pub(crate) mod edit;
pub(crate) mod hook_slot;
mod plan;
pub(crate) mod recipe;
mod save;
mod starter;

pub use plan::Setup;
pub use starter::STARTER_RULES;
