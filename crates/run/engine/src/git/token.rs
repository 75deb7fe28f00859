//! Lending the GitHub token: the proxy adds it, outside, to the requests of one command.

use std::sync::Arc;

use pari_credentials::{NoToken, Scope, github_token};
use pari_git::RemoteUrl;
use pari_grant::Grant;
use pari_paths::lossy;
use pari_proxy::{Authority, Interception, Upstream};

use super::Scene;
use crate::Error;
use crate::outfit::Order;

pub(super) const SITE: &str = "https://github.com";

/// Where a sandbox has the authorities to trust, the proxy's own among them.
const AUTHORITIES: &str = "/run/pari/authorities.pem";

/// gh will not start without a token, though the proxy replaces whatever it sends.
const PLACEHOLDER: &str = "added-outside-the-sandbox";

impl Scene<'_> {
    pub(super) fn lend_token(&self, order: &mut Order<'_>) -> Result<(), Error> {
        let engine = &self.shared.engine;
        let variables = &engine.project.surroundings.variables;
        let is_optional =
            self.is_git && self.judged.git.as_ref().is_some_and(|git| git.token_optional);
        let token =
            match github_token(variables, engine.trusted_program("gh").map(lossy).as_deref()) {
                Err(NoToken::Missing) if is_optional => return Ok(()),
                token => token?,
            };
        let scope = self.scope(order);
        let hosts = scope.hosts().iter().filter_map(|host| format!("{host}:443").parse().ok());
        order.grants.extend(hosts.map(Grant::Net));

        let authority = Authority::new(scope.hosts())?;
        let upstream =
            order.git.upstream.get_or_insert_with(|| Upstream::from_variables(variables));
        let others = upstream.bundle().and_then(|bundle| std::fs::read(bundle).ok());
        let bundle = [&others.unwrap_or_default(), &b"\n"[..], authority.pem().as_bytes()].concat();
        order.files.push((AUTHORITIES.into(), bundle));
        for name in ["SSL_CERT_FILE", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE"] {
            order.export(name, AUTHORITIES);
        }
        // If GitHub refuses the token, the user's helpers would only fail in ways of their own.
        order.git.set(&format!("credential.{SITE}.helper"), "");
        if scope.api {
            order.export("GH_TOKEN", PLACEHOLDER);
            order.export("GH_CONFIG_DIR", "/dev/shm/gh");
            order.export("GH_NO_UPDATE_NOTIFIER", "1");
        }
        let headers = move |host: &str, method: &str, path: &str| {
            scope.authorization(&token, host, method, path)
        };
        order.interception = Some(Interception { authority, headers: Arc::new(headers) });
        Ok(())
    }

    fn scope(&self, order: &Order<'_>) -> Scope {
        if !self.is_git {
            // A push that cannot be recorded here would be half of one.
            let pushes = order.grants.contains(&Grant::GitWrite);
            return Scope { repositories: None, pushes, api: true };
        }
        let on_github = self.remotes.iter().filter_map(|url| match url {
            RemoteUrl::Github(name) => Some(name.clone()),
            _ => None,
        });
        let repositories = (!self.clones_recursively()).then(|| on_github.collect());
        Scope { repositories, pushes: self.pushes(), api: false }
    }
}
