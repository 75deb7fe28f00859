//! From an edited redacted copy back to the real file.

use std::ops::Range;

use memchr::memmem;

use crate::file::{NotUnderstood, Syntax, read};
use crate::placeholder::{MIN_HASHED, contains_placeholder};
use crate::scan::is_word;
use crate::span::Secret;

/// Why an edit of a redacted copy cannot be saved.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RestoreError {
    /// The result would be hidden whole.
    #[error("{0}")]
    NotUnderstood(#[from] NotUnderstood),
    /// Saving would put a damaged placeholder over this secret.
    #[error("the placeholder of {0} was altered; keep it whole, or replace all of it")]
    Altered(String),
    /// Saving would put another placeholder into the real file.
    #[error("it holds a placeholder that is out of date; read the file again")]
    Stale,
    /// The real value would be shown, sent elsewhere, or read differently in its new place.
    #[error("the placeholder of {0} was moved or quoted anew; leave it as it stands")]
    Moved(String),
}

/// An edit of a redacted file.
pub struct Edit<'a> {
    /// The file's syntax.
    pub syntax: Syntax,
    /// The redacted copy after the edit.
    pub edited: &'a [u8],
    /// The secrets that were replaced in this file.
    pub own: &'a [Secret],
    /// Those of other files and of variables, whose placeholders the edit may have copied.
    pub others: &'a [&'a Secret],
    /// The names that a rule sends to a host. No other secret may be moved under one of them.
    pub lent: &'a [&'a str],
}

impl Edit<'_> {
    /// The edited text with the real value in place of each placeholder.
    pub fn restore(&self) -> Result<Vec<u8>, RestoreError> {
        let mut restored = Vec::new();
        let mut placed: Vec<(Range<usize>, &Secret)> = Vec::new();
        // The edited text without its placeholders, in which no piece of one may be left.
        let mut rest = Vec::new();
        let mut copied = 0;
        for (start, secret) in self.placeholders() {
            let Some(between) = self.edited.get(copied..start) else { continue };
            rest.extend(between.iter().chain(b"\n"));
            restored.extend(between);
            placed.push((restored.len()..restored.len() + secret.written.len(), secret));
            restored.extend(&secret.written);
            copied = start + secret.placeholder.len();
        }
        rest.extend(&self.edited[copied..]);
        restored.extend(&self.edited[copied..]);

        self.check_for_remains(&rest)?;
        let spans = read(self.syntax, &restored)?.merged();
        for (range, secret) in placed {
            let before = spans.partition_point(|span| span.range.start <= range.start);
            let stays_secret = spans[..before].last().is_some_and(|span| {
                let is_plain =
                    secret.written.iter().all(|&byte| is_word(byte) || b"+/=:".contains(&byte));
                let name = String::from_utf8_lossy(span.name);
                range.end <= span.range.end
                    && (is_plain
                        || span.name.is_empty()
                        || self.any(secret, |it| it.quote == span.quote))
                    && (!self.lent.contains(&&*name) || self.any(secret, |it| it.name == name))
            });
            if !stays_secret {
                return Err(RestoreError::Moved(label(secret)));
            }
        }
        Ok(restored)
    }

    fn all(&self) -> impl Iterator<Item = &Secret> {
        self.own.iter().chain(self.others.iter().copied())
    }

    /// Whether `test` holds in any of the places where this same secret stands.
    fn any(&self, secret: &Secret, test: impl Fn(&Secret) -> bool) -> bool {
        test(secret)
            || self.all().any(|other| other.placeholder == secret.placeholder && test(other))
    }

    /// Each placeholder in the edited text with its position, in order.
    fn placeholders(&self) -> Vec<(usize, &Secret)> {
        let mut found = Vec::new();
        for secret in self.all() {
            found
                .extend(memmem::find_iter(self.edited, &secret.placeholder).map(|at| (at, secret)));
        }
        found.sort_by_key(|(start, _)| *start);
        found
    }

    fn check_for_remains(&self, rest: &[u8]) -> Result<(), RestoreError> {
        let rest = rest.to_ascii_lowercase();
        for secret in self.own {
            let placeholder = secret.placeholder.to_ascii_lowercase();
            // The end of a placeholder is hashed text, which occurs nowhere by chance.
            let hashed = placeholder.split("-----end").next().unwrap_or_default().as_bytes();
            let mut pieces = hashed.rchunks_exact(MIN_HASHED).take(hashed.len() / (2 * MIN_HASHED));
            if pieces.any(|piece| memmem::find(&rest, piece).is_some()) {
                return Err(RestoreError::Altered(label(secret)));
            }
        }
        if contains_placeholder(&rest) { Err(RestoreError::Stale) } else { Ok(()) }
    }
}

fn label(secret: &Secret) -> String {
    if secret.name.is_empty() { "a comment".to_owned() } else { secret.name.clone() }
}
