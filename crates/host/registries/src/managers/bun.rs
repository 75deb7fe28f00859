//! bun's own settings, `.bunfig.toml`.

use pari_proxy::Pem;
use toml::Value;

use crate::login::{basic, bearer};
use crate::settings::{RegistryKind, Settings};
use crate::user::{User, toml_entries, toml_items, toml_text};

pub(super) fn read(user: &User<'_>, settings: &mut Settings) {
    for path in [user.home.join(".bunfig.toml"), user.config_file(".bunfig.toml")] {
        let Some((source, root)) = user.read_toml(&path) else { continue };
        let Some(install) = root.get("install") else { continue };
        if let Some(registry) = install.get("registry") {
            add(user, settings, registry, &source, RegistryKind::Mirror);
        }
        for (_, registry) in toml_entries(install, "scopes") {
            add(user, settings, registry, &source, RegistryKind::Extra);
        }
        let inline = toml_items(install, "ca").iter().filter_map(Value::as_str);
        let authorities = &mut settings.tls.authorities;
        authorities.extend(inline.map(|text| Pem::Text(text.to_owned())));
        authorities.extend(toml_text(install, "cafile").and_then(|path| user.pem_file(path)));
    }
}

/// A registry is a URL, or a table with its URL and login. A value `$NAME` is that variable's.
fn add(user: &User<'_>, settings: &mut Settings, value: &Value, source: &str, kind: RegistryKind) {
    let expanded = |value: Option<&Value>| {
        let text = value?.as_str()?;
        text.strip_prefix('$').map_or(Some(text), |name| user.variable(name)).map(str::to_owned)
    };
    let Some(url) = expanded(value.get("url").or(Some(value))) else { return };
    let token = expanded(value.get("token")).map(|token| bearer(&token));
    let password = expanded(value.get("username")).zip(expanded(value.get("password")));
    let login = token.or(password.map(|(name, password)| basic(&name, &password)));
    settings.add_with_login(&url, source, kind, login);
}
