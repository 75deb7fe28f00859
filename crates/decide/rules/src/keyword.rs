//! The keywords of a rule.

/// The word that starts a rule.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Allow,
    Ask,
    Deny,
}

pub(crate) const VERBS: [(&str, Verb); 3] =
    [("allow", Verb::Allow), ("ask", Verb::Ask), ("deny", Verb::Deny)];

/// A word that names a kind of access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Bash,
    Net,
    Read,
    Write,
    Env,
    Secret,
    Login,
    Publish,
    Socket,
    PackageNetwork,
    Network,
    GitWrite,
    Github,
    SshKey,
}

pub(crate) const KINDS: [(&str, Kind); 14] = [
    ("bash", Kind::Bash),
    ("net", Kind::Net),
    ("read", Kind::Read),
    ("write", Kind::Write),
    ("env", Kind::Env),
    ("secret", Kind::Secret),
    ("login", Kind::Login),
    ("publish", Kind::Publish),
    ("socket", Kind::Socket),
    ("package-network", Kind::PackageNetwork),
    ("network", Kind::Network),
    ("git-write", Kind::GitWrite),
    ("github", Kind::Github),
    ("ssh-key", Kind::SshKey),
];

pub(crate) fn look_up<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(name, _)| word.eq_ignore_ascii_case(name)).map(|&(_, value)| value)
}

/// A value for each keyword that takes one.
pub(crate) fn example(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Net | Kind::Login => Some("example.com"),
        Kind::Read | Kind::Write => Some("~/datasets"),
        Kind::Env => Some("DATABASE_URL"),
        Kind::Secret => Some("OPENAI_API_KEY api.openai.com"),
        Kind::Publish => Some("3000"),
        Kind::Socket => Some("/var/run/docker.sock"),
        _ => None,
    }
}

pub(crate) fn takes_value(word: &str) -> bool {
    look_up(&KINDS, word).and_then(example).is_some()
}
