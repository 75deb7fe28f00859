//! The processes that `/proc` shows.

use std::collections::BTreeSet;
use std::io;

use rustix::process::{Pid, getpid};

pub(crate) struct Process {
    pub(crate) id: Pid,
    pub(crate) parent: Option<Pid>,
    name: String,
    has_ended: bool,
}

pub(crate) fn all() -> io::Result<impl Iterator<Item = Process>> {
    Ok(std::fs::read_dir("/proc")?.flatten().filter_map(|entry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        // The state and the parent follow the name, which can hold anything.
        let (name, fields) = status.split_once('(')?.1.rsplit_once(')')?;
        let mut fields = fields.split_whitespace();
        let has_ended = fields.next()? == "Z";
        let parent = Pid::from_raw(fields.next()?.parse().ok()?);
        Some(Process { id, parent, name: name.to_owned(), has_ended })
    }))
}

/// What the others that still run are called.
pub(crate) fn names() -> BTreeSet<String> {
    let others = all().into_iter().flatten().filter(|it| it.id != getpid() && !it.has_ended);
    others.map(|it| it.name).collect()
}
