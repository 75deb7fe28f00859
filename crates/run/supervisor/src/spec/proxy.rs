//! What programs are told about a sandbox's network: where the proxy is, and what not to try.

use std::net::SocketAddr;

use camino::Utf8Path;
use pari_caches::add_options;
use pari_grant::{Grant, Grants};
use pari_project::Context;
use pari_sandbox::SandboxSpec;

use crate::note::Report;
use crate::request::CommandKind;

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

/// Where a sandbox's proxy listens.
pub(crate) struct ProxyAddress {
    pub(crate) socket: SocketAddr,
    /// In a session, what tells this line's connections from those of other lines.
    pub(crate) password: Option<String>,
}

/// Points programs at the proxy. `can_approve` says whether a question about a host could get a yes.
pub(crate) fn add_proxy(
    spec: &mut SandboxSpec,
    address: &ProxyAddress,
    line: &str,
    kind: CommandKind,
    can_approve: bool,
) {
    let login = match &address.password {
        Some(password) => format!("{}:{password}@", pari_proxy::USER),
        None => String::new(),
    };
    let url = format!("http://{login}{}", address.socket);
    let local = LOCAL.join(",");
    // Programs prefer these, and they name the user's own proxy, which is out of reach.
    let overriding = ["all_proxy", "npm_config_proxy", "npm_config_https_proxy"];
    spec.variables.retain(|name, _| !overriding.iter().any(|it| name.eq_ignore_ascii_case(it)));
    for (name, value) in [("http_proxy", &url), ("https_proxy", &url), ("no_proxy", &local)] {
        spec.set(name, value);
        spec.set(&name.to_uppercase(), value);
    }
    // This makes Node print a line, so only a command that is meant to connect has it.
    if has_hosts(&spec.grants) {
        spec.set("NODE_USE_ENV_PROXY", "1");
    }
    add_java_proxy(spec, address, line, can_approve && kind != CommandKind::LimitedInstall);
}

/// Points Java at the proxy with system properties, since it reads no proxy variable.
fn add_java_proxy(spec: &mut SandboxSpec, address: &ProxyAddress, line: &str, can_approve: bool) {
    let password = address.password.as_deref();
    // These become arguments, which a session's other lines can read in /proc. So they hold the
    // password only if the proxy would refuse every host, when it earns no more than a note.
    let may_connect = has_hosts(&spec.grants) || can_approve;
    let arguments = java_properties(address.socket, if may_connect { None } else { password });
    add_options(&mut spec.variables, "GRADLE_OPTS", &arguments);
    add_options(&mut spec.variables, "MAVEN_OPTS", &arguments);
    add_options(
        &mut spec.variables,
        "MAVEN_OPTS",
        "-Daether.connector.http.useSystemProperties=true",
    );
    // This makes Java print a line, so only a command that is likely to connect has it.
    let builds = ["mvn", "gradle"].iter().any(|tool| line.contains(tool));
    if has_hosts(&spec.grants) || (builds && may_connect && password.is_some()) {
        add_options(
            &mut spec.variables,
            "JAVA_TOOL_OPTIONS",
            &java_properties(address.socket, password),
        );
    }
}

fn java_properties(socket: SocketAddr, password: Option<&str>) -> String {
    let mut properties = Vec::new();
    for scheme in ["http", "https"] {
        properties.push(format!(
            "-D{scheme}.proxyHost={} -D{scheme}.proxyPort={}",
            socket.ip(),
            socket.port()
        ));
        if let Some(password) = password {
            properties.push(format!(
                "-D{scheme}.proxyUser={} -D{scheme}.proxyPassword={password}",
                pari_proxy::USER
            ));
        }
    }
    properties.join(" ")
}

/// Keeps programs from connections that they do not need, and from trying a refused one again.
pub(crate) fn avoid_connections(
    spec: &mut SandboxSpec,
    context: &Context,
    folder: &Utf8Path,
    kind: CommandKind,
    can_approve: bool,
    report: &Report,
) {
    let is_limited = kind == CommandKind::LimitedInstall;
    let has_hosts = has_hosts(&spec.grants);
    let mut settings = QUIET.to_vec();
    if is_limited {
        settings.extend(FROM_CACHE);
    }
    if is_limited || !has_hosts {
        settings.push(NO_AUDIT);
    }
    let names_hosts = context.policy.limits().install_hosts.iter().flatten().next().is_some();
    if is_limited && !names_hosts && !has_hosts {
        settings.extend(OFFLINE);
    } else if !has_hosts && (is_limited || !can_approve) {
        settings.extend(NO_RETRIES);
        // With a lock file cargo connects only for what it lacks, which earns a note. Without one
        // it always does, unless it is told to make do with its cache.
        if !is_limited && !folder.ancestors().any(|folder| folder.join("Cargo.lock").exists()) {
            settings.push(("CARGO_NET_OFFLINE", "true"));
            report.cargo_is_offline();
        }
    }
    for (name, value) in settings {
        spec.set_default(name, value);
    }
}

/// Whether the grants name any host but the machine itself.
fn has_hosts(grants: &Grants) -> bool {
    grants.iter().any(|grant| match grant {
        Grant::Net(host) => !host.is_localhost(),
        _ => matches!(grant, Grant::Network | Grant::PackageNetwork),
    })
}
