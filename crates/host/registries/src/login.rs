//! The user's login for a registry, and the requests that get it.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use secrecy::SecretString;

/// The last segment of an index's URL, beside which its files are kept.
const INDEX_SEGMENTS: [&str; 3] = ["simple/", "+simple/", "index/"];

/// The endings of a package's file.
const PACKAGE_ENDINGS: [&str; 7] =
    [".whl", ".metadata", ".tar.gz", ".zip", ".tgz", ".crate", "/download"];

/// The path segments under which servers keep packages' files.
const PACKAGE_SEGMENTS: [&str; 5] = ["pypi", "npm", "cargo", "crates", "+f"];

pub(crate) fn basic(user: &str, password: &str) -> SecretString {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))).into()
}

pub(crate) fn bearer(token: &str) -> SecretString {
    format!("Bearer {token}").into()
}

/// How closely a request's path belongs to the registry at `base`, or `None` if it does not.
///
/// A forge's token opens far more than its registry, so it is held to the registry's own paths. A
/// package's file counts wherever it is, because GitLab, Azure and devpi serve those from elsewhere.
pub(crate) fn closeness(base: &str, path: &str) -> Option<usize> {
    let decoded = percent_decode_str(path).decode_utf8().ok()?;
    let is_ambiguous = decoded.contains(['\\', ';', '%'])
        || decoded.split('/').any(|segment| segment == "." || segment == "..");
    if is_ambiguous {
        return None;
    }
    let parent = INDEX_SEGMENTS.iter().find_map(|segment| base.strip_suffix(segment));
    let prefix = parent.filter(|parent| parent.ends_with('/')).unwrap_or(base);
    if format!("{path}/").starts_with(prefix) {
        return Some(prefix.len());
    }
    let is_package = PACKAGE_ENDINGS.iter().any(|ending| path.ends_with(ending))
        && decoded.split('/').any(|segment| PACKAGE_SEGMENTS.contains(&segment));
    is_package.then_some(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_held_to_its_registry_and_to_packages() {
        let base = "/api/projects/1/packages/pypi/simple/";
        for path in [
            "/api/projects/1/packages/pypi/simple/six/",
            "/api/projects/1/packages/pypi/files/0/six.txt",
            "/api/projects/1/packages/pypi/@scope%2fname",
            "/api/projects/2/packages/pypi/files/0/six-1.whl",
        ] {
            assert!(closeness(base, path).is_some(), "{path}");
        }
        for path in [
            "/api/projects/1/variables",
            "/api/projects/1/repository/archive.tar.gz",
            "/api/projects/1/packages/pypi-other/",
            "/api/projects/1/packages/pypi/../../variables",
            "/api/projects/1/packages/pypi/%2e%2E/%2e./variables",
            "/api/projects/1/packages/pypi/..%2f..%2fvariables",
            "/api/projects/1/packages/pypi/%252e%252e/variables",
            "/api/projects/1/packages/pypi/..;/variables",
            "/api/projects/1/variables;/pypi/six.whl",
        ] {
            assert_eq!(closeness(base, path), None, "{path}");
        }
    }
}
