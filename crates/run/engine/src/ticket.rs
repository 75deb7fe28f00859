//! A line that one process approves and another runs, as under an agent's hook.
//!
//! The ticket stays in pari's own state, and only its random name travels. It grants nothing by
//! itself: the line is judged again when it runs, and the ticket answers only for what was shown.

use std::fmt;
use std::fs;
use std::io;
use std::str::FromStr;
use std::time::Duration;

use camino::Utf8PathBuf;
use pari_grant::Grants;
use pari_policy::{Decision, Verdict};
use pari_project::{Answer, Error, Options, Project, Surroundings, is_older, tidy_folder};
use pari_supervisor::ApprovedLine;
use rustix::rand::{GetRandomFlags, getrandom};
use serde::{Deserialize, Serialize};

use crate::approve::Approved;
use crate::engine::Engine;

/// It includes the time that a person takes to answer the client's own prompt.
const LIFETIME: Duration = Duration::from_secs(15 * 60);

const SPENT: Error =
    Error::Forged("this command's ticket is used up or has expired; send the plain command again");

/// A name that cannot be guessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token(u64);

impl Token {
    /// A new one.
    pub fn random() -> io::Result<Self> {
        let mut bytes = [0; 8];
        getrandom(&mut bytes, GetRandomFlags::empty())?;
        Ok(Self(u64::from_le_bytes(bytes)))
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for Token {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

/// All that it takes to run a line as it was approved.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    /// The line.
    pub text: String,
    /// A file in which the issuer wants to find the folder that the line ended in.
    pub bookmark: Option<Utf8PathBuf>,
    folder: Utf8PathBuf,
    project: Utf8PathBuf,
    session_dir: Option<Utf8PathBuf>,
    options: SavedOptions,
    /// The words and grants of each part that a person was asked about.
    asked: Vec<(Vec<String>, Grants)>,
}

/// A call's options in the form that they have on a command line.
#[derive(Serialize, Deserialize)]
struct SavedOptions {
    tier: Option<String>,
    approval: Option<String>,
    trust: Option<bool>,
    rules: Vec<String>,
    session: Option<String>,
}

impl Approved {
    /// Leaves the line for [`Ticket::take`], once and within 15 minutes.
    pub fn defer(self, bookmark: Option<Utf8PathBuf>) -> Result<Token, Error> {
        let ApprovedLine { context, text, folder, decision, .. } = self.line;
        let project = &context.project;
        let pari_home = project.surroundings.pari_home()?;
        let ticket = Ticket {
            text,
            bookmark,
            folder,
            project: project.root().into(),
            session_dir: project.roots.state.iter().find(|it| **it != pari_home).cloned(),
            options: SavedOptions::new(&context.options),
            asked: asked(&decision).collect(),
        };
        let folder = pari_home.join("tickets");
        let token = Token::random()?;
        let bytes = postcard::to_stdvec(&ticket).map_err(io::Error::other)?;
        tidy_folder(&folder, LIFETIME)
            .and_then(|()| fs::write(folder.join(token.to_string()), bytes))
            .map_err(|error| Error::Folder(folder, error))?;
        Ok(token)
    }
}

impl Ticket {
    /// Takes a ticket out of pari's state, so that nobody can again.
    pub fn take(surroundings: &Surroundings, token: Token) -> Result<Self, Error> {
        let file = surroundings.pari_home()?.join("tickets").join(token.to_string());
        let is_fresh = !is_older(file.as_ref(), LIFETIME);
        // Of several that have read it, only one can remove it.
        let bytes = fs::read(&file).and_then(|bytes| fs::remove_file(&file).map(|()| bytes));
        let bytes = bytes.ok().filter(|_| is_fresh).ok_or(SPENT)?;
        postcard::from_bytes(&bytes).map_err(|_| SPENT)
    }

    /// Judges the line by today's rules. It is refused if it now asks for more than it did.
    pub fn redeem(self, surroundings: Surroundings) -> Result<Approved, Error> {
        let Self { text, folder, .. } = self;
        let project =
            Project::find(surroundings, Some(&self.project), self.session_dir.as_deref())?;
        let engine = Engine::new(project.into(), self.options.read().ok_or(SPENT)?)?;
        engine.context.ensure_project_is_no_credential()?;
        let (line, decision) = engine.judge(&text, &folder)?;
        let was_shown = asked(&decision).all(|(words, grants)| {
            self.asked.iter().any(|(shown, given)| *shown == words && grants.is_subset(given))
        });
        let answer = match decision.verdict {
            Verdict::Ask if was_shown => Some(Answer::Once),
            Verdict::Ask => Some(Answer::Nobody),
            _ => None,
        };
        let approved = engine.admit(&text, &folder, line, decision, answer)?;
        Ok(if self.bookmark.is_some() { approved.tracing_folder() } else { approved })
    }
}

fn asked(decision: &Decision) -> impl Iterator<Item = (Vec<String>, Grants)> {
    let asking = decision.parts.iter().filter(|part| part.verdict() == Verdict::Ask);
    asking.map(|part| (part.argv.clone(), part.grants().cloned().collect()))
}

impl SavedOptions {
    fn new(Options { tier, approval, trust, rules, session }: &Options) -> Self {
        Self {
            tier: tier.as_ref().map(ToString::to_string),
            approval: approval.as_ref().map(ToString::to_string),
            trust: *trust,
            rules: rules.iter().map(ToString::to_string).collect(),
            session: session.as_ref().map(ToString::to_string),
        }
    }

    fn read(self) -> Option<Options> {
        Some(Options {
            tier: self.tier.as_deref().map(str::parse).transpose().ok()?,
            approval: self.approval.as_deref().map(str::parse).transpose().ok()?,
            trust: self.trust,
            rules: self.rules.iter().map(|rule| rule.parse().ok()).collect::<Option<_>>()?,
            session: self.session.as_deref().map(str::parse).transpose().ok()?,
        })
    }
}
