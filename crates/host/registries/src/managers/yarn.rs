//! The YAML settings of Yarn 2 and later, and of pnpm 11 and later.

use secrecy::SecretString;
use yaml_rust2::{Yaml, YamlLoader};

use crate::login::{basic, bearer};
use crate::settings::{RegistryKind, Settings};
use crate::user::{SettingsFile, User};

pub(super) fn read(user: &User<'_>, settings: &mut Settings) {
    if let Some(file) = user.read(&user.config_file("pnpm/config.yaml")) {
        read_pnpm(user, settings, &file);
    }
    if let Some(file) = user.read(&user.home.join(".yarnrc.yml")) {
        read_yarn(user, settings, &file);
    }
    if let Some(url) = user.variable("YARN_NPM_REGISTRY_SERVER") {
        let login = user.variable("YARN_NPM_AUTH_TOKEN").map(bearer);
        let login = login.or_else(|| user.variable("YARN_NPM_AUTH_IDENT").map(ident));
        settings.add_with_login(url, "YARN_NPM_REGISTRY_SERVER", RegistryKind::Mirror, login);
    }
}

fn read_pnpm(user: &User<'_>, settings: &mut Settings, file: &SettingsFile) {
    let root = parse(file);
    if let Some(url) = text(user, &root["registry"]) {
        settings.add(&url, &file.source, RegistryKind::Mirror);
    }
    for url in entries(&root["registries"]).filter_map(|(_, url)| text(user, url)) {
        settings.add(&url, &file.source, RegistryKind::Extra);
    }
    read_proxy(user, settings, &root, &file.source);
}

fn read_yarn(user: &User<'_>, settings: &mut Settings, file: &SettingsFile) {
    let root = parse(file);
    let source = &file.source;
    if let Some(url) = text(user, &root["npmRegistryServer"]) {
        let login = user.variable("YARN_NPM_AUTH_TOKEN").map(bearer).or_else(|| login(user, &root));
        settings.add_with_login(&url, source, RegistryKind::Mirror, login);
    }
    for (_, scope) in entries(&root["npmScopes"]) {
        if let Some(url) = text(user, &scope["npmRegistryServer"]) {
            settings.add_with_login(&url, source, RegistryKind::Extra, login(user, scope));
        }
    }
    for (url, registry) in entries(&root["npmRegistries"]) {
        let Some(url) = text(user, url) else { continue };
        let url = if url.starts_with("//") { format!("https:{url}") } else { url };
        settings.add_with_login(&url, source, RegistryKind::Extra, login(user, registry));
    }

    read_proxy(user, settings, &root, source);
    let pem = |key: &str| user.pem_file(&text(user, &root[key])?);
    settings.tls.authorities.extend(pem("httpsCaFilePath").or_else(|| pem("caFilePath")));
    settings.tls.certificate = pem("httpsCertFilePath");
    settings.tls.key = pem("httpsKeyFilePath");
    settings.tls.accepts_any_server = root["enableStrictSsl"].as_bool() == Some(false);
}

fn read_proxy(user: &User<'_>, settings: &mut Settings, root: &Yaml, source: &str) {
    for key in ["httpProxy", "httpsProxy"] {
        settings.set_proxy(&text(user, &root[key]).unwrap_or_default(), source);
    }
}

fn login(user: &User<'_>, section: &Yaml) -> Option<SecretString> {
    let token = text(user, &section["npmAuthToken"]).map(|token| bearer(&token));
    token.or_else(|| Some(ident(&text(user, &section["npmAuthIdent"])?)))
}

/// Yarn takes `user:password` as it is, or already in Base64.
fn ident(text: &str) -> SecretString {
    match text.split_once(':') {
        Some((user, password)) => basic(user, password),
        None => format!("Basic {text}").into(),
    }
}

fn parse(file: &SettingsFile) -> Yaml {
    let documents = YamlLoader::load_from_str(&file.text).unwrap_or_default();
    documents.into_iter().next().unwrap_or(Yaml::Null)
}

fn text(user: &User<'_>, value: &Yaml) -> Option<String> {
    Some(user.expand(value.as_str()?)).filter(|text| !text.is_empty())
}

fn entries(mapping: &Yaml) -> impl Iterator<Item = (&Yaml, &Yaml)> {
    mapping.as_hash().into_iter().flatten()
}
