//! What the narrowing rules take away.

use serde::{Deserialize, Serialize};

use crate::grant::EnvName;
use crate::host::HostPattern;
use crate::path::PathPattern;

/// What no command gets, whatever its grants. Paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// `read-only`: nothing in the project is writable.
    pub read_only: bool,
    /// `deny read`.
    pub unreadable: Vec<PathPattern>,
    /// `deny write`.
    pub unwritable: Vec<PathPattern>,
    /// `deny env`.
    pub variables: Vec<EnvName>,
    /// `deny net`.
    pub hosts: Vec<HostPattern>,
    /// `allow package-network HOST...`: the only hosts for installs, where a rule names any.
    pub install_hosts: Option<Vec<HostPattern>>,
}
