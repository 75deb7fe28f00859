//! Plays the stories in `fixtures/store/*.txt`, and records what is in force at each `load`.

use std::fmt::Write;
use std::fs;

use pari_store::{Decided, Loaded, Locations, Scope, Store, Trust, project_key};

use crate::{Machine, RULES, locations, rule, snapshot};

fn describe(loaded: &Loaded) -> String {
    let mut text = format!("    {}\n", loaded.trust);
    let settings = [
        (loaded.tier.value.to_string(), &loaded.tier.origin),
        (loaded.approval.value.to_string(), &loaded.approval.origin),
    ];
    let settings = settings.iter().filter_map(|(it, at)| Some(format!("{it} ({})", at.as_ref()?)));
    let lines = (loaded.rules.iter().map(ToString::to_string).chain(settings))
        .chain(loaded.pending.lines().map(|line| format!("pending {line}")))
        .chain(loaded.warnings.iter().map(|warning| format!("warning {warning}")));
    lines.for_each(|line| writeln!(text, "    {line}").unwrap());
    text
}

fn play(story: &str) -> String {
    let machine = Machine::new();
    let mut store = machine.store();
    let mut told = String::new();
    for line in story.lines() {
        writeln!(told, "{line}").unwrap();
        let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
        let own = locations(machine.root());
        match (verb, rest) {
            ("#", _) => {}
            ("start", "") => store = machine.store(),
            ("no-repository", "") => {
                store = Store::new(Locations { identity: machine.path("app"), ..own });
            }
            ("work-tree", name) => {
                store = Store::new(Locations { project: machine.path(name), ..own });
            }
            ("nested", name) => {
                let (project, outer_projects) = (machine.path(name), vec![machine.path("app")]);
                let identity = project.clone();
                store = Store::new(Locations { project, identity, outer_projects, ..own });
            }
            ("load", flag) => {
                let flag = (!flag.is_empty()).then_some(flag == "--trust");
                told += &describe(&store.load(flag).unwrap());
            }
            ("trust", "on") => store.trust_on(&store.load(None).unwrap()).unwrap(),
            ("trust", "off") => store.trust_off().unwrap(),
            ("trust", "forget") => assert!(store.forget().unwrap()),
            ("trust", "hold") => store.hold_trust().unwrap(),
            ("add", text) => drop(store.add_rules(Scope::Project, &[rule(text)]).unwrap()),
            ("remove", text) => assert!(store.remove_rule(Scope::Project, &rule(text)).unwrap()),
            (file, text) => {
                machine.write(file.strip_suffix(':').unwrap(), text.replace("; ", "\n"))
            }
        }
    }
    machine.steady(&told)
}

#[test]
fn stories() {
    for name in ["trust", "settings", "installs", "neighbours"] {
        let path = format!("{}/../../../fixtures/store/{name}.txt", env!("CARGO_MANIFEST_DIR"));
        let stories = fs::read_to_string(path).unwrap();
        snapshot(name, &stories.split("\n\n").map(play).collect::<Vec<_>>().join("\n"));
    }
}

#[test]
fn loading_writes_nothing() {
    let machine = Machine::new();
    machine.write(RULES, "allow bash git push");
    assert_eq!(machine.store().load(Some(true)).unwrap().rules.len(), 1);
    assert_eq!(machine.names(""), ["app"]);
}

#[test]
fn only_what_was_shown_is_accepted() {
    let machine = Machine::new();
    machine.write(RULES, "allow bash git push\n");
    let shown = machine.store().load(None).unwrap();
    machine.write(RULES, "allow bash git push\nallow bash curl *\n");
    machine.store().trust_on(&shown).unwrap();
    assert_eq!(machine.in_force(), ["allow bash git push"]);
}

#[test]
fn a_decision_is_private_plain_and_listed() {
    let machine = Machine::new();
    machine.write(RULES, "# ours\nread-only\n");
    let store = machine.store();
    store.trust_on(&store.load(None).unwrap()).unwrap();
    store.add_rules(Scope::Project, &[rule("allow bash git push")]).unwrap();
    let record = machine.record();
    // When the folder was made differs from run to run.
    let text = machine.steady(&machine.read(&record));
    let (before, rest) = text.split_once("\"birth\":{").unwrap();
    snapshot("record", &format!("{before}{}", rest.split_once("},").unwrap().1));
    assert_eq!(["home", "home/trust", &record].map(|it| machine.mode(it)), [0o700, 0o700, 0o600]);
    let decided = Decided { project: machine.path("app"), trust: Trust::Trusted };
    assert_eq!(Store::list(&machine.path("home")).unwrap(), [decided]);
}

#[test]
fn a_key_is_readable_and_never_changes() {
    let paths = ["/code/app", "/code/app/", "/old/app", "/c/.my app's", "/c/日本"];
    snapshot("keys", &paths.map(|path| format!("{path} {}", project_key(path.into()))).join("\n"));
}
