//! Checks that need no earlier version to compare with.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};

use crate::change::{Change, Permit};
use crate::git;
use crate::lease::Purpose;
use crate::report::{SetAside, Why};
use crate::snapshot::{Body, Item, Role, Snapshot};
use crate::subject::Subject;

/// The settings in a project that could switch pari off, as it stands. Nothing is changed.
pub fn switches(project: &Utf8Path) -> io::Result<Vec<(Utf8PathBuf, Why)>> {
    let subject = Subject::settings(project.into(), &[]);
    let mut now = subject.scan()?;
    // What a symlink within the project leads to is judged like any file.
    for item in now.values_mut() {
        item.link.take_if(|link| !link.leaves_root);
    }
    let nothing = Snapshot::new();
    let mut offences = subject.offences(&nothing, &now, &Permit::default());
    offences.retain(|(_, offence)| !matches!(offence.why, Why::RunsProgram(_)));
    Ok(offences
        .into_iter()
        .map(|(path, it)| (path.to_string_lossy().into_owned().into(), it.why))
        .collect())
}

/// Checks a repository that a command has just created, as if all of it had been planted.
pub fn inspect_new(
    git_dir: &Utf8Path,
    state_dir: &Utf8Path,
    purpose: Purpose,
) -> io::Result<Vec<SetAside>> {
    let subject = Subject::git_dir(git_dir.to_owned());
    let mut permit = Permit { purposes: vec![purpose], ..Permit::default() };
    subject.add_to(&mut permit);
    inspect(&subject, &permit, state_dir)
}

/// Checks a `.git` file or symlink that a command has just made in `work_tree`. It stays only if it
/// leads to a work tree or submodule of one of `git_dirs`.
pub fn inspect_new_pointer(
    work_tree: &Utf8Path,
    git_dirs: Vec<Utf8PathBuf>,
    state_dir: &Utf8Path,
) -> io::Result<Vec<SetAside>> {
    inspect(
        &Subject::pointer(work_tree.into()),
        &Permit { git_dirs, ..Permit::default() },
        state_dir,
    )
}

fn inspect(subject: &Subject, permit: &Permit, state_dir: &Utf8Path) -> io::Result<Vec<SetAside>> {
    let mut found = Vec::new();
    subject.settle(&Snapshot::new(), permit, state_dir, &mut found, |_, _| {})?;
    Ok(found)
}

/// What may be saved of a change to a repository's settings `file`, and why that is not all of it.
pub fn review_settings(
    file: &Utf8Path,
    old: &[u8],
    new: Vec<u8>,
    purpose: &Purpose,
) -> (Vec<u8>, Option<Why>) {
    if new.len() as u64 > pari_git::MAX_FILE {
        return (old.into(), Some(Why::Unreadable));
    }
    let [before, after] = [old, &new].map(|content| Item {
        role: Role::GitConfig,
        link: None,
        body: Body::File { content: content.into(), mode: 0 },
    });
    let change = Change {
        root: file.parent().unwrap_or(file),
        path: "config".as_ref(),
        old: Some(&before),
        new: &after,
        permit: &Permit { purposes: vec![purpose.clone()], ..Permit::default() },
    };
    match git::judge(&change) {
        Some(offence) => (offence.mended.unwrap_or_else(|| old.into()), Some(offence.why)),
        None => (new, None),
    }
}
