//! A client as it is on this machine: its folders, its variables and its command line.

use std::cell::OnceCell;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::Record;
use pari_engine::{Project, Surroundings};

use crate::error::Error;

/// A hook may be started through a shell or two. The client is the first process above those.
const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];

/// One client's places, for the user that pari runs as.
pub(crate) struct Host<'a> {
    pub(crate) surroundings: &'a Surroundings,
    pub(crate) home: Utf8PathBuf,
    /// The folder of the user's settings.
    pub(crate) folder: Utf8PathBuf,
    /// The path of pari itself.
    pub(crate) binary: &'a str,
    arguments: OnceCell<Arguments>,
}

impl<'a> Host<'a> {
    pub(crate) fn new(record: &Record, surroundings: &'a Surroundings) -> Result<Self, Error> {
        let bad_path = pari_engine::Error::BadPath;
        let variable = |name: &str| pari_git::variable(&surroundings.variables, name);
        let home =
            variable("HOME").filter(|home| home.starts_with('/')).ok_or(bad_path("$HOME"))?;
        let folder = record.user_folder.locate(home, &|name| variable(name).map(str::to_owned));
        Ok(Self {
            surroundings,
            home: home.into(),
            folder: folder.into(),
            binary: surroundings.binary.to_str().ok_or(bad_path("pari's own binary"))?,
            arguments: OnceCell::new(),
        })
    }

    /// The same client with this command line, for when it is not this process's parent.
    pub(crate) fn with_arguments(mut self, words: &[String]) -> Self {
        let words = words.iter().take_while(|word| *word != "--");
        self.arguments = Arguments { words: words.cloned().collect(), process: None }.into();
        self
    }

    /// Those of the client's `folders` that need a rule to be writable.
    pub(crate) fn outside(
        &self,
        project: &Project,
        mut folders: Vec<Utf8PathBuf>,
    ) -> Result<Vec<Utf8PathBuf>, Error> {
        let state = self.projects_folder()?;
        folders.retain(|folder| {
            // Commands have a `/tmp` of their own, and a client skips a folder that is missing.
            let is_covered = folder == "/tmp"
                || folder.starts_with(&state)
                || folder.starts_with(project.root());
            // In a rule, a star would be a wildcard.
            !is_covered
                && !folder.as_str().contains('*')
                && folder.is_dir()
                && !self.home.starts_with(folder)
        });
        Ok(folders)
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&'a str> {
        pari_git::variable(&self.surroundings.variables, name)
    }

    /// The folder that a variable names, if it is set to an absolute path.
    pub(crate) fn named_folder(&self, name: &str) -> Option<Utf8PathBuf> {
        self.variable(name).map(Utf8PathBuf::from).filter(|folder| folder.is_absolute())
    }

    /// A path from the client's settings or command line, which may be relative or start with `~`.
    pub(crate) fn absolute(&self, path: &str) -> Utf8PathBuf {
        pari_grant::normalize(&match Utf8Path::new(path).strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => self.surroundings.folder.join(path),
        })
    }

    /// The folder that holds each project's private `/tmp`.
    pub(crate) fn projects_folder(&self) -> Result<Utf8PathBuf, Error> {
        Ok(self.surroundings.pari_home()?.join("projects"))
    }

    /// The command line of the client that started this hook. It may hold limits that no event
    /// tells of, so a call is blocked if it cannot be read.
    pub(crate) fn arguments(&self) -> Result<&Arguments, Error> {
        if let Some(arguments) = self.arguments.get() {
            return Ok(arguments);
        }
        let arguments = Arguments::of_parent().map_err(|error| {
            Error::Refused(format!("pari cannot read the client's options in /proc: {error}"))
        })?;
        Ok(self.arguments.get_or_init(|| arguments))
    }
}

/// The words of a client's command line, after its program.
#[derive(Debug, Default)]
pub(crate) struct Arguments {
    words: Vec<String>,
    /// The client's process ID, if it is in this PID namespace.
    pub(crate) process: Option<String>,
}

impl Arguments {
    fn of_parent() -> io::Result<Self> {
        let mut process = "self".to_owned();
        loop {
            let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
            let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"));
            process = parent.unwrap_or("0").trim().to_owned();
            // The parent of a PID namespace's first process is out of sight.
            if process == "0" {
                return Ok(Self::default());
            }
            let line = std::fs::read(format!("/proc/{process}/cmdline"))?;
            let line = String::from_utf8_lossy(&line);
            let mut words = line.split_terminator('\0');
            let program = words.next().and_then(|program| program.rsplit('/').next());
            if !program.is_some_and(|name| SHELLS.contains(&name)) {
                let words = words.take_while(|word| *word != "--").map(Into::into).collect();
                return Ok(Self { words, process: Some(process) });
            }
        }
    }

    /// Whether any of these options or subcommands is given.
    pub(crate) fn has(&self, names: &[&str]) -> bool {
        let mut given = self.words.iter().map(|word| word.split('=').next().unwrap_or(word));
        given.any(|name| names.contains(&name))
    }

    /// The one value of each use of an option: `--name VALUE`, `--name=VALUE` or `-nVALUE`.
    pub(crate) fn values(&self, names: &[&str]) -> Vec<&str> {
        self.values_up_to(1, names)
    }

    /// All the words between each use of an option and the next option.
    pub(crate) fn lists(&self, names: &[&str]) -> Vec<&str> {
        self.values_up_to(usize::MAX, names)
    }

    fn values_up_to(&self, most: usize, names: &[&str]) -> Vec<&str> {
        let mut values = Vec::new();
        for (index, word) in self.words.iter().enumerate() {
            for name in names {
                let is_short = name.len() == 2;
                match word.strip_prefix(name) {
                    Some("") => {
                        let later = self.words[index + 1..].iter().map(String::as_str);
                        values.extend(later.take_while(|word| !word.starts_with('-')).take(most));
                    }
                    Some(rest) if rest.starts_with('=') => values.push(&rest[1..]),
                    Some(rest) if is_short => values.push(rest),
                    _ => {}
                }
            }
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_is_found_in_each_spelling() {
        let line = "-s a go -sb --sandbox=c --sandboxes d --deny x y --last";
        let arguments =
            Arguments { words: line.split(' ').map(Into::into).collect(), ..Default::default() };
        assert_eq!(arguments.values(&["-s", "--sandbox"]), ["a", "b", "c"]);
        assert_eq!(arguments.lists(&["--deny", "--last"]), ["x", "y"]);
        assert!(arguments.has(&["--sandbox"]) && !arguments.has(&["--sand"]));
    }
}
