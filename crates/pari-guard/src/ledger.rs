//! What the guards of one place share, across processes and across a kill.
//!
//! | File | Holds | Its lock means |
//! |---|---|---|
//! | `ID.seats` | a byte for each seat: whether a guard sat down and has not finished | someone is at work here |
//! | `ID.N` | what seat N's command may change | that guard is alive |
//! | `ID.accepted` | the place, and what is accepted there | |
//!
//! While nothing changes, no file is created, and a guard writes only its seat.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::SetAside;
use crate::snapshot::Snapshot;
use crate::subject::{Permit, Subject};

/// Part of every name, so that one format's files are never read as another's.
const FORMAT: u8 = 1;
const FREE: u8 = 0;
const TAKEN: u8 = 1;

/// One guard's hold on one place.
#[derive(Debug)]
pub(crate) struct Watcher {
    ledger: Ledger,
    subject: Subject,
    seat: usize,
    _alive: Held,
    /// What was there at the start, if all of it was accepted.
    start: Option<Snapshot>,
}

impl Watcher {
    pub(crate) fn begin(
        state_dir: &Utf8Path,
        subject: Subject,
        permit: &Permit,
        found: &mut Vec<SetAside>,
    ) -> io::Result<Self> {
        let mut hasher = DefaultHasher::new();
        (FORMAT, &subject).hash(&mut hasher);
        let ledger = Ledger::open(state_dir, &format!("{:016x}", hasher.finish()))?;
        let mut seats = ledger.lock()?;
        let start = if seats.contains(&TAKEN) {
            // What others have planted so far must not pass as this command's own change.
            ledger.settle(&mut seats, found)?
        } else {
            // No command was running, so any change is the user's.
            let now = subject.scan()?;
            ledger.accept(&subject, &now)?;
            Some(now)
        };
        let (seat, alive) = ledger.sit(&seats, permit)?;
        ledger.seats.0.unlock()?;
        Ok(Self { ledger, subject, seat, _alive: alive, start })
    }

    pub(crate) fn finish(self, found: &mut Vec<SetAside>) -> io::Result<()> {
        let is_clean = self.start == Some(self.subject.scan()?)
            || self.ledger.settle(&mut self.ledger.lock()?, found)?.is_some();
        if is_clean { self.ledger.mark(self.seat, FREE) } else { Ok(()) }
    }
}

pub(crate) fn recover(state_dir: &Utf8Path) -> Vec<SetAside> {
    let mut found = Vec::new();
    for entry in state_dir.join("guards").read_dir_utf8().into_iter().flatten().flatten() {
        let Some(id) = entry.file_name().strip_suffix(".seats") else { continue };
        let recovered = Ledger::open(state_dir, id).and_then(|ledger| {
            let mut seats = ledger.lock()?;
            let is_abandoned = |seat| ledger.hold(seat).is_ok_and(|held| held.is_some());
            let is_needed = taken(&seats).any(is_abandoned);
            is_needed.then(|| ledger.settle(&mut seats, &mut found)).transpose()
        });
        if let Err(error) = recovered {
            let outcome = crate::Outcome::Failed(error.to_string());
            found.push(SetAside {
                path: entry.path().into(),
                why: crate::Why::Unreadable,
                outcome,
            });
        }
    }
    found
}

pub(crate) fn make_private(folder: &Utf8Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// A file whose lock ends with it, even while a forked child still has it open.
#[derive(Debug)]
struct Held(File);

impl Drop for Held {
    fn drop(&mut self) {
        // Closing the file comes next, and unlocks it in all other cases.
        let _ = self.0.unlock();
    }
}

#[derive(Debug)]
struct Ledger {
    state_dir: Utf8PathBuf,
    /// The files' path, less the extension.
    stem: Utf8PathBuf,
    seats: Held,
}

impl Ledger {
    fn open(state_dir: &Utf8Path, id: &str) -> io::Result<Self> {
        let folder = state_dir.join("guards");
        let stem = folder.join(id);
        let path = stem.with_extension("seats");
        let seats = open(&path).or_else(|_| make_private(&folder).and_then(|()| open(&path)));
        let explain = |error: io::Error| {
            io::Error::new(error.kind(), format!("cannot write {path}: {error}"))
        };
        Ok(Self { state_dir: state_dir.to_owned(), stem, seats: Held(seats.map_err(explain)?) })
    }

    /// Waits for the other guards, and returns the seats.
    fn lock(&self) -> io::Result<Vec<u8>> {
        self.seats.0.lock()?;
        let mut seats = Vec::new();
        loop {
            let mut page = [0; 256];
            let length = self.seats.0.read_at(&mut page, seats.len() as u64)?;
            seats.extend(&page[..length]);
            if length < page.len() {
                return Ok(seats);
            }
        }
    }

    fn mark(&self, seat: usize, state: u8) -> io::Result<()> {
        self.seats.0.write_all_at(&[state], seat as u64)
    }

    fn seat_path(&self, seat: usize) -> Utf8PathBuf {
        self.stem.with_extension(seat.to_string())
    }

    /// A seat's lock, unless a living guard has it.
    fn hold(&self, seat: usize) -> io::Result<Option<Held>> {
        let file = open(&self.seat_path(seat))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Held(file))),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    fn sit(&self, seats: &[u8], permit: &Permit) -> io::Result<(usize, Held)> {
        let mut seat = 0;
        loop {
            if seats.get(seat) != Some(&TAKEN)
                && let Some(held) = self.hold(seat)?
            {
                // The encoding says where it ends, so the rest of a longer one may stay behind it.
                held.0.write_all_at(&encode(permit)?, 0)?;
                self.mark(seat, TAKEN)?;
                return Ok((seat, held));
            }
            seat += 1;
        }
    }

    fn accept(&self, subject: &Subject, snapshot: &Snapshot) -> io::Result<()> {
        let (path, record) = (self.stem.with_extension("accepted"), encode(&(subject, snapshot))?);
        let mut old = Vec::with_capacity(record.len() + 1);
        let read = File::open(&path).and_then(|file| file.take(u64::MAX).read_to_end(&mut old));
        if read.is_err() || old != record {
            let draft = self.stem.with_extension("draft");
            fs::write(&draft, record)?;
            fs::rename(draft, path)?;
        }
        Ok(())
    }

    /// Undoes what no unfinished guard permits, accepts the rest, and frees abandoned seats.
    fn settle(&self, seats: &mut [u8], found: &mut Vec<SetAside>) -> io::Result<Option<Snapshot>> {
        let (subject, accepted): (Subject, Snapshot) =
            self.decode(&self.stem.with_extension("accepted"))?;
        let mut permit = Permit::default();
        let mut abandoned = Vec::new();
        for seat in taken(seats) {
            permit.add(self.decode(&self.seat_path(seat))?);
            abandoned.extend(self.hold(seat)?.map(|_| seat));
        }
        let now = subject.settle(&accepted, &permit, &self.state_dir, found)?;
        if let Some(now) = &now {
            self.accept(&subject, now)?;
            for seat in abandoned {
                seats[seat] = FREE;
                self.mark(seat, FREE)?;
            }
        }
        Ok(now)
    }

    fn decode<T: DeserializeOwned>(&self, path: &Utf8Path) -> io::Result<T> {
        let decoded = fs::read(path).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        decoded.ok_or_else(|| {
            let advice = "check the project's agent settings and git hooks, then remove";
            io::Error::other(format!("{path} is damaged: {advice} {}.*", self.stem))
        })
    }
}

fn taken(seats: &[u8]) -> impl Iterator<Item = usize> {
    (0..seats.len()).filter(|&seat| seats[seat] == TAKEN)
}

fn open(path: &Utf8Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(io::Error::other)
}
