//! What the guards of one place share, across processes and across a kill.
//!
//! | File | Holds | Its lock means |
//! |---|---|---|
//! | `ID.seats` | a byte for each seat: whether a guard sat down and has not finished | someone is at work here |
//! | `ID.N` | what seat N's command may change | that guard is alive |
//! | `ID.accepted` | the place, and what is accepted there | |
//!
//! A session's seat stays taken without its guard, for as long as any session has a process.
//! While nothing changes, no file is created, and a guard writes only its seat.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::snapshot::Snapshot;
use crate::subject::{Permit, Subject};
use crate::{Held, SetAside};

/// Part of every name, so that one format's files are never read as another's.
const FORMAT: u8 = 3;
const FOLDER: &str = "guards";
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
    /// Whether the seat stays taken when the guard has finished.
    pub(crate) stays: bool,
}

impl Watcher {
    pub(crate) fn begin(
        state_dir: &Utf8Path,
        subject: Subject,
        permit: &Permit,
        found: &mut Vec<SetAside>,
    ) -> io::Result<Self> {
        let open = || Ledger::of(state_dir, &subject);
        let ledger =
            open().or_else(|_| make_private(&state_dir.join(FOLDER)).and_then(|()| open()))?;
        let mut seats = ledger.lock()?;
        let start = if seats.contains(&TAKEN) {
            // What others have planted so far must not pass as this command's own change.
            ledger.settle(&mut seats, &|| false, found)?
        } else {
            // No command was running, so any change is the user's.
            let now = subject.scan()?;
            ledger.accept(&subject, &now)?;
            Some(now)
        };
        let (seat, alive) = ledger.sit(&seats, permit)?;
        ledger.seats.0.unlock()?;
        Ok(Self { ledger, subject, seat, _alive: alive, start, stays: false })
    }

    pub(crate) fn finish(self, found: &mut Vec<SetAside>) -> io::Result<()> {
        let is_clean = self.start == Some(self.subject.scan()?)
            || self.ledger.settle(&mut self.ledger.lock()?, &|| false, found)?.is_some();
        if is_clean && !self.stays { self.ledger.mark(self.seat, FREE) } else { Ok(()) }
    }
}

pub(crate) fn patrol(
    state_dir: &Utf8Path,
    subject: &Subject,
    is_quiet: &dyn Fn() -> bool,
) -> io::Result<Vec<SetAside>> {
    let (ledger, mut found) = (Ledger::of(state_dir, subject)?, Vec::new());
    let mut seats = ledger.lock()?;
    if seats.contains(&TAKEN) {
        ledger.settle(&mut seats, is_quiet, &mut found)?;
    }
    Ok(found)
}

pub(crate) fn is_guarded(state_dir: &Utf8Path, subject: &Subject) -> io::Result<bool> {
    let ledger = Ledger::of(state_dir, subject)?;
    Ok(taken(&ledger.lock()?).any(|seat| !ledger.is_abandoned(seat)))
}

pub(crate) fn recover(state_dir: &Utf8Path, is_quiet: &dyn Fn() -> bool) -> Vec<SetAside> {
    let mut found = Vec::new();
    for entry in state_dir.join(FOLDER).read_dir_utf8().into_iter().flatten().flatten() {
        let Some(id) = entry.file_name().strip_suffix(".seats") else { continue };
        let recovered = Ledger::open(state_dir, id).and_then(|ledger| {
            let mut seats = ledger.lock()?;
            let is_needed = taken(&seats).any(|seat| ledger.is_abandoned(seat));
            is_needed.then(|| ledger.settle(&mut seats, is_quiet, &mut found)).transpose()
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

#[derive(Debug)]
struct Ledger {
    state_dir: Utf8PathBuf,
    /// The files' path, less the extension.
    stem: Utf8PathBuf,
    seats: Held,
}

impl Ledger {
    fn of(state_dir: &Utf8Path, subject: &Subject) -> io::Result<Self> {
        let mut hasher = DefaultHasher::new();
        (FORMAT, subject).hash(&mut hasher);
        Self::open(state_dir, &format!("{:016x}", hasher.finish()))
    }

    fn open(state_dir: &Utf8Path, id: &str) -> io::Result<Self> {
        let stem = state_dir.join(FOLDER).join(id);
        let path = stem.with_extension("seats");
        let seats = Held::open(&path);
        let explain = |error: io::Error| {
            io::Error::new(error.kind(), format!("cannot write {path}: {error}"))
        };
        Ok(Self { state_dir: state_dir.to_owned(), stem, seats: seats.map_err(explain)? })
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
        Held::unless_taken(&self.seat_path(seat))
    }

    fn is_abandoned(&self, seat: usize) -> bool {
        self.hold(seat).is_ok_and(|held| held.is_some())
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

    /// Undoes what no unfinished guard permits, accepts the rest, and frees abandoned seats:
    /// a session's only once all `is_quiet`.
    fn settle(
        &self,
        seats: &mut [u8],
        is_quiet: &dyn Fn() -> bool,
        found: &mut Vec<SetAside>,
    ) -> io::Result<Option<Snapshot>> {
        let (subject, accepted): (Subject, Snapshot) =
            self.decode(&self.stem.with_extension("accepted"))?;
        let (mut permits, mut abandoned) = (Vec::new(), Vec::new());
        for seat in taken(seats) {
            let permit: Permit = self.decode(&self.seat_path(seat))?;
            abandoned.extend(self.is_abandoned(seat).then_some((seat, permit.lasts)));
            permits.push(permit);
        }
        if abandoned.iter().any(|&(_, lasts)| lasts) && !is_quiet() {
            abandoned.retain(|&(_, lasts)| !lasts);
        }
        let permit = permits.into_iter().reduce(Permit::with).unwrap_or_default();
        let now = subject.settle(&accepted, &permit, &self.state_dir, found)?;
        if let Some(now) = &now {
            self.accept(&subject, now)?;
            for (seat, _) in abandoned {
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

fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(io::Error::other)
}
