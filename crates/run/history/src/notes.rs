//! What is said and logged when a line has ended.

use std::path::Path;

use pari_project::Project;
use pari_store::Changed;
use pari_undo::{LineId, Sample, Summary};

/// `trouble` is why something could not be recorded.
pub(crate) fn after_line(
    project: &Project,
    id: LineId,
    summary: &Summary,
    trouble: Option<String>,
) -> Vec<String> {
    let mut notes = Vec::new();
    if summary.destroyed.count > 0 {
        notes.push(format!(
            "this line destroyed content that git does not hold, in {}; to get it back: {} undo {id}",
            listed(project, &summary.destroyed),
            project.pari(),
        ));
    }
    if summary.lost.count > 0 {
        let files = listed(project, &summary.lost);
        notes.push(format!(
            "this line's change to {files} cannot be undone: it was too large to keep"
        ));
    }
    if let Some(cause) = trouble {
        notes.push(format!(
            "this line may not be undoable, since its checkpoint could not be written: {cause}\n  \
             make room on the disk; `{} clean` empties this project's /tmp",
            project.pari(),
        ));
    }
    notes
}

pub(crate) fn changed(summary: &Summary) -> Option<Changed> {
    Some(Changed { files: summary.files, git: summary.git }).filter(|it| it.files > 0 || it.git)
}

/// A path as the user would type it in the project, and safe for a terminal.
pub(crate) fn shown(project: &Project, path: &Path) -> String {
    let inner = path.strip_prefix(project.root()).unwrap_or(path);
    if inner.as_os_str().is_empty() {
        return ".".to_owned();
    }
    pari_grant::escaped(&inner.to_string_lossy())
}

fn listed(project: &Project, sample: &Sample) -> String {
    let names: Vec<_> = sample.first.iter().map(|path| shown(project, path)).collect();
    match sample.count - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
