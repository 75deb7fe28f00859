//! Finding the user's GitHub token.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use camino::Utf8Path;
use pari_git::Variables;
use secrecy::{ExposeSecret, SecretString};

/// Long enough for a keyring to answer.
const GH_PATIENCE: Duration = Duration::from_secs(10);
const MAX_TOKEN: usize = 4096;

/// A GitHub token. It leaves this crate only as a header, by [`Scope`](crate::Scope).
#[derive(Clone, Debug)]
pub struct Token(SecretString);

impl Token {
    /// None if the text, less the blanks around it, is empty or could break out of a header.
    pub fn new(text: &[u8]) -> Option<Self> {
        let text = text.trim_ascii();
        let fits = (1..=MAX_TOKEN).contains(&text.len()) && text.iter().all(u8::is_ascii_graphic);
        str::from_utf8(text).ok().filter(|_| fits).map(|text| Self(text.into()))
    }

    pub(crate) fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

/// Why there is no token to use.
#[derive(Debug, thiserror::Error)]
pub enum NoToken {
    /// No source has one.
    #[error("no GitHub token: set GH_TOKEN or GITHUB_TOKEN, or run `gh auth login`")]
    Missing,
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
    Failed(#[from] io::Error),
}

/// The token in `GH_TOKEN`, else in `GITHUB_TOKEN`, else from `gh`, a program the caller trusts.
pub fn github_token(variables: &Variables, gh: Option<&Utf8Path>) -> Result<Token, NoToken> {
    for name in ["GH_TOKEN", "GITHUB_TOKEN"] {
        let value = variables.get(OsStr::new(name)).map(|value| value.as_bytes().trim_ascii());
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            return Token::new(value).ok_or(NoToken::Malformed(name));
        }
    }
    ask_gh(gh.ok_or(NoToken::Missing)?, variables, GH_PATIENCE)
}

fn ask_gh(gh: &Utf8Path, variables: &Variables, patience: Duration) -> Result<Token, NoToken> {
    let mut child = Command::new(gh)
        .args(["auth", "token", "--hostname", "github.com"])
        .current_dir("/")
        .env_clear()
        .envs(variables)
        .env_remove("GH_TOKEN")
        .env_remove("GITHUB_TOKEN")
        .env("GH_NO_UPDATE_NOTIFIER", "1")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let pid = rustix::process::Pid::from_child(&child);
    let stdout = child.stdout.take().ok_or(NoToken::Missing)?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        use rustix::process::{WaitId, WaitIdOptions, waitid};
        let mut output = Vec::new();
        let read = stdout.take(2 * MAX_TOKEN as u64).read_to_end(&mut output);
        // Leaves the child unreaped, so that its id is still its own if it has to be killed.
        let _ = waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        sender.send(read.map(|_| output))
    });
    let output = receiver.recv_timeout(patience);
    child.kill()?;
    let succeeded = child.wait()?.success();
    match output.map_err(|_| NoToken::TimedOut)?? {
        output if !succeeded || output.trim_ascii().is_empty() => Err(NoToken::Missing),
        output => Token::new(&output).ok_or(NoToken::Malformed("`gh auth token`")),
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
        let token = |pairs| github_token(&variables(pairs), None);
        assert_eq!(token(&[("GH_TOKEN", "a\r\n"), ("GITHUB_TOKEN", "b")]).unwrap().expose(), "a");
        assert_eq!(token(&[("GH_TOKEN", ""), ("GITHUB_TOKEN", "b")]).unwrap().expose(), "b");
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
        let ask = |script, patience| ask_gh(&gh, &variables(&[("SCRIPT", script)]), patience);
        assert_eq!(ask("echo $1-$2-$(pwd)", GH_PATIENCE).unwrap().expose(), "auth-token-/");
        assert!(matches!(ask("echo x; exit 1", GH_PATIENCE), Err(NoToken::Missing)));
        assert!(matches!(ask("echo two words", GH_PATIENCE), Err(NoToken::Malformed(_))));
        assert!(matches!(ask("exec sleep 60", Duration::from_millis(50)), Err(NoToken::TimedOut)));
    }
}
