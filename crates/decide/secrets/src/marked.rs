//! Tokens that a vendor's mark gives away, told from the examples and patterns in source code.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::harmless::has_random_run;
use crate::placeholder::is_placeholder;
use crate::scan::{by_shape, is_word, run, token_prefix};
use crate::vendors::PREFIXES;

/// How far after its first line a private key's body starts, and how long a run that has at least.
const BODY_WITHIN: usize = 512;
const BODY_RUN: usize = 20;

/// A token with fewer different characters is a blank to fill in, such as `ghp_xxxxxxxx`.
const MIN_DIFFERENT: usize = 6;

/// A token without a random run of this length is made of words, as `github_pat_pattern` is.
const TOKEN_RUN: usize = 6;

/// The vendors' tokens and private keys in `text` that could be real.
pub fn marked_tokens(text: &[u8]) -> Vec<&[u8]> {
    let mut tokens = Vec::new();
    let mut position = 0;
    while position < text.len() {
        let rest = &text[position..];
        let word = &rest[..run(rest, is_word)];
        let mut length = word.len();
        if let Some(span) = in_code(word, rest) {
            length = length.max(span.end);
            let token = &rest[span];
            if !is_example(token) && !is_placeholder(token) {
                tokens.push(token);
            }
        }
        position += length + 1;
    }
    tokens
}

/// Like [`by_shape`], but a private key needs a body. Code that reads keys has the first line alone.
pub(crate) fn in_code(word: &[u8], text: &[u8]) -> Option<Range<usize>> {
    let start = &text[..text.len().min(BODY_WITHIN)];
    if word.ends_with(b"-----BEGIN") && !has_random_run(start, BODY_RUN) {
        return None;
    }
    by_shape(word, text)
}

fn is_example(token: &[u8]) -> bool {
    let prefix = token_prefix(token);
    let different: BTreeSet<_> = token[prefix.len()..].iter().collect();
    different.len() < MIN_DIFFERENT
        || token.ends_with(b"EXAMPLE")
        || (PREFIXES.contains(&prefix) && !has_random_run(token, TOKEN_RUN))
}
