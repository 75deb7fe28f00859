//! Telling a file with secrets that a build has made from one that the user keeps.
//!
//! A build copies `.env` into its output folder, and wipes that folder the next time.

use std::path::Path;

use pari_git::MAX_FILE;
use pari_os::{CWD, Symlinks, read_regular};

/// What builds call their output folders.
const OUTPUT_FOLDERS: &str = ".aws-sam .build .next .nuxt .output .serverless .svelte-kit _build \
    _site build cdk.out dist obj out output target";

/// The folder that makes `file` a build's output, provided that git tracks nothing in it. That is
/// the outermost one with such a name, or the file's own if it is a copy of its namesake further up.
pub(crate) fn output_folder<'a>(root: &Path, file: &'a Path, content: &[u8]) -> Option<&'a Path> {
    let inner = |folder: &&Path| folder.starts_with(root) && *folder != root;
    let folders = || file.ancestors().skip(1).take_while(inner);
    let is_named = |folder: &&Path| OUTPUT_FOLDERS.split(' ').any(|name| folder.ends_with(name));
    if let Some(folder) = folders().filter(is_named).last() {
        return Some(folder);
    }
    let name = file.file_name()?;
    let has_original = |folder: &Path| {
        // Opening a FIFO would use up what its writer has for one reader.
        let original = folder.with_file_name(name);
        original.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() == content.len() as u64)
            && read_regular(CWD, original, Symlinks::Refuse, MAX_FILE).is_ok_and(|it| it == content)
    };
    if folders().any(has_original) { file.parent() } else { None }
}
