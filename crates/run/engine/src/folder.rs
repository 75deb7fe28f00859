//! The folder that a line ends in, so that the next one can start there.

use std::fs::File;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::fs::FileExt;

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::Place;
use pari_init::gate::GATE_FD;
use pari_parts::{Kind, Line};

use crate::{Engine, Error};

/// Where the shell writes its last folder.
const REPORT: RawFd = GATE_FD + 3;

/// The builtins that move or end the shell, or run text that may.
const MOVES: &[&str] = &["cd", "pushd", "popd", "exit", "source", ".", "eval"];

/// Asks a line's shell where it ended. Any of the line's processes could answer in its place.
pub(crate) struct Trace(File);

impl Trace {
    /// `None` if the line cannot move its shell, or nothing can be put after it.
    pub(crate) fn begin(text: &str, line: &Line) -> Result<Option<Self>, Error> {
        let may_move = line.parts.iter().any(|part| {
            part.kind == Kind::Unknown
                || part.argv[0].literal().is_some_and(|it| MOVES.contains(&it))
        });
        let is_traced = may_move && !pari_bash::is_unfinished(text);
        Ok(is_traced.then(|| pari_sandbox::memory_file(&[])).transpose()?.map(Self))
    }

    /// The line with the report after it. A subshell keeps the status without `exit` or a trap,
    /// `&&` keeps `set -e` and an `ERR` trap from seeing it again, and `set -x` is not heard.
    pub(crate) fn follow(
        &self,
        text: &str,
        descriptors: &mut Vec<(RawFd, OwnedFd)>,
    ) -> Result<String, Error> {
        descriptors.push((REPORT, self.0.try_clone()?.into()));
        Ok(format!(
            "{text}\n{{ (builtin set -- $?; builtin pwd -P >&{REPORT}; builtin exit \"$1\") && ((1)); }} >/dev/null 2>&1"
        ))
    }

    pub(crate) fn end(self, engine: &Engine) -> Option<Utf8PathBuf> {
        let mut bytes = [0; 4096];
        let count = self.0.read_at(&mut bytes, 0).ok()?;
        let folder = Utf8Path::new(str::from_utf8(&bytes[..count]).ok()?.strip_suffix('\n')?);
        engine.folder_to_start_in(folder)
    }
}

impl Engine {
    /// `folder` without its links, if a line can start there: it may have gone, or be hidden now.
    pub fn folder_to_start_in(&self, folder: &Utf8Path) -> Option<Utf8PathBuf> {
        let (real, place) = self.paths.locate(folder.is_absolute().then_some(folder)?.as_ref());
        let real = Utf8PathBuf::try_from(real).ok()?;
        let is_hidden = matches!(place, Place::Credential(_) | Place::State)
            || self.policy.limits().unreadable.iter().any(|denied| denied.covers(&real));
        // Only a folder that can be entered has a `.` to look at.
        let is_open = self.paths.on_host(real.as_ref()).join(".").is_dir();
        (is_open && !is_hidden).then_some(real)
    }
}
