//! Whether pari is really in force under each client.

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::{Finding, Health, Project, Surroundings};

use crate::setup::Document;
use crate::{Client, Error, Setup, import, rule_files};

/// Something about each client that this user has, in `project` if there is one.
pub fn examine(surroundings: &Surroundings, project: Option<&Project>) -> Vec<Finding> {
    let is_there = |client: &Client| client.user_folder(surroundings).is_ok_and(|it| it.exists());
    let about = |client: Client| {
        let found = findings(client, surroundings, project);
        let found = found.unwrap_or_else(|error| vec![(Health::Broken, error.to_string())]);
        found.into_iter().map(move |(health, detail)| Finding::new(health, client.name(), detail))
    };
    Client::ALL.into_iter().filter(is_there).flat_map(about).collect()
}

fn findings(
    client: Client,
    surroundings: &Surroundings,
    project: Option<&Project>,
) -> Result<Vec<(Health, String)>, Error> {
    let fix = format!("fix: pari setup {client}");
    if Setup::disconnect(client, surroundings)?.files().next().is_none() {
        return Ok(vec![(Health::Limited, format!("pari is not set up for it\n{fix}"))]);
    }
    let setup = Setup::connect(client, surroundings)?;
    let stale = setup.files().map(|file| format!("{file} is not as pari needs it\n{fix}"));
    let mut broken: Vec<_> = stale.collect();
    if client == Client::Gemini {
        broken.extend(gemini_skips(&client.user_folder(surroundings)?.join("settings.json"))?);
    }
    let tested = client.tested_version();
    let other = installed_version(client, surroundings).filter(|version| version != tested);
    let mut notes = Vec::from_iter(other.map(|version| {
        format!(
            "this is version {version}, and pari was tested with {tested}; its new tools may ask"
        )
    }));
    if let Some(project) = project {
        broken.extend(obstacles(client, surroundings, project.root())?);
        notes.extend(unimported(client, surroundings, project)?);
        if client == Client::Gemini {
            let folders = format!("/tmp,{}", project.private_tmp()?);
            let fix = pari_bash::join(&["gemini", "--include-directories", &folders]);
            notes.push(format!("its file tools refuse /tmp\nfix: {fix}"));
        }
    }
    let place = if project.is_some() { " in this project" } else { "" };
    let good = broken.is_empty().then(|| (Health::Good, format!("pari is in force{place}")));
    let broken = broken.into_iter().map(|detail| (Health::Broken, detail));
    Ok(broken.chain(good).chain(notes.into_iter().map(|it| (Health::Limited, it))).collect())
}

fn obstacles(
    client: Client,
    surroundings: &Surroundings,
    root: &Utf8Path,
) -> Result<Vec<String>, Error> {
    let is_read = |path: &Utf8Path| {
        path.as_str().trim_start_matches('.').starts_with(client.name())
            || (client == Client::Claude && path == ".mcp.json")
    };
    let switches = pari_guard::switches(root).map_err(|error| Error::file(root, error))?;
    let mut found: Vec<_> = (switches.into_iter().filter(|(path, _)| is_read(path)))
        .map(|(path, why)| format!("{path}: {why}\nfix: review that file, and remove the setting"))
        .collect();
    if surroundings.binary.starts_with(root) {
        found.push(
            "commands could replace pari's binary\nfix: install it outside this project".into(),
        );
    }
    if client == Client::Gemini && !gemini_trusts(&client.user_folder(surroundings)?, root)? {
        found.push(
            "it runs no hook in a folder that it does not trust\nfix: trust this one when it asks"
                .into(),
        );
    }
    Ok(found)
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

/// The user can disable a hook by its name.
fn gemini_skips(file: &Utf8Path) -> Result<Option<String>, Error> {
    let disabled = &Document::load(file)?["hooksConfig"]["disabled"];
    let is_listed = disabled.as_array().is_some_and(|names| names.contains(&"pari".into()));
    let fix = "fix: take `pari` out of hooksConfig.disabled";
    Ok(is_listed.then(|| format!("{file} disables pari's hook\n{fix}")))
}

/// The decision on the nearest folder counts.
fn gemini_trusts(settings: &Utf8Path, root: &Utf8Path) -> Result<bool, Error> {
    let user = Document::load(&settings.join("settings.json"))?;
    let decisions = Document::load(&settings.join("trustedFolders.json"))?;
    let reach = |(folder, decision): (&String, &serde_json::Value)| {
        let named = Utf8Path::new(folder);
        let covered = if decision == "TRUST_PARENT" { named.parent()? } else { named };
        root.starts_with(covered).then(|| (folder.len(), decision != "DO_NOT_TRUST"))
    };
    let nearest = decisions.as_object().into_iter().flatten().filter_map(reach).max();
    Ok(user["security"]["folderTrust"]["enabled"] == false || nearest.is_some_and(|it| it.1))
}

/// The client's own denies do not see wrapped commands.
fn unimported(
    client: Client,
    surroundings: &Surroundings,
    project: &Project,
) -> Result<Vec<String>, Error> {
    let in_force = project.store().load(None).map_err(pari_engine::Error::from)?.rules;
    let mut notes = Vec::new();
    for (root, flag) in [(None, " --user"), (Some(project.root()), "")] {
        let mut rules = import(client, &rule_files(client, surroundings, root)?)?.rules;
        rules.retain(|rule| !rule.widens() && !in_force.iter().any(|stated| stated.rule == *rule));
        notes.extend(rules.first().map(|first| {
            format!(
                "its own rules do not see wrapped commands, and pari lacks {} of them, such as `{first}`\n\
                 fix: pari rules import {client}{flag}",
                rules.len()
            )
        }));
    }
    Ok(notes)
}
