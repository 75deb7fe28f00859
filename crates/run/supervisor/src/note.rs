//! The closing note: what was blocked, and the exact way forward.

mod blocked;
mod missing;
pub(crate) mod observed;
mod private_writes;
mod report;

pub(crate) use blocked::Blocked;
pub(crate) use private_writes::PrivateWrites;
pub use report::Summary;
pub(crate) use report::{MAX_NAMED, Report};
