//! What a setting's name says that its value is.
//!
//! A password can be a plain word, so plain words are harmless only where the name accounts for them.

use crate::names::{is_qualifier, words};

/// What a name that marks no secret is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    /// A machine, whose name a provider may have generated.
    Host,
    /// Text with any punctuation: a format, a pattern or a sentence.
    Text,
    /// What something is called, which may take many words.
    Label,
    /// One of a program's choices, or a short name.
    Choice,
    /// The name does not tell.
    Unknown,
}

/// Frameworks send a variable with one of these prefixes to the browser.
const PUBLIC_PREFIXES: &str =
    "EXPO_PUBLIC_ GATSBY_ NEXT_PUBLIC_ NUXT_PUBLIC_ PUBLIC_ REACT_APP_ VITE_ VUE_APP_";

/// The last words of each kind of name, in the singular.
const HOSTS: &str = "addr address broker domain endpoint host hostname origin server";
const TEXTS: &str = "color colour cron debug description filter fmt format glob log message \
    pattern prompt regex regexe regexp schedule subject template text title";
const LABELS: &str = "bucket collection database db header index model name namespace path policy \
    prefix project queue schema table topic";
const CHOICES: &str = "acl adapter agent algorithm alias app arch arg askpass audience author \
    backend branch browser bypass cache category channel charset city class client cluster cmd \
    collation command company conf config connection container context country currency dataset \
    deployment device dialect dir directory disk driver edition editor email encoding encryption \
    engine env environment exchange exclude exporter extension feature file flag folder framework \
    from group handler hasher id image include instance interface issuer kind label lang language \
    layout level list locale location logger mailer mechanism method mode module network node opt \
    option org organization output owner package pager plan platform plugin pool port preset \
    profile protocol provider realm region registry release repo repository restart role route \
    runtime scheme scope sender service setting shell site slug source stack stage status storage \
    store strategy stream style suffix tag target team tenant theme tier timezone transport type \
    tz ui unit uri url user username variant vendor version voice volume worker workspace zone";

/// First words that make a name a label, as in `QUEUE_EMAILS`.
const LEADING_LABELS: &str = "bucket collection enable feature lc log media model queue static \
    table topic use";

/// A known word of at least this length also counts at the end of a longer one, as in `PGUSER`.
const JOINABLE: usize = 4;

impl Subject {
    pub(crate) fn of(name: &[u8]) -> Self {
        let last = words(name).filter(|word| !is_qualifier(word)).last().unwrap_or_default();
        let last = last.to_ascii_lowercase();
        let singular = last.strip_suffix(b"s").unwrap_or(&last);
        let is_among = |list| ends_with_one(&last, list) || ends_with_one(singular, list);
        let first = words(name).next().unwrap_or_default();
        if is_among(HOSTS) {
            Self::Host
        } else if is_among(TEXTS) || listed(PUBLIC_PREFIXES).any(|it| name.starts_with(it)) {
            Self::Text
        } else if is_among(LABELS)
            || listed(LEADING_LABELS).any(|it| first.eq_ignore_ascii_case(it))
        {
            Self::Label
        } else if is_among(CHOICES) {
            Self::Choice
        } else {
            Self::Unknown
        }
    }
}

fn ends_with_one(word: &[u8], list: &'static str) -> bool {
    listed(list).any(|known| word == known || (known.len() >= JOINABLE && word.ends_with(known)))
}

pub(crate) fn listed(list: &'static str) -> impl Iterator<Item = &'static [u8]> {
    list.as_bytes().split(|&byte| byte == b' ')
}
