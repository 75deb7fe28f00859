//! Asking the user's own git credential helper for a forge's login.
//!
//! A helper is a program that runs on the host. So only settings that no sandbox could have written
//! count, and git runs outside any repository.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pari_git::{Config, HttpsUrl, Level, Setting, Variables};
use pari_grant::{HostPattern, wildcard};
use secrecy::SecretString;

use crate::capture::{TIMEOUT, capture};
use crate::git_variables::numbered_variables;

/// The variables of git's that say where the user's settings are. All others are dropped, since
/// they could name a repository.
const KEPT_VARIABLES: &[&str] =
    &["GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM", "GIT_SSL_CAINFO"];

/// The value of an `Authorization` header for HTTP's Basic scheme.
pub(crate) fn basic(user: &str, password: &str) -> SecretString {
    format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))).into()
}

/// The user's own `credential.*` settings, weakest first.
fn users_settings(config: &Config) -> impl Iterator<Item = &Setting> {
    let users = config.entries().iter().filter(|entry| entry.level != Level::Local);
    users.map(|entry| &entry.setting).filter(|setting| setting.parts().0 == "credential")
}

/// Whether the user's own settings name a helper for this URL's host.
pub fn has_helper(config: &Config, url: &HttpsUrl) -> bool {
    let mut has_helper = false;
    for setting in users_settings(config) {
        if let (_, site, "helper") = setting.parts()
            && site.is_none_or(|site| names_host(site, url.host.host()))
        {
            // An empty value clears the list, though one with a path may not apply to this URL.
            has_helper = !setting.text().is_empty() || (has_helper && site.is_some_and(has_path));
        }
    }
    has_helper
}

fn without_scheme(site: &str) -> &str {
    site.split_once("://").map_or(site, |(_, rest)| rest)
}

fn has_path(site: &str) -> bool {
    without_scheme(site).trim_end_matches('/').contains('/')
}

fn names_host(site: &str, host: &str) -> bool {
    let authority = without_scheme(site).split('/').next().unwrap_or_default();
    let name = authority.rsplit('@').next().and_then(|it| it.split(':').next()).unwrap_or_default();
    // An address such as 127.0.0.1 has another spelling in `host`.
    let is_same = name.parse::<HostPattern>().is_ok_and(|it| it.host() == host);
    name.is_empty() || is_same || wildcard::matches(&name.to_ascii_lowercase(), host)
}

/// How to run the user's credential helpers.
pub struct Helpers<'a> {
    /// A git that no sandbox could have written.
    pub git: &'a Path,
    /// A `PATH` without the folders that a sandbox can write.
    pub path: &'a OsStr,
    /// The caller's environment.
    pub variables: &'a Variables,
    /// git's settings in the repository. The repository's own are ignored.
    pub config: &'a Config,
}

impl Helpers<'_> {
    /// The `Authorization` header for `url`, if a helper has a login for it. Nobody is prompted.
    pub fn login(&self, url: &HttpsUrl) -> io::Result<Option<SecretString>> {
        let request = format!("capability[]=authtype\nurl={url}\n\n");
        let Some(answer) = capture(&mut self.command("fill"), request.as_bytes(), TIMEOUT)? else {
            return Ok(None);
        };
        let answer = String::from_utf8_lossy(&answer);
        let field =
            |name| answer.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        if field("oauth_refresh_token").is_some() {
            // A forge accepts a refresh token only once, so the new one must be stored.
            capture(&mut self.command("approve"), answer.as_bytes(), TIMEOUT)?;
        }
        if let (Some(scheme), Some(credential)) = (field("authtype"), field("credential")) {
            return Ok(Some(format!("{scheme} {credential}").into()));
        }
        Ok(field("password").map(|password| basic(field("username").unwrap_or_default(), password)))
    }

    fn command(&self, action: &str) -> Command {
        // Outside the repository git would miss the settings that the user includes only for it,
        // so the list of helpers is cleared and given again.
        let mut settings = vec![Setting::new("credential.helper", Some(""))];
        settings.extend(users_settings(self.config).cloned());
        settings.push(Setting::new("credential.interactive", Some("false")));
        let is_kept = |name: &OsStr| {
            !name.as_encoded_bytes().starts_with(b"GIT_")
                || KEPT_VARIABLES.iter().any(|it| *it == name)
        };
        let mut command = Command::new(self.git);
        command
            .args(["credential", action])
            .env_clear()
            .envs(self.variables.iter().filter(|(name, _)| is_kept(name)))
            .envs(numbered_variables(settings))
            .env("PATH", self.path)
            .envs([
                ("GIT_TERMINAL_PROMPT", "0"),
                ("GIT_ASKPASS", ""),
                ("GCM_INTERACTIVE", "never"),
            ]);
        command
    }
}
