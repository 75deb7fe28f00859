//! One git setting without its credential.

use pari_git::Setting;
use pari_secrets::{is_reference, is_switch, marks_secret, replace_secrets};

/// The setting without its credential, or nothing if it is one.
pub(crate) fn redact_setting(setting: &Setting) -> Option<Setting> {
    let (section, _, name) = setting.parts();
    let value = setting.text();
    let is_literal = !is_switch(value.as_bytes()) && !is_reference(value.as_bytes());
    let is_credential = match (section, name) {
        (_, "auth" | "extraheader" | "key" | "pass" | "pat" | "smtppass") => true,
        // A command that prints a login: no pattern finds every way to write one.
        ("credential", "helper") => {
            (value.contains("echo") || value.contains("printf")) && !value.contains('$')
        }
        ("alias", _) => false,
        _ => marks_secret(name.as_bytes()),
    };
    let stripped = replace_secrets(value, "");
    // Half of a command would do something else, but a URL is whole without its login.
    let is_broken = stripped != value && value.contains(char::is_whitespace);
    if (is_credential && is_literal) || is_broken {
        return None;
    }
    Some(Setting {
        key: replace_secrets(&setting.key, "").into_owned(),
        value: setting.value.as_ref().map(|_| stripped.into_owned()),
        span: setting.span.clone(),
    })
}
