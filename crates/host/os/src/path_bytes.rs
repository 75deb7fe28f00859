//! Serialises paths as bytes. serde's own encoding refuses a name that is not UTF-8.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serializer};

/// For `#[serde(with = ...)]`.
pub fn serialize<S: Serializer>(path: &impl AsRef<OsStr>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bytes(path.as_ref().as_bytes())
}

/// For `#[serde(with = ...)]`.
pub fn deserialize<'a, D: Deserializer<'a>, P: From<&'a OsStr>>(from: D) -> Result<P, D::Error> {
    <&[u8]>::deserialize(from).map(|bytes| OsStr::from_bytes(bytes).into())
}

/// The same for a list of paths.
pub mod list {
    use super::*;

    /// For `#[serde(with = ...)]`.
    pub fn serialize<S: Serializer>(paths: &[PathBuf], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(paths.iter().map(|path| path.as_os_str().as_bytes()))
    }

    /// For `#[serde(with = ...)]`.
    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<PathBuf>, D::Error> {
        let paths = Vec::<&[u8]>::deserialize(from)?;
        Ok(paths.into_iter().map(|bytes| OsStr::from_bytes(bytes).into()).collect())
    }
}
