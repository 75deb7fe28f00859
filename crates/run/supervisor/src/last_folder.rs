//! The folder that a line ends in, so that the next one can start there.

use std::fs::File;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::fs::FileExt;

use camino::{Utf8Path, Utf8PathBuf};
use pari_init::gate::GATE_FD;
use pari_parts::{Kind, Line};

use pari_project::{Context, Error};

/// The descriptor to which the shell writes its last folder.
const FOLDER_FD: RawFd = GATE_FD + 3;

/// The builtins that change the folder or end the shell, or run text that may.
const CHANGES_FOLDER: &[&str] = &["cd", "pushd", "popd", "exit", "source", ".", "eval"];

/// A memfd to which a line's shell writes its last folder. Any process of the line could write it.
pub(crate) struct FolderTrace(File);

impl FolderTrace {
    /// `None` if the line cannot change its shell's folder, or nothing can be appended to it.
    pub(crate) fn begin(text: &str, line: &Line) -> Result<Option<Self>, Error> {
        let may_move = line.parts.iter().any(|part| {
            part.kind == Kind::Unknown
                || part.argv[0].literal().is_some_and(|it| CHANGES_FOLDER.contains(&it))
        });
        if !may_move || pari_bash::is_unfinished(text) {
            return Ok(None);
        }
        Ok(Some(Self(pari_sandbox::memory_file(&[])?)))
    }

    /// The line with a `pwd` after it. A subshell keeps the status without `exit` or a trap,
    /// `&&` keeps `set -e` and an `ERR` trap from seeing it again, and the redirect mutes `set -x`.
    pub(crate) fn append_to(
        &self,
        text: &str,
        descriptors: &mut Vec<(RawFd, OwnedFd)>,
    ) -> Result<String, Error> {
        descriptors.push((FOLDER_FD, self.0.try_clone()?.into()));
        Ok(format!(
            "{text}\n{{ (builtin set -- $?; builtin pwd -P >&{FOLDER_FD}; builtin exit \"$1\") && ((1)); }} >/dev/null 2>&1"
        ))
    }

    pub(crate) fn end(self, context: &Context) -> Option<Utf8PathBuf> {
        let mut bytes = [0; 4096];
        let count = self.0.read_at(&mut bytes, 0).ok()?;
        let folder = Utf8Path::new(str::from_utf8(&bytes[..count]).ok()?.strip_suffix('\n')?);
        context.folder_to_start_in(folder)
    }
}
