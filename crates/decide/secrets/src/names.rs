//! Names that mark their value as a secret: of variables, settings, options and headers.

/// A word that is, or ends with, one of these marks a secret: `GH_TOKEN`, `PGPASSWORD`.
const ENDINGS: &[&str] = &[
    "accesskey",
    "apikey",
    "passcode",
    "passphrase",
    "passwd",
    "password",
    "passwort",
    "privatekey",
    "secret",
    "secretkey",
    "token",
];

/// Whole words that mark a secret.
const WORDS: &[&str] =
    &["authorization", "credential", "credentials", "creds", "passwords", "secrets", "sshpass"];

/// Words that mark a secret only at the end of a longer name: `SIGNING_KEY`, but not `KEY`.
const LAST_WORDS: &[&str] = &["auth", "cookie", "jwt", "key", "pat"];

/// Short forms of "password". They mark a secret after any other word: `DB_PASS_ADMIN`, but not `PWD`.
const SHORT_PASSWORDS: &[&str] = &["pass", "psw", "pswd", "pw", "pwd"];

/// What people join to such a short form, as in `DBPASS`. `BYPASS` and `ASKPASS` are no passwords.
const JOINED: &[&str] = &[
    "admin", "app", "auth", "db", "email", "ftp", "imap", "key", "ldap", "mail", "mongo", "mysql",
    "pg", "proxy", "redis", "require", "root", "smtp", "sql", "store", "user",
];

/// Neighbours that mark a secret anywhere in a name.
const PAIRS: &[(&str, &str)] = &[
    ("access", "key"),
    ("access", "tokens"),
    ("api", "key"),
    ("api", "keys"),
    ("api", "tokens"),
    ("auth", "config"),
    ("auth", "ident"),
    ("auth", "tokens"),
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
    "hasher",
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

/// Last words that make a name a measure or a method: `ACCESS_TOKEN_EXPIRE_MINUTES`.
const MEASURES: &[&str] = &[
    "age",
    "algorithm",
    "budget",
    "days",
    "duration",
    "expire",
    "expires",
    "hours",
    "in",
    "interval",
    "len",
    "lifetime",
    "minutes",
    "ms",
    "rounds",
    "seconds",
    "secs",
];

/// Words at the end of a name that only say which copy it is: `DB_PASS_PROD`.
const QUALIFIERS: &[&str] = &[
    "b",
    "backup",
    "base",
    "ci",
    "dev",
    "development",
    "hex",
    "live",
    "local",
    "new",
    "old",
    "prod",
    "production",
    "qa",
    "ro",
    "rw",
    "sandbox",
    "stage",
    "staging",
    "test",
    "uat",
    "v",
];

/// What follows `BUNDLE_` in those of Bundler's dotted settings that are no login for a host.
const BUNDLER_GROUPS: &[&str] = &["build", "gem", "github", "local", "mirror", "path"];

/// Whether a value under this name is a secret, whatever it looks like.
pub fn marks_secret(name: &[u8]) -> bool {
    let is_option = name.starts_with(b"--");
    let mut marked = false;
    let mut previous: &[u8] = b"";
    // The last word that is no qualifier, and the word before it.
    let mut last: &[u8] = b"";
    let mut before_last: &[u8] = b"";
    for word in words(name) {
        marked = marked
            || ENDINGS.iter().any(|ending| ends_with(word, ending))
            || is_one_of(word, WORDS)
            || is_joined_password(word)
            || (!previous.is_empty() && !is_option && is_one_of(word, SHORT_PASSWORDS))
            || PAIRS.iter().any(|(first, second)| is(previous, first) && is(word, second));
        if !is_qualifier(word) {
            before_last = previous;
            last = word;
        }
        previous = word;
    }
    if marked {
        return !is_about_secret(last);
    }
    // npm's `_auth` is a longer name too.
    name.len() > last.len()
        && !is_option
        && (is_one_of(last, LAST_WORDS) || is_one_of(last, SHORT_PASSWORDS))
        && !(is(last, "key") && is_one_of(before_last, OPEN_KEYS))
}

/// Whether a word at the end of a name only says which copy it is.
pub(crate) fn is_qualifier(word: &[u8]) -> bool {
    is_one_of(word, QUALIFIERS)
}

fn is_joined_password(word: &[u8]) -> bool {
    SHORT_PASSWORDS
        .iter()
        .any(|short| ends_with(word, short) && is_one_of(&word[..word.len() - short.len()], JOINED))
}

/// Whether a name that ends with `last_word` only describes a secret.
pub(crate) fn is_about_secret(last_word: &[u8]) -> bool {
    is_one_of(last_word, ABOUT) || is_one_of(last_word, MEASURES)
}

/// Whether this is Bundler's login for a host, such as `BUNDLE_GEMS__EXAMPLE__COM=me:password`.
pub(crate) fn is_bundler_login(name: &[u8], value: &[u8]) -> bool {
    let Some(host) = name.strip_prefix(b"BUNDLE_") else { return false };
    let Some(dot) = host.windows(2).position(|pair| pair == b"__") else { return false };
    let is_setting = is_one_of(&host[..dot], BUNDLER_GROUPS) && !host.ends_with(b"__COM");
    let is_url = value.starts_with(b"http://") || value.starts_with(b"https://");
    !is_setting && !is_url && !is_switch(value)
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
pub(crate) fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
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
