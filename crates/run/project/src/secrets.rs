//! The secrets for which a project's commands hold placeholders: in variables and in files.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ffi::OsString;

use pari_paths::{ProjectScan, SecretFile};
use pari_secrets::{
    Clue, CopyFilter, Redacted, Secret, is_removed, is_secret_among, redact_copy, redact_variable,
};

use crate::context::Context;
use crate::variables;

/// The caller's variables that commands get with placeholders, by name.
#[derive(Default)]
pub struct RedactedVariables(pub BTreeMap<OsString, Redacted>);

impl RedactedVariables {
    /// Redacts the caller's environment. What `deny env` names is in no sandbox, and is left out.
    pub fn of(context: &Context, scan: &ProjectScan) -> Self {
        let mut plain = variables::unsandboxed(context);
        plain.retain(|name, value| !is_removed(name, value));
        let mut redacted = Self::default();
        let all = &context.project.surroundings.variables;
        for (name, value) in plain.extract_if(.., |name, value| is_secret_among(name, value, all)) {
            if let Some(replaced) = redact_variable(&name, &value, scan.placeholder_key()) {
                redacted.0.insert(name, replaced);
            }
        }
        // direnv exports a `.env`, whose values count as secrets under any name.
        let filter = LazyCell::new(|| {
            CopyFilter::new(plain.iter().map(|(name, value)| (&**name, &**value)))
        });
        let known: Vec<_> = redacted.with_files(scan, |clue| filter.may_repeat(clue)).collect();
        let copies: Vec<_> = plain
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), redact_copy(name, value, &known)?)))
            .collect();
        redacted.0.extend(copies);
        redacted
    }

    /// The secrets in these variables, then those in the project's files. Only the files with a
    /// clue that `is_wanted` are read.
    pub fn with_files<'a>(
        &'a self,
        scan: &'a ProjectScan,
        is_wanted: impl Fn(&Clue) -> bool,
    ) -> impl Iterator<Item = &'a Secret> {
        let files = scan.secret_files().iter();
        let wanted = files.filter(move |file| file.clues().iter().any(&is_wanted));
        self.secrets().chain(wanted.flat_map(SecretFile::secrets))
    }

    /// The secrets in these variables.
    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        self.0.values().flat_map(|redacted| &redacted.secrets)
    }
}
