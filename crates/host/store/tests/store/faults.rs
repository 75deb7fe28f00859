//! Files that cannot be used stop everything, with a message that says why.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use pari_store::Scope;
use rustix::fs::{CWD, Mode, mkfifoat};

use crate::{HOME_RULES, Machine, RULES, rule, snapshot};

const SETTINGS: &str = "app/.pari/config.toml";

fn complaint(arrange: impl FnOnce(&Machine)) -> String {
    let machine = Machine::new();
    arrange(&machine);
    machine.steady(&machine.store().load(None).unwrap_err().to_string())
}

#[test]
fn bad_settings() {
    let texts = [
        "[permissions]\nprofil = \"guarded\"",
        "[permisions]\nprofile = \"guarded\"",
        "profile = \"guarded\"",
        "permissions = \"guarded\"",
        "[permissions]\r\n\tprofile = \"garded\"\r\n",
        "\u{feff}permissions.approval = \"yes\"",
        "[permissions]\napproval = true",
        "[permissions]\napproval = auto",
        "[permissions]\n\"\\u001b[2J\" = 1",
    ];
    snapshot(
        "bad-settings",
        &texts.map(|text| complaint(|it| it.write(SETTINGS, text))).join("\n"),
    );
}

#[test]
fn unfit_files() {
    let link = |machine: &Machine, name, target| {
        machine.write("private/permissions", "made-up secret");
        symlink(machine.path(target), machine.prepare(name)).unwrap();
    };
    let record = |machine: &Machine, text| {
        machine.write(&machine.record(), text);
    };
    let complaints = [
        complaint(|it| link(it, RULES, "private/permissions")),
        complaint(|it| link(it, SETTINGS, "private/permissions")),
        complaint(|it| link(it, "app/.pari", "private")),
        complaint(|it| link(it, HOME_RULES, "nowhere")),
        complaint(|it| it.write("app/.pari", "")),
        complaint(|it| fs::create_dir_all(it.path(RULES)).unwrap()),
        complaint(|it| mkfifoat(CWD, it.prepare(RULES).as_str(), Mode::RWXU).unwrap()),
        complaint(|it| File::create(it.prepare(RULES)).unwrap().set_len(1 << 32).unwrap()),
        complaint(|it| it.write("etc/permissions", b"read-only\ndeny read caf\xe9")),
        complaint(|it| record(it, "{\"version\":1}\n")),
        complaint(|it| record(it, "{\"version\":2}\n")),
    ];
    snapshot("unfit-files", &complaints.join("\n"));
}

#[test]
fn a_bad_rule_in_any_file_is_an_error() {
    for file in [RULES, HOME_RULES, "etc/permissions"] {
        let complaint = complaint(|it| it.write(file, "read-only\nallow git push"));
        assert!(complaint.contains(&format!("{file}:2:7")), "{complaint}");
    }
}

#[test]
fn saving_follows_no_link_in_the_project() {
    for (name, target) in
        [(RULES, "other/permissions"), (RULES, "other/new"), ("app/.pari", "other")]
    {
        let machine = Machine::new();
        machine.write("other/permissions", "# not pari's\n");
        symlink(machine.path(target), machine.prepare(name)).unwrap();
        assert!(machine.store().add_rules(Scope::Project, &[rule("read-only")]).is_err());
        assert_eq!(machine.names("other"), ["permissions"]);
        assert_eq!(machine.read("other/permissions"), "# not pari's\n");
    }
}

#[test]
fn a_damaged_decision_can_be_forgotten() {
    let machine = Machine::new();
    machine.write(&machine.record(), b"\xff");
    assert!(machine.store().forget().unwrap());
    assert!(machine.store().load(None).is_ok());
}
