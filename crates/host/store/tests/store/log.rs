//! The log.

use std::thread;
use std::time::{Duration, SystemTime};

use pari_grant::Verdict;
use pari_store::{Answer, Entry, Log};

use crate::{Machine, snapshot};

const FILE: &str = "home/sessions/log.jsonl";

fn entry(command: &str) -> Entry {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000);
    Entry {
        answer: Some(Answer::ThisRepo),
        grants: vec!["git-write".to_owned()],
        hosts: vec!["example.com:443".to_owned()],
        exit: Some(0),
        ..Entry::new(time, "/code/app".into(), command.to_owned(), Verdict::Ask)
    }
}

#[test]
fn an_entry_is_one_private_line() {
    let machine = Machine::new();
    let (log, entry) = (machine.store().log(), entry("echo '{\"time\":\n\u{1b}'"));
    assert_eq!(log.read().unwrap(), []);
    log.append(entry.clone()).unwrap();
    snapshot("log", &machine.read(FILE));
    assert_eq!(log.read().unwrap(), [entry]);
    assert_eq!([machine.mode("home/sessions"), machine.mode(FILE)], [0o700, 0o600]);
}

#[test]
fn a_torn_line_costs_no_other() {
    let machine = Machine::new();
    machine.write("elsewhere/log.jsonl", b"junk\n{\"time\":\"2027\",\"command\":\"\xe6");
    let log = Log::new(&machine.path("home"), Some(&machine.path("elsewhere")));
    log.append(entry("ls")).unwrap();
    assert_eq!(log.read().unwrap(), [entry("ls")]);
}

#[test]
fn writers_at_once_keep_the_latest_entries_within_the_bound() {
    let machine = Machine::new();
    let (log, long) = (machine.store().log(), "語".repeat(2000));
    let write = |each| {
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..each).for_each(|_| log.append(entry(&long)).unwrap()));
            }
        });
        log.read().unwrap()
    };
    let entries = write(150);
    assert_eq!(machine.names("home/sessions"), ["log.1.jsonl", "log.jsonl"]);
    assert_eq!(entries.len(), 1200);
    assert_eq!(entries[0].command, "語".repeat(1365) + "…");
    assert!((900..2000).contains(&write(250).len()));
}
