//! The marked tokens that commands have been able to read, because git holds them or they wrote them.
//!
//! Such a token does not make a file the user's. Otherwise a fixture would be redacted once a formatter
//! has touched it, and so would a build's output with a public key from the source.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use pari_secrets::marked_tokens;
use sha2::{Digest, Sha256};

/// The tokens' digests, one after another, in the project's state folder.
const FILE: &str = "seen-tokens";

/// Any further token counts as unseen.
const MAX_TOKENS: usize = 20_000;

type Digests = BTreeSet<[u8; 32]>;

/// One project's list, which is read when it is first needed.
pub struct SeenTokens {
    file: Utf8PathBuf,
    digests: OnceLock<Digests>,
}

impl SeenTokens {
    /// The list in a project's state folder.
    pub fn new(cache: &Utf8Path) -> Self {
        Self { file: cache.join(FILE), digests: OnceLock::new() }
    }

    /// Adds the tokens in `texts`. It appends, so that calls that run at once lose none of each other's.
    pub fn add<'a>(&mut self, texts: impl IntoIterator<Item = &'a [u8]>) {
        let found: Digests = texts.into_iter().flat_map(digests).collect();
        if found.is_empty() {
            return;
        }
        let room = MAX_TOKENS.saturating_sub(self.known().len());
        let new: Vec<u8> = found.difference(self.known()).take(room).flatten().copied().collect();
        if !new.is_empty() {
            self.digests.take();
            let file = File::options().append(true).create(true).open(&self.file);
            if let Err(error) = file.and_then(|mut file| file.write_all(&new)) {
                log::debug!("{FILE} was not saved: {error}");
            }
        }
    }

    /// Whether `content` has a token that is neither in the list nor in its `committed` version.
    pub(crate) fn misses_one_of(&self, content: &[u8], committed: Option<&[u8]>) -> bool {
        let held = digests(committed.unwrap_or_default());
        digests(content).difference(&held).any(|digest| !self.known().contains(digest))
    }

    fn known(&self) -> &Digests {
        self.digests.get_or_init(|| {
            std::fs::read(&self.file).unwrap_or_default().as_chunks().0.iter().copied().collect()
        })
    }
}

/// White space is left out, since a formatter may indent a private key anew.
fn digests(text: &[u8]) -> Digests {
    let mut all = Digests::new();
    for token in marked_tokens(text) {
        let pieces: Vec<_> = token.split(u8::is_ascii_whitespace).collect();
        all.insert(Sha256::digest(pieces.concat()).into());
    }
    all
}
