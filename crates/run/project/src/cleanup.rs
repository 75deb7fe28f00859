//! Keeping pari's state bounded, and never handing one project's state to another.

use std::sync::mpsc;
use std::time::Duration;

use camino::Utf8Path;
use pari_home::HomeState;
use pari_os::FileLock;
use pari_sandbox::Session;
use pari_store::{Birth, StateFolder, Store};

use crate::error::Error;
use crate::surroundings::locations;

/// How often a project that is in use looks for the state of those that are gone.
const COLLECTION_INTERVAL: Duration = Duration::from_secs(24 * 3600);

/// How long a command waits for that state to be removed. The rest goes while the command runs, or
/// at the next collection.
const REMOVAL_WAIT: Duration = Duration::from_millis(300);

/// What a moved project takes along, besides its checkpoints and its private home. The rest of a
/// state folder is about the old path, and is made again.
const PORTABLE: &[&str] =
    &["agents", "history", "placeholder-key", "set-aside", "tmp", "work-trees"];

/// Makes sure that the state folder of `root` holds nothing of an earlier project at that path, and
/// all that this project had at an earlier path.
/// Returns whether its record had to be written, which happens once a day.
pub(crate) fn claim(pari_home: &Utf8Path, root: &Utf8Path) -> Result<bool, Error> {
    let folder = StateFolder::of(pari_home, root);
    let birth = Birth::of(root);
    if folder.owner().is_some_and(|(owner, age)| owner.birth == birth && age < COLLECTION_INTERVAL)
    {
        return Ok(false);
    }
    let failed = |error| Error::Folder(folder.0.clone(), error);
    let projects = folder.0.parent().unwrap_or(pari_home);
    pari_os::create_private_folder(projects).map_err(failed)?;
    let lock = FileLock::acquire(projects).map_err(failed)?;
    match folder.owner() {
        Some((owner, _)) if owner.birth.is_other_folder(birth) => {
            log::debug!("{} belonged to an earlier project at {root}", folder.0);
            stop_sessions(&folder)?;
            folder.step_aside().map_err(failed)?;
        }
        Some((owner, _)) if owner.birth.is_other_project(birth) => clean(&folder)?,
        _ => {}
    }
    if !folder.0.exists()
        && let Err(error) = follow_move(pari_home, root)
    {
        log::debug!("the state that {root} had before it was moved stays behind: {error}");
    }
    // On a full disk the command still has to run, since it may be the one that makes room.
    if folder.set_owner(root).is_ok() {
        discard_lost(pari_home, |folder| !folder.is_awaited());
    }
    drop(lock);

    let (done, is_done) = mpsc::channel();
    let pari_home = pari_home.to_owned();
    if projects.join(".trash").exists() {
        let removal = move || done.send(StateFolder::empty_trash(&pari_home));
        if std::thread::Builder::new().spawn(removal).is_ok() {
            let _ = is_done.recv_timeout(REMOVAL_WAIT);
        }
    }
    Ok(true)
}

/// Brings over the state and the trust that the project at `root` had at its earlier path, if any.
fn follow_move(pari_home: &Utf8Path, root: &Utf8Path) -> Result<(), Error> {
    let Some((old, owner)) = StateFolder::before_move(pari_home, root) else { return Ok(()) };
    log::debug!("{root} was moved from {}", owner.root);
    let new = StateFolder::of(pari_home, root);
    let failed = |error| Error::Folder(old.0.clone(), error);
    pari_os::create_private_folder(&new.0).map_err(failed)?;
    pari_monitor::hand_over(&old.0, &owner.root, &new.0, root).map_err(failed)?;
    stop_sessions(&old)?;
    if owner.birth.is_other_project(Birth::of(root)) {
        clean(&old)?;
    }
    for name in HomeState::ENTRIES.iter().chain(PORTABLE).filter(|name| old.0.join(name).exists()) {
        std::fs::rename(old.0.join(name), new.0.join(name)).map_err(failed)?;
    }
    Store::new(locations(pari_home.to_owned(), root)).follow_move(&owner.root)?;
    old.discard().map_err(failed)
}

/// Discards the state and the trust of each project that is gone, if its folder `is_due`.
fn discard_lost(pari_home: &Utf8Path, is_due: impl Fn(&StateFolder) -> bool) {
    for folder in StateFolder::all(pari_home).into_iter().filter(is_due) {
        // A session that is up may be in a container that shares pari's home and has the project.
        if let Some(root) = folder.lost_project()
            && Session::list(&folder.0.join("sessions")).is_empty()
            && folder.discard().is_ok()
        {
            log::debug!("{root} is gone, and its state is removed");
            // Another project at that path may have trust of its own.
            if !root.exists() {
                let _ = Store::new(locations(pari_home.to_owned(), &root)).forget();
            }
        }
    }
}

fn stop_sessions(folder: &StateFolder) -> Result<(), Error> {
    let sessions = folder.0.join("sessions");
    for (name, _) in Session::list(&sessions) {
        Session::new(&sessions, name).stop()?;
    }
    Ok(())
}

/// Ends a project's sessions, and empties its private home and `/tmp`.
pub(crate) fn clean(folder: &StateFolder) -> Result<(), Error> {
    stop_sessions(folder)?;
    for name in HomeState::ENTRIES.iter().chain(&["tmp"]) {
        let path = folder.0.join(name);
        pari_os::remove_tree(&path).map_err(|error| Error::Folder(path, error))?;
    }
    Ok(())
}

/// Cleans every project, and removes all state of those that are gone. Returns the bytes freed.
pub fn clean_all(pari_home: &Utf8Path) -> Result<u64, Error> {
    let before = state_size(pari_home).1;
    for folder in StateFolder::all(pari_home) {
        clean(&folder)?;
    }
    discard_lost(pari_home, |_| true);
    StateFolder::empty_trash(pari_home).map_err(|error| Error::Folder(pari_home.into(), error))?;
    Ok(before.saturating_sub(state_size(pari_home).1))
}

/// How many projects have state, and how many bytes that takes.
pub fn state_size(pari_home: &Utf8Path) -> (usize, u64) {
    let folders = StateFolder::all(pari_home);
    (folders.len(), folders.iter().map(StateFolder::size).sum())
}

/// A number of bytes as people say it, such as `1.5 GiB`.
pub fn readable_size(bytes: u64) -> String {
    let units = [("GiB", 30), ("MiB", 20), ("KiB", 10)];
    match units.into_iter().find(|(_, shift)| bytes >> shift > 0) {
        Some((unit, shift)) => format!("{:.1} {unit}", bytes as f64 / (1_u64 << shift) as f64),
        None => format!("{bytes} bytes"),
    }
}
