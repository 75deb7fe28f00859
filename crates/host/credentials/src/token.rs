//! The tokens that gh uses: for github.com, and for the user's GitHub Enterprise hosts.

use std::io;
use std::process::Command;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Variables, config_home, read_file, variable};
use secrecy::{ExposeSecret, SecretString};

use crate::capture::{TIMEOUT, capture};
use crate::helper::basic;

/// The host of GitHub itself.
pub const GITHUB_HOST: &str = "github.com";

const MAX_TOKEN: usize = 4096;
const VARIABLES: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_VARIABLES: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// A GitHub token. It leaves this crate only as the value of an `Authorization` header.
#[derive(Clone, Debug)]
pub struct Token(SecretString);

impl Token {
    /// None if the text, less the blanks around it, is empty or could break out of a header.
    pub fn new(text: &[u8]) -> Option<Self> {
        let text = text.trim_ascii();
        let fits = (1..=MAX_TOKEN).contains(&text.len()) && text.iter().all(u8::is_ascii_graphic);
        str::from_utf8(text).ok().filter(|_| fits).map(|text| Self(text.into()))
    }

    /// The header for git's requests.
    pub fn for_git(&self) -> SecretString {
        basic("x-access-token", self.0.expose_secret())
    }

    /// The header for the API's requests.
    pub fn for_api(&self) -> SecretString {
        format!("token {}", self.0.expose_secret()).into()
    }
}

/// Why there is no token to use.
#[derive(Debug, thiserror::Error)]
pub enum NoToken {
    /// No source has one.
    #[error("no GitHub token: set GH_TOKEN or GITHUB_TOKEN, or run `gh auth login`")]
    Missing,
    /// An Enterprise token is set, but nothing says which host it is for.
    #[error("no GitHub token: set GH_HOST to the host that your Enterprise token is for")]
    NoHost,
    /// The named source holds something else.
    #[error("the GitHub token from {0} is malformed: it must be one word of printable ASCII")]
    Malformed(&'static str),
    /// gh took too long.
    #[error(
        "no GitHub token: `gh auth token` did not answer; unlock your keyring, or set GH_TOKEN"
    )]
    TimedOut,
    /// gh could not be run.
    #[error("no GitHub token: cannot run `gh auth token` ({0}); set GH_TOKEN instead")]
    Failed(io::Error),
}

impl NoToken {
    /// Why no host has a token.
    pub fn for_any_host(variables: &Variables) -> Self {
        let is_set = ENTERPRISE_VARIABLES.iter().any(|name| variable(variables, name).is_some());
        if is_set { Self::NoHost } else { Self::Missing }
    }
}

/// Whether GitHub runs `host` itself. Such a host has its API at `api.HOST`, where a company's own
/// server has it below `/api/`.
pub fn is_hosted_by_github(host: &str) -> bool {
    host == GITHUB_HOST || host.ends_with(".ghe.com")
}

/// The file in which gh lists the hosts that the user has logged in to.
pub fn gh_hosts_file(home: &Utf8Path, variables: &Variables) -> Utf8PathBuf {
    let usual = || config_home(home, variables).join("gh");
    variable(variables, "GH_CONFIG_DIR").map_or_else(usual, Into::into).join("hosts.yml")
}

/// The hosts in that file.
pub fn gh_hosts(file: &Utf8Path) -> Vec<String> {
    let text = read_file(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let lines = text.trim_start_matches('\u{feff}').lines();
    let keys = lines.filter(|line| line.starts_with(|c: char| c.is_ascii_alphanumeric()));
    keys.filter_map(|line| Some(line.split_once(':')?.0.to_ascii_lowercase())).collect()
}

/// The token for `host` in gh's variables, else from `gh`, a program that the caller trusts.
///
/// An Enterprise variable names no host, so `host` must be one that the user has set up.
pub fn github_token(
    host: &str,
    variables: &Variables,
    gh: Option<&Utf8Path>,
) -> Result<Token, NoToken> {
    for name in if is_hosted_by_github(host) { VARIABLES } else { ENTERPRISE_VARIABLES } {
        let value =
            variables.get(std::ffi::OsStr::new(name)).map(|it| it.as_encoded_bytes().trim_ascii());
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            return Token::new(value).ok_or(NoToken::Malformed(name));
        }
    }
    ask_gh(gh.ok_or(NoToken::Missing)?, host, variables, TIMEOUT)
}

fn ask_gh(
    gh: &Utf8Path,
    host: &str,
    variables: &Variables,
    timeout: Duration,
) -> Result<Token, NoToken> {
    let mut command = Command::new(gh);
    command.args(["auth", "token", "--hostname", host]).env_clear().envs(variables);
    command.env("GH_NO_UPDATE_NOTIFIER", "1");
    for name in VARIABLES.iter().chain(&ENTERPRISE_VARIABLES) {
        command.env_remove(name);
    }
    match capture(&mut command, b"", timeout) {
        Ok(Some(output)) if !output.trim_ascii().is_empty() => {
            Token::new(&output).ok_or(NoToken::Malformed("`gh auth token`"))
        }
        Ok(_) => Err(NoToken::Missing),
        Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(NoToken::TimedOut),
        Err(error) => Err(NoToken::Failed(error)),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn variables(pairs: &[(&str, &str)]) -> Variables {
        pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
    }

    #[test]
    fn the_first_variable_that_is_set_decides() {
        let token = |pairs| github_token(GITHUB_HOST, &variables(pairs), None);
        assert_eq!(
            token(&[("GH_TOKEN", "a\r\n"), ("GITHUB_TOKEN", "b")]).unwrap().0.expose_secret(),
            "a"
        );
        assert_eq!(
            token(&[("GH_TOKEN", ""), ("GITHUB_TOKEN", "b")]).unwrap().0.expose_secret(),
            "b"
        );
        assert!(matches!(token(&[]), Err(NoToken::Missing)));
        let broken = token(&[("GH_TOKEN", "a\r\nX: b"), ("GITHUB_TOKEN", "b")]);
        assert!(matches!(broken, Err(NoToken::Malformed("GH_TOKEN"))));
    }

    #[test]
    fn a_token_is_never_shown() {
        assert!(!format!("{:?}", Token::new(b"made-up")).contains("made-up"));
    }

    #[test]
    fn gh_is_asked_from_the_root_and_not_for_ever() {
        let folder = tempfile::tempdir().unwrap();
        let gh = Utf8Path::from_path(folder.path()).unwrap().join("gh");
        fs::write(&gh, "#!/bin/sh\neval \"$SCRIPT\"\n").unwrap();
        fs::set_permissions(&gh, fs::Permissions::from_mode(0o755)).unwrap();
        let ask =
            |script, timeout| ask_gh(&gh, GITHUB_HOST, &variables(&[("SCRIPT", script)]), timeout);
        assert_eq!(ask("echo $1-$2-$(pwd)", TIMEOUT).unwrap().0.expose_secret(), "auth-token-/");
        assert!(matches!(ask("echo x; exit 1", TIMEOUT), Err(NoToken::Missing)));
        assert!(matches!(ask("echo two words", TIMEOUT), Err(NoToken::Malformed(_))));
        assert!(matches!(ask("exec sleep 60", Duration::from_millis(50)), Err(NoToken::TimedOut)));
    }
}
