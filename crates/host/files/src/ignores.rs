//! The ignore files in force in a folder.

use std::io::Read;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::open;

/// A later one overrides an earlier one.
pub(crate) const NAMES: [&str; 3] = [".gitignore", ".ignore", ".rgignore"];

/// No more of an ignore file is read.
const MAX_FILE: u64 = 1 << 20;

/// The rules of a folder and of those around it, outermost first.
#[derive(Clone, Default)]
pub(crate) struct Ignores(Vec<Arc<Gitignore>>);

impl Ignores {
    /// Adds rules that are measured from `base`. A bad line is passed over, as git would.
    pub(crate) fn add(&mut self, base: &Path, rules: &[u8]) {
        let mut builder = GitignoreBuilder::new(base);
        for line in String::from_utf8_lossy(rules).trim_start_matches('\u{feff}').lines() {
            let _ = builder.add_line(None, line);
        }
        self.0.extend(builder.build().ok().filter(|rules| !rules.is_empty()).map(Arc::new));
    }

    /// Adds the rules of a file in `folder`, if it is a regular one.
    pub(crate) fn add_file(&mut self, base: &Path, folder: impl AsFd, file: &Path) {
        let mut rules = Vec::new();
        if open::file(folder, file)
            .is_ok_and(|it| it.take(MAX_FILE).read_to_end(&mut rules).is_ok())
        {
            self.add(base, &rules);
        }
    }

    pub(crate) fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}
