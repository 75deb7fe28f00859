//! JSON as JavaScript writes it, which may hold what Rust's strings cannot.

use serde_json::Value;

/// Parses JSON. A lone surrogate becomes U+FFFD, as it does when JavaScript saves it as UTF-8.
pub fn parse_json(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).or_else(|error| match str::from_utf8(bytes) {
        Ok(text) => serde_json::from_str(&replace_lone_surrogates(text, |_| r"\ufffd".to_owned())),
        Err(_) => Err(error),
    })
}

/// Replaces each `\uXXXX` escape that is half of a surrogate pair without its other half. Node
/// writes one where it cuts a string in the middle of an emoji.
pub fn replace_lone_surrogates(mut json: &str, replacement: impl Fn(&str) -> String) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let mut clean = String::with_capacity(json.len());
    while let Some(start) = json.find('\\') {
        let (before, escape) = json.split_at(start);
        clean += before;
        let length = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                clean += &replacement(&escape[..6]);
                json = &escape[6..];
                continue;
            }
            _ if escape.starts_with(r"\\") => 2,
            _ => 1,
        };
        clean += &escape[..length];
        json = &escape[length..];
    }
    clean + json
}
