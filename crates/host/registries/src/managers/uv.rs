//! uv's settings: `uv.toml`, `UV_*`, and the logins that `uv auth login` saves.

use secrecy::SecretString;
use toml::Value;

use crate::login::basic;
use crate::settings::{RegistryKind, Settings};
use crate::user::{User, toml_items, toml_text, variable_part};

const INDEX_KEYS: [(&str, RegistryKind); 3] = [
    ("index-url", RegistryKind::Mirror),
    ("extra-index-url", RegistryKind::Extra),
    ("find-links", RegistryKind::Extra),
];

const INDEX_VARIABLES: [(&str, RegistryKind); 5] = [
    ("UV_INDEX_URL", RegistryKind::Mirror),
    ("UV_DEFAULT_INDEX", RegistryKind::Mirror),
    ("UV_EXTRA_INDEX_URL", RegistryKind::Extra),
    ("UV_FIND_LINKS", RegistryKind::Extra),
    ("UV_INDEX", RegistryKind::Extra),
];

pub(super) fn read(user: &User<'_>, settings: &mut Settings) {
    let saved =
        user.path_in("XDG_DATA_HOME", ".local/share").join("uv/credentials/credentials.toml");
    if let Some((source, root)) = user.read_toml(&saved) {
        for entry in toml_items(&root, "credential") {
            let field = |key| toml_text(entry, key).unwrap_or_default();
            let login = Some(basic(field("username"), field("password")));
            settings.add_with_login(field("service"), &source, RegistryKind::Extra, login);
        }
    }
    let mut files = vec!["/etc/uv/uv.toml".into(), user.config_file("uv/uv.toml")];
    files.extend(user.variable("UV_CONFIG_FILE").map(|path| user.path(path)));
    for (source, root) in files.iter().filter_map(|path| user.read_toml(path)) {
        for section in [&root].into_iter().chain(root.get("pip")) {
            read_section(user, settings, section, &source);
        }
    }
    read_variables(user, settings);
}

fn read_section(user: &User<'_>, settings: &mut Settings, section: &Value, source: &str) {
    for (key, kind) in INDEX_KEYS {
        for url in toml_items(section, key).iter().filter_map(Value::as_str) {
            settings.add(url, source, kind);
        }
    }
    for index in toml_items(section, "index") {
        let is_default = index.get("default").and_then(Value::as_bool) == Some(true);
        let kind = if is_default { RegistryKind::Mirror } else { RegistryKind::Extra };
        let login = toml_text(index, "name").and_then(|name| named_login(user, name));
        settings.add_with_login(toml_text(index, "url").unwrap_or_default(), source, kind, login);
    }
    for host in toml_items(section, "allow-insecure-host").iter().filter_map(Value::as_str) {
        settings.skip_verification(host);
    }
    for key in ["http-proxy", "https-proxy"] {
        settings.set_proxy(toml_text(section, key).unwrap_or_default(), source);
    }
}

fn read_variables(user: &User<'_>, settings: &mut Settings) {
    for (variable, kind) in INDEX_VARIABLES {
        let value = user.variable(variable).unwrap_or_default();
        // `UV_FIND_LINKS` is a list with commas, and the others with spaces.
        let is_separator = |c: char| c.is_whitespace() || (c == ',' && variable == "UV_FIND_LINKS");
        for index in value.split(is_separator) {
            match index.split_once('=').filter(|(name, _)| !name.contains(':')) {
                Some((name, url)) => {
                    settings.add_with_login(url, variable, kind, named_login(user, name));
                }
                None => settings.add_with_login(index, variable, kind, None),
            }
        }
    }
    for host in user.variable("UV_INSECURE_HOST").unwrap_or_default().split_whitespace() {
        settings.skip_verification(host);
    }
    if let Some(path) = user.variable("SSL_CLIENT_CERT") {
        settings.tls.certificate = user.pem_file(path);
    }
}

fn named_login(user: &User<'_>, index: &str) -> Option<SecretString> {
    let prefix = format!("UV_INDEX_{}", variable_part(index));
    let name = user.variable(&format!("{prefix}_USERNAME"));
    let password = user.variable(&format!("{prefix}_PASSWORD"));
    name.or(password)?;
    Some(basic(name.unwrap_or_default(), password.unwrap_or_default()))
}
