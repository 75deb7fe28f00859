//! Tells options, their values and operands apart, as `getopt_long` and its kin do.
//!
//! Options are listed as text, such as `"-v --verbose -o= --output= -i?"`. A final `=` marks one
//! that takes a value, attached or in the next word; `?` one whose value can only be attached.

use std::borrow::Borrow;

use pari_bash::Word;

/// How a program spells its options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// `-abc` is three options, and `--name` is written out.
    #[default]
    Bundled,
    /// As [`Self::Bundled`], and `--na` stands for `--name`.
    Abbreviated,
    /// `-name` is one option, the same as `--name`.
    Whole,
}

/// What follows an option's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// No value, unless one is attached with `=`.
    Nothing,
    /// The rest of the word, else the next word.
    Value,
    /// The rest of the word, if there is any.
    Attached,
}

/// An option as a command line spells it.
#[derive(Clone, Copy, Debug)]
pub struct Spelling<'a> {
    dashes: &'static str,
    name: &'a str,
    shortened: bool,
}

impl Spelling<'_> {
    /// What this option takes, if `list` has it.
    pub fn find_in(self, list: &str) -> Option<Takes> {
        entries(list).find_map(|entry| {
            let rest = entry.strip_prefix(self.dashes.as_bytes())?;
            match rest.strip_prefix(self.name.as_bytes())? {
                [b'='] => Some(Takes::Value),
                [b'?'] => Some(Takes::Attached),
                [] => Some(Takes::Nothing),
                [.., b'='] if self.shortened => Some(Takes::Value),
                _ => self.shortened.then_some(Takes::Nothing),
            }
        })
    }
}

fn entries(list: &str) -> impl Iterator<Item = &[u8]> {
    list.as_bytes().split(|&byte| byte == b' ')
}

/// Whether `name` is one of the space-separated names in `list`.
pub fn is_listed(name: &str, list: &str) -> bool {
    !name.is_empty() && entries(list).any(|entry| entry == name.as_bytes())
}

/// A word, or the end of one: the `V` of `--option=V`.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    word: &'a Word,
    start: usize,
}

impl<'a> Value<'a> {
    /// The known text, with a [`Word::HOLE`] for each unknown stretch.
    pub fn shape(self) -> &'a str {
        &self.word.shape()[self.start..]
    }

    /// The whole text, if it is known.
    pub fn literal(self) -> Option<&'a str> {
        Some(self.shape()).filter(|shape| !shape.contains(Word::HOLE))
    }

    /// How many bytes of its word come before it.
    pub fn offset(self) -> usize {
        self.start
    }

    /// What follows `prefix`, if this starts with it.
    pub fn strip_prefix(self, prefix: &str) -> Option<Self> {
        self.shape().strip_prefix(prefix)?;
        Some(self.skip(prefix.len()))
    }

    /// The text before the first `separator`, and what follows it.
    pub fn split_once(self, separator: char) -> Option<(&'a str, Self)> {
        let (before, _) = self.shape().split_once(separator)?;
        Some((before, self.skip(before.len() + separator.len_utf8())))
    }

    /// This as a word of its own.
    pub fn to_word(self) -> Word {
        match self.literal() {
            _ if self.start == 0 => self.word.clone(),
            Some(text) => text.into(),
            None => {
                let source = self.word.to_string();
                let own = source.strip_prefix(&self.word.shape()[..self.start]).unwrap_or(&source);
                Word::open(self.shape().to_owned(), own, self.word.splits())
            }
        }
    }

    fn skip(self, bytes: usize) -> Self {
        Self { start: self.start + bytes, ..self }
    }
}

impl<'a> From<&'a Word> for Value<'a> {
    fn from(word: &'a Word) -> Self {
        Self { word, start: 0 }
    }
}

/// One argument. `T` is what the caller's table says of an option.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a, T> {
    /// An option, with its row if the table has one, and its value.
    Option(Option<T>, Option<Value<'a>>),
    /// Any other word, with its index.
    Operand(usize, &'a Word),
}

/// Reads a command's arguments in order. The table may change on the way, as at a subcommand.
#[derive(Clone, Debug)]
pub struct Scanner<'a, W = Word> {
    argv: &'a [W],
    next: usize,
    bundle: Option<Value<'a>>,
    style: Style,
    options_ended: bool,
}

impl<'a, W: Borrow<Word>> Scanner<'a, W> {
    /// Starts at `argv[start]`.
    pub fn new(argv: &'a [W], start: usize, style: Style) -> Self {
        Self { argv, next: start, bundle: None, style, options_ended: false }
    }

    /// The index of the first word that is not yet read.
    pub fn position(&self) -> usize {
        self.next
    }

    /// Whether more options follow in the word that was read last.
    pub fn is_in_bundle(&self) -> bool {
        self.bundle.is_some()
    }

    /// Takes every word that is left as an operand, as after `--`.
    pub fn end_options(&mut self) {
        self.options_ended = true;
    }

    /// The next argument. An option that `table` does not have is taken to have no value.
    pub fn next<T>(
        &mut self,
        table: impl Fn(Spelling<'_>) -> Option<(Takes, T)>,
    ) -> Option<Argument<'a, T>> {
        if let Some(letters) = self.bundle.take() {
            return Some(self.short(letters, table));
        }
        let word = self.word()?;
        let text = word.shape();
        if self.options_ended || text == "-" || !text.starts_with('-') {
            return Some(Argument::Operand(self.next - 1, word));
        }
        if text == "--" {
            self.end_options();
            return self.next(table);
        }
        Some(match Value::from(word).strip_prefix("--") {
            Some(name) => self.long(name, table),
            None if self.style == Style::Whole => self.long(Value::from(word).skip(1), table),
            None => self.short(Value::from(word).skip(1), table),
        })
    }

    /// The next word, whatever it looks like.
    pub fn word(&mut self) -> Option<&'a Word> {
        let word = self.argv.get(self.next)?;
        self.next += 1;
        Some(word.borrow())
    }

    fn long<T>(
        &mut self,
        text: Value<'a>,
        table: impl Fn(Spelling<'_>) -> Option<(Takes, T)>,
    ) -> Argument<'a, T> {
        let (name, attached) = match text.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (text.shape(), None),
        };
        let dashes = if self.style == Style::Whole { "-" } else { "--" };
        let may_shorten = self.style == Style::Abbreviated && !name.is_empty();
        let mut found = table(Spelling { dashes, name, shortened: false });
        if found.is_none() && may_shorten {
            found = table(Spelling { dashes, name, shortened: true });
        }
        let (takes, row) = found.unzip();
        let value = match (attached, takes) {
            (None, Some(Takes::Value)) => self.word().map(Value::from),
            _ => attached,
        };
        Argument::Option(row, value)
    }

    fn short<T>(
        &mut self,
        letters: Value<'a>,
        table: impl Fn(Spelling<'_>) -> Option<(Takes, T)>,
    ) -> Argument<'a, T> {
        let name = &letters.shape()[..letters.shape().ceil_char_boundary(1)];
        let rest = Some(letters.skip(name.len())).filter(|rest| !rest.shape().is_empty());
        let (takes, row) = table(Spelling { dashes: "-", name, shortened: false }).unzip();
        let value = match takes.unwrap_or(Takes::Nothing) {
            Takes::Value => rest.or_else(|| self.word().map(Value::from)),
            Takes::Attached => rest,
            Takes::Nothing => {
                self.bundle = rest.filter(|rest| !rest.shape().starts_with('='));
                None
            }
        };
        Argument::Option(row, value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each argument: a known option as `+`, an unknown one as `?`, either with its value.
    fn scan(style: Style, line: &str) -> String {
        let argv: Vec<Word> = line.split(' ').map(Word::from).collect();
        let mut scanner = Scanner::new(&argv, 0, style);
        let table =
            |it: Spelling<'_>| Some((it.find_in("-v --verbose -o= --output= -i? -name=")?, ()));
        let shown = std::iter::from_fn(|| scanner.next(table)).map(|argument| match argument {
            Argument::Option(row, value) => {
                format!("{}{}", row.map_or('?', |()| '+'), value.map_or("", Value::shape))
            }
            Argument::Operand(_, word) => word.shape().to_owned(),
        });
        shown.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn values_are_found_attached_or_apart() {
        assert_eq!(scan(Style::Bundled, "-vo a -ob --output=c --output d e"), "+ +a +b +c +d e");
        assert_eq!(scan(Style::Bundled, "-i a -ib -xv - -- -v"), "+ a +b ? + - -v");
    }

    #[test]
    fn the_style_decides_how_a_long_name_may_be_spelt() {
        assert_eq!(scan(Style::Bundled, "--out a"), "? a");
        assert_eq!(scan(Style::Abbreviated, "--out a --verb b"), "+a + b");
        assert_eq!(scan(Style::Whole, "-name a --name=b -vo"), "+a +b ?");
    }
}
