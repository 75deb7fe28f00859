#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

mod learning;
mod settings;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use pari_registries::{Registries, User};
use tempfile::TempDir;

/// A scratch home, and the user's variables. Commands can write what is below `~/project`.
struct Home {
    folder: TempDir,
    variables: BTreeMap<OsString, OsString>,
}

impl Home {
    fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), variables: BTreeMap::new() }
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), value.into());
    }

    fn read(&self) -> Registries {
        let home = self.folder.path();
        // The machine's own settings under /etc are left out too.
        let is_command_writable =
            |path: &Path| path.starts_with(home.join("project")) || !path.starts_with(home);
        Registries::read(&User {
            home,
            variables: &self.variables,
            is_command_writable: &is_command_writable,
        })
    }
}
