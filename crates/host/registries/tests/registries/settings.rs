//! Each manager's settings, from the cases in `fixtures/registries/settings.txt`.

use base64::prelude::{BASE64_STANDARD, Engine};
use pari_grant::HostPattern;
use pari_proxy::Credential;
use pari_registries::Registries;
use secrecy::ExposeSecret;

use crate::Home;

const CASES: &str = include_str!("../../../../../fixtures/registries/settings.txt");

/// The `Authorization` that a request gets, with a Basic login decoded.
fn login_for(registries: &Registries, request: &str) -> String {
    let [method, host, path] = request.split(' ').collect::<Vec<_>>()[..] else { unreachable!() };
    let host: HostPattern = host.parse().unwrap();
    let Some(route) = registries.named_route(&host) else { return "no registry".to_owned() };
    let mut logins = route.credentials.iter().filter_map(|credential| match credential {
        Credential::Login(login) => login.authorization(method, path),
        Credential::Swap(_) => None,
    });
    let Some(login) = logins.next_back() else { return "no login".to_owned() };
    match login.expose_secret().strip_prefix("Basic ") {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap(),
        None => login.expose_secret().to_owned(),
    }
}

/// A case has files after `--- NAME`, variables as `$ NAME=VALUE`, and requests after `> `.
fn describe(case: &str, as_saved: fn(&str) -> String) -> String {
    let (title, body) = case.split_once('\n').unwrap();
    let mut home = Home::new();
    let mut files: Vec<(&str, String)> = Vec::new();
    let mut requests = Vec::new();
    for line in body.lines() {
        if let Some(name) = line.strip_prefix("--- ") {
            files.push((name, String::new()));
        } else if let Some((name, value)) =
            line.strip_prefix("$ ").and_then(|it| it.split_once('='))
        {
            home.set(name, value);
        } else if let Some(request) = line.strip_prefix("> ") {
            requests.push(request);
        } else if let Some((_, text)) = files.last_mut() {
            *text += &format!("{line}\n");
        }
    }
    for (name, text) in files {
        home.write(name, &as_saved(&text));
    }
    let registries = home.read();
    let mut lines = vec![format!("# {title}")];
    lines.extend(registries.describe());
    lines.extend(registries.token_variables().map(|name| format!("needs {name}")));
    lines.extend(requests.iter().map(|it| format!("{it}: {}", login_for(&registries, it))));
    lines.join("\n")
}

fn describe_all(as_saved: fn(&str) -> String) -> String {
    let cases = CASES.split("=== ").skip(1).map(|case| describe(case, as_saved));
    cases.collect::<Vec<_>>().join("\n\n")
}

#[test]
fn each_managers_settings_name_registries_and_logins() {
    insta::with_settings!({
        snapshot_path => "../../../../../fixtures/registries",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!("settings", describe_all(str::to_owned)) });
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean = describe_all(str::to_owned);
    assert_eq!(describe_all(|text| text.replace('\n', "\r\n")), clean);
    assert_eq!(describe_all(|text| format!("\u{feff}{text}")), clean);
    assert_eq!(describe_all(|text| text.replace('\n', " \t\n")), clean);
    assert_eq!(describe_all(|text| text.trim_end().to_owned()), clean);
}

#[test]
fn a_broken_file_names_nothing() {
    let described = describe_all(|text| text.replace(['=', ':'], "\0["));
    assert!(!described.contains("from ~/"), "{described}");
}
