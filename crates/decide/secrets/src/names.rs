//! Names that mark their value as a secret: of variables, settings, options and headers.

/// A word that is, or ends with, one of these marks a secret: `GH_TOKEN`, `PGPASSWORD`.
const ENDINGS: &[&str] = &[
    "accesskey",
    "apikey",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "token",
];

/// Whole words that mark a secret.
const WORDS: &[&str] =
    &["authorization", "credential", "credentials", "creds", "secrets", "sshpass"];

/// Words that mark a secret only at the end of a longer name: `MYSQL_PWD`, but not `PWD`.
const LAST_WORDS: &[&str] = &["auth", "cookie", "jwt", "key", "pass", "pat", "pw", "pwd"];

/// Neighbours that mark a secret anywhere in a name.
const PAIRS: &[(&str, &str)] = &[
    ("access", "key"),
    ("api", "key"),
    ("api", "keys"),
    ("auth", "config"),
    ("auth", "ident"),
    ("bw", "session"),
    ("key", "data"),
    ("op", "session"),
    ("private", "key"),
];

/// What makes a final `key` an ordinary one.
const OPEN_KEYS: &[&str] = &[
    "cache",
    "foreign",
    "gpg",
    "host",
    "idempotency",
    "partition",
    "primary",
    "project",
    "pub",
    "public",
    "publishable",
    "routing",
    "sort",
];

/// Last words of a name that is about a secret without holding it: `TOKEN_FILE`.
const ABOUT: &[&str] = &[
    "backend",
    "cmd",
    "command",
    "count",
    "dir",
    "enabled",
    "endpoint",
    "env",
    "expiration",
    "expiry",
    "fd",
    "file",
    "header",
    "helper",
    "length",
    "limit",
    "method",
    "name",
    "path",
    "provider",
    "providers",
    "size",
    "stdin",
    "store",
    "timeout",
    "ttl",
    "type",
    "uri",
    "url",
    "user",
    "username",
];

/// Whether a value under this name is a secret, whatever it looks like.
pub fn marks_secret(name: &[u8]) -> bool {
    let (mut marked, mut before, mut last): (_, &[u8], &[u8]) = (false, b"", b"");
    for word in words(name) {
        (before, last) = (last, word);
        marked = marked
            || ENDINGS.iter().any(|ending| ends_with(word, ending))
            || is_one_of(word, WORDS)
            || PAIRS.iter().any(|(first, second)| is(before, first) && is(word, second));
    }
    if marked {
        return !is_one_of(last, ABOUT);
    }
    // npm's `_auth` is a longer name too.
    name.len() > last.len()
        && !name.starts_with(b"--")
        && is_one_of(last, LAST_WORDS)
        && !(is(last, "key") && is_one_of(before, OPEN_KEYS))
}

/// Whether a value is a switch, or nothing, and so no secret under any name.
pub fn is_switch(value: &[u8]) -> bool {
    is_one_of(value, &["", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null"])
}

/// Whether a value only says where the secret is: `$TOKEN`, `${env.TOKEN}`, `$(pass show x)`.
pub fn is_reference(value: &[u8]) -> bool {
    match value {
        [b'$', b'{' | b'(', ..] => true,
        [b'$', name @ ..] => {
            name.iter().all(|&b| b.is_ascii_uppercase() || b"_0123456789".contains(&b))
        }
        _ => false,
    }
}

/// The runs of letters in `snake_case`, `kebab-case`, `dotted.names` and `camelCase`.
fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.split(|byte| !byte.is_ascii_alphabetic())
        .flat_map(|run| run.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())))
}

fn is(word: &[u8], known: &str) -> bool {
    word.eq_ignore_ascii_case(known.as_bytes())
}

fn ends_with(word: &[u8], ending: &str) -> bool {
    word.len().checked_sub(ending.len()).is_some_and(|start| is(&word[start..], ending))
}

pub(crate) fn is_one_of(word: &[u8], known: &[&str]) -> bool {
    known.iter().any(|known| is(word, known))
}
