//! A client's own rules as pari's. What narrows may come out wider; what allows never does.

mod claude;
mod codex;

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_engine::Surroundings;
use pari_grant::{Grant, Grants};
use pari_rules::{Pattern, Rule};

use crate::{Client, Error};

/// What became of a file's rules.
#[derive(Debug, Default)]
pub struct Import {
    /// Each rule once, in the order of the file.
    pub rules: Vec<Rule>,
    /// The client's rules that are not carried over in full, with the reason.
    pub left: Vec<(String, Left)>,
}

/// Why a rule is not carried over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Left {
    /// A deny or an ask that has no equal among pari's rules.
    #[error("NO LONGER ENFORCED, as pari has no such rule")]
    Unenforced,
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
    /// Whether pari stops less than the client's rule did.
    pub fn is_a_gap(self) -> bool {
        matches!(self, Self::Unenforced | Self::Shallow | Self::NotInDependencies)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Allow,
    Ask,
    Deny,
}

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
    let mut files: Vec<_> = match client {
        Client::Claude => ["settings.json", "settings.local.json"].map(|it| folder.join(it)).into(),
        Client::Codex => {
            let entries = folder.join("rules").read_dir_utf8().into_iter().flatten().flatten();
            let is_theirs =
                |it: &Utf8PathBuf| it.extension() == Some("rules") && !it.ends_with("pari.rules");
            entries.map(|entry| entry.into_path()).filter(is_theirs).collect()
        }
        Client::Gemini | Client::OpenCode => Vec::new(),
    };
    files.retain(|file| file.exists());
    files.sort();
    Ok(files)
}

/// Translates the rules in some files of Claude Code's or Codex's.
pub fn import(client: Client, files: &[Utf8PathBuf]) -> Result<Import, Error> {
    let mut import = Import::default();
    for file in files {
        let text = crate::read(file)?.ok_or_else(|| Error::file(file, "there is no such file"))?;
        match client {
            Client::Claude => claude::read(file, &text, &mut import)?,
            Client::Codex => codex::read(&text, &mut import),
            _ => return Err(Error::file(file, "only claude's and codex's rules can be imported")),
        }
    }
    Ok(import)
}

impl Import {
    fn take(&mut self, source: &str, outcome: Result<Rule, Left>) {
        match outcome {
            Ok(rule) if self.rules.contains(&rule) => {}
            Ok(rule) => self.rules.push(rule),
            Err(why) => self.left.push((source.to_owned(), why)),
        }
    }
}

/// The rule for commands that fit `pattern`, whose words are `words` if it has no wildcard in them.
fn command(effect: Effect, pattern: Pattern, words: Option<&[String]>) -> Result<Rule, Left> {
    match effect {
        Effect::Deny => Ok(Rule::DenyCommand(pattern)),
        Effect::Ask => Ok(Rule::AskCommand(pattern)),
        Effect::Allow => allow(pattern, words.ok_or(Left::Needless)?),
    }
}

/// In a client, an allow only spares a prompt. In pari it grants, so it carries over only for a
/// program whose whole purpose is that grant.
fn allow(pattern: Pattern, words: &[String]) -> Result<Rule, Left> {
    let is_open = pattern.takes_rest();
    // With an operand, `git branch` writes and `curl` has somewhere to go.
    let operand = is_open.then_some("example.com");
    let argv: Vec<_> = words.iter().map(String::as_str).chain(operand).map(Word::from).collect();
    let profile = pari_needs::profile(&argv);
    let is_git = words.first().is_some_and(|program| program == "git" || program == "gh");
    let is_whole_program = is_git && is_open && profile.subcommand.end > words.len();
    let has_needs = !profile.needs.is_empty()
        || profile.git.as_ref().is_some_and(|git| !git.remotes.is_empty());
    if !is_whole_program && (!profile.known || profile.install || !has_needs) {
        Err(Left::Needless)
    } else if !is_git && profile.needs.iter().any(is_private) {
        Err(Left::OpensCredentials)
    } else if !is_open && profile.subcommand.end == words.len() {
        // Such a rule covers the subcommand with any ordinary arguments.
        Err(Left::Wider)
    } else {
        // What git and gh need depends on their arguments, and pari knows it.
        let grants: Option<Grants> = (!is_git).then_some(profile.needs);
        Ok(Rule::AllowCommand { pattern, grants })
    }
}

fn is_private(grant: &Grant) -> bool {
    matches!(grant, Grant::Read(_) | Grant::Write(_) | Grant::Socket(_) | Grant::Env(_))
}
