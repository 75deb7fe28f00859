//! What programs are told about a sandbox's network: where the proxy is, and what not to try.

use std::net::SocketAddr;

use camino::Utf8Path;
use pari_caches::add_options;
use pari_grant::{Approval, Grant, Grants};
use pari_parts::Part;

use crate::Variables;
use crate::outfit::Order;
use crate::shared::Shared;
use crate::variables::set;

/// These are the sandbox's own, and forwarded ports.
const LOCAL: [&str; 4] = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];

/// Looks for updates and usage reports, each of which would cost a question or a note.
const QUIET: &[(&str, &str)] = &[
    ("CHECKPOINT_DISABLE", "1"),
    ("DO_NOT_TRACK", "1"),
    ("NEXT_TELEMETRY_DISABLED", "1"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("npm_config_update_notifier", "false"),
];

/// For an install that a `package-network` rule limits: what is cached has to do.
const FROM_CACHE: &[(&str, &str)] = &[("PIP_RETRIES", "0"), ("npm_config_prefer_offline", "true")];

/// npm sends one after every change to `node_modules`, even a removal.
const NO_AUDIT: (&str, &str) = ("npm_config_audit", "false");

/// For an install with no host at all. These tools would check what they have with its registry.
const OFFLINE: &[(&str, &str)] = &[("CARGO_NET_OFFLINE", "true"), ("UV_OFFLINE", "1")];

/// These tools would try a refused connection for eleven seconds.
const NO_RETRIES: &[(&str, &str)] = &[("CARGO_NET_RETRY", "0"), ("UV_HTTP_RETRIES", "0")];

/// cargo's subcommands that begin by writing `Cargo.lock`.
const RESOLVING: &[&str] =
    &["b", "bench", "build", "c", "check", "clippy", "r", "run", "t", "test"];

/// Leads programs to the proxy at `address`.
pub(crate) fn point_at(
    variables: &mut Variables,
    address: SocketAddr,
    password: Option<&str>,
    grants: &Grants,
) {
    let user = pari_proxy::USER;
    let login = password.map(|password| format!("{user}:{password}@")).unwrap_or_default();
    let (proxy, local) = (format!("http://{login}{address}"), LOCAL.join(","));
    variables.retain(|name, _| !name.eq_ignore_ascii_case("all_proxy"));
    for (name, value) in [("http_proxy", &proxy), ("https_proxy", &proxy), ("no_proxy", &local)] {
        set(variables, name, value);
        set(variables, &name.to_uppercase(), value);
    }
    // npm prefers these, and they name the user's own proxy, which is out of reach.
    variables.retain(|name, _| {
        !["npm_config_proxy", "npm_config_https_proxy"]
            .iter()
            .any(|it| name.eq_ignore_ascii_case(it))
    });

    // This makes Node print a line, so only a command that is meant to connect has it.
    if has_hosts(grants) {
        set(variables, "NODE_USE_ENV_PROXY", "1");
    }
}

fn has_hosts(grants: &Grants) -> bool {
    grants.iter().any(|grant| match grant {
        Grant::Net(host) => !host.is_localhost(),
        _ => matches!(grant, Grant::Network | Grant::PackageNetwork),
    })
}

impl Shared {
    /// Leads Java, which reads no proxy variable, to the proxy. It leaves the loopback alone.
    pub(crate) fn point_java_at(
        &self,
        variables: &mut Variables,
        address: SocketAddr,
        password: Option<&str>,
        order: &Order<'_>,
        grants: &Grants,
    ) {
        let (host, port, user) = (address.ip(), address.port(), pari_proxy::USER);
        let properties = |password: Option<&str>| {
            let each = ["http", "https"].map(|scheme| {
                let login = password.map(|password| {
                    format!(" -D{scheme}.proxyUser={user} -D{scheme}.proxyPassword={password}")
                });
                let login = login.unwrap_or_default();
                format!("-D{scheme}.proxyHost={host} -D{scheme}.proxyPort={port}{login}")
            });
            each.join(" ")
        };
        // These become arguments, which a session's other lines can read. So they hold the password
        // only if the proxy would refuse every host, and it earns no more than a note.
        let leads_out = has_hosts(grants) || self.may_be_let_through(order);
        let arguments = properties(password.filter(|_| !leads_out));
        add_options(variables, "GRADLE_OPTS", &arguments);
        add_options(variables, "MAVEN_OPTS", &arguments);
        add_options(variables, "MAVEN_OPTS", "-Daether.connector.http.useSystemProperties=true");
        // This makes Java print a line, so only a command that is likely to connect has it.
        let builds = ["mvn", "gradle"].iter().any(|tool| self.text.contains(tool));
        if has_hosts(grants) || (builds && leads_out && password.is_some()) {
            add_options(variables, "JAVA_TOOL_OPTIONS", &properties(password));
        }
    }

    /// Whether a host that no rule allows could still be approved.
    fn may_be_let_through(&self, order: &Order<'_>) -> bool {
        !order.confined
            && match self.engine.policy.approval() {
                Approval::Auto => true,
                Approval::Never => false,
                Approval::OnAsk | Approval::Always => self.can_ask,
            }
    }

    /// Keeps programs from connections that they do not need, and from trying a refused one again.
    pub(crate) fn spare_connections(
        &self,
        order: &Order<'_>,
        grants: &Grants,
        folder: &Utf8Path,
        variables: &mut Variables,
    ) {
        let mut settings = QUIET.to_vec();
        settings.extend(FROM_CACHE.iter().filter(|_| order.confined));
        settings.extend((order.confined || !has_hosts(grants)).then_some(NO_AUDIT));
        let names_hosts =
            self.engine.policy.limits().install_hosts.iter().flatten().next().is_some();
        if order.confined && !names_hosts && !has_hosts(grants) {
            settings.extend(OFFLINE);
        } else if !has_hosts(grants) && !self.may_be_let_through(order) {
            settings.extend(NO_RETRIES);
            // With a lock file cargo connects only for what it lacks, which earns a note. Without
            // one it always does, unless it is told to make do with its cache.
            if !order.confined && !has_file(folder, "Cargo.lock") {
                settings.push(("CARGO_NET_OFFLINE", "true"));
                self.report().cargo_is_offline = true;
            }
        }
        for (name, value) in settings {
            variables.entry(name.into()).or_insert_with(|| value.into());
        }
    }
}

/// Whether this part was a cargo that has ended without choosing its dependencies.
pub(crate) fn cargo_did_not_resolve(part: &Part) -> bool {
    let words: Vec<_> = part.argv.iter().filter_map(|word| word.literal()).collect();
    let is_plain = !words.iter().any(|word| ["--help", "-h", "--manifest-path"].contains(word));
    matches!(words[..], ["cargo", subcommand, ..] if RESOLVING.contains(&subcommand) && is_plain)
        && part
            .folder
            .as_deref()
            .is_some_and(|folder| has_file(folder, "Cargo.toml") && !has_file(folder, "Cargo.lock"))
}

fn has_file(folder: &Utf8Path, name: &str) -> bool {
    folder.ancestors().any(|folder| folder.join(name).exists())
}
