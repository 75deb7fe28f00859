//! Which of a forge's requests get the user's login.

/// What one approved command may use a login for at one host. Its hooks reach the same proxy, so
/// this is all that they can do with it too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    /// The paths of the repositories whose git and LFS requests get it. `None` is all of them.
    pub repositories: Option<Vec<String>>,
    /// Whether a push is such a request.
    pub pushes: bool,
}

impl Scope {
    /// Whether this is exactly a request that git or git-lfs makes for one of the repositories.
    pub fn covers(&self, method: &str, path_and_query: &str) -> bool {
        let Some(repository) = self.repository_of(method, path_and_query) else { return false };
        match &self.repositories {
            Some(covered) => covered.iter().any(|it| {
                bare_name(it.trim_matches('/')).eq_ignore_ascii_case(bare_name(repository))
            }),
            None => repository.split('/').all(is_plain_name),
        }
    }

    /// The repository that a request is for, without a leading slash.
    fn repository_of<'a>(&self, method: &str, path_and_query: &'a str) -> Option<&'a str> {
        let (path, query) = match path_and_query.strip_prefix('/')?.split_once('?') {
            Some((path, query)) => (path, Some(query)),
            None => (&path_and_query[1..], None),
        };
        if let Some((repository, rest)) =
            path.split_once("/info/lfs/").or(path.split_once("/gitlab-lfs/"))
        {
            return self.is_lfs_request(method, rest, query).then_some(repository);
        }
        match (method, query) {
            ("GET", Some("service=git-upload-pack")) => path.strip_suffix("/info/refs"),
            ("GET", Some("service=git-receive-pack")) if self.pushes => {
                path.strip_suffix("/info/refs")
            }
            ("POST", None) => path
                .strip_suffix("/git-upload-pack")
                .or(path.strip_suffix("/git-receive-pack").filter(|_| self.pushes)),
            _ => None,
        }
    }

    fn is_lfs_request(&self, method: &str, path: &str, query: Option<&str>) -> bool {
        let is_id =
            |id: &str| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        match (method, &path.split('/').collect::<Vec<_>>()[..], query) {
            ("POST", ["objects", "batch"] | ["verify"] | ["locks"] | ["locks", "verify"], None)
            | ("GET", ["locks"], _) => true,
            ("POST", ["locks", id, "unlock"], None) | ("GET", ["objects", id], None) => is_id(id),
            ("PUT", ["objects", id, size], None) => self.pushes && is_id(id) && is_id(size),
            _ => false,
        }
    }
}

fn bare_name(repository: &str) -> &str {
    repository.strip_suffix(".git").unwrap_or(repository)
}

/// Whether a server would take one name of a path as it stands.
fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte))
}
