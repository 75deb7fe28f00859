//! Between plain strings and shell words.

use std::borrow::Cow;

use crate::compound::KEYWORDS;
use crate::simple::assigned_name;
use crate::{Node, parse};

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
    let escape = |c: char| match c {
        '\'' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if c.is_ascii_control() => format!(r"\x{:02x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("$'{}'", text.chars().map(escape).collect::<String>()).into()
}

/// The simple command that has exactly these words.
pub fn join(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// The words of `text`, if it is one simple command of literal words and nothing else.
pub fn split(text: &str) -> Option<Vec<String>> {
    Node::plain(&parse(text, None).ok()?, text)
}
