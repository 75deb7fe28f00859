//! A project's own files that hold secrets: which they are, and how each is redacted.

mod generic;
mod lines;
mod nested;
mod syntax;

use crate::names::is_one_of;
use crate::placeholder::{PlaceholderKey, is_placeholder};
use crate::scan::find_secrets;
use crate::span::{Redacted, Spans};
pub use generic::speaks_of_settings;
pub use syntax::{NotUnderstood, Syntax};

/// Words in a name that mark a file as one to copy from.
const TEMPLATE_WORDS: &[&str] =
    &["defaults", "dist", "example", "sample", "schema", "template", "tmpl", "tpl"];

/// What editors and people add to the name of a file's copy.
const BACKUP_ENDINGS: &[&str] =
    &["~", "#", ".backup", ".bak", ".copy", ".old", ".orig", ".save", " copy", "-copy", "_copy"];

/// The names of files that hold secrets, as wildcards in lower case. The first match counts.
const NAMES: &[(&str, FileKind)] = &[
    (".env*.json", FileKind::Settings(Syntax::Json)),
    (".env*.toml", FileKind::Settings(Syntax::Toml)),
    (".env*.yaml", FileKind::Settings(Syntax::Yaml)),
    (".env*.yml", FileKind::Settings(Syntax::Yaml)),
    (".env.sh", FileKind::Settings(Syntax::Shell)),
    (".envrc", FileKind::Settings(Syntax::Shell)),
    (".envrc.*", FileKind::Settings(Syntax::Shell)),
    (".secrets", FileKind::Settings(Syntax::Shell)),
    ("*.env", FileKind::Settings(Syntax::Dotenv)),
    (".env.*", FileKind::Settings(Syntax::Dotenv)),
    (".env-*", FileKind::Settings(Syntax::Dotenv)),
    (".env_*", FileKind::Settings(Syntax::Dotenv)),
    (".env *", FileKind::Settings(Syntax::Dotenv)),
    ("env.local", FileKind::Settings(Syntax::Dotenv)),
    (".dev.vars", FileKind::Settings(Syntax::Dotenv)),
    (".dev.vars.*", FileKind::Settings(Syntax::Dotenv)),
    (".flaskenv", FileKind::Settings(Syntax::Dotenv)),
    (".renviron", FileKind::Settings(Syntax::Dotenv)),
    (".npmrc", FileKind::Settings(Syntax::Ini)),
    (".pypirc", FileKind::Settings(Syntax::Ini)),
    (".sentryclirc", FileKind::Settings(Syntax::Ini)),
    ("*secrets.ini", FileKind::Settings(Syntax::Ini)),
    ("*secrets.properties", FileKind::Settings(Syntax::Ini)),
    (".mcp.json", FileKind::Settings(Syntax::Json)),
    ("mcp.json", FileKind::Settings(Syntax::Json)),
    ("*secrets.json", FileKind::Settings(Syntax::Json)),
    ("*credentials.json", FileKind::Settings(Syntax::Json)),
    ("client_secret*.json", FileKind::Settings(Syntax::Json)),
    ("*service-account*.json", FileKind::Settings(Syntax::Json)),
    ("local.settings.json", FileKind::Settings(Syntax::Json)),
    ("*.tfvars.json", FileKind::Settings(Syntax::Json)),
    ("*.tfvars", FileKind::Settings(Syntax::Toml)),
    ("*secrets.toml", FileKind::Settings(Syntax::Toml)),
    ("*mise.local.toml", FileKind::Settings(Syntax::Toml)),
    (".yarnrc.yml", FileKind::Settings(Syntax::Yaml)),
    ("*secrets.yaml", FileKind::Settings(Syntax::Yaml)),
    ("*secrets.yml", FileKind::Settings(Syntax::Yaml)),
    ("*.pem", FileKind::Key),
    ("*.key", FileKind::Key),
    ("*.p8", FileKind::Key),
    ("id_ecdsa", FileKind::Key),
    ("id_ed25519", FileKind::Key),
    ("id_rsa", FileKind::Key),
    ("*.tfstate", FileKind::State),
    ("*.tfstate*.backup", FileKind::State),
    ("*.p12", FileKind::Credentials),
    ("*.pfx", FileKind::Credentials),
    (".git-credentials", FileKind::Credentials),
    (".netrc", FileKind::Credentials),
    (".pgpass", FileKind::Credentials),
];

/// How a file holds its secrets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Among its settings. It is shown redacted.
    Settings(Syntax),
    /// As a private key, unless it holds only certificates or public keys.
    Key,
    /// Somewhere in a tool's recorded state, perhaps.
    State,
    /// In all of its content.
    Credentials,
}

/// What a sandbox shows of a file that may hold secrets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shown {
    /// The file itself, since it holds none.
    Whole,
    /// A copy with placeholders.
    Redacted(Redacted),
    /// Nothing, since it is a key or the like.
    Hidden,
    /// Nothing, since its secrets cannot be told from the rest.
    NotUnderstood(NotUnderstood),
}

impl FileKind {
    /// The kind that a file of this name is, unless it is a template or an ordinary file.
    /// A backup, such as `.env~` or `prod.env.bak`, is of its original's kind.
    pub fn of(name: &[u8]) -> Option<Self> {
        original_name(name).and_then(Self::of_exactly).or_else(|| Self::of_exactly(name))
    }

    fn of_exactly(name: &[u8]) -> Option<Self> {
        // This is asked about every file in a project, so two bytes rule most patterns out.
        let first = name.first()?.to_ascii_lowercase();
        let last = name.last()?.to_ascii_lowercase();
        let may_match = |pattern: &[u8]| {
            (pattern.starts_with(&[first]) || pattern.starts_with(b"*"))
                && (pattern.ends_with(&[last]) || pattern.ends_with(b"*"))
        };
        let listed = NAMES.iter().find(|(pattern, _)| {
            may_match(pattern.as_bytes())
                && pari_grant::wildcard::matches(pattern, name.to_ascii_lowercase())
        });
        let kind = match listed {
            Some((_, kind)) => *kind,
            None => Self::Settings(generic::syntax_of(name)?),
        };
        let mut words = name.split(|byte| b".-_".contains(byte));
        // A key for `example.com` is no template.
        let is_template =
            matches!(kind, Self::Settings(_)) && words.any(|word| is_one_of(word, TEMPLATE_WORDS));
        if is_template { None } else { Some(kind) }
    }

    /// Whether it is a settings file with an ordinary name, as much of a project's own code has.
    pub fn is_generic(self) -> bool {
        matches!(self, Self::Settings(Syntax::Code | Syntax::Text))
    }

    /// Whether `content` holds nothing to hide: no secret, or only placeholders, as a copy of a
    /// redacted file does.
    pub fn is_harmless(self, content: &[u8]) -> bool {
        self.adds_no_secret(content, None)
    }

    /// The same, apart from the secrets in the `committed` version.
    pub fn adds_no_secret(self, content: &[u8], committed: Option<&[u8]>) -> bool {
        match self.show_changed(content, committed, &PlaceholderKey([0; 32]), "") {
            Shown::Whole => true,
            Shown::Redacted(redacted) => {
                redacted.secrets.iter().all(|it| is_placeholder(&it.written))
            }
            Shown::Hidden | Shown::NotUnderstood(_) => false,
        }
    }

    /// What to show of such a file. `path` keeps its placeholders apart from other files'.
    pub fn show(self, content: &[u8], key: &PlaceholderKey, path: &str) -> Shown {
        self.show_changed(content, None, key, path)
    }

    /// The same for a file of which git holds a `committed` version. That version's values stay.
    pub fn show_changed(
        self,
        content: &[u8],
        committed: Option<&[u8]>,
        key: &PlaceholderKey,
        path: &str,
    ) -> Shown {
        let contains = |text: &str| memchr::memmem::find(content, text.as_bytes()).is_some();
        let holds_secret = match self {
            Self::Settings(syntax) => {
                let spans = match committed {
                    Some(committed) => read_uncommitted(syntax, content, committed),
                    None => read(syntax, content),
                };
                return match spans.map(|spans| spans.redact(key, path)) {
                    Ok(redacted) if redacted.secrets.is_empty() => Shown::Whole,
                    Ok(redacted) => Shown::Redacted(redacted),
                    Err(error) => Shown::NotUnderstood(error),
                };
            }
            // Rails' `master.key` is one bare word.
            Self::Key => contains("PRIVATE KEY") || is_bare_key(content),
            Self::State => {
                contains("\"sensitive\": true") || find_secrets(content).next().is_some()
            }
            Self::Credentials => !content.is_empty(),
        };
        if holds_secret { Shown::Hidden } else { Shown::Whole }
    }
}

/// `name` without the numbers and the endings that mark a copy, if it has any.
fn original_name(name: &[u8]) -> Option<&[u8]> {
    let mut rest = name;
    loop {
        let without = |ending: &&str| rest.strip_suffix(ending.as_bytes());
        rest = match (rest, BACKUP_ENDINGS.iter().find_map(without)) {
            (_, Some(before)) | ([before @ .., b'0'..=b'9' | b' ' | b'.' | b'-'], None) => before,
            _ => break,
        };
    }
    // Emacs puts a `#` at both ends.
    (rest.len() < name.len()).then(|| rest.strip_prefix(b"#").unwrap_or(rest))
}

/// Whether `content` is one word, or a private key in DER: a sequence that starts with a version.
fn is_bare_key(content: &[u8]) -> bool {
    let word = content.trim_ascii();
    (!word.is_empty() && word.iter().all(u8::is_ascii_graphic))
        || (content.starts_with(b"\x30") && content.windows(2).take(5).any(|it| it == b"\x02\x01"))
}

/// Finds the secrets in `text` that the `committed` version does not have.
fn read_uncommitted<'a>(
    syntax: Syntax,
    text: &'a [u8],
    committed: &[u8],
) -> Result<Spans<'a>, NotUnderstood> {
    // The project needs a file that it tracks, so one that is not understood is only searched.
    let syntax = if read(syntax, text).is_ok() { syntax } else { Syntax::Text };
    let mut spans = read(syntax, text)?;
    let held = read(syntax, committed).or_else(|_| read(Syntax::Text, committed));
    spans.keep_out(&held.map(Spans::values).unwrap_or_default());
    Ok(spans)
}

/// Finds the secrets in a settings file.
pub(crate) fn read(syntax: Syntax, text: &[u8]) -> Result<Spans<'_>, NotUnderstood> {
    // A NUL byte means a binary file, or text in UTF-16.
    if let Some(at) = memchr::memchr(0, text)
        && !FileKind::Settings(syntax).is_generic()
    {
        return Err(NotUnderstood::at(text, at));
    }
    let start = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let mut spans = Spans::new(text);
    match syntax {
        Syntax::Json | Syntax::Toml => nested::read(&mut spans, start, syntax)?,
        Syntax::Code | Syntax::Text => generic::read(&mut spans, start, syntax),
        _ => lines::read(&mut spans, start, syntax)?,
    }
    spans.keep_out_local_logins();
    Ok(spans)
}
