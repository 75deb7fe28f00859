//! cargo's settings and tokens in `CARGO_HOME`, and `CARGO_*`.

use std::collections::BTreeMap;

use crate::settings::{RegistryKind, Settings};
use crate::user::{User, toml_entries, toml_text, variable_part};

/// A registry under `[registries]`.
#[derive(Default)]
struct Named {
    index: String,
    source: String,
    token: Option<String>,
    is_replacement: bool,
}

pub(super) fn read(user: &User<'_>, settings: &mut Settings) {
    let home = user.path_in("CARGO_HOME", ".cargo");
    let mut named: BTreeMap<String, Named> = BTreeMap::new();
    for file in ["config.toml", "config", "credentials.toml", "credentials"] {
        let Some((source, root)) = user.read_toml(&home.join(file)) else { continue };
        for (name, table) in toml_entries(&root, "registries") {
            let registry = named.entry(variable_part(name)).or_default();
            if let Some(index) = toml_text(table, "index") {
                registry.index = index.to_owned();
                registry.source = source.clone();
            }
            if let Some(token) = toml_text(table, "token") {
                registry.token = Some(token.to_owned());
            }
        }
        for (_, table) in toml_entries(&root, "source") {
            if let Some(index) = toml_text(table, "registry") {
                add(settings, index, &source, RegistryKind::Mirror, None);
            }
            if let Some(name) = toml_text(table, "replace-with") {
                named.entry(variable_part(name)).or_default().is_replacement = true;
            }
        }
        settings.set_proxy(toml_text(&root, "http.proxy").unwrap_or_default(), &source);
        let authorities = toml_text(&root, "http.cainfo");
        settings.tls.authorities.extend(authorities.and_then(|path| user.pem_file(path)));
    }

    for (variable, rest, value) in user.variables_under("CARGO_REGISTRIES_") {
        if let Some(name) = rest.strip_suffix("_INDEX") {
            let registry = named.entry(name.to_owned()).or_default();
            registry.index = value.to_owned();
            registry.source = variable.to_owned();
        } else if let Some(name) = rest.strip_suffix("_TOKEN") {
            named.entry(name.to_owned()).or_default().token = Some(value.to_owned());
        }
    }
    settings.set_proxy(user.variable("CARGO_HTTP_PROXY").unwrap_or_default(), "CARGO_HTTP_PROXY");
    let authorities = user.variable("CARGO_HTTP_CAINFO");
    settings.tls.authorities.extend(authorities.and_then(|path| user.pem_file(path)));

    for (name, Named { index, source, token, is_replacement }) in named {
        if token.is_some() && !index.is_empty() {
            settings.token_variables.push(format!("CARGO_REGISTRIES_{name}_TOKEN"));
        }
        let kind = if is_replacement { RegistryKind::Mirror } else { RegistryKind::Extra };
        add(settings, &index, &source, kind, token);
    }
}

/// cargo sends a token as the whole header, and never to an index that it fetches with git.
fn add(
    settings: &mut Settings,
    index: &str,
    source: &str,
    kind: RegistryKind,
    token: Option<String>,
) {
    match index.strip_prefix("sparse+") {
        Some(url) => settings.add_with_login(url, source, kind, token.map(Into::into)),
        None => settings.add_with_login(index, source, RegistryKind::GitIndex, None),
    }
}
