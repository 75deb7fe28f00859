//! Which parts of one named value are secret.

use std::ops::Range;

use crate::harmless::{has_random_run, is_harmless, is_host, is_label, is_path, is_text};
use crate::harmless::{is_no_password, without_references};
use crate::login::{detected, in_bare_login, in_login, is_loopback, login_length};
use crate::names::{is_about_secret, is_bundler_login, is_one_of, is_switch, marks_secret, words};
use crate::scan::{is_word, run, shift};
use crate::subject::Subject;

/// Last words that make a name in a settings file suspect, though they mark no variable.
const SUSPECT_WORDS: &[&str] = &[
    "auth",
    "cookie",
    "hash",
    "jwt",
    "key",
    "keys",
    "license",
    "mnemonic",
    "otp",
    "pass",
    "pat",
    "pepper",
    "phrase",
    "pin",
    "private",
    "pw",
    "pwd",
    "salt",
    "seed",
    "sig",
    "signature",
];

/// What may stand before the secret in the value of an `Authorization` header.
const AUTH_SCHEMES: &[&str] = &["bearer ", "basic ", "token "];

/// How deep values may nest, as in a URL whose query holds a URL. Deeper ones are secret whole.
const MAX_DEPTH: usize = 4;

/// The shortest random run that is taken for a secret in a comment.
const RANDOM_IN_PROSE: usize = 8;

/// The name that a value stands under.
#[derive(Clone, Copy, Default)]
pub(crate) struct Name<'a> {
    pub(crate) text: &'a [u8],
    /// Whether any literal value under it is a secret.
    pub(crate) is_secret: bool,
    /// Whether it is an environment variable's. People make those up, while a tool's own settings
    /// have names that mark its secrets.
    pub(crate) is_variable: bool,
    /// A number that it shares only with the other settings of its table. The top level has 0.
    pub(crate) table: usize,
}

impl<'a> Name<'a> {
    /// A setting's name in a file. It inherits the secrecy of its table, such as `[credentials]`.
    pub(crate) fn in_file(text: &'a [u8], table: Name<'_>) -> Self {
        let last_word = words(text).last().unwrap_or_default();
        let is_secret = marks_secret(text)
            || is_one_of(last_word, SUSPECT_WORDS)
            || (table.is_secret && !is_about_secret(last_word));
        let is_variable =
            text.iter().any(u8::is_ascii_uppercase) && !text.iter().any(u8::is_ascii_lowercase);
        // A table is known by where its name is in the text.
        let table = if table.text.is_empty() { 0 } else { table.text.as_ptr().addr() };
        Self { text, is_secret, is_variable, table }
    }

    /// Whether `value` as a whole is plainly no secret under this name.
    fn accounts_for(self, value: &[u8]) -> bool {
        let is_plain = is_harmless(value);
        if is_plain && (!self.is_variable || is_no_password(value)) {
            return true;
        }
        match Subject::of(self.text) {
            Subject::Host => is_plain || is_host(value),
            Subject::Text => is_plain || is_text(value),
            Subject::Label => is_plain || is_label(value),
            Subject::Choice => is_plain,
            Subject::Unknown => false,
        }
    }
}

/// The secret parts of a variable's value: those that its name or their own shape gives away.
pub(crate) fn in_variable(name: &[u8], value: &[u8]) -> Vec<Range<usize>> {
    let last_word = words(name).last().unwrap_or_default();
    if is_one_of(last_word, &["headers"]) && value.iter().any(|byte| b"=:".contains(byte)) {
        return header_values(value);
    }
    if !marks_secret(name) && !is_bundler_login(name, value) {
        return detected(value).into_iter().chain(in_bare_login(name, value)).collect();
    }
    if is_one_of(last_word, &["tokens"]) && value.contains(&b'@') {
        return tokens_before_hosts(value);
    }
    whole_secret(value).into_iter().collect()
}

/// The secret parts of a value in a settings file: all that is not plainly harmless.
pub(crate) fn in_setting(name: Name<'_>, value: &[u8]) -> Vec<Range<usize>> {
    let mut spans = not_harmless(name, value, 0);
    if !name.is_secret {
        spans.extend(in_variable(name.text, value));
    }
    spans
}

/// The secrets in a comment or a line of a script, where most text is harmless.
pub(crate) fn in_prose(text: &[u8]) -> Vec<Range<usize>> {
    let mut spans = detected(text);
    for word in split(text, b" \t\r\n\"'`") {
        let word_text = &text[word.clone()];
        let word_text = word_text.strip_suffix(b";").unwrap_or(word_text);
        let found = if let Some(found) = in_url(word_text, 0).or(in_assignment(word_text, 0)) {
            found
        } else if has_random_run(word_text, RANDOM_IN_PROSE) || is_base64(word_text) {
            everything(word_text)
        } else {
            continue;
        };
        spans.extend(shift_all(found, word.start));
    }
    spans
}

/// Whether `word` is long base64, whose `+` and `/` may cut it into runs too short to judge.
fn is_base64(word: &[u8]) -> bool {
    word.len() >= 24
        && word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte))
        && word.iter().any(u8::is_ascii_digit)
        && !is_harmless(word)
}

fn not_harmless(name: Name<'_>, value: &[u8], depth: usize) -> Vec<Range<usize>> {
    if depth > MAX_DEPTH {
        return everything(value);
    }
    if let Some(default) = default_value(value) {
        return shift_all(not_harmless(name, &value[default.clone()], depth + 1), default.start);
    }
    let prints_literal = value.starts_with(b"$(echo ") || value.starts_with(b"$(printf ");
    if value.starts_with(b"$(") && value.ends_with(b")") && depth == 0 && !prints_literal {
        // A command that fetches the secret, such as `$(pass show api)`.
        return in_prose(value);
    }
    if name.is_secret {
        return whole_secret(value).into_iter().collect();
    }
    let is_list = value.iter().any(|byte| b" \t,;".contains(byte));
    if is_list && let Some(spans) = in_list(value, depth) {
        return spans;
    }
    if let Some(spans) = in_url(value, depth).or_else(|| in_option(value, depth)) {
        return spans;
    }
    if name.accounts_for(value) { Vec::new() } else { everything(value) }
}

/// The secret in a value whose name marks one, unless the value cannot be a secret.
fn whole_secret(value: &[u8]) -> Option<Range<usize>> {
    let scheme = AUTH_SCHEMES.iter().find(|scheme| {
        value.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme.as_bytes()))
    });
    let start = scheme.map_or(0, |scheme| scheme.len());
    let literal = without_references(&value[start..]);
    let is_small_number = literal.len() <= 3 && literal.iter().all(u8::is_ascii_digit);
    if is_switch(&literal) || is_small_number || is_path(&literal) {
        return None;
    }
    Some(start..start + value[start..].trim_ascii_end().len())
}

/// Where the `text` is in `${NAME:-text}`.
fn default_value(value: &[u8]) -> Option<Range<usize>> {
    let inside = value.strip_prefix(b"${")?.strip_suffix(b"}")?;
    let name_length = run(inside, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    inside[name_length..].starts_with(b":-").then_some(name_length + 4..value.len() - 1)
}

/// The secrets in a list of URLs, options or `name=value` pairs. `None` if `value` is no such list.
fn in_list(value: &[u8], depth: usize) -> Option<Vec<Range<usize>>> {
    let mut spans = Vec::new();
    let mut is_structured = false;
    let mut previous: &[u8] = b"";
    for item in split(value, b" \t,;[]\"") {
        let text = &value[item.clone()];
        // The value of an option such as `--password` is the next item.
        let is_secret = previous.starts_with(b"--")
            && !previous.contains(&b'=')
            && !text.starts_with(b"-")
            && marks_secret(previous);
        previous = text;
        if is_secret {
            spans.extend(whole_secret(text).map(|span| shift(span, item.start)));
            continue;
        }
        let found = in_url(text, depth)
            .or_else(|| in_option(text, depth))
            .or_else(|| in_assignment(text, depth));
        match found {
            Some(found) => {
                is_structured = true;
                spans.extend(shift_all(found, item.start));
            }
            None if is_harmless(text) => {}
            None => return None,
        }
    }
    is_structured.then_some(spans)
}

/// The secrets in `--name=value` or a plain option such as `-Xmx2g`.
fn in_option(text: &[u8], depth: usize) -> Option<Vec<Range<usize>>> {
    if !text.starts_with(b"-") || text.iter().any(u8::is_ascii_whitespace) {
        return None;
    }
    let is_plain = text.iter().all(|&byte| is_word(byte)) && !has_random_run(text, RANDOM_IN_PROSE);
    if is_plain { Some(Vec::new()) } else { in_assignment(text, depth) }
}

/// The secrets in `name=value`, if the name is made of words.
fn in_assignment(text: &[u8], depth: usize) -> Option<Vec<Range<usize>>> {
    let name = &text[..run(text, is_word)];
    let value = text[name.len()..].strip_prefix(b"=")?;
    if name.is_empty() || has_random_run(name, RANDOM_IN_PROSE) {
        return None;
    }
    let spans = not_harmless(Name::in_file(name, Name::default()), value, depth + 1);
    Some(shift_all(spans, name.len() + 1))
}

/// The secrets in a URL. Its scheme and host always stay, so that programs can parse it.
fn in_url(url: &[u8], depth: usize) -> Option<Vec<Range<usize>>> {
    let scheme_length = url.windows(3).take(32).position(|three| three == b"://")?;
    let is_scheme = |&byte: &u8| byte.is_ascii_alphanumeric() || b"+-.:".contains(&byte);
    if !url[..scheme_length].iter().all(is_scheme) || url.iter().any(u8::is_ascii_whitespace) {
        return None;
    }
    let login_start = scheme_length + 3;
    let login_length = login_length(&url[login_start..]);
    let host_start = login_start + login_length.map_or(0, |length| length + 1);
    let path_start = host_start + run(&url[host_start..], |byte| !b"/?#;".contains(&byte));
    let host = without_references(&url[host_start..path_start]);
    if !host.iter().all(|&byte| is_word(byte) || b":,[]*".contains(&byte)) {
        return None;
    }

    let mut spans = Vec::new();
    if let Some(length) = login_length
        && !is_loopback(&host)
    {
        let login = login_start..login_start + length;
        spans.extend(in_login(url, login, |user| !is_harmless(user)));
    }
    let path = &url[path_start..];
    if host.is_empty() && is_path(path.strip_prefix(b"/").filter(|it| is_path(it)).unwrap_or(path))
    {
        return Some(spans);
    }
    // Only a remote service has a secret in its path. Here it is a database's name or the like.
    let piece_name =
        Name { text: if is_loopback(&host) { b"name" } else { b"" }, ..Name::default() };
    for piece in split(path, b"/?&#;") {
        let text = &path[piece.clone()];
        let found =
            in_assignment(text, depth).unwrap_or_else(|| not_harmless(piece_name, text, depth + 1));
        spans.extend(shift_all(found, path_start + piece.start));
    }
    Some(spans)
}

/// The values in `name=value,name=value` or in lines of `Name: value`.
fn header_values(list: &[u8]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for header in split(list, b",\n") {
        let text = &list[header.clone()];
        let value_start = text.iter().position(|byte| b"=:".contains(byte)).map_or(0, |at| at + 1);
        let value = text[value_start..].trim_ascii_start();
        spans.extend(whole_secret(value).map(|span| shift(span, header.end - value.len())));
    }
    spans
}

/// The logins in Deno's `token@host;user:password@host`.
fn tokens_before_hosts(list: &[u8]) -> Vec<Range<usize>> {
    let before_host = |item: Range<usize>| {
        let length = list[item.clone()].iter().rposition(|&byte| byte == b'@');
        item.start..item.start + length.unwrap_or(item.len())
    };
    split(list, b";").map(before_host).collect()
}

/// Where the pieces between `separators` are, less the empty ones.
fn split(text: &[u8], separators: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    let pieces = text.split(|byte| separators.contains(byte)).map(move |piece| {
        let range = start..start + piece.len();
        start = range.end + 1;
        range
    });
    pieces.filter(|range| !range.is_empty())
}

fn everything(text: &[u8]) -> Vec<Range<usize>> {
    std::iter::once(0..text.len()).collect()
}

fn shift_all(spans: Vec<Range<usize>>, by: usize) -> Vec<Range<usize>> {
    spans.into_iter().map(|span| shift(span, by)).collect()
}
