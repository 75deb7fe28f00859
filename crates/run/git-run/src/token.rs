//! The GitHub token, which the proxy adds outside the sandbox to the requests of one command.

use std::sync::Arc;

use pari_credentials::{NoToken, Scope, github_token};
use pari_git::RemoteUrl;
use pari_grant::{Grant, Grants, HostPattern};
use pari_paths::lossy;
use pari_project::Error;
use pari_proxy::{Credential, Login};

use crate::context::{GITHUB, GitContext};
use crate::setup::GitSetup;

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
        token => Arc::new(token?),
    };
    let scope = scope(git, grants);
    for &name in scope.hosts() {
        let Ok(host) = format!("{name}:443").parse::<HostPattern>() else { continue };
        let scope = scope.clone();
        let token = token.clone();
        let login = Login::new(move |method, path| scope.authorization(&token, name, method, path));
        grants.insert(Grant::Net(host.clone()));
        setup.credentials.push((host, Credential::Login(login)));
    }
    // If GitHub refuses the token, the user's helpers would only fail in ways of their own.
    setup.set_config(&format!("credential.{GITHUB}.helper"), "");
    if scope.api {
        setup.export("GH_TOKEN", PLACEHOLDER);
        setup.export("GH_CONFIG_DIR", "/dev/shm/gh");
        setup.export("GH_NO_UPDATE_NOTIFIER", "1");
    }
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
