//! The secret part of a login in a URL.

use std::net::IpAddr;
use std::ops::Range;

use crate::harmless::without_references;
use crate::names::{is_one_of, words};
use crate::scan::{find_secrets, has_token_shape, is_word, run};

/// The length of the `user:password` that `text` starts with. A password may hold `/` and `@`.
pub(crate) fn login_length(text: &[u8]) -> Option<usize> {
    let authority = &text[..run(text, |byte| byte != b'/')];
    let last_at = text.iter().rposition(|&byte| byte == b'@')?;
    // In a path such as `/@scope/name`, the `@` ends no login.
    if last_at < authority.len() || (authority.contains(&b':') && text[last_at - 1] != b'/') {
        return Some(last_at);
    }
    authority.iter().rposition(|&byte| byte == b'@')
}

/// The password of the `login` in `text`, and the user's name too if that is a token.
pub(crate) fn in_login(
    text: &[u8],
    login: Range<usize>,
    is_token: fn(&[u8]) -> bool,
) -> Vec<Range<usize>> {
    let user = login.start..login.start + run(&text[login.clone()], |byte| byte != b':');
    let password = (user.end + 1).min(login.end)..login.end;
    let mut spans = Vec::new();
    if is_token(&text[user.clone()]) {
        spans.push(user);
    }
    if !without_references(&text[password.clone()]).is_empty() {
        spans.push(password);
    }
    spans
}

/// The password in a login that is not part of a URL: Go's `user:password@tcp(host)`, Oracle's
/// `user/password@host`, and `user:password` under a name such as `ADMIN_LOGIN`.
pub(crate) fn in_bare_login(name: &[u8], value: &[u8]) -> Option<Range<usize>> {
    if value.iter().any(u8::is_ascii_whitespace) || value.windows(3).any(|it| it == b"://") {
        return None;
    }
    let has_word = |known: &[&str]| words(name).any(|word| is_one_of(word, known));
    let after_driver = value.strip_prefix(b"jdbc:oracle:thin:");
    let is_oracle = after_driver.is_some() || has_word(&["conn", "connection", "dsn", "oracle"]);
    let login = after_driver.unwrap_or(value);
    let user = &login[..run(login, is_word)];
    let separator = *login.get(user.len())?;
    if user.is_empty()
        || is_one_of(user, &["mailto", "npm", "sip"])
        || !(separator == b':' || (separator == b'/' && is_oracle))
    {
        return None;
    }
    let start = value.len() - login.len() + user.len() + 1;
    let end = match value[start..].iter().rposition(|&byte| byte == b'@') {
        Some(length) => {
            let address = &value[start + length + 1..];
            let host = address.strip_prefix(b"tcp(").unwrap_or(address);
            let host = &host[..run(host, |byte| is_word(byte) || byte == b':')];
            // A package's version and a locale's variant follow an `@` too.
            let is_address = address.first().is_some_and(u8::is_ascii_alphanumeric)
                && address.iter().any(|byte| b".:(".contains(byte))
                && !value[start..start + length].contains(&b'/');
            (is_address && !is_loopback(host)).then_some(start + length)?
        }
        None => {
            let names_login = is_one_of(words(name).last()?, &["login", "logins"])
                || (has_word(&["auth"]) && has_word(&["user", "users"]));
            names_login.then_some(value.len())?
        }
    };
    Some(start..end).filter(|span| !without_references(&value[span.clone()]).is_empty())
}

/// Whether `authority`, a host with an optional port, is this machine.
pub(crate) fn is_loopback(authority: &[u8]) -> bool {
    let Ok(authority) = str::from_utf8(authority) else { return false };
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => authority,
    };
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => host.eq_ignore_ascii_case("localhost"),
    }
}

/// What the detector finds, less the users' names in logins, and less logins for this machine.
pub(crate) fn detected(text: &[u8]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for found in find_secrets(text) {
        if !found.is_login {
            spans.push(found.span);
            continue;
        }
        let after = &text[found.span.end + 1..];
        let host = &after[..run(after, |byte| is_word(byte) || b":[]".contains(&byte))];
        if !is_loopback(host) {
            spans.extend(in_login(text, found.span, has_token_shape));
        }
    }
    spans
}
