//! What undo has to know about git. git itself is never run.

pub(crate) mod index;
pub(crate) mod layout;
pub(crate) mod source;
