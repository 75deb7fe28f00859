//! What kind of place a remote's URL names.

use std::fmt;

use camino::Utf8PathBuf;
use pari_grant::{HostPattern, Port};

/// Where a URL leads. It keeps no password, so it can be shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemoteUrl {
    /// A repository at exactly `https://github.com`.
    Github(GithubRepo),
    /// Any other HTTP or HTTPS server, always with its port.
    Web(HostPattern),
    /// A server reached by ssh.
    Ssh {
        /// The account, where one is named.
        user: Option<String>,
        /// A host or an alias in ssh's settings, with a port only where the URL has one.
        host: HostPattern,
        /// The repository, as the URL spells it.
        path: String,
    },
    /// A folder or a bundle. It may be relative, or start with `~`.
    Local(Utf8PathBuf),
    /// Another protocol, a helper program, or text that could be read in two ways.
    Other,
}

/// A repository on GitHub, in lower case and without `.git`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GithubRepo(String);

impl GithubRepo {
    /// None unless both are names that GitHub could have given.
    pub fn new(owner: &str, name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let name = name.strip_suffix(".git").unwrap_or(&name);
        let is_name = |name: &str| {
            !matches!(name, "" | "." | "..")
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        if !is_name(owner) || !is_name(name) {
            return None;
        }
        Some(Self(format!("{}/{name}", owner.to_ascii_lowercase())))
    }
}

/// `owner/name`.
impl fmt::Display for GithubRepo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl RemoteUrl {
    /// Reads a URL, the `user@host:path` form, or a path, as git would.
    pub fn parse(url: &str) -> Self {
        let parsed = match url.split_once(':') {
            None => Some(Self::Local(url.into())),
            Some((before, _)) if before.contains('/') => Some(Self::Local(url.into())),
            Some((scheme, rest)) => match rest.strip_prefix("//") {
                Some(rest) => Self::with_scheme(scheme, rest),
                None => Self::like_scp(url),
            },
        };
        parsed.unwrap_or(Self::Other)
    }

    fn with_scheme(scheme: &str, rest: &str) -> Option<Self> {
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        match scheme {
            "https" => Self::web(authority, path, true),
            "http" => Self::web(authority, path, false),
            "ssh" | "git+ssh" | "ssh+git" => Self::ssh(authority, path),
            // git decodes escapes here, so that the text would not be the folder.
            "file" if !path.is_empty() && !path.contains('%') => Some(Self::Local(path.into())),
            _ => None,
        }
    }

    fn web(authority: &str, path: &str, secure: bool) -> Option<Self> {
        if authority.contains(['?', '#', '\\']) {
            return None;
        }
        let host = one_host(authority.split_once('@').map_or(authority, |(_, host)| host))?;
        let port = host.port().or(Port::new(if secure { 443 } else { 80 }))?;
        let is_github = secure && host.host() == "github.com" && port.get() == 443;
        let names = path.trim_end_matches('/').get(1..).and_then(|path| path.split_once('/'));
        Some(match names.and_then(|(owner, name)| GithubRepo::new(owner, name)) {
            Some(repo) if is_github => Self::Github(repo),
            _ => Self::Web(host.with_port(Some(port))),
        })
    }

    fn like_scp(url: &str) -> Option<Self> {
        let (before, after) = url.split_once(':')?;
        if !before.contains('[') {
            // `name::address` calls the helper `git-remote-name`.
            return if after.starts_with(':') { None } else { Self::ssh(before, after) };
        }
        let (authority, path) = url.split_at(url.find("]:")? + 1);
        let path = &path[1..];
        // Brackets hold an IPv6 address, or a host with its port.
        Self::ssh(authority, path).or_else(|| Self::ssh(&authority.replace(['[', ']'], ""), path))
    }

    fn ssh(authority: &str, path: &str) -> Option<Self> {
        let (user, host) = match authority.rsplit_once('@') {
            Some((user, host)) => (Some(user), host),
            None => (None, authority),
        };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.+@~".contains(c);
        let is_user = |user: &str| !user.starts_with('-') && user.chars().all(is_plain);
        let host = one_host(host.strip_suffix(':').unwrap_or(host))?;
        if !user.is_none_or(is_user) {
            return None;
        }
        Some(Self::Ssh { user: user.map(str::to_owned), host, path: path.into() })
    }
}

/// A host that is neither a wildcard nor something that ssh would take for an option.
fn one_host(text: &str) -> Option<HostPattern> {
    text.parse().ok().filter(|_| !text.starts_with(['*', '-']))
}
