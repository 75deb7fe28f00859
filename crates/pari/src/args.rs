//! The arguments that several commands share.

mod one_of;
mod shared;
mod source;

pub use one_of::OneOf;
pub use shared::Shared;
pub use source::{Source, shell_line};
