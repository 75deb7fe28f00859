//! The secrets that a reader has found in a text, and their replacement by placeholders.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

use crate::harmless::has_random_run;
use crate::local_login::is_local_password;
use crate::names::marks_secret;
use crate::placeholder::{MIN_UNGUESSABLE, PlaceholderKey};
use crate::scan::{by_shape, shift};
use crate::value::{self, Name};

/// The shortest random run that is taken for a secret in a setting's name.
const RANDOM_IN_NAME: usize = 20;

/// In a larger table no password is matched with its host, since that takes quadratic time.
const MAX_TABLE: usize = 1000;

/// One secret, and the placeholder that stands for it.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret {
    /// The variable or setting that holds it. Empty for one in a comment.
    pub name: String,
    /// What a sandbox shows in its place.
    pub placeholder: String,
    /// The secret as it is written, escapes included.
    pub(crate) written: Vec<u8>,
    /// The quotation mark around the value that it is part of.
    pub(crate) quote: Option<u8>,
    /// Whether it is part of a URL, and so percent-encoded.
    pub(crate) is_in_url: bool,
}

impl Secret {
    /// Whether it is a secret wherever it turns up: it is long, and its name marks it.
    pub(crate) fn is_unmistakable(&self) -> bool {
        self.written.len() >= MIN_UNGUESSABLE && marks_secret(self.name.as_bytes())
    }

    /// The real value, as a program would have it after parsing the file. `None` if it is no text.
    pub fn expose(&self) -> Option<String> {
        let mut value = Vec::new();
        let mut rest = &self.written[..];
        while let [first, after @ ..] = rest {
            let (byte, after) = match (first, after) {
                (b'\\', [b'n', after @ ..]) if self.quote == Some(b'"') => (b'\n', after),
                (b'\\', [byte @ (b'"' | b'\\' | b'/' | b'$'), after @ ..])
                    if self.quote == Some(b'"') =>
                {
                    (*byte, after)
                }
                (b'%', [high, low, later @ ..]) if self.is_in_url => {
                    hex_byte(*high, *low).map_or((b'%', after), |byte| (byte, later))
                }
                _ => (*first, after),
            };
            value.push(byte);
            rest = after;
        }
        String::from_utf8(value).ok()
    }
}

fn hex_byte(high: u8, low: u8) -> Option<u8> {
    u8::try_from(char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?).ok()
}

/// Leaves out the secret itself.
impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secret({})", self.name)
    }
}

/// A text with a placeholder in place of each secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redacted {
    /// What a sandbox shows.
    pub text: Vec<u8>,
    /// What was replaced, in order.
    pub secrets: Vec<Secret>,
}

/// Where one secret is in a text.
#[derive(Clone)]
pub(crate) struct Span<'a> {
    pub(crate) range: Range<usize>,
    pub(crate) name: &'a [u8],
    pub(crate) quote: Option<u8>,
    is_in_url: bool,
}

/// Collects the secrets of one text, as a reader goes through its names, values and comments.
pub(crate) struct Spans<'a> {
    pub(crate) text: &'a [u8],
    found: Vec<Span<'a>>,
    /// The settings that are in force, by their [`Name::table`], each with the place of its value.
    tables: BTreeMap<usize, Vec<(Name<'a>, Range<usize>)>>,
}

impl<'a> Spans<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { text, found: Vec::new(), tables: BTreeMap::new() }
    }

    /// Like [`Self::value`], for a setting that is in force.
    pub(crate) fn setting(&mut self, name: Name<'a>, range: Range<usize>, quote: Option<u8>) {
        self.add_neighbour(name, range.clone());
        self.value(name, range, quote);
    }

    /// Notes a setting that may say which host a password beside it is for.
    pub(crate) fn add_neighbour(&mut self, name: Name<'a>, range: Range<usize>) {
        self.tables.entry(name.table).or_default().push((name, range));
    }

    /// Drops the passwords that are for this machine.
    pub(crate) fn keep_out_local_logins(&mut self) {
        let mut local = BTreeMap::new();
        for table in self.tables.values().filter(|table| table.len() <= MAX_TABLE) {
            let settings = table.iter().map(|(name, range)| (*name, &self.text[range.clone()]));
            for (name, range) in table.iter().filter(|(name, _)| name.is_secret) {
                if is_local_password(*name, &self.text[range.clone()], settings.clone()) {
                    local.insert(range.start, range.end);
                }
            }
        }
        self.found.retain(|span| {
            local
                .range(..=span.range.start)
                .next_back()
                .is_none_or(|(_, end)| *end < span.range.end)
        });
    }

    /// Drops the secrets that are among `known`.
    pub(crate) fn keep_out(&mut self, known: &BTreeSet<&[u8]>) {
        self.found.retain(|span| !known.contains(&self.text[span.range.clone()]));
    }

    /// The text of each secret, and of each setting's value.
    pub(crate) fn values(self) -> BTreeSet<&'a [u8]> {
        let values = self.tables.into_values().flatten().map(|(_, range)| range);
        let secrets = self.found.into_iter().map(|span| span.range);
        values.chain(secrets).map(|range| &self.text[range]).collect()
    }

    /// Adds the secrets in the setting's value at `range`.
    pub(crate) fn value(&mut self, name: Name<'a>, range: Range<usize>, quote: Option<u8>) {
        let ranges = value::in_setting(name, &self.text[range.clone()]);
        self.add(name.text, range, quote, ranges);
    }

    /// Adds the secrets in a comment or a line of a script.
    pub(crate) fn prose(&mut self, range: Range<usize>) {
        let ranges = value::in_prose(&self.text[range.clone()]);
        self.add(b"", range, None, ranges);
    }

    /// Adds a setting's name if it is a secret itself, as a stray line of base64 is.
    pub(crate) fn name(&mut self, range: Range<usize>) {
        let name = &self.text[range.clone()];
        if has_random_run(name, RANDOM_IN_NAME) || by_shape(name, name).is_some() {
            self.found.push(Span { range, name: b"", quote: None, is_in_url: false });
        }
    }

    /// Adds `ranges`, which are relative to the start of `within`.
    pub(crate) fn add(
        &mut self,
        name: &'a [u8],
        within: Range<usize>,
        quote: Option<u8>,
        ranges: Vec<Range<usize>>,
    ) {
        let scheme_end = memchr::memmem::find(&self.text[within.clone()], b"://");
        for range in ranges.into_iter().filter(|range| !range.is_empty()) {
            let is_in_url = scheme_end.is_some_and(|end| end < range.start);
            self.found.push(Span { range: shift(range, within.start), name, quote, is_in_url });
        }
    }

    /// The spans in order, with those that overlap made one.
    pub(crate) fn merged(mut self) -> Vec<Span<'a>> {
        self.found.sort_by_key(|span| span.range.start);
        let mut merged: Vec<Span<'a>> = Vec::new();
        for span in self.found {
            match merged.last_mut() {
                Some(last) if span.range.start < last.range.end => {
                    last.range.end = last.range.end.max(span.range.end);
                }
                _ => merged.push(span),
            }
        }
        merged
    }

    /// Replaces the secrets. `origin` tells this text from others, such as by a file's path.
    pub(crate) fn redact(self, key: &PlaceholderKey, origin: &str) -> Redacted {
        let source = self.text;
        let mut redacted = Redacted { text: Vec::new(), secrets: Vec::new() };
        let mut counts = BTreeMap::<&[u8], usize>::new();
        let mut copied = 0;
        for Span { range, name, quote, is_in_url } in self.merged() {
            let count = counts.entry(name).or_default();
            *count += 1;
            let name = String::from_utf8_lossy(name).into_owned();
            let written = source[range.clone()].to_vec();
            let placeholder = key.placeholder(&written, &format!("{origin}\0{name}\0{count}"));
            redacted.text.extend(&source[copied..range.start]);
            redacted.text.extend(placeholder.as_bytes());
            redacted.secrets.push(Secret { name, placeholder, written, quote, is_in_url });
            copied = range.end;
        }
        redacted.text.extend(&source[copied..]);
        redacted
    }
}
