//! What can stop a sandbox's paths from being worked out.

use camino::Utf8PathBuf;

/// Why the paths of a sandbox cannot be settled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A rule's wildcards reach too far.
    #[error(
        "the path `{0}` of a rule matches in too many folders to be enforced; name a folder instead"
    )]
    TooWide(pari_grant::PathPattern),
    /// The project cannot be looked through.
    #[error("cannot look through {0}: {1}")]
    Unreadable(Utf8PathBuf, std::io::Error),
}
