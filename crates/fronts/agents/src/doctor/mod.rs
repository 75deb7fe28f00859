//! Whether pari is really in force under each client.

mod obstacles;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::{Finding, Health, Project, Surroundings};

use crate::setup::Document;
use crate::{Client, Error, Setup, import, rule_files};

/// Something about each client that this user has. `projects` are the folders that it may be
/// started in, the current one last.
pub fn examine(surroundings: &Surroundings, projects: &[&Project]) -> Vec<Finding> {
    let is_there = |client: &Client| client.user_folder(surroundings).is_ok_and(|it| it.exists());
    let about = |client: Client| {
        let found = findings(client, surroundings, projects);
        let found = found.unwrap_or_else(|error| vec![(Health::Broken, error.to_string())]);
        found.into_iter().map(move |(health, detail)| Finding::new(health, client.name(), detail))
    };
    Client::ALL.into_iter().filter(is_there).flat_map(about).collect()
}

fn findings(
    client: Client,
    surroundings: &Surroundings,
    projects: &[&Project],
) -> Result<Vec<(Health, String)>, Error> {
    let fix = format!("fix: pari setup {client}");
    if Setup::disconnect(client, surroundings)?.files().next().is_none() {
        return Ok(vec![(Health::Limited, format!("pari is not set up for it\n{fix}"))]);
    }
    let setup = Setup::connect(client, surroundings)?;
    let stale = setup.files().map(|file| format!("{file} is not as pari needs it\n{fix}"));
    let mut broken: Vec<_> = stale.collect();
    broken.extend(obstacles::of_user(client, surroundings)?);
    let tested = client.tested_version();
    let other = installed_version(client, surroundings).filter(|version| version != tested);
    let mut notes = Vec::from_iter(other.map(|version| {
        format!(
            "this is version {version}, and pari was tested with {tested}; its new tools may ask"
        )
    }));
    for project in projects {
        let mut found = obstacles::of_project(client, surroundings, project.root())?;
        found.retain(|obstacle| !broken.contains(obstacle));
        broken.extend(found);
    }
    if let Some(&whole) = projects.first() {
        notes.extend(unimported(client, surroundings, whole, None)?);
    }
    for project in projects {
        notes.extend(unimported(client, surroundings, project, Some(project.root()))?);
    }
    if let Some(project) = projects.last().filter(|_| client == Client::Gemini) {
        let folders = format!("/tmp,{}", project.private_tmp()?);
        let fix = pari_bash::join(&["gemini", "--include-directories", &folders]);
        notes.push(format!("its file tools refuse /tmp\nfix: {fix}"));
    }
    let place = if projects.is_empty() { "" } else { " in this project" };
    let good = broken.is_empty().then(|| (Health::Good, format!("pari is in force{place}")));
    let broken = broken.into_iter().map(|detail| (Health::Broken, detail));
    Ok(broken.chain(good).chain(notes.into_iter().map(|it| (Health::Limited, it))).collect())
}

/// From npm's manifest, or else from a name on the way to the program, which is not run.
fn installed_version(client: Client, surroundings: &Surroundings) -> Option<String> {
    let search = pari_git::variable(&surroundings.variables, "PATH");
    let program = which::which_in(client.name(), search, &surroundings.folder).ok()?;
    let program = Utf8PathBuf::try_from(program.canonicalize().ok()?).ok()?;
    let is_version =
        |text: &&str| text.split('.').map(|number| number.parse::<u32>().is_ok()).eq([true; 3]);
    program.ancestors().take(4).find_map(|place| {
        let manifest = Document::load(&place.join("package.json")).unwrap_or_default();
        let is_its = manifest["name"].as_str().is_some_and(|name| name.contains(client.name()));
        let version = if is_its { manifest["version"].as_str() } else { place.file_name() };
        version?.split('-').next().filter(is_version).map(Into::into)
    })
}

/// The client's own denies, the user's or those in `root`, do not see wrapped commands.
fn unimported(
    client: Client,
    surroundings: &Surroundings,
    project: &Project,
    root: Option<&Utf8Path>,
) -> Result<Option<String>, Error> {
    let mut rules = import(client, &rule_files(client, surroundings, root)?)?.rules;
    let in_force = project.store().load(None).map_err(pari_engine::Error::from)?.rules;
    rules.retain(|rule| !rule.widens() && !in_force.iter().any(|stated| stated.rule == *rule));
    let (pari, flag) = (project.pari(), if root.is_none() { " --user" } else { "" });
    Ok(rules.first().map(|first| {
        format!(
            "its own rules do not see wrapped commands, and pari lacks {} of them, such as `{first}`\n\
             fix: {pari} rules import {client}{flag}",
            rules.len()
        )
    }))
}
