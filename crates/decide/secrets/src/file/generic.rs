//! Settings files with ordinary names, such as `database.yml` and `local_settings.py`.
//!
//! They come in any language and are often code, so nothing here parses them. Only marked tokens,
//! logins in URLs and literal values under secret names are replaced, and the program still runs.

use std::ops::Range;

use super::syntax::{Syntax, closing_quote, line_end, trim};
use crate::harmless::has_random_run;
use crate::login::detected;
use crate::marked::in_code;
use crate::names::{is_one_of, marks_secret, words};
use crate::scan::{is_space, is_word, run, shift};
use crate::span::Spans;
use crate::subject::listed;
use crate::value::Name;

/// The words that make a name that of a settings file.
const WORDS: &str = "application appsettings auth cnf conf config configs configuration \
    credential credentials creds database db env environment gradle instance key keys keystore \
    local localsettings override parameters private secret secrets settings token tokens";

/// The endings of files whose strings are always quoted, and of those whose values may be bare.
const CODE: &str = "cjs exs groovy js json json5 jsonc kts lua mjs php py rb toml ts";
const TEXT: &str = "cfg cnf conf config ini properties sh xml yaml yml";

/// Code with one of these words in its name is about settings, and its secrets are made up.
const TESTS: &[&str] = &["mock", "spec", "test", "tests"];

/// The shortest random run that is taken for a secret under a name such as `Key` or `AUTH_SALT`.
const RANDOM_UNDER_SUSPECT_NAME: usize = 16;

/// The longest value without quotes. The bound keeps the search linear.
const MAX_BARE: usize = 4096;

/// The syntax of the settings file of this `name`, if it is one.
pub(super) fn syntax_of(name: &[u8]) -> Option<Syntax> {
    let (stem, dotted) = name.split_at(memchr::memrchr(b'.', name)?);
    let is_among = |endings| listed(endings).any(|ending| ending == &dotted[1..]);
    if is_among(TEXT) && speaks_of_settings(name) {
        Some(Syntax::Text)
    } else if is_among(CODE) && speaks_of_settings(stem) {
        let is_test = dotted != b".json" && words(stem).any(|word| is_one_of(word, TESTS));
        if is_test { None } else { Some(Syntax::Code) }
    } else {
        None
    }
}

/// Whether a file's name, or a pattern for one, has a word such as `config` or `local`.
pub fn speaks_of_settings(name: &[u8]) -> bool {
    words(name).any(|word| listed(WORDS).any(|known| word.eq_ignore_ascii_case(known)))
}

/// Adds the secrets of the text, from `start` on, to `spans`.
pub(super) fn read(spans: &mut Spans<'_>, start: usize, syntax: Syntax) {
    let text = spans.text;
    let mut reader = Reader { spans, text, syntax, blocks: Vec::new(), table: 0 };
    let mut position = start;
    while position < text.len() {
        let end = line_end(text, position);
        let line = trim(text, position..end);
        if !line.is_empty() {
            reader.enter_block(line.clone(), line.start - position);
            reader.line(line);
        }
        position = end + 1;
    }
}

struct Reader<'s, 'a> {
    spans: &'s mut Spans<'a>,
    text: &'a [u8],
    syntax: Syntax,
    /// The indentation of each block around the current line, with its [`Name::table`].
    blocks: Vec<(usize, usize)>,
    table: usize,
}

impl<'a> Reader<'_, 'a> {
    /// Works out which settings belong together. In every language those are indented alike.
    fn enter_block(&mut self, line: Range<usize>, indent: usize) {
        let text = &self.text[line.clone()];
        if is_comment(text) {
            self.table = line.end;
            return;
        }
        let is_list_item = text.starts_with(b"- ");
        let indent = if is_list_item { indent + 2 } else { indent };
        let starts_table = is_list_item || text.starts_with(b"[") || text.starts_with(b"---");
        let has_ended =
            |block: &mut (usize, usize)| block.0 > indent || (block.0 == indent && starts_table);
        while self.blocks.pop_if(has_ended).is_some() {}
        if self.blocks.last().is_none_or(|block| block.0 < indent) {
            self.blocks.push((indent, if indent == 0 && !starts_table { 0 } else { line.end }));
        }
        self.table = self.blocks.last().map_or(0, |block| block.1);
    }

    fn line(&mut self, line: Range<usize>) {
        let text = self.text;
        let mut position = line.start;
        // What was read last is not read again, which keeps the search linear.
        let (mut token_end, mut value_end) = (0, 0);
        while position < line.end {
            let word = position..position + run(&text[position..line.end], is_word);
            if word.is_empty() {
                if b"{}#".contains(&text[position]) || text[position..].starts_with(b" //") {
                    self.table = position;
                }
                position += 1;
                continue;
            }
            position = word.end;
            if word.start >= token_end {
                token_end = self.token(word.clone());
            }
            if word.start >= value_end {
                value_end = self.setting(word, &line).unwrap_or(0);
            }
        }
    }

    /// Adds the marked token or the URL's login that starts with `word`, and returns its end.
    fn token(&mut self, word: Range<usize>) -> usize {
        let rest = &self.text[word.start..];
        let (length, found) = if rest[word.len()..].starts_with(b"://") {
            let length = run(rest, |byte| byte.is_ascii_graphic() && !b"\"'`<>;".contains(&byte));
            let mut found = detected(&rest[..length]);
            found.retain(|span| !is_computed(&rest[span.clone()]));
            (length, found)
        } else {
            let found = in_code(&rest[..word.len()], rest);
            (found.as_ref().map_or(0, |span| span.end), Vec::from_iter(found))
        };
        self.spans.add(b"", word.start..word.start + length, None, found);
        word.start + length
    }

    /// Reads the literal value that the name at `word` is given, if any, and returns its end.
    fn setting(&mut self, word: Range<usize>, line: &Range<usize>) -> Option<usize> {
        let text = &self.text[..line.end];
        let before = &text[line.start..word.start];
        let start = word.end + sign_length(before, &text[word.end..])?;
        let (value, quote) = match &text[start..] {
            [quote @ (b'"' | b'\''), ..] => {
                (start + 1..closing_quote(text, start + 1, &[*quote])?, Some(*quote))
            }
            _ if self.syntax == Syntax::Code => return None,
            rest => (trim(text, start..start + bare_length(before, rest)), None),
        };
        let content = &text[value.clone()];
        if content.contains(&b';') && content.contains(&b'=') && !marks_secret(&text[word.clone()])
        {
            self.connection_string(value.clone(), quote);
        }
        self.add(word, value.clone(), quote, self.table);
        // A bare value may hold further settings, as in `opts: -Dstore.password=x`, and one word
        // may be a name itself, as in `key="ApiKey" value="x"`.
        (quote.is_some() && !content.iter().all(|&byte| is_word(byte))).then_some(value.end)
    }

    /// Reads `Server=db;Password=x`.
    fn connection_string(&mut self, value: Range<usize>, quote: Option<u8>) {
        let mut start = value.start;
        for pair in self.text[value.clone()].split(|&byte| byte == b';') {
            if let Some(sign) = memchr::memchr(b'=', pair) {
                let name = trim(self.text, start..start + sign);
                self.add(name, shift(sign + 1..pair.len(), start), quote, value.start);
            }
            start += pair.len() + 1;
        }
    }

    fn add(&mut self, name: Range<usize>, value: Range<usize>, quote: Option<u8>, table: usize) {
        let content = &self.text[value.clone()];
        let mut name = Name { table, ..Name::in_file(&self.text[name], Name::default()) };
        name.is_secret = !is_computed(content)
            && (marks_secret(name.text)
                || is_one_of(name.text, &["pass", "pwd"])
                || (name.is_secret && has_random_run(content, RANDOM_UNDER_SUSPECT_NAME)));
        if name.is_secret {
            self.spans.setting(name, value, quote);
        } else {
            self.spans.add_neighbour(name, value);
        }
    }
}

/// The length of what leads from a name to its value, if a value follows: `=`, `:`, `=>` and `"] =`,
/// the comma in `define('NAME', 'x')`, and the rest of XML's `<name>` and `key="name" value=`.
fn sign_length(before: &[u8], after: &[u8]) -> Option<usize> {
    let closed = run(after, |byte| b"\"']".contains(&byte));
    let sign = closed + run(&after[closed..], is_space);
    let length = match &after[sign..] {
        [b'=', b'=' | b'~', ..] | [b':', b':' | b'/', ..] => return None,
        [b'=', b'>', ..] | [b':', b'=', ..] => 2,
        [b'=' | b':', ..] => 1,
        [b',', ..] if matches!(before, [.., b'(', _] | [.., b'(', b' ', _]) && closed == 1 => 1,
        [b'>', ..] if before.ends_with(b"<") => 1,
        rest if rest.starts_with(b"value=") && closed == 1 => "value=".len(),
        _ => return None,
    };
    Some(sign + length + run(&after[sign + length..], is_space))
}

/// The length of a value without quotes. Only the first setting of a line can have blanks in it.
fn bare_length(before: &[u8], text: &[u8]) -> usize {
    let text = &text[..text.len().min(MAX_BARE)];
    if before.ends_with(b"<") {
        return run(text, |byte| byte != b'<');
    }
    if before.len() > 64 || !before.iter().all(|byte| b"#;- \t\"'".contains(byte)) {
        return run(text, |byte| !b" \t,;}\"'<".contains(&byte));
    }
    memchr::memmem::find(text, b" #").unwrap_or(text.len())
}

/// Whether a value is filled in when the file is loaded, or only begins one that is nested.
fn is_computed(value: &[u8]) -> bool {
    let has = |mark: &&str| memchr::memmem::find(value, mark.as_bytes()).is_some();
    let is_whole_mark = |open, close| value.starts_with(&[open]) && value.ends_with(&[close]);
    let is_anchor = matches!(value, [b'&' | b'*', name @ ..] if name.iter().all(|&it| is_word(it)));
    ["${", "$(", "#{", "{{", "<%", "%(", "!ENV ", "!secret "].iter().any(has)
        || matches!(value, [b'{' | b'[' | b'~'] | [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+'])
        || value.starts_with(b"# ")
        || is_anchor
        || [(b'{', b'}'), (b'[', b']'), (b'%', b'%'), (b'@', b'@')]
            .into_iter()
            .any(|(open, close)| is_whole_mark(open, close))
}

fn is_comment(line: &[u8]) -> bool {
    ["#", ";", "//", "/*", "*", "<!--"].iter().any(|mark| line.starts_with(mark.as_bytes()))
}
