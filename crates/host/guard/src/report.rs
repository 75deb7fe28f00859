//! What a guard tells the user.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// How many names a message lists.
const MAX_NAMES: usize = 5;

/// Something that was planted, and what became of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetAside {
    /// Where it was.
    #[serde(with = "pari_os::path_bytes")]
    pub path: PathBuf,
    /// What is wrong with it.
    pub why: Why,
    /// Where it is now.
    pub outcome: Outcome,
}

/// A tracked settings file that a git write has changed in a way that a person has to approve.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unapproved {
    /// The file.
    #[serde(with = "pari_os::path_bytes")]
    pub path: PathBuf,
    /// What the change could do.
    pub why: Why,
}

/// What is wrong with a change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Why {
    /// A hook is new, or has changed.
    Hook,
    /// It is in the folder of hooks that git's settings name, or is a script that runs as a hook.
    HostRuns,
    /// These settings of git's are not known to be harmless.
    GitSettings(Vec<String>),
    /// A rebase has new commands to run.
    RebaseExec,
    /// A symlink or pointer leads to files that are not watched.
    Redirects,
    /// It is too large, malformed, unreadable, or not a regular file.
    Unreadable,
    /// It can make an agent run a program, by these settings if it has any.
    RunsProgram(Vec<String>),
    /// It can switch pari off, by these settings if it has any.
    SwitchesOff(Vec<String>),
}

/// What was done about a change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// It was moved here, and what it replaced was put back.
    Moved(#[serde(with = "pari_os::path_bytes")] PathBuf),
    /// It was renamed to this, beside itself, and what it replaced was put back.
    Held(#[serde(with = "pari_os::path_bytes")] PathBuf),
    /// Only the harmful lines were undone. The file as the command left it is here.
    Edited(#[serde(with = "pari_os::path_bytes")] PathBuf),
    /// The file had been removed, and was put back.
    PutBack,
    /// It is still in place, for this reason. The next guard tries again.
    Failed(String),
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (text, names): (_, &[String]) = match self {
            Self::Hook => ("a new or changed git hook would run outside the sandbox", &[]),
            Self::HostRuns => ("git or an agent would run it outside the sandbox", &[]),
            Self::GitSettings(keys) => ("a new setting could make git run a program", keys),
            Self::RebaseExec => ("a new `exec` line would run when the rebase continues", &[]),
            Self::Redirects => ("it would lead to settings or hooks kept elsewhere", &[]),
            Self::Unreadable => ("it cannot be checked", &[]),
            Self::RunsProgram(keys) => ("it could make an agent run a program", keys),
            Self::SwitchesOff(keys) => ("it could switch pari off", keys),
        };
        f.write_str(text)?;
        let mut shown: Vec<String> = names.iter().take(MAX_NAMES).map(|name| plain(name)).collect();
        if names.len() > MAX_NAMES {
            shown.push("...".to_owned());
        }
        if shown.is_empty() { Ok(()) } else { write!(f, " ({})", shown.join(", ")) }
    }
}

/// It is safe for a terminal.
impl fmt::Display for SetAside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = show(&self.path);
        let why = &self.why;
        match &self.outcome {
            Outcome::Moved(to) => write!(f, "set aside {path}: {why}; it is now {}", show(to)),
            Outcome::Held(to) => write!(
                f,
                "set aside {path}: {why}; it is now {}\n  if it was you, `pari trust on` puts it back",
                show(to.file_name().unwrap_or_default().as_ref())
            ),
            Outcome::Edited(to) => {
                write!(f, "set aside part of {path}: {why}; the changed file is now {}", show(to))
            }
            Outcome::PutBack => write!(f, "put back {path}: without it pari would be off"),
            Outcome::Failed(error) => {
                write!(f, "could not set aside {path} ({error}): {why}; check it yourself")
            }
        }?;
        // An installer that pari does not know, such as a package's script, may be what the user wanted.
        if let (Why::Hook | Why::GitSettings(_), Outcome::Moved(kept) | Outcome::Edited(kept)) =
            (why, &self.outcome)
        {
            let words = [kept, &self.path].map(|path| path.to_string_lossy());
            let command = pari_bash::join(&["mv", &words[0], &words[1]]);
            write!(
                f,
                "\n  if the user has read it and wants it: {}",
                pari_grant::escaped(&command)
            )?;
        }
        Ok(())
    }
}

fn show(path: &Path) -> String {
    plain(&path.to_string_lossy())
}

/// A command chose this text, so it is cut short and its control characters are escaped.
fn plain(text: &str) -> String {
    text.chars().take(512).flat_map(char::escape_debug).collect()
}
