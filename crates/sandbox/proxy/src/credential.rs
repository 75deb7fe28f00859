//! Putting a credential into a request, outside the sandbox.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use base64::prelude::Engine;
use hyper::header::{AUTHORIZATION, HOST, HeaderMap, HeaderValue, InvalidHeaderValue};
use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use secrecy::{ExposeSecret, SecretString};

/// Everything but the characters that RFC 3986 calls unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A secret that the proxy puts into a host's requests, so that no sandbox has to hold it.
#[derive(Clone, Debug)]
pub enum Credential {
    /// A login that replaces the client's `Authorization` header.
    Login(Login),
    /// A secret that replaces its placeholder.
    Swap(Swap),
}

type Authorization = dyn Fn(&str, &str) -> Option<SecretString> + Send + Sync;

/// A login for some of a host's requests.
#[derive(Clone)]
pub struct Login {
    authorization: Arc<Authorization>,
    plain_http: bool,
}

impl Login {
    /// `authorization` maps a method, and a path with its query, to the header's whole value, or to
    /// `None` for a request that this login is not for. It must not block. The path is the
    /// client's own, byte for byte as the server gets it, so it may hold `..` and escapes.
    pub fn new(
        authorization: impl Fn(&str, &str) -> Option<SecretString> + Send + Sync + 'static,
    ) -> Self {
        Self { authorization: Arc::new(authorization), plain_http: false }
    }

    /// The header's value for a request, if this login is for it.
    pub fn authorization(&self, method: &str, path_and_query: &str) -> Option<SecretString> {
        (self.authorization)(method, path_and_query)
    }

    /// Sends the login without TLS too, for a server that the user's settings name with `http://`.
    pub fn over_plain_http(self) -> Self {
        Self { plain_http: true, ..self }
    }
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").field("plain_http", &self.plain_http).finish_non_exhaustive()
    }
}

/// A secret whose placeholder is replaced in headers, in Basic logins and in the query, over HTTPS.
#[derive(Clone, Debug)]
pub struct Swap {
    /// What the secret is called in [`Outcome::SecretUsed`](crate::Outcome::SecretUsed).
    pub name: String,
    /// The text that the sandbox has.
    pub placeholder: String,
    /// The text that the server gets.
    pub value: SecretString,
}

/// The parts of a request that a credential can go into.
pub(crate) struct RequestHead<'a> {
    pub(crate) is_tls: bool,
    pub(crate) method: &'a str,
    /// The path with its query.
    pub(crate) target: &'a mut String,
    pub(crate) headers: &'a mut HeaderMap,
}

impl Credential {
    /// Puts the credential into a request that it is for, and returns whether it did.
    pub(crate) fn apply(&self, head: &mut RequestHead<'_>) -> Result<bool, InvalidHeaderValue> {
        // The answer to these methods is the request itself.
        if ["TRACE", "TRACK"].iter().any(|echo| head.method.eq_ignore_ascii_case(echo)) {
            return Ok(false);
        }
        match self {
            Self::Login(login) if head.is_tls || login.plain_http => {
                let Some(value) = login.authorization(head.method, head.target) else {
                    return Ok(false);
                };
                head.headers.insert(AUTHORIZATION, value.expose_secret().parse()?);
                Ok(true)
            }
            Self::Swap(swap) if head.is_tls => swap.apply(head),
            Self::Login(_) | Self::Swap(_) => Ok(false),
        }
    }
}

impl Swap {
    fn apply(&self, head: &mut RequestHead<'_>) -> Result<bool, InvalidHeaderValue> {
        let mut is_used = false;
        for (name, value) in head.headers.iter_mut() {
            if name == HOST {
                continue;
            }
            let text = value.as_bytes();
            if let Some(swapped) = self.in_basic_login(text).or_else(|| self.in_text(text)) {
                *value = HeaderValue::from_bytes(&swapped)?;
                is_used = true;
            }
        }
        if let Some(swapped) = self.in_query(head.target) {
            *head.target = swapped;
            is_used = true;
        }
        Ok(is_used)
    }

    fn in_text(&self, text: &[u8]) -> Option<Vec<u8>> {
        replace(text, self.placeholder.as_bytes(), self.value.expose_secret().as_bytes())
    }

    fn in_basic_login(&self, header: &[u8]) -> Option<Vec<u8>> {
        let (scheme, encoded) = str::from_utf8(header).ok()?.split_once(' ')?;
        if !scheme.eq_ignore_ascii_case("basic") {
            return None;
        }
        let login = STANDARD_NO_PAD.decode(encoded.trim().trim_end_matches('=')).ok()?;
        Some(format!("{scheme} {}", STANDARD.encode(self.in_text(&login)?)).into())
    }

    /// Clients differ in what they escape, so each parameter's value is decoded first.
    fn in_query(&self, target: &str) -> Option<String> {
        let (path, query) = target.split_once('?')?;
        let mut parameters: Vec<Cow<'_, str>> = Vec::new();
        for parameter in query.split('&') {
            let (name, value) = parameter.split_at(parameter.find('=').map_or(0, |at| at + 1));
            let decoded: Vec<u8> = percent_decode_str(value).collect();
            parameters.push(match self.in_text(&decoded) {
                Some(swapped) => format!("{name}{}", percent_encode(&swapped, ESCAPED)).into(),
                None => parameter.into(),
            });
        }
        let is_changed = parameters.iter().any(|parameter| matches!(parameter, Cow::Owned(_)));
        is_changed.then(|| format!("{path}?{}", parameters.join("&")))
    }

    /// Puts the placeholder back into a response's headers. A redirect often repeats the query,
    /// as it was sent or escaped once more inside a parameter.
    pub(crate) fn undo_in(&self, headers: &mut HeaderMap) {
        let mut value = self.value.expose_secret().to_owned();
        let mut placeholder = self.placeholder.clone();
        for _escapes in 0..3 {
            for header in headers.values_mut() {
                let restored = replace(header.as_bytes(), value.as_bytes(), placeholder.as_bytes());
                if let Some(restored) = restored {
                    *header =
                        HeaderValue::from_bytes(&restored).unwrap_or(HeaderValue::from_static(""));
                }
            }
            value = percent_encode(value.as_bytes(), ESCAPED).to_string();
            placeholder = percent_encode(placeholder.as_bytes(), ESCAPED).to_string();
        }
    }
}

/// `text` with each `from` replaced by `to`, or `None` if it holds none.
pub(crate) fn replace(text: &[u8], from: &[u8], to: &[u8]) -> Option<Vec<u8>> {
    if from.is_empty() {
        return None;
    }
    let mut replaced = Vec::new();
    let mut copied = 0;
    for start in memmem::find_iter(text, from) {
        replaced.extend_from_slice(&text[copied..start]);
        replaced.extend_from_slice(to);
        copied = start + from.len();
    }
    if copied == 0 {
        return None;
    }
    replaced.extend_from_slice(&text[copied..]);
    Some(replaced)
}
