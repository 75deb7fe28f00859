//! Finds the host in a URL or a destination. Where tools might disagree, the host is unknown.

use pari_bash::Word;
use pari_grant::{HostPattern, Port};
use pari_options::Value;

use crate::builder::ProfileBuilder;
use crate::fact::Fact::{self, Parse};
use crate::fact::Facts;

/// The value is a URL, which is HTTP if it has no scheme.
pub(crate) const URL: Facts = &[Parse(url)];
/// The value is `[USER@]HOST[:PORT]`, or a URL.
pub(crate) const HOST: Facts = &[Parse(|builder, value| builder.connect(value.shape()))];
/// The value is the port for hosts that name none.
pub(crate) const PORT: Facts = &[Parse(|builder, value| builder.use_port(value.shape()))];
/// The value is a path, or `[USER@]HOST:PATH`.
pub(crate) const PATH_OR_REMOTE: Fact = Parse(path_or_remote);

fn default_port(scheme: &str) -> Option<Port> {
    Port::new(match scheme.to_ascii_lowercase().as_str() {
        "http" | "ws" => 80,
        "https" | "wss" => 443,
        "ftp" => 21,
        "ftps" => 990,
        "smtp" => 25,
        "smtps" => 465,
        "telnet" => 23,
        "rsync" => 873,
        _ => 0,
    })
}

fn split_scheme(url: &str) -> Option<(&str, &str)> {
    let is_scheme = |text: &str| text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'+');
    url.split_once("://").filter(|(scheme, _)| is_scheme(scheme))
}

fn url<'a>(builder: &mut ProfileBuilder<'a>, url: Value<'a>) {
    match url.split_once(':') {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("file") => {
            let path = ["//localhost", "//"]
                .into_iter()
                .find_map(|host| path.strip_prefix(host))
                .unwrap_or(path);
            builder.apply(&[Fact::Reads], Some(path));
        }
        _ => {
            builder.port = builder.port.or(Some(default_port("http")));
            builder.connect(url.shape());
        }
    }
}

/// Whether scp and rsync take this for another machine's path: a colon before any slash.
pub(crate) fn is_remote(path: Value<'_>) -> bool {
    path.split_once(':').is_some_and(|(host, _)| !host.is_empty() && !host.contains('/'))
}

fn path_or_remote<'a>(builder: &mut ProfileBuilder<'a>, path: Value<'a>) {
    let text = path.shape();
    if !is_remote(path) {
        builder.profile.undecided |= text.starts_with(Word::HOLE);
        builder.apply(&[Fact::Reads], Some(path));
    } else if split_scheme(text).is_some() {
        builder.connect(text);
    } else {
        let after_brackets = text.find("]:").filter(|&end| !text[..end].contains('/'));
        let end = after_brackets.map(|end| end + 1).or_else(|| text.find(':'));
        builder.connect(&text[..end.unwrap_or_default()]);
    }
}

impl ProfileBuilder<'_> {
    /// Notes a connection to `[SCHEME://][USER@]HOST[:PORT][/...]`.
    pub(crate) fn connect(&mut self, address: &str) {
        self.apply(&[Fact::Network], None);
        let (scheme, rest) = split_scheme(address).unwrap_or(("", address));
        let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        // Some tools end the user at the first `@` or at a backslash, and curl expands `{a,b}`.
        let is_doubtful = user.contains(['@', '\\', '{', '[', ' ']) || host.contains('*');
        let open_port = host.rsplit_once(':').filter(|(_, port)| port.contains(Word::HOLE));
        self.profile.undecided |= host.contains(Word::HOLE);
        match open_port.map_or(host, |(name, _)| name).parse::<HostPattern>() {
            Ok(host) if !is_doubtful => {
                if open_port.is_some() {
                    self.hosts_on_any_port.push(host);
                } else {
                    self.hosts.push(host.with_port(host.port().or(default_port(scheme))));
                }
            }
            _ => self.elsewhere = true,
        }
    }

    /// Notes the port for hosts that name none. A range, a service's name or a hole is any port.
    pub(crate) fn use_port(&mut self, text: &str) {
        self.profile.undecided |= text.contains(Word::HOLE);
        let port = text.parse().ok();
        // Tools differ on which of two counts.
        self.port = Some(port.filter(|_| self.port.is_none_or(|earlier| earlier == port)));
    }
}
