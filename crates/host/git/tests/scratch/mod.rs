//! A scratch home in which tests run real git. The crates that build on this one use it too.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::Variables;

pub struct Scratch {
    pub home: Utf8PathBuf,
    pub variables: Variables,
    _folder: tempfile::TempDir,
}

impl Scratch {
    /// A home in which `script` has run.
    pub fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Utf8Path::from_path(folder.path()).unwrap().canonicalize_utf8().unwrap();
        let path = std::env::var("PATH").unwrap();
        let variables = [("HOME", home.as_str()), ("PATH", &path), ("GIT_CONFIG_NOSYSTEM", "1")];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        let scratch = Self { home, variables, _folder: folder };
        scratch.sh(script);
        scratch
    }

    /// Runs a script that must succeed, and returns what it prints. `repo NAME` makes a repository
    /// with one commit, and `put FILE TEXT` writes a file with its folders.
    pub fn sh(&self, script: &str) -> String {
        let prelude = r#"set -e
            export GIT_{AUTHOR,COMMITTER}_NAME=A GIT_{AUTHOR,COMMITTER}_EMAIL=a@example.com
            export GIT_ALLOW_PROTOCOL=file
            repo() { git init -q -b main "$@"; git -C "$1" commit -q --allow-empty -m first; }
            put() { mkdir -p "$(dirname "$1")"; printf '%s\n' "$2" > "$1"; }"#;
        let mut bash = Command::new("bash");
        bash.arg("-c").arg(format!("{prelude}\n{script}")).current_dir(&self.home);
        let output = bash.env_clear().envs(&self.variables).output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}

/// Compares `text` with `fixtures/TOPIC/NAME.snap`.
pub fn assert_fixture(topic: &str, name: &str, text: &str) {
    let folder = format!("{}/../../../fixtures/{topic}", env!("CARGO_MANIFEST_DIR"));
    insta::with_settings!(
        { snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true },
        { insta::assert_snapshot!(name, text) }
    );
}

/// The lines of a fixture, less blank ones and comments.
pub fn cases(fixture: &str) -> impl Iterator<Item = &str> {
    fixture.lines().filter(|line| !line.is_empty() && !line.starts_with("# "))
}
