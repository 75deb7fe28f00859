//! npm's settings, which pnpm, Yarn 1, bun and Corepack read too or spell in their own ways.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use pari_proxy::{Pem, TlsSettings};
use secrecy::SecretString;

use crate::ini::{npm_entries, npm_value};
use crate::login::{basic, bearer};
use crate::settings::{RegistryKind, Settings};
use crate::url::RegistryUrl;
use crate::user::User;

/// The variables that name a registry for one manager, each with the one that holds its token.
const REGISTRY_VARIABLES: [(&str, &str); 3] = [
    ("BUN_CONFIG_REGISTRY", "BUN_CONFIG_TOKEN"),
    ("COREPACK_NPM_REGISTRY", "COREPACK_NPM_TOKEN"),
    ("YARN_REGISTRY", "YARN_AUTH_TOKEN"),
];

struct Entry {
    key: String,
    value: String,
    source: String,
}

/// The settings that start with one `//host/path/:`.
#[derive(Default)]
struct Scoped<'a> {
    source: &'a str,
    fields: BTreeMap<&'a str, &'a str>,
}

pub(super) fn read(user: &User<'_>, settings: &mut Settings) {
    for (name, token) in REGISTRY_VARIABLES {
        if let Some(url) = user.variable(name) {
            let login = user.variable(token).map(bearer);
            settings.add_with_login(url, name, RegistryKind::Mirror, login);
        }
    }
    let entries = entries(user);
    let mut scoped: BTreeMap<&str, Scoped<'_>> = BTreeMap::new();
    let mut unscoped = Scoped::default();
    let mut mirror = None;
    for Entry { key, value, source } in &entries {
        if key.starts_with("//")
            && let Some((prefix, field)) = key.rsplit_once(':')
        {
            let registry = scoped.entry(prefix).or_default();
            registry.source = source;
            registry.fields.insert(field, value);
            continue;
        }
        match key.as_str() {
            "registry" => {
                mirror = settings.add(value, source, RegistryKind::Mirror).map(|it| it.url.clone());
            }
            _ if key.starts_with('@') && key.ends_with(":registry") => {
                settings.add(value, source, RegistryKind::Extra);
            }
            "proxy" | "https-proxy" => settings.set_proxy(value, source),
            "strict-ssl" => settings.tls.accepts_any_server = value == "false",
            "cafile" => settings.tls.authorities.extend(user.pem_file(value)),
            "ca" | "ca[]" => settings.tls.authorities.extend(inline_pem(value)),
            "cert" => settings.tls.certificate = inline_pem(value),
            "key" => settings.tls.key = inline_pem(value),
            _ => {
                unscoped.source = source;
                unscoped.fields.insert(key, value);
            }
        }
    }
    // Older managers send a login without a prefix to the main registry.
    if let Some(mirror) = mirror
        && let Some(login) = unscoped.login()
    {
        let url = mirror.to_string();
        settings.add_with_login(&url, unscoped.source, RegistryKind::Extra, Some(login));
    }
    for (prefix, fields) in scoped {
        add_scoped(user, settings, prefix, &fields);
    }
}

/// The prefix has no scheme. It means plain HTTP only if a registry's URL says so.
fn add_scoped(user: &User<'_>, settings: &mut Settings, prefix: &str, scoped: &Scoped<'_>) {
    let is_plain = RegistryUrl::parse(&format!("http:{prefix}")).is_some_and(|(plain, _)| {
        let mut urls = settings.registries.iter().map(|registry| &registry.url);
        urls.any(|url| !url.is_tls && (url.is_within(&plain) || plain.is_within(url)))
    });
    let url = format!("{}:{prefix}", if is_plain { "http" } else { "https" });
    let Some(registry) = settings.add(&url, scoped.source, RegistryKind::Extra) else { return };
    let file = |field: &str| user.pem_file(scoped.fields.get(field)?);
    registry.login = scoped.login();
    registry.tls = TlsSettings {
        authorities: file("cafile").into_iter().collect(),
        certificate: file("certfile"),
        key: file("keyfile"),
        accepts_any_server: false,
    };
}

impl Scoped<'_> {
    fn login(&self) -> Option<SecretString> {
        let field = |wanted: &str| {
            let found = self.fields.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
            found.map(|(_, value)| *value).filter(|value| !value.is_empty())
        };
        if let Some(token) = field("_authToken") {
            return Some(bearer(token));
        }
        if let Some(encoded) = field("_auth") {
            return Some(format!("Basic {encoded}").into());
        }
        let password = BASE64_STANDARD.decode(field("_password")?).ok()?;
        Some(basic(field("username")?, &String::from_utf8_lossy(&password)))
    }
}

fn inline_pem(value: &str) -> Option<Pem> {
    value.contains("-----BEGIN").then(|| Pem::Text(value.replace("\\n", "\n")))
}

/// Every entry, from the weakest source to the strongest.
fn entries(user: &User<'_>) -> Vec<Entry> {
    let mut variables = Vec::new();
    for prefix in ["pnpm_config_", "npm_config_"] {
        for (name, rest, value) in user.variables_under(prefix) {
            let key = key_in_variable(rest);
            variables.push(Entry { key, value: value.to_owned(), source: name.to_owned() });
        }
    }
    let named_file = |key: &str| {
        variables.iter().rfind(|entry| entry.key == key).map(|entry| user.path(&entry.value))
    };
    let files = [
        Some("/etc/npmrc".into()),
        named_file("globalconfig").or_else(|| global_file(user)),
        Some(user.config_file("pnpm/rc")),
        Some(user.config_file("pnpm/auth.ini")),
        Some(named_file("userconfig").unwrap_or_else(|| user.home.join(".npmrc"))),
    ];

    let mut entries = Vec::new();
    if let Some(file) = user.read(&user.home.join(".yarnrc")) {
        for line in file.text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            let Some((key, value)) = line.split_once([' ', '\t']) else { continue };
            let source = file.source.clone();
            entries.push(Entry { key: npm_value(key), value: npm_value(value), source });
        }
    }
    for file in files.iter().flatten().filter_map(|path| user.read(path)) {
        for (key, value) in npm_entries(&file.text) {
            let source = file.source.clone();
            entries.push(Entry { key: user.expand(&key), value: user.expand(&value), source });
        }
    }
    entries.extend(variables);
    entries
}

/// npm reads `npm_config_HTTPS_PROXY` as `https-proxy`, and keeps a registry's prefix as it is.
fn key_in_variable(name: &str) -> String {
    if name.starts_with(['/', '_']) {
        return name.to_owned();
    }
    name.to_ascii_lowercase().replace('_', "-")
}

/// `etc/npmrc` in the prefix where Node is installed.
fn global_file(user: &User<'_>) -> Option<PathBuf> {
    let mut folders = std::env::split_paths(user.variable("PATH")?);
    let node = folders.find(|folder| folder.join("node").exists())?.join("node");
    Some(node.canonicalize().ok()?.parent()?.parent()?.join("etc/npmrc"))
}
