//! Finding secrets in text, in one pass.

use std::borrow::Cow;
use std::ops::Range;

use crate::names::{is_one_of, is_reference, is_switch, marks_secret};
use crate::vendors::{PREFIXES, SHORT_PREFIXES, WEBHOOKS};

/// Options that take `user:password`.
const LOGIN_OPTIONS: &[&str] = &["-u", "--user", "--proxy-user", "--auth"];

/// Words after which `-p` gives a password.
const TAKES_PASSWORD: &[&str] =
    &["login", "mariadb", "mysql", "mysqladmin", "mysqldump", "sshpass"];

/// How far to look for what may turn out to be no login. The bound keeps the search linear.
const MAX_LOGIN: usize = 512;

/// A secret in a text.
pub struct Found {
    /// Where the secret is, in bytes.
    pub span: Range<usize>,
    /// A URL's `user:password`, which an `@` follows.
    pub is_login: bool,
}

/// The secrets in `text`, in order.
pub fn find_secrets(text: &[u8]) -> impl Iterator<Item = Found> {
    Scanner { text, position: 0, after_set: false, takes_password: false }
}

/// Goes through a text word by word.
struct Scanner<'a> {
    text: &'a [u8],
    position: usize,
    /// Whether the last word was a shell's `set`, after which a blank separates name and value.
    after_set: bool,
    /// Whether the current command takes its password with `-p`.
    takes_password: bool,
}

impl Iterator for Scanner<'_> {
    type Item = Found;

    fn next(&mut self) -> Option<Found> {
        let text = self.text;
        loop {
            let start = self.position + text[self.position..].iter().position(|&it| is_word(it))?;
            let end = start + run(&text[start..], is_word);
            let word = &text[start..end];
            let after = &text[end..];
            let is_login = after.starts_with(b"://");
            let found = if is_login {
                login(&after[3..]).map(|span| shift(span, end + 3))
            } else {
                self.secret_at(start..end)
            };
            self.takes_password = is_one_of(word, TAKES_PASSWORD)
                || (self.takes_password && found.is_none() && !ends_command(after));
            // fish puts options between `set` and the name.
            self.after_set =
                is_one_of(word, &["set", "setenv"]) || (self.after_set && word[0] == b'-');
            self.position = found.as_ref().map_or(end, |span| span.end);
            if let Some(span) = found {
                return Some(Found { span, is_login });
            }
        }
    }
}

impl Scanner<'_> {
    /// The secret that the word at `range` is, or introduces.
    fn secret_at(&self, range: Range<usize>) -> Option<Range<usize>> {
        let text = self.text;
        let word = &text[range.clone()];
        let after = &text[range.end..];
        if let Some(span) = by_shape(word, &text[range.start..]) {
            return Some(shift(span, range.start));
        }
        let is_password_option = self.takes_password && word.starts_with(b"-p");
        if is_password_option && word.len() > 2 {
            return Some(range.start + 2..range.end + value(after).end);
        }
        let span = if !is_password_option {
            let in_path = range.start > 0 && matches!(text[range.start - 1], b'/' | b'@');
            named_value(word, after, self.after_set || word.starts_with(b"--"), in_path)?
        } else if after.starts_with(b"'") || after.starts_with(b"\"") {
            Some(value(after)).filter(|span| is_literal(&after[span.clone()]))?
        } else {
            spaced_value(after)?
        };
        Some(shift(span, range.end)).filter(|span| !follows_string(text, span.start))
    }
}

/// `text` with each secret replaced by `with`. If that is nothing, a login's `@` goes too.
pub fn replace_secrets<'a>(text: &'a str, with: &str) -> Cow<'a, str> {
    let spans = find_secrets(text.as_bytes()).map(|Found { span, is_login }| {
        span.start..span.end + usize::from(is_login && with.is_empty())
    });
    splice(text, spans, with)
}

pub(crate) fn splice<'a>(
    text: &'a str,
    spans: impl Iterator<Item = Range<usize>>,
    with: &str,
) -> Cow<'a, str> {
    let mut clean = String::new();
    let mut copied = 0;
    for span in spans {
        // Spans that overlap become one.
        if let Some(between) = text.get(copied..text.floor_char_boundary(span.start)) {
            clean.extend([between, with]);
        }
        copied = text.ceil_char_boundary(span.end).max(copied);
    }
    if copied == 0 { text.into() } else { (clean + &text[copied..]).into() }
}

pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(crate) fn run(text: &[u8], fits: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !fits(byte)).unwrap_or(text.len())
}

pub(crate) fn shift(span: Range<usize>, by: usize) -> Range<usize> {
    span.start + by..span.end + by
}

fn find(text: &[u8], needle: &str) -> Option<usize> {
    text.windows(needle.len()).position(|window| window == needle.as_bytes())
}

fn ends_command(after: &[u8]) -> bool {
    after[..run(after, |byte| !is_word(byte))].iter().any(|byte| b";&|\n".contains(byte))
}

/// Whether the quote before `start` ends a string, as in `read -p "Password: " word`. Taking it for
/// a value's first quote would swallow the next secret's name, and leave that secret in sight.
fn follows_string(text: &[u8], start: usize) -> bool {
    let (before, rest) = text.split_at(start);
    let [.., last, quote @ (b'"' | b'\'')] = before else { return false };
    let line = before.iter().rev().take(MAX_LOGIN).take_while(|&&byte| byte != b'\n');
    *last != b'\\'
        && rest.first().is_some_and(|byte| byte.is_ascii_whitespace() || b";)|>$".contains(byte))
        && line.filter(|&byte| byte == quote).count() % 2 == 0
}

/// A secret that its own shape gives away, in the `text` that starts with `word`.
pub(crate) fn by_shape(word: &[u8], text: &[u8]) -> Option<Range<usize>> {
    if word.len() < 10 {
        return None;
    }
    if word.ends_with(b"-----BEGIN") {
        find(&text[..text.len().min(word.len() + 32)], "PRIVATE KEY")?;
        let end = find(text, "-----END").map_or(text.len(), |end| end + "-----END".len());
        let last_line = |byte: u8| byte.is_ascii_uppercase() || b" -".contains(&byte);
        return Some(0..end + text[end..end + run(&text[end..], last_line)].trim_ascii_end().len());
    }
    if let Some(hook) = WEBHOOKS.iter().find(|hook| text.starts_with(hook.as_bytes())) {
        let length = run(&text[hook.len()..], |byte| is_word(byte) || byte == b'/');
        return (length > 0).then_some(hook.len()..hook.len() + length);
    }
    let after = |prefix: &&str| word.strip_prefix(prefix.as_bytes());
    let is_token = PREFIXES.iter().filter_map(after).any(|rest| rest.len() >= 6)
        || SHORT_PREFIXES.iter().filter_map(after).any(looks_random)
        || (word.starts_with(b"eyJ") && word.split(|&byte| byte == b'.').count() >= 3);
    is_token.then_some(0..word.len())
}

/// Whether `word` is a token by its prefix, or by its length and alphabet.
pub(crate) fn has_token_shape(word: &[u8]) -> bool {
    by_shape(word, word).is_some() || (word.len() >= 20 && looks_random(word))
}

/// The vendor's prefix that `token` starts with, or nothing.
pub(crate) fn token_prefix(token: &[u8]) -> &'static str {
    let mut prefixes = PREFIXES.iter().chain(SHORT_PREFIXES);
    prefixes.find(|prefix| token.starts_with(prefix.as_bytes())).unwrap_or(&"")
}

fn looks_random(text: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| text.iter().any(class);
    let mixed =
        has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit);
    text.len() >= 16 && (mixed || text.iter().all(u8::is_ascii_alphanumeric))
}

/// The `user:password` or lone token at the start of what follows `://`.
fn login(text: &[u8]) -> Option<Range<usize>> {
    let in_url = |byte: u8| !byte.is_ascii_whitespace() && !b"\"'<>`".contains(&byte);
    let last_at = |text: &[u8]| text.iter().rposition(|&byte| byte == b'@');
    let authority = &text[..run(text, |byte| in_url(byte) && byte != b'/')];
    let end = last_at(authority).or_else(|| {
        // What follows the colon is no port, so the slash is part of a password.
        let port = &authority[authority.iter().position(|&byte| byte == b':')? + 1..];
        let is_port = authority.starts_with(b"[") || port.first().is_none_or(u8::is_ascii_digit);
        if is_port {
            return None;
        }
        last_at(&text[..run(&text[..text.len().min(MAX_LOGIN)], in_url)])
    })?;
    let (user, password) = text[..end].split_at(run(&text[..end], |byte| byte != b':'));
    let is_token = has_token_shape(user);
    (is_token || (password.len() > 1 && !is_reference(&password[1..]))).then_some(0..end)
}

/// The secret that `name` introduces: `NAME=x`, `"name": "x"`, `Name: x`, `--name x`, `Bearer x`.
fn named_value(
    name: &[u8],
    after: &[u8],
    takes_next_word: bool,
    in_path: bool,
) -> Option<Range<usize>> {
    if is_one_of(name, LOGIN_OPTIONS) {
        let after = &after[..after.len().min(MAX_LOGIN)];
        let span = match after.strip_prefix(b"=") {
            Some(attached) => shift(value(attached), 1),
            None => spaced_value(after)?,
        };
        let colon = span.start + after[span.clone()].iter().position(|&byte| byte == b':')?;
        let password = &after[colon + 1..span.end];
        // `-u 1000:1000` is an account and its group, and `-u https://...` an address.
        let is_other = password.iter().all(u8::is_ascii_digit) || password.starts_with(b"//");
        return (!is_other && !is_reference(password)).then_some(colon + 1..span.end);
    }
    if name == b"Bearer" {
        return spaced_value(after).filter(|span| span.len() >= 8);
    }
    let quotes = run(after, |byte| b"\\\"'".contains(&byte));
    let sign = quotes + run(&after[quotes..], is_space);
    let is_header = || is_one_of(name, &["authorization", "proxy-authorization", "cookie"]);
    let marks = || name.len() > 3 && (marks_secret(name) || is_header());
    let start = match &after[sign..] {
        [b'=', b'=' | b'>' | b'~', ..] | [b':', b':', ..] => return None,
        [b'=', ..] if sign == quotes => sign + 1,
        // In a list of folders, and after npm's `@scope`, a colon is only a separator.
        [b'=' | b':', rest @ ..] if !in_path => sign + 1 + run(rest, is_space),
        _ if takes_next_word && marks() => return spaced_value(after),
        _ => return None,
    };
    if !marks() {
        return None;
    }
    let mut span = shift(value(&after[start..]), start);
    if is_header() && is_literal(&after[span.clone()]) {
        if is_one_of(&after[span.clone()], &["basic", "bearer", "token"]) {
            return spaced_value(&after[span.end..]).map(|rest| shift(rest, span.end));
        }
        span.end += run(&after[span.end..], |byte| !b"\\\"'\r\n".contains(&byte));
    }
    is_literal(&after[span.clone()]).then_some(span)
}

/// The next word, unless it is an option.
fn spaced_value(text: &[u8]) -> Option<Range<usize>> {
    let spaces = run(text, is_space);
    let span = shift(value(&text[spaces..]), spaces);
    (spaces > 0 && !text[spaces..].starts_with(b"-") && is_literal(&text[span.clone()]))
        .then_some(span)
}

pub(crate) fn is_literal(value: &[u8]) -> bool {
    !is_switch(value) && !is_reference(value) && !matches!(value, b"{" | b"[")
}

/// The quoted or bare value at the start of `text`, without its quotes.
pub(crate) fn value(text: &[u8]) -> Range<usize> {
    let (quote, start) = match text {
        [b'\\', quote @ b'"', ..] => ([b'\\', *quote], 2),
        [quote @ (b'"' | b'\''), ..] => ([*quote; 2], 1),
        [b'$', b'(' | b'{', ..] => return 0..0,
        _ => {
            let bare = |byte: u8| !byte.is_ascii_whitespace() && !b"\"'`;&|<>)".contains(&byte);
            return 0..run(text, bare);
        }
    };
    let closes = |&at: &usize| text[at..].starts_with(&quote[..start]) && text[at - 1] != b'\\';
    start..(start..text.len()).find(closes).unwrap_or(text.len())
}
