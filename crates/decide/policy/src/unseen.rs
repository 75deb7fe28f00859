//! The user's own files outside the project, which a command has only by asking.

use camino::Utf8Path;
use pari_grant::{Grant, Grants, Place};
use pari_rules::Rule;

use crate::fact_cache::FactCache;
use crate::requirements::{Requirements, covers};
use crate::resolved_path::{Access, ResolvedPath};

impl Requirements {
    /// Like [`Self::add_access`], for a path that the line names. One that the host has and the
    /// sandbox lacks is asked for, so that the command does not quietly use the private home's.
    pub fn add_named(&mut self, resolved: ResolvedPath, cache: &FactCache<'_>) {
        if resolved.place == Place::Outside
            && !covers(&self.needs, &resolved.grant(&resolved.real))
            && let Some(target) = cache.facts.unseen(cache.name_of(&resolved), resolved.access)
        {
            let need = resolved.grant(&target);
            if !covers(&self.needs, &need) && !covers(cache.policy.everywhere(), &need) {
                self.unseen.insert(need.clone());
                self.needs.insert(need);
            }
        }
        self.add_access(resolved, cache);
    }

    /// The same for a read of a folder that git works in or fetches from.
    pub fn add_repository_read(&mut self, folder: &Utf8Path, cache: &FactCache<'_>) {
        // The project's own folder is always in sight, and resolving it would load the deny set.
        if folder == cache.policy.project {
            return;
        }
        let resolved = cache.resolve(folder, Access::Read);
        if resolved.place == Place::Outside {
            // git needs the whole work tree, in whichever of its folders it starts.
            let top = cache.repository(&resolved.real).map(|found| found.work_tree);
            let top = top.filter(|top| !cache.policy.home.starts_with(top));
            self.add_named(top.map_or(resolved, |top| cache.resolve(&top, Access::Read)), cache);
        }
    }
}

impl FactCache<'_> {
    /// The path as it is written, unless dropping a `..` after a symlink has changed its meaning.
    fn name_of<'a>(&self, resolved: &'a ResolvedPath) -> &'a Utf8Path {
        let is_same = resolved.written == resolved.real
            || self.resolve_exactly(&resolved.written).real == resolved.real;
        if is_same { &resolved.written } else { &resolved.real }
    }

    /// The rule that gives every command what is `missing`, if that is one unseen path.
    pub(crate) fn rule_for_unseen(&self, missing: &Grants, unseen: &Grants) -> Option<Rule> {
        let only = missing.first().filter(|need| missing.len() == 1 && unseen.contains(need))?;
        let (path, rule): (_, fn(_) -> Rule) = match only {
            Grant::Read(path) => (path, Rule::AllowRead),
            Grant::Write(path) => (path, Rule::AllowWrite),
            _ => return None,
        };
        // In a rule, a star in a file's name would be a wildcard.
        if path.is_glob() { None } else { Some(rule(self.policy.shown(path.as_path()).into())) }
    }
}
