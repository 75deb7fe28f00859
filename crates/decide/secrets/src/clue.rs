//! Enough of a secret to tell whether it is worth reading, and too little to give it away.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

use crate::placeholder::MIN_UNGUESSABLE;
use crate::span::Secret;

/// What may be stored of a [`Secret`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clue {
    /// The variable or setting that holds it.
    pub name: String,
    /// A fingerprint of its start, if it counts as a secret under any name.
    start: Option<u32>,
}

impl Clue {
    /// The clue to this secret.
    pub fn of(secret: &Secret) -> Self {
        let start = secret.written.first_chunk().filter(|_| secret.is_unmistakable());
        Self { name: secret.name.clone(), start: start.map(fingerprint) }
    }
}

/// Some variables, prepared for the question which secrets they may repeat.
pub struct CopyFilter<'a> {
    names: HashSet<&'a OsStr>,
    /// The fingerprint of each run of bytes in their values, sorted.
    runs: Vec<u32>,
}

impl<'a> CopyFilter<'a> {
    /// Prepares these names and values.
    pub fn new(variables: impl Iterator<Item = (&'a OsStr, &'a OsStr)>) -> Self {
        let mut filter = Self { names: HashSet::new(), runs: Vec::new() };
        for (name, value) in variables.filter(|(name, _)| !crate::variable::is_never_secret(name)) {
            filter.names.insert(name);
            filter.runs.extend(value.as_bytes().array_windows().map(fingerprint));
        }
        filter.runs.sort_unstable();
        filter
    }

    /// Whether [`redact_copy`](crate::redact_copy) may find that secret in one of the variables.
    pub fn may_repeat(&self, clue: &Clue) -> bool {
        self.names.contains(OsStr::new(&clue.name))
            || clue.start.is_some_and(|start| self.runs.binary_search(&start).is_ok())
    }
}

/// A multiplicative hash, whose top bits depend on every byte.
fn fingerprint(run: &[u8; MIN_UNGUESSABLE]) -> u32 {
    let product = u128::from_le_bytes(*run).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
    (product >> 96) as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{PlaceholderKey, redact_copy, redact_variable};

    #[test]
    fn the_filter_passes_just_the_variables_that_repeat_a_secret() {
        let long = "made-up-0123456789-abcdef";
        let in_url = format!("https://host/{long}?q");
        for (secret, name, value, is_repeated) in [
            (long, "OTHER", long, true),
            (long, "OTHER", &in_url, true),
            (long, "OTHER", "made-up-9876543210-abcdef", false),
            (long, "PATH", long, false),
            ("made-up-1", "API_KEY", "made-up-1", true),
            ("made-up-1", "OTHER", "made-up-1", false),
        ] {
            let key = PlaceholderKey([0; 32]);
            let redacted = redact_variable("API_KEY".as_ref(), secret.as_ref(), &key).unwrap();
            let secret = &redacted.secrets[0];
            let variable = (name.as_ref(), value.as_ref());

            assert_eq!(redact_copy(variable.0, variable.1, &[secret]).is_some(), is_repeated);
            let filter = CopyFilter::new([variable].into_iter());
            assert_eq!(filter.may_repeat(&Clue::of(secret)), is_repeated, "{name}={value}");
        }
    }
}
