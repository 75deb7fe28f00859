//! Telling a download from a request that could send something.

use hyper::body::Body;
use hyper::header::HeaderMap;
use hyper::{Method, Request};

/// The request headers that a download keeps. Any other could be a login, or change the method.
const KEPT_HEADERS: [&str; 14] = [
    "accept",
    "accept-encoding",
    "cache-control",
    "git-protocol",
    "host",
    "if-match",
    "if-modified-since",
    "if-none-match",
    "if-range",
    "npm-command",
    "pragma",
    "range",
    "user-agent",
    "x-github-api-version",
];

/// The headers that describe the body of a `POST` that passes.
const BODY_HEADERS: [&str; 4] =
    ["content-encoding", "content-length", "content-type", "transfer-encoding"];

/// Whether the request only reads. `posts` is the list of [`Passes::Downloads`](crate::Passes).
pub(crate) fn is_download(request: &Request<impl Body>, posts: &[String]) -> bool {
    match *request.method() {
        Method::GET | Method::HEAD => request.body().is_end_stream(),
        Method::POST => {
            let uri = request.uri();
            uri.query().is_none() && posts.iter().any(|pattern| path_matches(pattern, uri.path()))
        }
        _ => false,
    }
}

/// Removes the headers that a download does not need.
pub(crate) fn keep_download_headers(headers: &mut HeaderMap, method: &Method) {
    let is_kept = |name: &str| {
        KEPT_HEADERS.contains(&name) || (method == Method::POST && BODY_HEADERS.contains(&name))
    };
    let dropped: Vec<_> = headers.keys().filter(|name| !is_kept(name.as_str())).cloned().collect();
    for name in dropped {
        headers.remove(name);
    }
}

fn path_matches(pattern: &str, path: &str) -> bool {
    let mut segments = path.split('/');
    let all_match = pattern.split('/').all(|expected| match segments.next() {
        Some(segment) if expected == "*" => is_plain_name(segment),
        Some(segment) => segment == expected,
        None => false,
    });
    all_match && segments.next().is_none()
}

/// Whether no server could read this segment as anything but one name.
fn is_plain_name(segment: &str) -> bool {
    !matches!(segment, "" | "." | "..")
        && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_is_one_plain_name() {
        let pattern = "/*/*/git-upload-pack";
        assert!(path_matches(pattern, "/me/app.git/git-upload-pack"));
        for path in [
            "/me/git-upload-pack",
            "/me/app/git-upload-pack/",
            "/me/app/issues/git-upload-pack",
            "/me/../git-upload-pack",
            "/me/a%2Fb/git-upload-pack",
            "/me/a;b/git-upload-pack",
            "//app/git-upload-pack",
        ] {
            assert!(!path_matches(pattern, path), "{path}");
        }
    }
}
