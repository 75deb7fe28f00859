//! A client's own rules as pari's. What narrows may come out wider; what allows never does.

mod command;
mod paths;
mod skipped;
mod translate;
mod wildcards;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::Surroundings;
use pari_rules::Rule;

use crate::client::Client;
use crate::document::read_text;
use crate::error::Error;
pub use skipped::Skipped;
pub(crate) use translate::sandbox_rules;

/// What became of a file's rules.
#[derive(Debug, Default)]
pub struct Import {
    /// Each rule once, in the order of the file.
    pub rules: Vec<Rule>,
    /// The client's rules that are not carried over as they are, with the reason.
    pub skipped: Vec<(String, Skipped)>,
}

/// The files that hold a client's rules: the project's, or else the user's.
pub fn rule_files(
    client: Client,
    surroundings: &Surroundings,
    project: Option<&Utf8Path>,
) -> Result<Vec<Utf8PathBuf>, Error> {
    let mut files = client.adapter().rule_files(&client.host(surroundings)?, project);
    files.retain(|file| file.exists());
    files.sort();
    Ok(files)
}

/// Translates the rules in some of a client's files. A rule that would hide the source files which
/// git tracks in `project` is skipped.
pub fn import(
    client: Client,
    files: &[Utf8PathBuf],
    project: Option<&Utf8Path>,
) -> Result<Import, Error> {
    let mut all = Vec::new();
    for file in files {
        let text = read_text(file)?.ok_or_else(|| Error::file(file, "there is no such file"))?;
        all.extend(client.adapter().read_rules(file, &text)?);
    }
    let sources = project.map(paths::tracked_sources).unwrap_or_default();
    let mut import = Import::default();
    for rule in &all {
        for outcome in translate::translate(rule, &all, &sources) {
            match outcome.map_err(|why| (rule.source.clone(), why)) {
                Ok(rule) if !import.rules.contains(&rule) => import.rules.push(rule),
                Err(skipped) if !import.skipped.contains(&skipped) => import.skipped.push(skipped),
                _ => {}
            }
        }
    }
    Ok(import)
}
