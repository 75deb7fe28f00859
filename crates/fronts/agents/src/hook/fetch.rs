//! Holding a client's own fetch tool to `deny net`. Whether it asks about other hosts is up to it.

use std::time::SystemTime;

use pari_grant::{HostPattern, Verdict};
use pari_rules::Rule;
use pari_store::Entry;
use serde_json::Value;

use super::request::Request;
use crate::error::Error;

/// Refuses if some URL in `arguments` leads, or may lead, to a host that a rule denies.
pub(super) fn check(request: &Request<'_>, arguments: &Value) -> Result<(), Error> {
    let project = request.hook.find_project(request.host)?;
    let loaded = project.store().load(None).map_err(pari_engine::Error::from)?;
    let mut hosts = Vec::new();
    gather_hosts(arguments, &mut hosts);
    for stated in &loaded.rules {
        let Rule::DenyNet(denied) = &stated.rule else { continue };
        let tool = &request.call.tool_name;
        for host in &hosts {
            let why = match host {
                Some(host) if !denied.covers(host) => continue,
                Some(host) => format!("{tool} would reach {host}, which is denied by {stated}"),
                None => {
                    format!("pari cannot tell if this URL is denied by {stated}; write it plainly")
                }
            };
            let call = pari_secrets::mask(&format!("{tool} {arguments}")).into_owned();
            let entry = Entry::new(SystemTime::now(), project.root().into(), call, Verdict::Deny);
            // The refusal matters more than a log that cannot be written.
            let _ = project.store().log().append(Entry { rule: stated.rule.to_string(), ..entry });
            return Err(Error::Refused(why));
        }
    }
    Ok(())
}

fn gather_hosts(value: &Value, hosts: &mut Vec<Option<HostPattern>>) {
    match value {
        Value::String(text) => hosts.extend(hosts_in(text)),
        Value::Object(fields) => {
            for inner in fields.values() {
                gather_hosts(inner, hosts);
            }
        }
        _ => {}
    }
}

/// The host and port of each URL in a text, or `None` where URL parsers could disagree.
fn hosts_in(text: &str) -> Vec<Option<HostPattern>> {
    // A parser drops tabs and newlines from a URL, but in a prompt they end one. Both count.
    let joined = text.replace(['\t', '\n', '\r'], "");
    let mut hosts = Vec::new();
    for text in [text, &joined] {
        let text = text.to_ascii_lowercase();
        for (scheme, port) in [("http:", 80), ("https:", 443), ("ws:", 80), ("wss:", 443)] {
            for (start, _) in text.match_indices(scheme) {
                let rest = text[start + scheme.len()..].trim_start_matches(['/', '\\']);
                hosts.push(host_of(rest, port));
            }
        }
    }
    // Some tools take a bare host name.
    if hosts.is_empty() && !text.trim().contains(' ') {
        hosts.push(host_of(text.trim(), 443));
    }
    hosts.dedup();
    hosts
}

fn host_of(after_scheme: &str, default_port: u16) -> Option<HostPattern> {
    let ends = |c: char| c.is_ascii_whitespace() || "/\\?#".contains(c);
    let authority = after_scheme.split(ends).next()?.rsplit('@').next()?;
    // In a sentence, a URL may be followed by punctuation.
    let authority = authority.trim_end_matches(['.', ',', ';', ':', ')', '>', '"', '\'', '`']);
    if !authority.is_ascii() || authority.contains(['%', '*']) {
        return None;
    }
    let host: HostPattern = authority.replace(".:", ":").parse().ok()?;
    let port = host.port().or(default_port.to_string().parse().ok());
    Some(host.with_port(port))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_found_however_its_url_is_spelled() {
        let denied: HostPattern = "example.com".parse().unwrap();
        let is_refused =
            |text| hosts_in(text).iter().any(|it| it.as_ref().is_none_or(|it| denied.covers(it)));
        for text in [
            "https://example.com",
            "HTTP://Example.COM.:8080/a",
            "https://other.test@example.com/",
            "https:\\\\example.com\\@other.test",
            "https://exam\tple.com",
            "https://%65xample.com",
            "https://ｅxample.com",
            "Sum up (https://example.com), briefly",
            "example.com/a",
        ] {
            assert!(is_refused(text), "{text}");
        }
        for text in
            ["https://example.com.test/", "https://other.test/example.com", "See https://a.test."]
        {
            assert!(!is_refused(text), "{text}");
        }
    }
}
