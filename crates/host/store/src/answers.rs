//! The rules that the user saves by answering "this repo". They are one person's, so git must
//! neither commit them unasked nor take them away with a branch.
//!
//! They go in `.pari/permissions`, which git is told to ignore. Where a team has committed that
//! file, they go in the project's record in pari's home instead.

use std::collections::BTreeSet;

use camino::Utf8Path;
use pari_git::{Repository, host_view};
use pari_rules::{Origin, Rule, SourcedRule};

use crate::error::Error;
use crate::folder::{Folder, Owner};
use crate::record::{Lock, Record};
use crate::store::{RULES, Scope, Store, project_folder};

/// The line for the repository's `info/exclude`. It has no effect on a file that git tracks.
const EXCLUDED: &str = "**/.pari/permissions";
const WHY: &str = "# Your rules for pari. To share them: git add --force .pari/permissions";

impl Store {
    /// Saves and accepts the rules of a "this repo".
    pub fn save_answer(&self, rules: &[Rule]) -> Result<(), Error> {
        if let Some(rule) = rules.iter().find(|it| it.to_string().parse().as_ref() != Ok(*it)) {
            return Err(Error::Unsavable(rule.to_string()));
        }
        let root = &self.locations.project;
        let texts = || rules.iter().map(Rule::to_string);
        if !self.keep_rules_from_git() {
            return self.change_record(|record| record.answers.extend(texts()));
        }
        self.add_rules(Scope::Project, rules)?;
        self.change_record(|record| {
            record.answers_in_file.entry(root.clone()).or_default().extend(texts());
        })
    }

    /// Has git ignore the project's rule file, and returns whether `git add -A` now leaves it out.
    pub(crate) fn keep_rules_from_git(&self) -> bool {
        let root = &self.locations.project;
        Repository::discover(root, &host_view).is_none_or(|repository| {
            repository.is_verified()
                && !is_tracked(&repository, root)
                && self.exclude_from_git(&repository).is_ok()
        })
    }

    fn exclude_from_git(&self, repository: &Repository) -> Result<(), Error> {
        let lock = Lock::take(&self.locations.pari_home)?;
        let info = Folder::create(&repository.common_dir.join("info"), Owner::Project)?;
        let mut text = info.read("exclude")?;
        if text.lines().any(|line| line == EXCLUDED) {
            return Ok(());
        }
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        info.replace("exclude", &format!("{text}{WHY}\n{EXCLUDED}\n"), &lock.folder)
    }

    /// The answers that are in force though the project's file, which holds `in_file`, lacks them.
    pub(crate) fn answers_kept_apart(
        &self,
        record: &Record,
        in_file: &[SourcedRule],
    ) -> Vec<SourcedRule> {
        let is_missing = |rule: &Rule| in_file.iter().all(|stated| stated.rule != *rule);
        let root = &self.locations.project;
        let mut gone: BTreeSet<String> =
            record.answers_in_file.get(root).cloned().unwrap_or_default();
        gone.retain(|text| text.parse().is_ok_and(|rule| is_missing(&rule)));
        let mut kept = record.answers.clone();
        if !gone.is_empty() {
            // git overwrites an ignored file when a branch has one of that name. From a file that
            // git does not track, only the user can have removed a line.
            let repository = Repository::discover(root, &host_view);
            if repository.is_some_and(|repository| is_tracked(&repository, root)) {
                kept.extend(gone.iter().cloned());
            }
            // If this cannot be saved, the next call comes to the same result.
            let _ = self.change_record(|record| {
                let in_file = record.answers_in_file.entry(root.clone()).or_default();
                for text in gone.iter().filter(|text| in_file.remove(*text)) {
                    if kept.contains(text) {
                        record.answers.insert(text.clone());
                    }
                }
            });
        }
        let origin = || Origin::File { file: record.path.as_path().into(), line: 1 };
        let rules = kept.iter().filter_map(|text| text.parse().ok()).filter(is_missing);
        rules.map(|rule| SourcedRule { rule, origin: origin() }).collect()
    }

    /// Changes the saved record, and the one that a running shell holds.
    fn change_record(&self, change: impl Fn(&mut Record)) -> Result<(), Error> {
        let lock = Lock::take(&self.locations.pari_home)?;
        let mut record = self.saved_record()?;
        record.project.clone_from(&self.locations.project);
        change(&mut record);
        lock.save(&record)?;
        if let Some(held) = self.held().as_mut() {
            change(held);
        }
        Ok(())
    }
}

fn is_tracked(repository: &Repository, root: &Utf8Path) -> bool {
    let file = project_folder(root).join(RULES);
    let inside = repository.work_tree.as_ref().and_then(|top| file.strip_prefix(top).ok());
    inside.is_some_and(|path| pari_git::tracked(repository, path, &host_view).is_some())
}
