//! Placeholders: text of a secret's shape that tells nothing of its content.
//!
//! A placeholder keeps what programs check: a vendor's prefix, the length, the alphabet, and the
//! frame of a UUID, a JWT or a PEM block. It starts with a marker, and the rest is a keyed hash.

use sha2::{Digest, Sha256};

use crate::scan::token_prefix;

/// A shorter secret could be guessed, so neither its content nor its length shapes its placeholder.
pub(crate) const MIN_UNGUESSABLE: usize = 16;

const LONG_MARKER: &str = "pariplaceholder";
const SHORT_MARKER: &str = "parix";
const HEX_MARKER: &str = "facade00";
const DIGIT_MARKER: &str = "90919091";
const MARKERS: [&str; 4] = [LONG_MARKER, SHORT_MARKER, HEX_MARKER, DIGIT_MARKER];

/// The fewest hashed characters after a marker. They tell placeholders apart.
pub(crate) const MIN_HASHED: usize = 8;

/// A JWT's header for HS256, and an empty set of claims.
const JWT_START: &str = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.e30.";

const DIGITS: &[u8] = b"0123456789";
const HEX: &[u8] = b"0123456789abcdef";
/// Valid in base32 and in both kinds of base64.
const ALPHANUMERIC: &[u8] = b"abcdefghijklmnopqrstuvwxyz234567";

/// The key from which placeholders are derived. No sandbox may see it, or a command could test
/// guesses at a secret against its placeholder.
#[derive(Clone)]
pub struct PlaceholderKey(pub [u8; 32]);

impl PlaceholderKey {
    /// The placeholder for `secret`. Equal secrets get equal placeholders, except short ones, which
    /// depend only on `place`: where the secret stands.
    pub(crate) fn placeholder(&self, secret: &[u8], place: &str) -> String {
        if secret.len() < MIN_UNGUESSABLE {
            let filler = Filler::new(self, b"place", place.as_bytes());
            if secret.iter().all(u8::is_ascii_digit) {
                return filler.after(DIGIT_MARKER, DIGITS, MIN_UNGUESSABLE);
            }
            return with_colon(filler.marked(LONG_MARKER.len() + MIN_HASHED + 1), secret);
        }
        let filler = Filler::new(self, b"value", secret);
        if let Some(placeholder) = pem(secret, &filler).or_else(|| number(secret, &filler)) {
            return placeholder;
        }
        if secret.starts_with(b"eyJ") && secret.split(|&byte| byte == b'.').count() == 3 {
            return format!("{JWT_START}{}A", filler.marked(42));
        }
        let prefix = if secret.starts_with(b"base64:") { "base64:" } else { token_prefix(secret) };
        let body = &secret[prefix.len()..];
        // Strict base64 decoders want zero bits before the padding, which is what `A` stands for.
        let end = match body {
            [.., b'=', b'='] => "A==",
            [.., b'='] => "A=",
            _ => "",
        };
        let mut text = with_colon(filler.marked(body.len().saturating_sub(end.len())), body);
        if !body.iter().any(u8::is_ascii_lowercase) {
            text.make_ascii_uppercase();
        }
        format!("{prefix}{text}{end}")
    }
}

/// Whether `text` holds a placeholder's marker, whatever key made it.
pub fn contains_placeholder(text: &[u8]) -> bool {
    let text = text.to_ascii_lowercase();
    MARKERS.iter().any(|marker| {
        memchr::memmem::find_iter(&text, marker).any(|start| {
            let after = text[start + marker.len()..].iter();
            let hashed =
                after.take_while(|byte| byte.is_ascii_alphanumeric() || b"-:".contains(byte));
            hashed.take(MIN_HASHED).count() == MIN_HASHED
        })
    })
}

/// Whether `value` is one placeholder, and nothing more.
pub(crate) fn is_placeholder(value: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(value) else { return false };
    let body = match text.strip_prefix("-----BEGIN ").and_then(|rest| rest.split("-----").nth(1)) {
        Some(inside) if text.ends_with("-----") && text.matches("-----").count() == 4 => {
            inside.trim().trim_start_matches("\\n").trim_end_matches("\\n")
        }
        _ => {
            let prefixes = [JWT_START, "base64:", "0x", token_prefix(value)];
            prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text)
        }
    };
    let body = body.to_ascii_lowercase();
    MARKERS.iter().any(|marker| body.starts_with(marker))
        && contains_placeholder(body.as_bytes())
        && body.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-:=".contains(&byte))
}

/// A placeholder for a decimal or hexadecimal number, or for a UUID.
fn number(secret: &[u8], filler: &Filler) -> Option<String> {
    if secret.iter().all(u8::is_ascii_digit) {
        return Some(filler.after(DIGIT_MARKER, DIGITS, secret.len()));
    }
    let prefix = if secret.starts_with(b"0x") { "0x" } else { "" };
    let digits = &secret[prefix.len()..];
    if digits.iter().all(u8::is_ascii_hexdigit) {
        return Some(format!("{prefix}{}", filler.after(HEX_MARKER, HEX, digits.len())));
    }
    let groups = secret.split(|&byte| byte == b'-');
    if groups.map(<[u8]>::len).ne([8, 4, 4, 4, 12])
        || !secret.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-')
    {
        return None;
    }
    let hex = filler.after("", HEX, 22);
    Some(format!("{HEX_MARKER}-{}-4{}-8{}-{}", &hex[..4], &hex[4..7], &hex[7..10], &hex[10..]))
}

/// A placeholder for a PEM block, with the same kind of line break.
fn pem(secret: &[u8], filler: &Filler) -> Option<String> {
    let (label, rest) =
        str::from_utf8(secret.strip_prefix(b"-----BEGIN ")?).ok()?.split_once("-----")?;
    if label.len() > 32 || !label.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b' ') {
        return None;
    }
    let newline = ["\r\n", "\n", "\\n"].into_iter().find(|it| rest.starts_with(it)).unwrap_or("");
    let body = filler.marked(64);
    Some(format!("-----BEGIN {label}-----{newline}{body}{newline}-----END {label}-----"))
}

/// Keeps the form `user:password`, without telling where the real colon is.
fn with_colon(mut text: String, secret: &[u8]) -> String {
    if secret.contains(&b':') {
        let at = text.len() - MIN_HASHED / 2;
        text.replace_range(at..=at, ":");
    }
    text
}

/// A source of characters that depend on the key and on one input.
struct Filler(Sha256);

impl Filler {
    fn new(key: &PlaceholderKey, kind: &[u8; 5], input: &[u8]) -> Self {
        Self(
            Sha256::new()
                .chain_update(key.0)
                .chain_update(kind)
                .chain_update(Sha256::digest(input)),
        )
    }

    /// `length` letters and digits that start with the longest marker that fits.
    fn marked(&self, length: usize) -> String {
        let fits = length >= LONG_MARKER.len() + MIN_HASHED;
        self.after(if fits { LONG_MARKER } else { SHORT_MARKER }, ALPHANUMERIC, length)
    }

    /// `marker`, filled up to `length` from `alphabet`.
    fn after(&self, marker: &str, alphabet: &[u8], length: usize) -> String {
        let blocks =
            (0u32..).flat_map(|block| self.0.clone().chain_update(block.to_be_bytes()).finalize());
        let characters =
            blocks.map(|byte| char::from(alphabet[usize::from(byte) % alphabet.len()]));
        let count = length.saturating_sub(marker.len()).max(MIN_HASHED);
        marker.chars().chain(characters.take(count)).collect()
    }
}
