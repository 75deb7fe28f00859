//! What programs are told about a sandbox's network: where the proxy is, and what not to try.

use std::ffi::OsStr;
use std::net::SocketAddr;

use pari_grant::{Grant, Grants};
use pari_home::add_options;
use pari_needs::Tool;
use pari_registries::Registries;
use pari_sandbox::SandboxSpec;

use crate::request::CommandKind;

/// The variables that name the proxy. The managers' own beat a proxy in their settings, which is out
/// of reach, and Yarn 2 and later read no other.
const PROXY_VARIABLES: [&str; 12] = [
    "CARGO_HTTP_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "PIP_PROXY",
    "YARN_HTTPS_PROXY",
    "YARN_HTTP_PROXY",
    "http_proxy",
    "https_proxy",
    "npm_config_https_proxy",
    "npm_config_proxy",
    "pnpm_config_https_proxy",
    "pnpm_config_proxy",
];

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

/// npm and pnpm take a refused tunnel for a passing fault, and by default wait a minute to retry.
const SHORT_RETRIES: &[(&str, &str)] = &[
    ("npm_config_fetch_retry_maxtimeout", "3000"),
    ("npm_config_fetch_retry_mintimeout", "500"),
    ("pnpm_config_fetch_retry_maxtimeout", "3000"),
    ("pnpm_config_fetch_retry_mintimeout", "500"),
];

/// Under `deny package-network`, the managers would check what they have cached with its registry.
const FROM_CACHE: &[(&str, &str)] = &[
    ("CARGO_NET_OFFLINE", "true"),
    ("PIP_RETRIES", "0"),
    ("UV_OFFLINE", "1"),
    ("npm_config_prefer_offline", "true"),
];

/// npm audits after every change to `node_modules`, even a removal. Only an install needs that.
const NO_AUDIT: (&str, &str) = ("npm_config_audit", "false");

/// What a manager gets in place of a registry's token. The proxy drops it, and adds the real one.
const TOKEN_PLACEHOLDER: &str = "added-outside-the-sandbox";

/// Where a sandbox's proxy listens.
pub(crate) struct ProxyAddress {
    pub(crate) socket: SocketAddr,
    /// In a session, what tells this line's connections from those of other lines.
    pub(crate) password: Option<String>,
}

/// Points programs at the proxy. `tools` are those that the line runs, and `can_approve` says whether
/// a question about a host could get a yes.
pub(crate) fn add_proxy(
    spec: &mut SandboxSpec,
    address: &ProxyAddress,
    tools: &[Tool],
    kind: CommandKind,
    can_approve: bool,
) {
    add_proxy_variables(spec, address);
    // This makes Node 22 print a line, so only a command that is meant to connect has it.
    if has_hosts(&spec.grants) || tools.iter().any(|tool| starts_corepack(spec, *tool)) {
        spec.set("NODE_USE_ENV_PROXY", "1");
    }
    let builds = tools.contains(&Tool::JavaBuild);
    add_java_proxy(spec, address, builds, can_approve && kind != CommandKind::LimitedInstall);
}

/// Whether the tool is Corepack, or a manager that is Corepack's shim. Corepack downloads the
/// manager's pinned version at its first use, with Node's own `fetch`.
fn starts_corepack(spec: &SandboxSpec, tool: Tool) -> bool {
    let is_shim = |name: &str| {
        let path = spec.variables.get(OsStr::new("PATH"));
        let mut folders = path.into_iter().flat_map(std::env::split_paths);
        let program = folders.find_map(|folder| folder.join(name).canonicalize().ok());
        program.is_some_and(|program| program.iter().any(|part| part == "corepack"))
    };
    match tool {
        Tool::Corepack => true,
        Tool::Pnpm => is_shim("pnpm"),
        Tool::Yarn => is_shim("yarn"),
        Tool::Git | Tool::Gh | Tool::JavaBuild | Tool::Other => false,
    }
}

/// Sets the variables through which most programs find the proxy.
pub(crate) fn add_proxy_variables(spec: &mut SandboxSpec, address: &ProxyAddress) {
    let login = match &address.password {
        Some(password) => format!("{}:{password}@", pari_proxy::USER),
        None => String::new(),
    };
    // Some programs read these in any case, and would find the user's own proxy.
    spec.variables.retain(|name, _| {
        !PROXY_VARIABLES.iter().chain(&["all_proxy"]).any(|it| name.eq_ignore_ascii_case(it))
    });
    for name in PROXY_VARIABLES {
        spec.set(name, format!("http://{login}{}", address.socket));
    }
    for name in ["no_proxy", "NO_PROXY"] {
        spec.set(name, LOCAL.join(","));
    }
}

/// Points Java at the proxy with system properties, since it reads no proxy variable. `builds` says
/// whether the line runs Maven or Gradle.
fn add_java_proxy(spec: &mut SandboxSpec, address: &ProxyAddress, builds: bool, can_approve: bool) {
    let password = address.password.as_deref();
    // These become arguments, which a session's other lines can read in /proc. So they hold the
    // password only if it leads to nothing but the registries, which those lines have too.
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
    // Java refuses Basic logins for tunnels unless this list is empty. Gradle's wrapper needs one.
    properties.push("-Djdk.http.auth.tunneling.disabledSchemes=".to_owned());
    properties.join(" ")
}

/// Sets what the package managers need to work through the proxy, and spares needless connections.
/// `are_closed` says whether `deny package-network` is in force.
pub(crate) fn add_manager_settings(
    spec: &mut SandboxSpec,
    registries: &Registries,
    are_closed: bool,
) {
    let mut settings = [QUIET, SHORT_RETRIES].concat();
    if !has_hosts(&spec.grants) {
        settings.push(NO_AUDIT);
        if are_closed {
            settings.extend(FROM_CACHE);
        }
    }
    if !spec.grants.iter().any(opens_cargos_tokens) {
        settings.extend(registries.token_variables().map(|name| (name, TOKEN_PLACEHOLDER)));
    }
    for (name, value) in settings {
        spec.set_default(name, value);
    }
}

/// Whether the grant is the one that `cargo publish` has. A variable would hide the real token.
fn opens_cargos_tokens(grant: &Grant) -> bool {
    matches!(grant, Grant::Read(path) if path.as_path().file_stem() == Some("credentials"))
}

/// Whether the grants name any host but the machine itself.
fn has_hosts(grants: &Grants) -> bool {
    grants.iter().any(|grant| match grant {
        Grant::Net(host) => !host.is_localhost(),
        _ => matches!(grant, Grant::Network | Grant::PackageNetwork),
    })
}
