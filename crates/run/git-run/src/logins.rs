//! The logins that the proxy adds, outside the sandbox, to the requests of one command.

use std::collections::BTreeSet;

use pari_credentials::{GITHUB_HOST, Helpers, NoToken, Scope, Token};
use pari_credentials::{gh_hosts, gh_hosts_file, github_token, is_hosted_by_github};
use pari_git::{HttpsUrl, variable};
use pari_grant::{Grant, Grants, HostPattern, Port};
use pari_paths::lossy;
use pari_project::{Error, variables};
use pari_proxy::{Credential, Login};
use secrecy::SecretString;

use crate::context::GitContext;
use crate::setup::GitSetup;

/// gh will not start without a token, though the proxy replaces whatever it sends.
const PLACEHOLDER: &str = "added-outside-the-sandbox";

/// Where gh finds the list of the user's hosts.
const GH_SETTINGS: &str = "/run/pari/gh";

/// Fetches the logins that `grants` give, and has the proxy add each to the requests it is for.
pub(crate) fn add_logins(
    git: &GitContext<'_>,
    setup: &mut GitSetup,
    grants: &mut Grants,
) -> Result<(), Error> {
    let mut lender = Lender { git, setup, grants };
    if lender.grants.contains(&Grant::Github) {
        lender.add_github_tokens()?;
    }
    for grant in lender.grants.clone() {
        if let Grant::Login(host) = grant {
            lender.add_helper_logins(&host)?;
        }
    }
    Ok(())
}

struct Lender<'a, 'b> {
    git: &'a GitContext<'b>,
    setup: &'a mut GitSetup,
    grants: &'a mut Grants,
}

impl Lender<'_, '_> {
    /// Lends gh's token for github.com and for each Enterprise host that the user has set up.
    fn add_github_tokens(&mut self) -> Result<(), Error> {
        let git = self.git;
        let context = git.line.context;
        let variables = &context.project.surroundings.variables;
        let hosts_file = gh_hosts_file(&context.project.roots.home, variables);
        let is_users =
            hosts_file.is_absolute() && !context.paths.is_within_reach(hosts_file.as_ref());
        let listed = if is_users { gh_hosts(&hosts_file) } else { Vec::new() };
        let mut names: BTreeSet<&str> = listed.iter().map(String::as_str).collect();
        names.extend([GITHUB_HOST].into_iter().chain(variable(variables, "GH_HOST")));

        let gh = context.trusted_program("gh").map(lossy);
        let mut is_needed = false;
        let mut lent = Vec::new();
        for host in names.into_iter().filter_map(https_host) {
            let scope = self.scope(&host);
            if scope.repositories.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            is_needed = true;
            match github_token(host.host(), variables, gh.as_deref()) {
                Ok(token) => self.lend_token(&host, &token, scope),
                Err(NoToken::Missing) => continue,
                Err(error) => return Err(error.into()),
            }
            lent.push(host);
        }
        let is_optional =
            git.is_git() && git.part.git.as_ref().is_some_and(|target| target.token_optional);
        if lent.is_empty() && is_needed && !is_optional {
            return Err(NoToken::for_any_host(variables).into());
        }
        if !git.is_git() {
            self.set_up_gh(&lent, &listed);
        }
        Ok(())
    }

    fn lend_token(&mut self, host: &HostPattern, token: &Token, scope: Scope) {
        self.lend_to_git(host, token.for_git(), scope);
        if self.git.is_git() {
            return;
        }
        if !is_hosted_by_github(host.host()) {
            self.lend_to_api(host.clone(), token.for_api(), "/api/");
            return;
        }
        for service in
            ["api", "uploads"].iter().filter_map(|it| https_host(&format!("{it}.{}", host.host())))
        {
            self.lend_to_api(service, token.for_api(), "/");
        }
    }

    /// Gives gh a placeholder for each token, and the list of hosts by which it picks a remote.
    fn set_up_gh(&mut self, lent: &[HostPattern], listed: &[String]) {
        for host in lent {
            let name =
                if is_hosted_by_github(host.host()) { "GH_TOKEN" } else { "GH_ENTERPRISE_TOKEN" };
            self.setup.export(name, PLACEHOLDER);
        }
        self.setup.export("GH_NO_UPDATE_NOTIFIER", "1");
        if listed.iter().all(|host| host == GITHUB_HOST) {
            self.setup.export("GH_CONFIG_DIR", "/dev/shm/gh");
            return;
        }
        let hosts = listed.iter().map(|host| format!("{host}:\n    oauth_token: {PLACEHOLDER}\n"));
        self.setup
            .files
            .push((format!("{GH_SETTINGS}/hosts.yml").into(), hosts.collect::<String>().into()));
        // Without a version, gh would try to migrate these files.
        self.setup
            .files
            .push((format!("{GH_SETTINGS}/config.yml").into(), "version: \"1\"\n".into()));
        self.setup.export("GH_CONFIG_DIR", GH_SETTINGS);
    }

    /// Lends what the user's credential helper has for each of the command's remotes at `granted`.
    /// Without a login git goes ahead, since a public repository needs none.
    fn add_helper_logins(&mut self, granted: &HostPattern) -> Result<(), Error> {
        let git = self.git;
        let context = git.line.context;
        let Some(program) = context.trusted_program("git") else { return Ok(()) };
        let helpers = Helpers {
            git: &program,
            path: &variables::trusted_path(context),
            variables: &context.project.surroundings.variables,
            config: &git.config,
        };
        // A script names no remote, so it is held to those of its repository.
        let mut remotes = git.remotes.clone();
        if git.part.git.is_none() {
            remotes.extend(
                git.config
                    .remotes()
                    .into_iter()
                    .flat_map(|it| git.config.remote_urls(Some(it), false)),
            );
        }
        let urls: BTreeSet<&HttpsUrl> = remotes.iter().filter_map(|it| it.https()).collect();
        for url in urls.into_iter().filter(|url| granted.covers(&url.host)) {
            let login = helpers
                .login(url)
                .map_err(|error| Error::Helper(url.host.host().to_owned(), error))?;
            log::debug!("the credential helper has a login for {url}: {}", login.is_some());
            let mut scope = self.scope(&url.host);
            if !git.clones_recursively() {
                scope.repositories = Some(vec![url.path.clone()]);
            }
            if let Some(login) = login {
                self.lend_to_git(&url.host, login, scope);
            }
        }
        Ok(())
    }

    /// The repositories at `host` that the command is for.
    fn scope(&self, host: &HostPattern) -> Scope {
        if !self.git.is_git() {
            // A push that cannot be recorded in the repository would be only half done.
            return Scope { repositories: None, pushes: self.grants.contains(&Grant::GitWrite) };
        }
        let urls =
            self.git.remotes.iter().filter_map(|it| it.https()).filter(|url| url.host == *host);
        let paths: Vec<_> = urls.map(|url| url.path.clone()).collect();
        let is_open = self.git.clones_recursively() && !paths.is_empty();
        Scope { repositories: if is_open { None } else { Some(paths) }, pushes: self.git.pushes() }
    }

    fn lend_to_git(&mut self, host: &HostPattern, header: SecretString, scope: Scope) {
        // If the forge refuses the login, the user's helpers would only fail in ways of their own.
        self.setup.set_config(&format!("credential.https://{host}.helper"), "");
        self.lend(
            host.clone(),
            Login::new(move |method, path| scope.covers(method, path).then_some(header.clone())),
        );
    }

    fn lend_to_api(&mut self, host: HostPattern, header: SecretString, below: &'static str) {
        self.lend(
            host,
            Login::new(move |_, path| path.starts_with(below).then_some(header.clone())),
        );
    }

    fn lend(&mut self, host: HostPattern, login: Login) {
        self.grants.insert(Grant::Net(host.clone()));
        self.setup.credentials.push((host, Credential::Login(login)));
    }
}

/// A host with its port, which is 443 unless it names one.
fn https_host(name: &str) -> Option<HostPattern> {
    let host: HostPattern = name.parse().ok().filter(|_| !name.starts_with('*'))?;
    Some(host.with_port(host.port().or(Port::new(443))))
}
