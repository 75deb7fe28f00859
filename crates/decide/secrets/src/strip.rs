//! Removing the secrets from a tool's settings file, and nothing else.
//!
//! A lost registry or `min-release-age` is a wrong result, so there is no list of known keys.

use std::borrow::Cow;

use crate::names::{is_bundler_login, is_one_of, is_reference, is_switch, marks_secret};
use crate::scan::replace_secrets;

/// Keys that hold a secret only where they stand alone, as npm's client `key` does.
const BARE_KEYS: &[&str] = &["auth", "key", "otp", "pass"];

/// Keys whose value is a secret if it has the form `user:password`, as in `.curlrc`.
const LOGIN_KEYS: &[&str] = &["user", "proxy-user", "-u", "--user", "--proxy-user"];

/// The text of the settings file `name` without its secrets. It is borrowed if there are none.
///
/// The syntax stays valid: a line that sets a secret is dropped, and where that could break the
/// file (JSON, XML, scripts) the value is emptied. A reference such as `${NPM_TOKEN}` stays.
pub fn strip_settings<'a>(name: &str, text: &'a str) -> Cow<'a, str> {
    let stripped = match text.trim_start_matches('\u{feff}').trim_start().as_bytes() {
        [b'<', ..] => empty_xml_secrets(text),
        [b'{', ..] => text.to_owned(),
        _ if is_code(name) => text.to_owned(),
        _ => drop_secret_lines(text),
    };
    let stripped = replace_secrets(&stripped, "");
    if stripped == text { Cow::Borrowed(text) } else { Cow::Owned(stripped.into_owned()) }
}

/// Whether dropping a line could break the file, as it would an `if` in a shell script.
fn is_code(name: &str) -> bool {
    const EXTENSIONS: &[&str] =
        &["bash", "fish", "gradle", "js", "json", "jsonc", "kts", "lua", "py", "rb", "sh", "zsh"];
    const NAMES: &[&str] =
        &[".env", ".envrc", ".profile", ".Rprofile", ".secrets", ".zprofile", "fish_variables"];
    let name = name.rsplit('/').next().unwrap_or(name);
    NAMES.contains(&name)
        || name.starts_with(".bash")
        || name.starts_with(".zsh")
        || name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

/// Drops each setting of an INI, TOML, YAML or Java properties file whose name marks a secret,
/// commented out or not.
fn drop_secret_lines(text: &str) -> String {
    let mut kept = String::new();
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let below = lines.peek().copied().filter(|next| indent(next) > indent(line));
        let Some(value) = secret_value(line, below) else {
            kept.push_str(line);
            continue;
        };
        // The value may go on: in triple quotes, after a backslash, or further indented.
        if let Some(quotes) = ["\"\"\"", "'''"].into_iter().find(|q| value.matches(q).count() == 1)
        {
            lines.find(|line| line.contains(quotes));
        }
        let is_block = value.is_empty() || value.starts_with(['|', '>']);
        let mut last = line;
        while let Some(next) = lines.next_if(|next| {
            last.trim_end().ends_with('\\') || (is_block && indent(next) > indent(line))
        }) {
            last = next;
        }
    }
    kept
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The value on `line`, if the line sets a secret. `below` is the next line, if it is indented more.
fn secret_value<'a>(line: &'a str, below: Option<&str>) -> Option<&'a str> {
    const SEPARATORS: [char; 4] = ['=', ':', ' ', '\t'];
    let line = line.trim_start_matches(['\u{feff}', ' ', '\t', '#', ';', '!', ':']).trim_end();
    let (key, rest) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        // npm puts a registry or a scope before the name: `//host/:_authToken=`, `@corp:registry=`.
        None if line.starts_with("//") || line.starts_with('@') => line.split_once(['=', ' '])?,
        None => line.split_once(SEPARATORS)?,
    };
    let name = key.rsplit(':').next().unwrap_or(key).as_bytes();
    let value = rest.trim_start_matches(SEPARATORS);
    let bare = value.trim_matches(['"', '\'']).as_bytes();

    // A table's header, or a key that opens a table or a YAML mapping, is no setting.
    let opens_mapping =
        below.is_some_and(|next| next.contains(": ") || next.trim_end().ends_with(':'));
    if key.starts_with('[') || value.starts_with('{') || (value.is_empty() && opens_mapping) {
        return None;
    }
    let is_given = !(is_switch(bare) || is_reference(bare))
        || (value.is_empty() && below.is_some())
        || matches!(value, "\"\"\"" | "'''");
    let is_secret = marks_secret(name)
        || is_one_of(name, BARE_KEYS)
        || is_bundler_login(name, bare)
        || (is_one_of(name, LOGIN_KEYS) && bare.contains(&b':'));
    (is_given && is_secret).then_some(value)
}

/// Empties the elements (Maven) and `<add key value>` pairs (NuGet) that hold a secret.
fn empty_xml_secrets(text: &str) -> String {
    let mut clean = String::new();
    let mut rest = text;
    let mut in_headers = false;
    while let Some(end) = rest.find('>') {
        let (through_tag, after) = rest.split_at(end + 1);
        clean.push_str(&empty_value_attribute(through_tag).unwrap_or(through_tag.to_owned()));
        rest = after;
        let tag = through_tag[..end].rsplit('<').next().unwrap_or_default();
        let name = tag.split_whitespace().next().unwrap_or_default();
        in_headers = name == "httpHeaders" || (in_headers && name != "/httpHeaders");
        let marked = marks_secret(name.as_bytes()) || (in_headers && name == "value");
        if marked && !name.starts_with('/') && !tag.ends_with('/') {
            let content = &rest[..rest.find(&format!("</{name}")).unwrap_or(0)];
            let value = content.trim().as_bytes();
            let has_children = value.starts_with(b"<") && !value.starts_with(b"<!");
            if !(has_children || is_switch(value) || is_reference(value)) {
                rest = &rest[content.len()..];
            }
        }
    }
    clean + rest
}

/// A tag with its `value` attribute emptied, if its `key` attribute marks a secret.
fn empty_value_attribute(tag: &str) -> Option<String> {
    let (key, _) = tag.split_once("key=\"")?.1.split_once('"')?;
    let (before, value) = tag.split_once("value=\"")?;
    let (_, after) = value.split_once('"')?;
    if !marks_secret(key.as_bytes()) {
        return None;
    }
    Some(format!("{before}value=\"\"{after}"))
}
