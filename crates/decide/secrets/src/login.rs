//! The secret part of a login in a URL.

use std::net::IpAddr;
use std::ops::Range;

use crate::harmless::without_references;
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
