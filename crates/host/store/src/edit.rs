//! Adding and removing single rules, leaving every other byte of the file as it is.

use std::collections::HashSet;

use camino::Utf8Path;
use pari_rules::Rule;

use crate::error::Error;
use crate::folder::{Folder, Owner};
use crate::record::{Lock, Record};
use crate::store::{RULES, Scope, Store, project_folder};

impl Store {
    /// Appends those rules that the file lacks, and says how many that was.
    ///
    /// In a project this accepts these rules and no others, whatever the project's trust. Unless git
    /// tracks the file already, it is told to ignore it.
    pub fn add_rules(&self, scope: Scope, rules: &[Rule]) -> Result<usize, Error> {
        let reads_back = |rule: &&Rule| rule.to_string().parse().as_ref() == Ok(*rule);
        if let Some(rule) = rules.iter().find(|rule| !reads_back(rule)) {
            return Err(Error::Unsavable(rule.to_string()));
        }
        let mut added = 0;
        let in_file = |text: &mut String, path: &Utf8Path| {
            added = add_lines(text, rules, path)?;
            Ok(added > 0)
        };
        self.edit(scope, in_file, |record| {
            let saved = record.saved.entry(self.locations.project.clone()).or_default();
            saved.extend(rules.iter().map(Rule::to_string));
            add_lines(&mut record.rules, rules, &record.path).map(|_| true)
        })?;
        if scope == Scope::Project && added > 0 {
            self.keep_rules_from_git();
        }
        Ok(added)
    }

    /// Removes each line that says `rule`, in any spelling, and accepts that removal. Other lines
    /// may be broken. The result is whether the file or the accepted copy had the rule.
    pub fn remove_rule(&self, scope: Scope, rule: &Rule) -> Result<bool, Error> {
        let in_file = |text: &mut String, path: &Utf8Path| Ok(remove_lines(text, rule, path));
        self.edit(scope, in_file, |record| {
            let mut found = remove_lines(&mut record.rules, rule, &record.path);
            found |= record.answers.remove(&rule.to_string());
            for saved in record.saved.values_mut().chain(record.answers_in_file.values_mut()) {
                found |= saved.remove(&rule.to_string());
            }
            Ok(found)
        })
    }

    /// Each edit says whether it changed anything. The file goes first: being killed in between
    /// then leaves a change that waits to be accepted.
    fn edit(
        &self,
        scope: Scope,
        in_file: impl FnOnce(&mut String, &Utf8Path) -> Result<bool, Error>,
        in_record: impl Fn(&mut Record) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let lock = Lock::take(&self.locations.pari_home)?;
        let (path, owner, mut record) = match scope {
            Scope::User => (self.locations.pari_home.clone(), Owner::User, None),
            Scope::Project => (
                project_folder(&self.locations.project),
                Owner::Project,
                Some(self.saved_record()?),
            ),
        };
        let text = Folder::open(&path, owner)?.map(|folder| folder.read(RULES)).transpose()?;
        let mut text = text.unwrap_or_default();
        let file_changed = in_file(&mut text, &path.join(RULES))?;
        let record_changed = record.as_mut().map_or(Ok(false), &in_record)?;
        if file_changed {
            Folder::create(&path, owner)?.replace(RULES, &text, &lock.folder)?;
        }
        if let Some(mut record) = record {
            if record_changed {
                record.project.clone_from(&self.locations.project);
                lock.save(&record)?;
            }
            self.held().as_mut().map(in_record).transpose()?;
        }
        Ok(file_changed || record_changed)
    }
}

pub(crate) fn add_lines(
    text: &mut String,
    rules: &[Rule],
    path: &Utf8Path,
) -> Result<usize, Error> {
    let present = pari_rules::parse(text, path)?;
    let mut seen: HashSet<&Rule> = present.iter().map(|it| &it.rule).collect();
    let new: Vec<&Rule> = rules.iter().filter(|rule| seen.insert(rule)).collect();
    let windows = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let end = if windows { "\r\n" } else { "\n" };
    for rule in &new {
        if !text.ends_with('\n') && !text.trim_start_matches('\u{feff}').is_empty() {
            text.push_str(end);
        }
        text.extend([&rule.to_string(), end]);
    }
    // The file must stay within its limits.
    pari_rules::parse(text, path)?;
    Ok(new.len())
}

/// Removes the lines whose rule is picked. Whether there were any.
pub(crate) fn remove_where(
    text: &mut String,
    path: &Utf8Path,
    pick: impl Fn(&Rule) -> bool,
) -> bool {
    let picked = |line: &&str| {
        pari_rules::parse(line, path).is_ok_and(|rules| rules.iter().any(|it| pick(&it.rule)))
    };
    let (mark, body) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
    let kept = body.split_inclusive('\n').filter(|line| !picked(line));
    let kept: String = [mark].into_iter().chain(kept).collect();
    std::mem::replace(text, kept).len() != text.len()
}

fn remove_lines(text: &mut String, rule: &Rule, path: &Utf8Path) -> bool {
    remove_where(text, path, |it| it == rule)
}
