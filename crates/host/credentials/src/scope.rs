//! Which requests get the GitHub token.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pari_git::GithubRepo;
use secrecy::SecretString;

use crate::Token;

const GIT_HOST: &str = "github.com";

/// What one approved command may use the token for. Its hooks reach the same proxy, so this is
/// all that they can do with it too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    /// The repositories whose git and LFS requests get it. `None` is all of them.
    pub repositories: Option<Vec<GithubRepo>>,
    /// Whether a push is such a request.
    pub pushes: bool,
    /// Whether the API and uploads get it too.
    pub api: bool,
}

impl Scope {
    /// The hosts at which some request gets the token, over HTTPS on port 443.
    pub fn hosts(&self) -> &'static [&'static str] {
        if self.api { &[GIT_HOST, "api.github.com", "uploads.github.com"] } else { &[GIT_HOST] }
    }

    /// The `Authorization` header for a request, if this scope covers it. `host` is the name that
    /// the connection's certificate was checked against, without a port.
    pub fn authorization(
        &self,
        token: &Token,
        host: &str,
        method: &str,
        path_and_query: &str,
    ) -> Option<SecretString> {
        let host = *self.hosts().iter().find(|known| known.eq_ignore_ascii_case(host))?;
        if host != GIT_HOST {
            // Not TRACE, which would echo the header.
            let is_usual = matches!(method, "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE");
            return (is_usual && path_and_query.starts_with('/'))
                .then(|| format!("token {}", token.expose()).into());
        }
        let repository = git_request(method, path_and_query, self.pushes)?;
        let is_covered = self.repositories.as_ref().is_none_or(|all| all.contains(&repository));
        let login = || STANDARD.encode(format!("x-access-token:{}", token.expose()));
        is_covered.then(|| format!("Basic {}", login()).into())
    }
}

/// The repository that a request is for, if it is exactly one that git or git-lfs makes.
fn git_request(method: &str, path_and_query: &str, pushes: bool) -> Option<GithubRepo> {
    let (path, query) = match path_and_query.split_once('?') {
        Some((path, query)) => (path, Some(query)),
        None => (path_and_query, None),
    };
    let names: Vec<&str> = path.split('/').collect();
    let ["", owner, name, rest @ ..] = names.as_slice() else { return None };
    let is_git = match (method, rest, query) {
        ("GET", ["info", "refs"], Some("service=git-receive-pack"))
        | ("POST", ["git-receive-pack"], None) => pushes,
        ("GET", ["info", "refs"], Some("service=git-upload-pack"))
        | ("POST", ["git-upload-pack"], None)
        | ("POST", ["info", "lfs", "objects", "batch"], None)
        | ("POST", ["info", "lfs", "locks"] | ["info", "lfs", "locks", "verify"], None)
        | ("GET", ["info", "lfs", "locks"], _) => true,
        ("POST", ["info", "lfs", "locks", id, "unlock"], None) => {
            !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
        }
        _ => false,
    };
    GithubRepo::new(owner, name).filter(|_| is_git)
}
