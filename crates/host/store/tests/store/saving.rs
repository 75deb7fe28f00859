//! Adding and removing rules.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use pari_store::{Scope, Store};
use tempfile::TempDir;

use crate::{HOME_RULES, Machine, RULES, locations, rule};

#[test]
fn adding_keeps_the_layout() {
    for (before, after) in [
        ("", "allow bash git push\n"),
        ("\u{feff}", "\u{feff}allow bash git push\n"),
        ("# ours\n\n\tread-only # why", "# ours\n\n\tread-only # why\nallow bash git push\n"),
        ("# ours\r\nread-only", "# ours\r\nread-only\r\nallow bash git push\r\n"),
        ("Allow  bash 'git' push # ok", "Allow  bash 'git' push # ok"),
    ] {
        let machine = Machine::new();
        machine.write(RULES, before);
        fs::set_permissions(machine.path(RULES), Permissions::from_mode(0o660)).unwrap();
        let twice = [rule("allow bash git push"), rule("allow bash git push")];
        let added = machine.store().add_rules(Scope::Project, &twice).unwrap();
        assert_eq!((machine.read(RULES).as_str(), added), (after, usize::from(before != after)));
        assert_eq!(machine.mode(RULES), 0o660);
        assert_eq!(machine.names("app/.pari"), ["permissions"]);
        assert_eq!(machine.in_force().last().unwrap(), "allow bash git push");
    }
}

#[test]
fn removing_takes_every_spelling_and_steps_over_a_broken_line() {
    let machine = Machine::new();
    machine.write(RULES, "\u{feff}deny bash rm *\r\n# keep\r\nnonsense\r\nDENY bash  rm * # again");
    let remove = || machine.store().remove_rule(Scope::Project, &rule("deny bash rm *")).unwrap();
    assert_eq!([remove(), remove()], [true, false]);
    assert_eq!(machine.read(RULES), "\u{feff}# keep\r\nnonsense\r\n");
}

#[test]
fn what_changes_nothing_leaves_the_project_alone() {
    let machine = Machine::new();
    assert!(!machine.store().remove_rule(Scope::Project, &rule("read-only")).unwrap());
    assert!(machine.names("app").is_empty());

    let full = "#\n".repeat(pari_rules::MAX_LINES);
    machine.write(RULES, &full);
    assert!(machine.store().add_rules(Scope::Project, &[rule("read-only")]).is_err());
    assert_eq!(machine.read(RULES), full);
}

#[test]
fn a_link_to_dotfiles_stays_a_link_even_across_file_systems() {
    let (machine, dotfiles) = (Machine::new(), TempDir::new_in("/dev/shm").unwrap());
    let real = dotfiles.path().join("pari-rules");
    fs::write(&real, "read-only\n").unwrap();
    symlink(&real, machine.prepare(HOME_RULES)).unwrap();
    machine.store().add_rules(Scope::User, &[rule("allow bash git push")]).unwrap();
    assert!(machine.path(HOME_RULES).is_symlink());
    assert_eq!(machine.in_force(), ["read-only", "allow bash git push"]);
    assert_eq!(dotfiles.path().read_dir().unwrap().count(), 1);
    assert_eq!(machine.names("home/trust"), [".lock"]);
}

/// Runs `test` again in a process of its own, where [`save_if_asked`] saves `count` rules.
fn saver(test: &str, machine: &Machine, name: usize, count: usize) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", test]).env("SAVE", format!("{name} {count} {}", machine.root()));
    command.stdout(Stdio::null()).spawn().unwrap()
}

fn save_if_asked() -> bool {
    let Ok(order) = env::var("SAVE") else { return false };
    let order: Vec<_> = order.splitn(3, ' ').collect();
    let store = Store::new(locations(order[2].into()));
    for index in 0..order[1].parse().unwrap() {
        let rule = rule(&format!("allow bash job {} {index} end", order[0]));
        store.add_rules(Scope::Project, &[rule]).unwrap();
    }
    true
}

#[test]
fn many_processes_lose_nothing() {
    if save_if_asked() {
        return;
    }
    let machine = Machine::new();
    let start = |name| saver("saving::many_processes_lose_nothing", &machine, name, 1);
    for mut child in (0..64).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(machine.in_force().len(), 64);
}

#[test]
fn a_kill_damages_nothing() {
    if save_if_asked() {
        return;
    }
    let machine = Machine::new();
    for round in 0..20 {
        let before = machine.in_force().len();
        let mut child = saver("saving::a_kill_damages_nothing", &machine, round, 10_000);
        while machine.in_force().len() == before {
            assert_eq!(child.try_wait().unwrap(), None);
        }
        thread::sleep(Duration::from_micros(round as u64 * 170));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(machine.read(RULES).split_inclusive('\n').all(|line| line.ends_with(" end\n")));
        assert_eq!(machine.names("app/.pari"), ["permissions"]);
    }
}
