//! pip's settings: `pip.conf` in its several places, and `PIP_*`.

use std::path::PathBuf;

use crate::ini::python_entries;
use crate::settings::{RegistryKind, Settings};
use crate::user::User;

pub(super) fn read(user: &User<'_>, settings: &mut Settings) {
    for file in files(user).iter().filter_map(|path| user.read(path)) {
        for (key, value) in python_entries(&file.text) {
            apply(user, settings, &key, &value, &file.source);
        }
    }
    for (name, key, value) in user.variables_under("PIP_") {
        apply(user, settings, key, value, name);
    }
}

/// The files that pip reads, from the weakest to the strongest.
fn files(user: &User<'_>) -> Vec<PathBuf> {
    let named = user.variable("PIP_CONFIG_FILE");
    if named == Some("/dev/null") {
        return Vec::new();
    }
    let shared = std::env::split_paths(user.variable("XDG_CONFIG_DIRS").unwrap_or("/etc/xdg"));
    let mut files: Vec<_> = shared.map(|folder| folder.join("pip/pip.conf")).collect();
    files.push("/etc/pip.conf".into());
    files.push(user.home.join(".pip/pip.conf"));
    files.push(user.config_file("pip/pip.conf"));
    files.extend(named.map(|path| user.path(path)));
    files
}

fn apply(user: &User<'_>, settings: &mut Settings, key: &str, value: &str, source: &str) {
    let value = value.trim();
    match key.to_ascii_lowercase().replace('_', "-").trim_start_matches("--") {
        "index-url" | "pypi-url" => {
            settings.add(value, source, RegistryKind::Mirror);
        }
        "extra-index-url" | "find-links" => {
            for url in value.split_whitespace() {
                settings.add(url, source, RegistryKind::Extra);
            }
        }
        "trusted-host" => {
            for host in value.split_whitespace() {
                settings.skip_verification(host);
            }
        }
        "proxy" => settings.set_proxy(value, source),
        "cert" => settings.tls.authorities.extend(user.pem_file(value)),
        "client-cert" => settings.tls.certificate = user.pem_file(value),
        _ => {}
    }
}
