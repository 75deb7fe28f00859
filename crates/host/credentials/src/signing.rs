//! How git signs.

use pari_git::{Config, Level, Setting};

/// The kind of signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SigningFormat {
    /// By gpg.
    OpenPgp,
    /// By an ssh key.
    Ssh,
    /// By gpgsm.
    X509,
}

impl SigningFormat {
    /// The setting that names this format's program.
    pub fn program_key(self) -> &'static str {
        match self {
            Self::OpenPgp => "gpg.openpgp.program",
            Self::Ssh => "gpg.ssh.program",
            Self::X509 => "gpg.x509.program",
        }
    }

    fn usual_program(self) -> &'static str {
        match self {
            Self::OpenPgp => "gpg",
            Self::Ssh => "ssh-keygen",
            Self::X509 => "gpgsm",
        }
    }
}

/// What the host's git would sign, and with what.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signing {
    /// The kind of signature.
    pub format: SigningFormat,
    /// A name or a path. It gets the keys, so a repository's own settings have no say in it.
    pub program: String,
    /// `user.signingKey`: an id, a public key or a path.
    pub key: Option<String>,
    /// Whether commits are signed without being asked.
    pub commits: bool,
    /// Whether annotated tags are signed without being asked.
    pub tags: bool,
}

impl Signing {
    /// Reads the settings.
    pub fn of(config: &Config) -> Self {
        let format = match config.get("gpg.format") {
            Some("ssh") => SigningFormat::Ssh,
            Some("x509") => SigningFormat::X509,
            _ => SigningFormat::OpenPgp,
        };
        let names_program = |setting: &&Setting| {
            setting.key == format.program_key()
                || (format == SigningFormat::OpenPgp && setting.key == "gpg.program")
        };
        let users = config.entries().iter().filter(|entry| entry.level != Level::Local);
        let program = users.map(|entry| &entry.setting).rfind(names_program);
        let path = |text: &str| pari_git::expand_path(text, config.home()).into_string();
        let is_on = |key| config.get_bool(key) == Some(true);
        Self {
            format,
            program: path(program.map_or(format.usual_program(), Setting::text)),
            key: config.get("user.signingKey").map(path),
            commits: is_on("commit.gpgSign"),
            tags: is_on("tag.gpgSign") || is_on("tag.forceSignAnnotated"),
        }
    }
}
