//! Settings files, without their credentials.

use pari_secrets::{is_reference, is_switch, marks_secret, replace_secrets};

/// What carries over from `~/.npmrc`, besides `@scope:registry`. A proxy does not: pari sets its own.
const NPM_SETTINGS: &[&str] = &[
    "audit",
    "audit-level",
    "auto-install-peers",
    "before",
    "ca",
    "cafile",
    "engine-strict",
    "fetch-retries",
    "fetch-retry-factor",
    "fetch-retry-maxtimeout",
    "fetch-retry-mintimeout",
    "fetch-timeout",
    "fund",
    "ignore-scripts",
    "init-author-email",
    "init-author-name",
    "init-author-url",
    "init-license",
    "init-version",
    "install-strategy",
    "legacy-peer-deps",
    "lockfile-version",
    "loglevel",
    "maxsockets",
    "min-release-age",
    "minimum-release-age",
    "node-linker",
    "omit",
    "package-lock",
    "prefer-offline",
    "progress",
    "registry",
    "replace-registry-host",
    "save",
    "save-exact",
    "save-prefix",
    "shamefully-hoist",
    "strict-peer-dependencies",
    "strict-ssl",
    "update-notifier",
];

/// Only the settings that are known to be harmless.
pub(crate) fn npmrc(text: &str) -> String {
    let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']).map(str::trim);
    let setting = |line: &str| {
        let (key, value) = line.split_once('=').unwrap_or((line, "true"));
        let key = key.trim();
        let is_scope = key.starts_with('@') && key.ends_with(":registry");
        let comment = [" ;", " #", "\t;", "\t#"].iter().filter_map(|mark| value.find(mark)).min();
        let value = without_login(value[..comment.unwrap_or(value.len())].trim());
        (is_scope || NPM_SETTINGS.contains(&key.trim_end_matches("[]")))
            .then(|| format!("{key}={}\n", replace_secrets(&value, "")))
    };
    // What follows a `[section]` is not npm's.
    lines.take_while(|line| !line.starts_with('[')).filter_map(setting).collect()
}

fn without_login(value: &str) -> String {
    let host = value.split_once("://").and_then(|(scheme, rest)| {
        let at = rest.split('/').next()?.rfind('@')?;
        Some(format!("{scheme}://{}", &rest[at + 1..]))
    });
    host.unwrap_or_else(|| value.to_owned())
}

/// A script, or any other text, with each secret value emptied and its syntax kept.
pub(crate) fn any(text: &str) -> String {
    replace_secrets(text, "").into_owned()
}

/// INI, TOML, YAML or Java properties, less the settings whose name marks a secret, commented out
/// or not, and less the secrets within other values.
pub(crate) fn settings(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut clean = String::new();
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let Some(value) =
            secret_value(line, lines.peek().is_some_and(|next| indent(next) > indent(line)))
        else {
            clean.push_str(line);
            continue;
        };
        // The value may go on: in triple quotes, after a backslash, or further indented.
        if let Some(quotes) = ["\"\"\"", "'''"].into_iter().find(|q| value.matches(q).count() == 1)
        {
            lines.find(|line| line.contains(quotes));
        }
        let mut last = line;
        while let Some(next) = lines.next_if(|next| {
            last.trim_end().ends_with('\\') || (is_open(value) && indent(next) > indent(line))
        }) {
            last = next;
        }
    }
    any(&clean)
}

/// Whether a value's text is on the lines below it.
fn is_open(value: &str) -> bool {
    value.is_empty() || value.starts_with(['|', '>'])
}

fn secret_value(line: &str, next_is_indented: bool) -> Option<&str> {
    let line = line.trim_start_matches(['\u{feff}', ' ', '\t', '#', ';', '!']).trim_end();
    let is_separator = |c| matches!(c, '=' | ':' | ' ' | '\t');
    let (key, rest) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        // The key of a registry's token holds a colon: `//host/:_authToken=`.
        None if line.starts_with("//") => line.split_once(['=', ' '])?,
        None => line.split_once(is_separator)?,
    };
    let value = rest.trim_start_matches(is_separator);
    let bare = value.trim_matches(['"', '\'']).as_bytes();
    let is_given = !(is_switch(bare) || is_reference(bare))
        || (value.is_empty() && next_is_indented)
        || matches!(value, "\"\"\"" | "'''");
    // A table's header, or a key that opens one, is no setting.
    let is_table = key.starts_with('[') || value.starts_with('{');
    (is_given && !is_table && marks_secret(key.as_bytes())).then_some(value)
}

/// Maven's settings, with the elements that hold a secret emptied.
pub(crate) fn xml(text: &str) -> String {
    let (mut clean, mut rest) = (String::new(), text);
    let mut in_headers = false;
    while let Some(end) = rest.find('>') {
        let (through_tag, after) = rest.split_at(end + 1);
        clean.push_str(through_tag);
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
    any(&(clean + rest))
}
