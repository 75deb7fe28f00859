//! Poetry's settings. A source that only `pyproject.toml` names is the project's, and is not here.

use std::collections::BTreeMap;

use toml::Value;

use crate::login::basic;
use crate::settings::{RegistryKind, Settings};
use crate::user::{User, toml_entries, variable_part};

/// Each value with its source, under the name that its variable has after `POETRY_`.
type Values = BTreeMap<String, (String, String)>;

pub(super) fn read(user: &User<'_>, settings: &mut Settings) {
    let values = values(user);
    let value = |key: String| values.get(&key).map(|(value, _)| value.as_str());
    for (key, (url, source)) in &values {
        let name = key.strip_prefix("REPOSITORIES_").and_then(|rest| rest.strip_suffix("_URL"));
        let Some(name) = name else { continue };
        let Some(registry) = settings.add(url, source, RegistryKind::Extra) else { continue };
        if let Some(password) = value(format!("HTTP_BASIC_{name}_PASSWORD")) {
            let username = value(format!("HTTP_BASIC_{name}_USERNAME")).unwrap_or_default();
            registry.login = Some(basic(username, password));
        }
        let authority = value(format!("CERTIFICATES_{name}_CERT"));
        registry.tls.accepts_any_server = authority == Some("false");
        registry.tls.authorities.extend(authority.and_then(|path| user.pem_file(path)));
        let certificate = value(format!("CERTIFICATES_{name}_CLIENT_CERT"));
        registry.tls.certificate = certificate.and_then(|path| user.pem_file(path));
    }
}

fn values(user: &User<'_>) -> Values {
    let folder = match user.variable("POETRY_CONFIG_DIR") {
        Some(folder) => user.path(folder),
        None => user.config_file("pypoetry"),
    };
    let mut values = Values::new();
    for file in ["config.toml", "auth.toml"] {
        let Some((source, root)) = user.read_toml(&folder.join(file)) else { continue };
        for section in ["repositories", "http-basic", "certificates"] {
            for (name, table) in toml_entries(&root, section) {
                for (field, value) in table.as_table().into_iter().flatten() {
                    let text = match value {
                        Value::String(text) => text.clone(),
                        other => other.to_string(),
                    };
                    let key = variable_part(&format!("{section}.{name}.{field}"));
                    values.insert(key, (text, source.clone()));
                }
            }
        }
    }
    for (name, key, value) in user.variables_under("POETRY_") {
        values.insert(key.to_owned(), (value.to_owned(), name.to_owned()));
    }
    values
}
