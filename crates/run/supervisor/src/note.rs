//! The closing note: what was blocked, and the exact way forward.

mod blocked;
mod missing;
pub(crate) mod observed;
mod report;

pub(crate) use blocked::Blocked;
pub use report::Summary;
pub(crate) use report::{MAX_NAMED, Report};
