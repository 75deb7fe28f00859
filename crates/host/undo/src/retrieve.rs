//! Getting at a content, wherever it was kept.

use std::collections::HashMap;

use pari_git::Objects;

use crate::git::source::GitSource;
use crate::node::{Content, ContentId, Keep};
use crate::store::contents::{Contents, Source};

/// The store first, and then git's objects as they are now.
pub(crate) struct Retriever {
    objects: Option<Objects>,
}

impl Retriever {
    pub(crate) fn new(git: &GitSource) -> Self {
        Self { objects: git.objects(HashMap::new()) }
    }

    /// `None` if the repository's objects cannot be read.
    pub(crate) fn git_has(&self, id: ContentId) -> Option<bool> {
        self.objects.as_ref().map(|objects| objects.contains(id.0))
    }

    pub(crate) fn has(&self, contents: &Contents, content: Content) -> bool {
        match content.keep {
            Keep::Lost => false,
            Keep::Inode => contents.open_source(content).is_some(),
            _ => {
                contents.contains(content.id, content.size)
                    || self.git_has(content.id) == Some(true)
            }
        }
    }

    pub(crate) fn open(&self, contents: &Contents, content: Content) -> Option<Source> {
        contents.open_source(content).or_else(|| {
            // Another size means that git had converted the file, so the blob is not what was there.
            let blob = self.objects.as_ref()?.read_blob(content.id.0)?;
            (blob.len() as u64 == content.size).then_some(Source::Bytes(blob))
        })
    }

    pub(crate) fn read(&self, contents: &Contents, content: Content) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(contents, content)?.copy_to(&mut bytes).ok().map(|()| bytes)
    }
}
