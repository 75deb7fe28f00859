//! What a git alias that is a shell line needs, and whether its commands' rules cover it.
//!
//! git starts the whole alias in one sandbox, so its commands share their grants. Their rules
//! therefore count only if the alias is made of ordinary git commands alone. Any other alias is
//! asked about under its own name.

use pari_needs::{GitCall, Signing, Tool, Unusual, WorkTreeUse};
use pari_parts::{Kind, Part};

use crate::command::Command;
use crate::fact_cache::FactCache;
use crate::form::Form;
use crate::nested::Nested;
use crate::plan::GitTarget;
use crate::requirements::Requirements;

/// The builtins that can do nothing with a grant.
const IDLE_BUILTINS: [&str; 5] = [":", "echo", "exit", "false", "true"];

/// The first reason why a rule that only names the alias does not cover what it runs.
pub(crate) fn unusual(nested: &Nested, cache: &FactCache<'_>) -> Option<Unusual> {
    nested.parts.iter().find_map(|part| {
        Command::new(&part.argv, part.folder.as_deref(), cache).expanded.profile.unusual
    })
}

/// Whether the alias that `form` names runs nothing but ordinary git commands, whose words are all
/// known.
pub(crate) fn is_plain_git(form: &Form<'_>, nested: &Nested, cache: &FactCache<'_>) -> bool {
    let is_plain = |part: &Part| {
        let name = part.argv[0].shape();
        if part.kind == Kind::Shell {
            // Any other name is a function, whose commands are parts too.
            return IDLE_BUILTINS.contains(&name) || !pari_parts::is_builtin(name);
        }
        let command = Command::new(&part.argv, part.folder.as_deref(), cache);
        let is_external = command.shell_alias.is_none()
            && command.expanded.profile.git.as_ref().is_some_and(|call| call.alias.is_some());
        part.kind == Kind::Program
            && !is_external
            && is_ordinary_git(&command.expanded)
            && cache.untrusted_reason(part, name, &[]).is_none()
    };
    !nested.has_more && is_ordinary_git(form) && nested.parts.iter().all(is_plain)
}

fn is_ordinary_git(form: &Form<'_>) -> bool {
    form.profile.tool == Tool::Git
        && form.profile.unusual.is_none()
        && !form.has_holes()
        && form.profile.git.as_ref().is_none_or(finds_its_repository)
}

fn finds_its_repository(call: &GitCall) -> bool {
    call.git_dir.is_none() && call.work_tree.is_none() && call.creates.is_none()
}

impl Requirements {
    /// Adds what the alias's git commands need, where they work in the alias's own repository.
    /// Returns whether all of them do.
    pub fn add_alias(&mut self, nested: &Nested, cache: &FactCache<'_>) -> bool {
        let Some(mut target) = self.git.take() else { return false };
        let repository = cache.repository(&target.folder);
        let mut are_all_here = true;
        for part in nested.parts.iter().filter(|part| part.kind == Kind::Program) {
            let folder = part.folder.as_deref();
            let form = Command::new(&part.argv, folder, cache).expanded;
            let inner = Self::of(&form, folder, cache);
            self.refusal = self.refusal.take().or(inner.refusal);
            let Some(git) = inner.git.filter(|_| form.profile.tool == Tool::Git) else { continue };
            if !finds_its_repository(&target.call)
                || !finds_its_repository(&git.call)
                || cache.repository(&git.folder) != repository
            {
                are_all_here = false;
                continue;
            }
            self.needs.extend(inner.needs);
            self.inferred.extend(inner.inferred);
            self.credentials.extend(inner.credentials);
            self.settings = self.settings.take().or(inner.settings);
            target.include(git);
        }
        self.git = Some(target);
        are_all_here
    }
}

impl GitTarget {
    /// Adds what another command does in the same repository.
    fn include(&mut self, other: Self) {
        self.repository = self.repository.take().or(other.repository);
        self.places.extend(other.places);
        self.remotes.extend(other.remotes);
        self.token_optional &= other.token_optional;
        let call = &mut self.call;
        call.remotes.extend(other.call.remotes);
        call.lines.extend(other.call.lines);
        call.resumes_rebase |= other.call.resumes_rebase;
        call.pushes |= other.call.pushes;
        call.purpose = call.purpose.take().or(other.call.purpose);
        if call.signs == Signing::Never || other.call.signs == Signing::Always {
            call.signs = other.call.signs;
        }
        if matches!(call.work_tree_use, WorkTreeUse::Other | WorkTreeUse::Compares)
            && other.call.work_tree_use != WorkTreeUse::Other
        {
            call.work_tree_use = other.call.work_tree_use;
        }
    }
}
