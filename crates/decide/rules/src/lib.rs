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
mod futile;
mod grammar;
mod pattern;
mod rule;
mod token;

use std::str::FromStr;
use std::sync::Arc;

use camino::Utf8Path;
use pari_grant::Grants;

pub use error::Error;
pub use pattern::{Pattern, WordPattern};
pub use rule::{Origin, Rule, SourcedRule, Spelled};

use error::Fault;

/// The most lines that a rule file may have.
pub const MAX_LINES: usize = 100_000;

/// Enough to mend a file in one go, and few enough to read if it holds no rules at all.
const MAX_FAULTS: usize = 10;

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
            Err(fault) => faults.push(fault.render(source, Some((file, line)))),
        }
        if faults.len() == MAX_FAULTS {
            break;
        }
    }
    if faults.is_empty() { Ok(rules) } else { Err(Error::joined(faults)) }
}

/// A list of grants as it stands after `->`. The commas are optional.
pub fn parse_grants(text: &str) -> Result<Grants, Error> {
    grammar::grant_list(text).map_err(|fault| fault.render(text, None))
}

/// The same list once a shell has split it and removed its quotes, as `pari need` gets it.
pub fn grants_from_words<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Grants, Error> {
    let mut text = String::new();
    for word in words.into_iter().flat_map(|word| word.split(',')).filter(|word| !word.is_empty()) {
        let is_value = text.rsplit(' ').nth(1).is_some_and(grammar::takes_value);
        match is_value {
            true => text += &token::quote(word, token::Among::Grants),
            false => text += word,
        }
        text.push(' ');
    }
    parse_grants(text.trim_end())
}

/// [`str::lines`], which alone would take a fifth of the time.
fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.scan(0, |start, end| Some(trimmed(&text[std::mem::replace(start, end + 1)..end])))
}

/// Files that were joined together have a byte-order mark at the start of any line.
fn trimmed(line: &str) -> &str {
    line.strip_prefix('\u{feff}').unwrap_or(line).trim_end_matches(['\r', '\n'])
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let source = trimmed(text);
        let absent = || Fault::new(0..source.len(), "there is no rule here", advice::A_RULE);
        grammar::line(source)
            .and_then(|rule| rule.ok_or_else(absent))
            .map_err(|fault| fault.render(source, None))
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        grammar::lone_pattern(text).map_err(|fault| fault.render(text, None))
    }
}
