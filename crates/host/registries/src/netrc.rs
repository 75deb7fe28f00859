//! Logins in `~/.netrc`, which pip, uv and Poetry all read.

use pari_grant::HostPattern;
use secrecy::SecretString;

use crate::login::basic;

/// The `Authorization` for each `machine`. A `default` entry is not used: it would go to any host.
pub(crate) fn logins(text: &str) -> Vec<(HostPattern, SecretString)> {
    let mut machines: Vec<Machine> = Vec::new();
    let mut words = words(text).into_iter();
    while let Some(keyword) = words.next() {
        match (keyword.to_ascii_lowercase().as_str(), machines.last_mut()) {
            ("machine", _) => {
                let host = words.next().and_then(|name| name.parse().ok());
                machines.push(Machine { host, ..Machine::default() });
            }
            ("default", _) => machines.push(Machine::default()),
            ("login" | "user", Some(machine)) => machine.login = words.next().unwrap_or_default(),
            ("password", Some(machine)) => machine.password = words.next().unwrap_or_default(),
            _ => {}
        }
    }
    machines.into_iter().filter_map(|it| Some((it.host?, basic(&it.login, &it.password)))).collect()
}

#[derive(Default)]
struct Machine {
    host: Option<HostPattern>,
    login: String,
    password: String,
}

/// Splits at white space. A word may be in double quotes, and a backslash escapes one character.
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let mut characters = line.chars();
        while let Some(first) = characters.find(|c| !c.is_whitespace()) {
            let is_quoted = first == '"';
            let mut word = if is_quoted { String::new() } else { first.to_string() };
            while let Some(character) = characters.next() {
                match character {
                    '"' if is_quoted => break,
                    _ if character.is_whitespace() && !is_quoted => break,
                    '\\' => word.extend(characters.next()),
                    _ => word.push(character),
                }
            }
            words.push(word);
        }
    }
    words
}
