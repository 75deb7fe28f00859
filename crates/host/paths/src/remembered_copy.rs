//! A file's redacted copy, kept between calls so that an unchanged file need not be read.
//!
//! It holds no secret. The monitor says which content a file has now, and that decides whether the
//! copy still stands for it.

use pari_secrets::{Clue, Redacted};
use serde::{Deserialize, Serialize};

/// What a copy was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// git's blob id for the real file's content.
    pub(crate) blob: [u8; 20],
    /// A digest of the placeholders' key and of pari's binary, whose readers made the copy.
    pub(crate) redactor: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RememberedCopy {
    pub(crate) origin: Origin,
    pub(crate) text: Vec<u8>,
    pub(crate) clues: Vec<Clue>,
}

impl RememberedCopy {
    pub(crate) fn new(origin: Origin, redacted: &Redacted) -> Self {
        let clues = redacted.secrets.iter().map(Clue::of).collect();
        Self { origin, text: redacted.text.clone(), clues }
    }
}
