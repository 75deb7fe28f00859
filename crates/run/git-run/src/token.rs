//! The GitHub token, which the proxy adds outside the sandbox to the requests of one command.

use std::sync::Arc;

use pari_credentials::{NoToken, Scope, github_token};
use pari_git::RemoteUrl;
use pari_grant::{Grant, Grants};
use pari_paths::lossy;
use pari_project::Error;
use pari_proxy::{Authority, Interception, Upstream};

use crate::context::{GITHUB, GitContext};
use crate::setup::GitSetup;

/// Where a sandbox has the authorities to trust, the proxy's own among them.
const AUTHORITIES: &str = "/run/pari/authorities.pem";

/// gh will not start without a token, though the proxy replaces whatever it sends.
const PLACEHOLDER: &str = "added-outside-the-sandbox";

/// Has the proxy end TLS for GitHub, and add the token to the requests that the command is for.
pub(crate) fn add_token(
    git: &GitContext<'_>,
    setup: &mut GitSetup,
    grants: &mut Grants,
) -> Result<(), Error> {
    let context = git.line.context;
    let variables = &context.project.surroundings.variables;
    let is_optional =
        git.is_git() && git.part.git.as_ref().is_some_and(|target| target.token_optional);
    let token = match github_token(variables, context.trusted_program("gh").map(lossy).as_deref()) {
        Err(NoToken::Missing) if is_optional => return Ok(()),
        token => token?,
    };
    let scope = scope(git, grants);
    let hosts = scope.hosts().iter().filter_map(|host| format!("{host}:443").parse().ok());
    grants.extend(hosts.map(Grant::Net));

    let authority = Authority::new(scope.hosts())?;
    let upstream = setup.upstream.get_or_insert_with(|| Upstream::from_variables(variables));
    let others = upstream.bundle().and_then(|bundle| std::fs::read(bundle).ok());
    let bundle = [&others.unwrap_or_default(), &b"\n"[..], authority.pem().as_bytes()].concat();
    setup.files.push((AUTHORITIES.into(), bundle));
    for name in ["SSL_CERT_FILE", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE"] {
        setup.export(name, AUTHORITIES);
    }
    // If GitHub refuses the token, the user's helpers would only fail in ways of their own.
    setup.set_config(&format!("credential.{GITHUB}.helper"), "");
    if scope.api {
        setup.export("GH_TOKEN", PLACEHOLDER);
        setup.export("GH_CONFIG_DIR", "/dev/shm/gh");
        setup.export("GH_NO_UPDATE_NOTIFIER", "1");
    }
    let headers =
        move |host: &str, method: &str, path: &str| scope.authorization(&token, host, method, path);
    setup.interception = Some(Interception { authority, headers: Arc::new(headers) });
    Ok(())
}

fn scope(git: &GitContext<'_>, grants: &Grants) -> Scope {
    if !git.is_git() {
        // A push that cannot be recorded here would be half of one.
        let pushes = grants.contains(&Grant::GitWrite);
        return Scope { repositories: None, pushes, api: true };
    }
    let on_github = git.remotes.iter().filter_map(|url| match url {
        RemoteUrl::Github(name) => Some(name.clone()),
        _ => None,
    });
    let repositories = if git.clones_recursively() { None } else { Some(on_github.collect()) };
    Scope { repositories, pushes: git.pushes(), api: false }
}
