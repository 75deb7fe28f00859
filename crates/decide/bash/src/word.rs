//! What can be known of a word before the line runs.

use std::fmt;
use std::slice::SliceIndex;

use pari_grant::wildcard;

/// A word after quote removal. Each stretch that only the running shell knows, such as the value
/// of a variable, is called a hole. The text with its holes marked is the word's shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    shape: String,
    /// `None` if the word has no holes.
    open: Option<Box<Expandable>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Expandable {
    source: String,
    splits: bool,
}

impl Word {
    /// Marks an unknown stretch in a [shape](Self::shape). No real argument can hold it.
    pub const HOLE: char = '\0';

    /// A word with holes, written as `source`. It `splits` if it may become no word or several.
    pub fn open(shape: String, source: &str, splits: bool) -> Self {
        Self {
            shape,
            open: Some(Box::new(Expandable { source: source.replace(Self::HOLE, "…"), splits })),
        }
    }

    /// The whole text, if it is known.
    pub fn literal(&self) -> Option<&str> {
        self.open.is_none().then_some(&self.shape)
    }

    /// The known text, with a [`Self::HOLE`] for each expansion and wildcard.
    pub fn shape(&self) -> &str {
        &self.shape
    }

    /// The text before the first hole.
    pub fn known_start(&self) -> &str {
        self.shape.split(Self::HOLE).next().unwrap_or_default()
    }

    /// Whether this may become no word or several: an unquoted expansion, a glob or `"$@"`.
    pub fn splits(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.splits)
    }

    /// Whether `actual` has this word's known text, with anything at all in the holes.
    pub fn admits(&self, actual: &str) -> bool {
        wildcard::matches_with(Self::HOLE, &self.shape, actual)
    }

    /// A stretch of this word's shape, as a word of its own: the `b` of `A=b`.
    pub fn slice(&self, range: impl SliceIndex<str, Output = str>) -> Self {
        let shape = self.shape.get(range).unwrap_or_default();
        if !shape.contains(Self::HOLE) {
            return shape.into();
        }
        Self::open(shape.to_owned(), shape, self.splits())
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<String> for Word {
    fn from(shape: String) -> Self {
        Self { shape, open: None }
    }
}

/// A known word shows its value, and any other the way it was written.
impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.open.as_ref().map_or(&self.shape, |open| &open.source))
    }
}
