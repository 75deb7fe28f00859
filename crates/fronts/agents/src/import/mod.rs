//! A client's own rules as pari's. What narrows may come out wider; what allows never does.

mod claude;
mod codex;
mod command;
mod gemini;
mod opencode;
mod ranked;
mod wildcards;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::Surroundings;
use pari_rules::Rule;

use crate::setup::Document;
use crate::{Client, Error};

/// What became of a file's rules.
#[derive(Debug, Default)]
pub struct Import {
    /// Each rule once, in the order of the file.
    pub rules: Vec<Rule>,
    /// The client's rules that are not carried over as they are, with the reason.
    pub left: Vec<(String, Left)>,
}

/// Why a rule is not carried over as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Left {
    /// A deny or an ask that has no equal among pari's rules.
    #[error("NO LONGER ENFORCED, as pari has no such rule")]
    Unenforced,
    /// A deny or an ask for every command that no other rule names.
    #[error("NO LONGER ENFORCED: other commands run in the sandbox, and ask if they need more")]
    Fallback,
    /// A deny or an ask for a bare `env` or the like.
    #[error(
        "NO LONGER ENFORCED, as pari's rule would also stop lines that set a variable; commands get no secret ones"
    )]
    Variables,
    /// A name that is denied in every folder of some place outside the project.
    #[error(
        "ENFORCED IN PART: outside the project, only two levels deep; name deeper folders in rules"
    )]
    Shallow,
    /// A name that is denied in every folder of the project.
    #[error(
        "enforced at any depth, but commands still see matches inside dependencies and build output"
    )]
    NotInDependencies,
    /// A deny or an ask that was exact, or had exceptions or conditions.
    #[error("WIDER in pari, where it holds with any further arguments and without exceptions")]
    Stricter,
    /// A deny for `.git`, dependencies, build output or a lock file.
    #[error("left to the client's file tools, as git, builds and installs need these")]
    WorkedOn,
    /// An allow for a program that uses credentials or the host's sockets.
    #[error("would open credentials or a host socket; add a rule by hand if you mean that")]
    OpensCredentials,
    /// An allow that pari could only spell more widely.
    #[error("pari's rule would allow more, so it will ask")]
    Wider,
    /// An allow for what runs anyway.
    #[error("left out: these run in the sandbox anyway, and ask if they need more")]
    Needless,
    /// A rule for a tool that is not wrapped.
    #[error("still up to the client")]
    Elsewhere,
}

impl Left {
    /// Whether pari stops less than the client's rule did, or more.
    pub fn is_a_surprise(self) -> bool {
        !matches!(self, Self::OpensCredentials | Self::Wider | Self::Needless | Self::Elsewhere)
    }
}

/// From the loosest to the strictest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Effect {
    Allow,
    Ask,
    Deny,
}

/// One of the things that a client's rule becomes.
type Outcome = Result<Rule, Left>;

/// The files that hold a client's rules: the project's, or else the user's.
pub fn rule_files(
    client: Client,
    surroundings: &Surroundings,
    project: Option<&Utf8Path>,
) -> Result<Vec<Utf8PathBuf>, Error> {
    let folder = match project {
        Some(project) => project.join(client.project_folder()),
        None => client.user_folder(surroundings)?,
    };
    let named =
        |folder: &Utf8Path, names: &[&str]| names.iter().map(|it| folder.join(it)).collect();
    let listed = |name: &str, extension: &str| -> Vec<_> {
        let entries = folder.join(name).read_dir_utf8().into_iter().flatten().flatten();
        let is_theirs =
            |it: &Utf8PathBuf| it.extension() == Some(extension) && it.file_stem() != Some("pari");
        entries.map(|entry| entry.into_path()).filter(is_theirs).collect()
    };
    let mut files: Vec<_> = match client {
        Client::Claude => named(&folder, &["settings.json", "settings.local.json"]),
        Client::Codex => listed("rules", "rules"),
        Client::Gemini => [listed("policies", "toml"), named(&folder, &["settings.json"])].concat(),
        Client::OpenCode => {
            let names = ["opencode.json", "opencode.jsonc"];
            let more =
                project.map_or_else(|| named(&folder, &["config.json"]), |it| named(it, &names));
            [named(&folder, &names), more].concat()
        }
    };
    files.retain(|file| file.exists());
    files.sort();
    Ok(files)
}

/// Translates the rules in some of a client's files.
pub fn import(client: Client, files: &[Utf8PathBuf]) -> Result<Import, Error> {
    let (mut import, mut ranked) = (Import::default(), Vec::new());
    for file in files {
        let text = crate::read(file)?.ok_or_else(|| Error::file(file, "there is no such file"))?;
        let data = || Document::parse(file, &text).map(|document| document.get(&[]));
        match client {
            Client::Claude => claude::read(file, &data()?, &mut import)?,
            Client::Codex => codex::read(&text, &mut import),
            Client::Gemini => ranked.extend(gemini::read(&data()?)),
            Client::OpenCode => ranked.extend(opencode::read(&data()?)),
        }
    }
    ranked::take(&ranked, &mut import);
    Ok(import)
}

impl Import {
    fn take(&mut self, source: &str, outcomes: impl IntoIterator<Item = Outcome>) {
        for outcome in outcomes {
            match outcome.map_err(|why| (source.to_owned(), why)) {
                Ok(rule) if !self.rules.contains(&rule) => self.rules.push(rule),
                Err(left) if !self.left.contains(&left) => self.left.push(left),
                _ => {}
            }
        }
    }
}
