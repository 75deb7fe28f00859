//! Secrets that only their place in a command gives away. These are guesses for the log, where one
//! too many costs little. No variable or file is hidden for them.

use std::borrow::Cow;
use std::ops::Range;

use self::Place::*;
use crate::names::{is_one_of, marks_secret};
use crate::scan::{self, is_literal, replace_secrets, run, shift, splice};

const MASK: &str = "***";

/// Where a command has its secret.
#[derive(Clone, Copy)]
enum Place {
    /// The value of one of these options.
    Value(&'static str),
    /// What follows the colon in such a value. A short option may end a bundle.
    Login(&'static str),
    /// Every operand that is left.
    Operands,
    /// The word after a name that marks a secret.
    Setting,
    /// What `echo` or a here-string feeds it.
    Input,
}

/// The words that a command has, in order and each with its choices, and what follows them.
const PLACES: &[(&[&str], Place)] = &[
    (&["curl"], Login("-u -U --user --proxy-user")),
    (&["curl"], Value("--oauth2-bearer --pass")),
    (&["http https xh xhs"], Login("-a --auth")),
    (&["redis-cli valkey-cli"], Value("-a --pass")),
    (&["redis-cli valkey-cli", "auth AUTH requirepass"], Operands),
    (&["twine mongo mongosh mongodump mongorestore mongoexport mongoimport"], Value("-p")),
    (&["sqlcmd zip unzip"], Value("-P")),
    (&["ldapsearch ldapadd ldapmodify"], Value("-w")),
    (&["keytool"], Value("-storepass -keypass")),
    (&["cargo vault", "login"], Operands),
    (&["gh", "secret", "set"], Value("-b --body")),
    (&["git npm pnpm yarn poetry pip composer bundle", "config set"], Setting),
    (&["gh", "secret", "set"], Input),
    (&["cargo vault", "login"], Input),
    (&["--password-stdin --with-token chpasswd"], Input),
];

/// Names that are too short to mark a secret anywhere but in `NAME=VALUE`.
const VARIABLES: &[&str] = &["auth", "jwt", "pass", "pw"];

/// And those that mark one in a URL's query.
const PARAMETERS: &[&str] =
    &["key", "pwd", "sig", "signature", "x-amz-signature", "x-goog-signature"];

/// A command line, or any other text, with `***` in place of each secret.
pub fn mask(text: &str) -> Cow<'_, str> {
    let masked = replace_secrets(text, MASK);
    let spans = secrets_by_position(&masked);
    if spans.is_empty() {
        return masked;
    }
    splice(&masked, spans.into_iter(), MASK).into_owned().into()
}

/// Whether [`mask`] would hide any of `text`.
pub fn contains_secret(text: &str) -> bool {
    scan::find_secrets(text.as_bytes()).next().is_some() || !secrets_by_position(text).is_empty()
}

/// The secrets in a line, in order. Two may overlap.
fn secrets_by_position(line: &str) -> Vec<Range<usize>> {
    let mut found: Vec<_> = short_named_values(line).collect();
    in_script(Word { line, span: 0..line.len() }, &mut found);
    found.retain(|span| is_literal(&line.as_bytes()[span.clone()]));
    found.sort_by_key(|span| span.start);
    found
}

fn short_named_values(line: &str) -> impl Iterator<Item = Range<usize>> {
    line.match_indices('=')
        .scan(0, |end, (sign, _)| {
            let Some(before) = line.as_bytes().get(*end..sign) else { return Some(None) };
            let start =
                before.iter().rposition(|&byte| !scan::is_word(byte)).map_or(0, |at| at + 1);
            let (before, name) = before.split_at(start);
            let in_query = matches!(before.last(), Some(b'?' | b'&'));
            let marks = is_one_of(name, VARIABLES) || (in_query && is_one_of(name, PARAMETERS));
            *end = sign;
            if !marks {
                return Some(None);
            }
            let value = shift(scan::value(&line.as_bytes()[sign + 1..]), sign + 1);
            *end = value.end;
            Some(Some(value))
        })
        .flatten()
}

/// A range of a line: one word, or a script that is yet to be split.
#[derive(Clone)]
struct Word<'a> {
    line: &'a str,
    span: Range<usize>,
}

impl<'a> Word<'a> {
    fn text(&self) -> &'a str {
        &self.line[self.span.clone()]
    }

    /// Whether this is one of `names`, in whatever folder.
    fn is(&self, names: &str) -> bool {
        let name = self.text().rsplit('/').next();
        names.split(' ').any(|it| Some(it) == name)
    }

    fn after(&self, bytes: usize) -> Self {
        Self { line: self.line, span: self.span.start + bytes..self.span.end }
    }

    /// Without the quotes, if one pair holds all of it.
    fn unquoted(&self) -> Self {
        match self.text().as_bytes() {
            [open @ (b'"' | b'\''), inside @ .., close]
                if open == close && !inside.contains(open) =>
            {
                Self { line: self.line, span: self.span.start + 1..self.span.end - 1 }
            }
            _ => self.clone(),
        }
    }
}

/// Goes into quoted words too, which may be scripts. Each such step uses up one kind of quote.
fn in_script(mut script: Word<'_>, found: &mut Vec<Range<usize>>) {
    let mut before = Vec::new();
    while !script.span.is_empty() {
        let words = command(&mut script);
        for &(names, place) in PLACES {
            let mut rest = words.iter();
            if names.iter().all(|names| rest.any(|word| word.is(names))) {
                let secrets = words_at(place, rest.as_slice(), &before);
                found.extend(secrets.into_iter().map(|word| word.unquoted().span));
            }
        }
        for word in &words {
            let inside = word.unquoted();
            if inside.span != word.span && inside.text().contains(' ') {
                in_script(inside, found);
            }
        }
        before = if script.text().starts_with('|') { words } else { Vec::new() };
        script = script.after(script.span.len().min(1));
    }
}

/// Takes the words up to the next operator.
fn command<'a>(script: &mut Word<'a>) -> Vec<Word<'a>> {
    let mut words = Vec::new();
    loop {
        *script = script.after(run(script.text().as_bytes(), scan::is_space));
        if script.text().starts_with("\\\n") {
            *script = script.after(2);
            continue;
        }
        let mut quote = None;
        let mut is_escaped = false;
        let ends = |byte: u8| {
            match (quote, byte) {
                _ if std::mem::take(&mut is_escaped) => {}
                (None | Some(b'"'), b'\\') => is_escaped = true,
                (None, b'"' | b'\'') => quote = Some(byte),
                (None, _) => return b" \t\n;&|()`".contains(&byte),
                (Some(_), _) => quote = quote.filter(|&open| open != byte),
            }
            false
        };
        let length = script.text().bytes().position(ends).unwrap_or(script.span.len());
        if length == 0 {
            return words;
        }
        words.push(Word { line: script.line, span: shift(0..length, script.span.start) });
        *script = script.after(length);
    }
}

/// The secrets at `place` among `words`, into which the command `before` is piped.
fn words_at<'a>(place: Place, words: &[Word<'a>], before: &[Word<'a>]) -> Vec<Word<'a>> {
    let operands = |words: &[Word<'a>]| {
        let is_operand = |word: &&Word<'_>| !word.text().starts_with(['-', '<', '>']);
        words.iter().filter(is_operand).cloned().collect::<Vec<_>>()
    };
    match place {
        Value(options) => values(words, options, false).collect(),
        Login(options) => {
            let password = |login: Word<'a>| Some(login.after(login.text().find(':')? + 1));
            values(words, options, true).filter_map(|it| password(it.unquoted())).collect()
        }
        Operands => operands(words),
        Setting => {
            let named = words.windows(2).filter(|pair| marks_secret(pair[0].text().as_bytes()));
            named.flat_map(|pair| operands(&pair[1..])).collect()
        }
        Input => {
            let echo = before.iter().position(|word| word.is("echo printf"));
            let echoed = operands(echo.map_or(&[], |at| &before[at + 1..]));
            echoed.into_iter().chain(values(words, "<<<", false)).collect()
        }
    }
}

/// The value of each of `options`, attached or in the next word.
fn values<'a>(words: &[Word<'a>], options: &str, bundled: bool) -> impl Iterator<Item = Word<'a>> {
    let end_of = move |text: &str, option: &str| match option.as_bytes() {
        [b'-', letter] if bundled => {
            let letters = text.strip_prefix('-')?.bytes().take_while(u8::is_ascii_alphabetic);
            letters.enumerate().find(|(_, it)| it == letter).map(|(at, _)| at + 2)
        }
        [b'-', _, _, ..] => {
            let rest = text.strip_prefix(option)?;
            (rest.is_empty() || rest.starts_with('=')).then_some(option.len() + rest.len().min(1))
        }
        _ => text.starts_with(option).then_some(option.len()),
    };
    words.iter().enumerate().filter_map(move |(at, word)| {
        let end = options.split(' ').find_map(|option| end_of(word.text(), option))?;
        let next = || words.get(at + 1).filter(|it| !it.text().starts_with('-')).cloned();
        if end < word.span.len() { Some(word.after(end)) } else { next() }
    })
}
