#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

mod faults;
mod in_force;
mod log;
mod saving;
mod undo_settings;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use pari_rules::Rule;
use pari_store::{Locations, Store};
use tempfile::TempDir;

const RULES: &str = "app/.pari/permissions";
const HOME_RULES: &str = "home/permissions";

/// A scratch machine: pari's home in `home`, the administrator's in `etc`, a project in `app`.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        let machine = Self(TempDir::new().unwrap());
        fs::create_dir(machine.path("app")).unwrap();
        machine
    }

    fn root(&self) -> &Utf8Path {
        self.0.path().try_into().unwrap()
    }

    fn path(&self, name: &str) -> Utf8PathBuf {
        self.root().join(name)
    }

    /// The path, with the folders above it made.
    fn prepare(&self, name: &str) -> Utf8PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.prepare(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir_utf8().unwrap();
        let mut names: Vec<_> = entries.map(|it| it.unwrap().file_name().to_owned()).collect();
        names.sort();
        names
    }

    fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    fn store(&self) -> Store {
        Store::new(locations(self.root()))
    }

    fn in_force(&self) -> Vec<String> {
        self.store().load(None).unwrap().rules.iter().map(|it| it.rule.to_string()).collect()
    }

    fn record(&self) -> String {
        format!("home/trust/{}", pari_store::project_key(&self.path("app")))
    }

    /// The text without what differs from run to run.
    fn steady(&self, text: &str) -> String {
        text.replace(&self.record(), "home/trust/KEY").replace(&format!("{}/", self.root()), "")
    }
}

fn locations(root: &Utf8Path) -> Locations {
    Locations {
        pari_home: root.join("home"),
        admin: root.join("etc"),
        session_dir: None,
        project: root.join("app"),
        identity: root.join("app/.git"),
        outer_projects: Vec::new(),
    }
}

fn rule(text: &str) -> Rule {
    text.parse().unwrap()
}

fn snapshot(name: &str, text: &str) {
    let fixtures = "../../../../../fixtures/store";
    insta::with_settings!(
        { snapshot_path => fixtures, prepend_module_to_snapshot => false, omit_expression => true },
        { insta::assert_snapshot!(name, text) }
    );
}
