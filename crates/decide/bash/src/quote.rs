//! Between plain strings and shell words.

use std::borrow::Cow;

use crate::compound::KEYWORDS;
use crate::parser::parse;
use crate::simple::assigned_name;
use crate::tree::Node;

/// One shell word that means `text` wherever it stands. It is bare if that is safe, and never
/// holds a control character.
pub fn quote(text: &str) -> Cow<'_, str> {
    let is_safe = |c: char| c.is_alphanumeric() || "_-+./:,@%=".contains(c);
    let is_syntax = KEYWORDS.contains(&text) || assigned_name(text).is_some();
    if !text.is_empty() && text.chars().all(is_safe) && !is_syntax {
        return text.into();
    }
    if !text.contains(|c: char| c.is_ascii_control()) {
        return format!("'{}'", text.replace('\'', r"'\''")).into();
    }
    with_escapes(text.as_bytes()).into()
}

/// As [`quote`], for a word that need not be UTF-8.
pub fn quote_bytes(word: &[u8]) -> Cow<'_, str> {
    str::from_utf8(word).map_or_else(|_| with_escapes(word).into(), quote)
}

fn with_escapes(word: &[u8]) -> String {
    let escape = |c: char| match c {
        '\'' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if c.is_ascii_control() => format!(r"\x{:02x}", u32::from(c)),
        _ => c.to_string(),
    };
    let chunks = word.utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().map(escape).chain([chunk.invalid().escape_ascii().to_string()])
    });
    format!("$'{}'", chunks.collect::<String>())
}

/// The simple command that has exactly these words.
pub fn join(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// The words of `text`, if it is one simple command of literal words and nothing else.
pub fn split(text: &str) -> Option<Vec<String>> {
    Node::plain(&parse(text, None).ok()?, text)
}
