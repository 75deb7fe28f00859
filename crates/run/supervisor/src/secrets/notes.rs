//! The notes on placeholders. No sandbox can tell when one was in the way.

use std::collections::BTreeSet;

use pari_grant::{EnvName, Grant, Grants, HostPattern};
use pari_paths::{ProjectScan, SecretFile};
use pari_project::{Context, add_rule_command};
use pari_rules::Rule;
use pari_secrets::{Secret, usual_host, usual_secrets};

use crate::note::{MAX_NAMED, Summary};

/// What a line's notes on secrets are drawn from.
pub(crate) struct SecretNotes<'a> {
    pub(crate) context: &'a Context,
    pub(crate) scan: &'a ProjectScan,
    /// The line.
    pub(crate) text: &'a str,
    pub(crate) common_grants: &'a Grants,
    pub(crate) summary: &'a Summary,
}

impl SecretNotes<'_> {
    /// The sentences about the secrets, of files and `in_variables`, that the line may have missed.
    pub(crate) fn sentences<'s>(
        &self,
        in_variables: impl Iterator<Item = &'s Secret>,
    ) -> Vec<String> {
        let clues: Vec<_> = self.scan.secret_files().iter().map(SecretFile::clues).collect();
        let mut names = BTreeSet::new();
        names.extend(clues.iter().flat_map(|it| it.iter()).map(|clue| clue.name.as_str()));
        names.extend(in_variables.map(|secret| secret.name.as_str()));
        names
            .into_iter()
            .filter_map(|name| self.about_name(name.parse().ok()?))
            .take(MAX_NAMED)
            .collect()
    }

    /// A placeholder earns a note if the line uses its name, or fails after reaching its service.
    fn about_name(&self, name: EnvName) -> Option<String> {
        let had_token = self.summary.grants.contains(&Grant::Github);
        let is_its_service = |host: &&HostPattern| {
            // The proxy added the real token there, so no placeholder was in the way.
            let got_token = had_token && host.host().ends_with("github.com");
            !got_token && usual_secrets(host.host()).contains(&name.as_str())
        };
        let reached = self.summary.hosts.iter().find(is_its_service).filter(|_| self.has_failed());
        if reached.is_none() && !uses_variable(self.text, name.as_str()) {
            return None;
        }
        let opens =
            |grant: &Grant| matches!(grant, Grant::Env(it) | Grant::Secret(it, _) if *it == name);
        if self.grants().any(opens) || self.is_only_in_shown_files(&name) {
            return None;
        }
        let start = format!("{name} holds a placeholder, not the real secret");
        Some(match usual_host(name.as_str()).and_then(|host| host.parse().ok()) {
            Some(host) => {
                let command = self.adding(&Rule::AllowSecret(name, host));
                format!("{start}; to have it sent to its host, the user can run: {command}")
            }
            None => format!("{start}; the rule `allow secret {name} HOST` has it sent to one host"),
        })
    }

    fn is_only_in_shown_files(&self, name: &EnvName) -> bool {
        let holds_it = |file: &&SecretFile| file.clues().iter().any(|it| it.name == name.as_str());
        !self
            .context
            .project
            .surroundings
            .variables
            .contains_key(std::ffi::OsStr::new(name.as_str()))
            && self.scan.secret_files().iter().filter(holds_it).all(|file| self.is_shown(file))
    }

    fn is_shown(&self, file: &SecretFile) -> bool {
        self.grants().any(|grant| self.context.paths.shows_secret_file(grant, file.path()))
    }

    fn grants(&self) -> impl Iterator<Item = &Grant> {
        self.common_grants.iter().chain(&self.summary.grants)
    }

    fn has_failed(&self) -> bool {
        self.summary.exit.code() != 0
    }

    fn adding(&self, rule: &Rule) -> String {
        add_rule_command(&self.context.project.pari(), rule)
    }
}

/// Whether a line expands the variable `name`, or has a program look it up.
fn uses_variable(line: &str, name: &str) -> bool {
    const LOOKUPS: &[&str] =
        &["$", "${", "printenv ", "env.", "environ[", "environ.get(", "getenv(", "ENV["];
    line.match_indices(name).any(|(start, _)| {
        let before = line[..start].trim_end_matches(['"', '\'', '\\']);
        let goes_on =
            line[start + name.len()..].starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
        !goes_on && LOOKUPS.iter().any(|lookup| before.ends_with(lookup))
    })
}
