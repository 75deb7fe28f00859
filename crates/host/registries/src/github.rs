//! GitHub, from which installs and hook managers download git dependencies, binaries and hooks.

use pari_grant::{HostPattern, Port};
use pari_proxy::{Addresses, Passes, Route};

/// The host that git fetches from.
const GIT_HOST: &str = "github.com";

/// The hosts that serve releases, archives and single files.
const FILE_HOSTS: [&str; 5] = [
    "api.github.com",
    "codeload.github.com",
    "objects.githubusercontent.com",
    "raw.githubusercontent.com",
    "release-assets.githubusercontent.com",
];

/// The route for downloads without a login, if `host` is one of GitHub's.
pub fn github_route(host: &HostPattern) -> Option<Route> {
    if host.port() != Port::new(443) {
        return None;
    }
    let route = Route::downloads(Addresses::Public);
    if host.host() == GIT_HOST {
        let posts = vec!["/*/*/git-upload-pack".to_owned()];
        return Some(Route { passes: Passes::Downloads { posts }, ..route });
    }
    FILE_HOSTS.contains(&host.host()).then_some(route)
}
