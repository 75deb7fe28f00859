//! What kind of place a remote's URL names.

use std::fmt;

use camino::Utf8PathBuf;
use pari_grant::{HostPattern, Port};

/// Where a URL leads. It keeps no password, so it can be shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemoteUrl {
    /// A repository on an HTTPS server.
    Https(HttpsUrl),
    /// A server without TLS, always with its port.
    Http(HostPattern),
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

/// An `https://` URL without its password. It prints as it was written, less that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HttpsUrl {
    /// The server, always with its port.
    pub host: HostPattern,
    /// The repository's path, with its leading slash.
    pub path: String,
    /// The account's name, where there is one.
    user: Option<String>,
    /// The host and the port as they were written, which is how credential helpers file them.
    authority: String,
}

impl HttpsUrl {
    /// `https://` and the server, as git's `http.SITE.*` settings name it.
    pub fn site(&self) -> String {
        format!("https://{}", self.authority)
    }

    /// `owner/name` in lower case, if this is a repository at exactly `https://github.com`.
    pub fn github_repository(&self) -> Option<String> {
        if self.host.host() != "github.com" || self.host.port() != Port::new(443) {
            return None;
        }
        let path = self.path.trim_end_matches('/').get(1..)?.to_ascii_lowercase();
        let path = path.strip_suffix(".git").unwrap_or(&path);
        let (owner, name) = path.split_once('/')?;
        let is_name = |name: &str| {
            !matches!(name, "" | "." | "..")
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        if is_name(owner) && is_name(name) { Some(path.to_owned()) } else { None }
    }
}

impl fmt::Display for HttpsUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.user {
            Some(user) => write!(f, "https://{user}@{}{}", self.authority, self.path),
            None => write!(f, "{}{}", self.site(), self.path),
        }
    }
}

impl RemoteUrl {
    /// The URL, if it is one that a login may be sent to.
    pub fn https(&self) -> Option<&HttpsUrl> {
        if let Self::Https(url) = self { Some(url) } else { None }
    }

    /// The server with its port, if it is reached by HTTP or HTTPS.
    pub fn web_host(&self) -> Option<&HostPattern> {
        match self {
            Self::Https(HttpsUrl { host, .. }) | Self::Http(host) => Some(host),
            _ => None,
        }
    }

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
        // A line break would add a field of its own to a credential helper's request.
        if authority.contains(['?', '#', '\\'])
            || [authority, path].iter().any(|it| it.contains(char::is_control))
        {
            return None;
        }
        let (login, authority) = authority.split_once('@').unwrap_or(("", authority));
        let host = one_host(authority)?;
        let host = host.with_port(host.port().or(Port::new(if secure { 443 } else { 80 })));
        if !secure {
            return Some(Self::Http(host));
        }
        let user = login.split(':').next().filter(|user| !user.is_empty()).map(str::to_owned);
        Some(Self::Https(HttpsUrl { host, path: path.into(), user, authority: authority.into() }))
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
