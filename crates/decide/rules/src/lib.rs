//! The grammar of permission rules: text to [`Rule`], and back to the same rule.
//!
//! A file is read whole or not at all, since a line that was skipped might have been a deny.
//!
//! ```
//! let rule: pari_rules::Rule = "Allow bash curl * -> net Example.com # docs".parse()?;
//! assert_eq!(rule.to_string(), "allow bash curl * -> net example.com");
//! # Ok::<(), pari_rules::Error>(())
//! ```

mod advice;
mod error;
mod foreign;
mod grammar;
mod keyword;
mod never_matches;
mod pattern;
mod rule;
mod token;
mod unreadable;

use std::str::FromStr;
use std::sync::Arc;

use camino::Utf8Path;
use pari_grant::Grants;

pub use error::{Error, MAX_LINES};
pub use pattern::{Pattern, WordPattern};
pub use rule::{GrantList, Origin, Rule, SourcedRule, Spelled};

use error::LineError;

/// The most errors that are reported for one file: enough to mend it in one go, and few enough to
/// read if it holds no rules at all.
const MAX_ERRORS: usize = 10;

/// Every rule in `text`, the content of `file`.
pub fn parse(text: &str, file: &Utf8Path) -> Result<Vec<SourcedRule>, Error> {
    let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).count();
    let lines = breaks + usize::from(!text.ends_with('\n'));
    if lines > MAX_LINES {
        return Err(Error::too_long(file));
    }
    let shared: Arc<Utf8Path> = file.into();
    let mut rules = Vec::with_capacity(lines);
    let mut faults = Vec::new();
    for (line, source) in (1..).zip(split_lines(text)) {
        match grammar::line(source) {
            Ok(None) => {}
            Ok(Some(rule)) => {
                rules.push(SourcedRule {
                    rule,
                    origin: Origin::File { file: shared.clone(), line },
                });
            }
            Err(fault) => {
                faults.push(foreign::explain(fault, source).render(source, Some((file, line))))
            }
        }
        if faults.len() == MAX_ERRORS {
            break;
        }
    }
    if faults.is_empty() { Ok(rules) } else { Err(Error::joined(faults)) }
}

/// A list of grants as it stands after `->`. The commas are optional.
pub fn parse_grants(text: &str) -> Result<Grants, Error> {
    grammar::grant_list(text).map_err(|fault| foreign::explain(fault, text).render(text, None))
}

/// The same list once a shell has split it and removed its quotes, as `pari need` gets it.
pub fn grants_from_words<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Grants, Error> {
    let mut text = String::new();
    for word in words.into_iter().flat_map(|word| word.split(',')).filter(|word| !word.is_empty()) {
        let is_value = text.rsplit(' ').nth(1).is_some_and(keyword::takes_value);
        if is_value {
            text += &token::quote(word, token::WordContext::Grants);
        } else {
            text += word;
        }
        text.push(' ');
    }
    parse_grants(text.trim_end())
}

/// The lines of `text`. [`str::lines`] would take a fifth of a large file's parsing time.
fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.scan(0, |start, end| Some(trimmed(&text[std::mem::replace(start, end + 1)..end])))
}

/// The line without its ending or a byte-order mark, which concatenated files have on any line.
fn trimmed(line: &str) -> &str {
    line.strip_prefix('\u{feff}').unwrap_or(line).trim_end_matches(['\r', '\n'])
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let source = trimmed(text);
        let absent = || LineError::new(0..source.len(), "there is no rule here", advice::A_RULE);
        grammar::line(source)
            .and_then(|rule| rule.ok_or_else(absent))
            .map_err(|fault| foreign::explain(fault, source).render(source, None))
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        grammar::lone_pattern(text)
            .map_err(|fault| foreign::explain(fault, text).render(text, None))
    }
}
