//! Making a store fit its project again after the project's folder was moved.

use std::io;
use std::path::{Path, PathBuf};

use camino::Utf8Path;

use crate::line::LineKind;
use crate::store::history::History;

/// Changes each path at or below `from` in the history to the same one below `to`. No process may
/// have the store open.
pub fn relocate(store: &Path, from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
    super::prepare(store)?;
    // Without a journal, the next process scans the project afresh.
    pari_os::remove_tree(store.join("journal"))?;
    let rebase = |path: &mut PathBuf| {
        if let Ok(rest) = path.strip_prefix(from) {
            *path = to.as_std_path().iter().chain(rest).collect();
        }
    };
    let mut history = History::open(store)?;
    for number in history.numbers().collect::<Vec<_>>() {
        let Some(mut step) = history.read(number) else { continue };
        for change in &mut step.changes {
            rebase(&mut change.path);
        }
        if let LineKind::FileTool(path) | LineKind::Announced(path) = &mut step.line.kind {
            rebase(path);
        }
        for root in &mut step.line.roots {
            if let Ok(rest) = root.strip_prefix(from) {
                *root = to.iter().chain(rest).collect();
            }
        }
        history.write(number, &step)?;
    }
    Ok(())
}
