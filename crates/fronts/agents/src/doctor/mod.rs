//! Whether pari is really in force under each client.

mod outside;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::{Finding, Health, Project, Surroundings};

use crate::client::Client;
use crate::document::Document;
use crate::error::Error;
use crate::host::Host;
use crate::setup::Setup;

/// Something about each client that this user has. `projects` are the folders that it may be
/// started in, the current one last.
pub fn examine(surroundings: &Surroundings, projects: &[&Project]) -> Vec<Finding> {
    let mut all = Vec::new();
    for client in Client::ALL {
        let Ok(host) = client.host(surroundings) else { continue };
        if !host.folder.exists() {
            continue;
        }
        let found = findings(client, &host, projects);
        for (health, detail) in found.unwrap_or_else(|it| vec![(Health::Broken, it.to_string())]) {
            all.push(Finding::new(health, client.name(), detail));
        }
    }
    all
}

fn findings(
    client: Client,
    host: &Host<'_>,
    projects: &[&Project],
) -> Result<Vec<(Health, String)>, Error> {
    let adapter = client.adapter();
    let fix = format!("fix: pari setup {client}");
    if Setup::disconnect(client, host.surroundings)?.files().next().is_none() {
        return Ok(vec![(Health::Limited, format!("pari is not set up for it\n{fix}"))]);
    }
    let mut broken = Vec::new();
    let mut notes = Vec::new();
    let setup = Setup::connect(client, host.surroundings)?;
    if !setup.is_only_outdated() {
        broken.extend(setup.files().map(|file| format!("{file} is not as pari needs it\n{fix}")));
    } else if setup.files().next().is_some() {
        let why =
            "an earlier pari set it up; that works, but may not keep to its plan or read-only mode";
        notes.push(format!("{why}\n{fix}"));
    }
    broken.extend(adapter.user_obstacles(host)?);
    for project in projects {
        for obstacle in project_obstacles(client, host, project.root())? {
            if !broken.contains(&obstacle) {
                broken.push(obstacle);
            }
        }
    }

    let tested = client.tested_version();
    if let Some(version) = installed_version(client, host.surroundings)
        && version != tested
    {
        notes.push(format!(
            "this is version {version}, and pari was tested with {tested}; its new tools may ask"
        ));
    }
    notes.extend(outside_programs(client, host, projects));
    if let Some(project) = projects.last() {
        notes.extend(adapter.doctors_notes(project)?);
    }

    let mut found: Vec<_> = broken.into_iter().map(|detail| (Health::Broken, detail)).collect();
    if found.is_empty() {
        let place = if projects.is_empty() { "" } else { " in this project" };
        found.push((Health::Good, format!("pari is in force{place}")));
    }
    found.extend(notes.into_iter().map(|detail| (Health::Limited, detail)));
    Ok(found)
}

/// What keeps a client that is started in `root` from calling a hook that is set up.
fn project_obstacles(
    client: Client,
    host: &Host<'_>,
    root: &Utf8Path,
) -> Result<Vec<String>, Error> {
    let adapter = client.adapter();
    let mut found = Vec::new();
    for (path, why) in pari_guard::switches(root).map_err(|error| Error::file(root, error))? {
        if adapter.record().protected.iter().any(|own| path.starts_with(own)) {
            let file = root.join(path);
            found.push(format!("{file}: {why}\nfix: review that file, and remove the setting"));
        }
    }
    if host.surroundings.binary.starts_with(root) {
        let why = "commands could replace pari's binary";
        found.push(format!("{why}\nfix: install it outside this project"));
    }
    found.extend(adapter.project_obstacles(host, root)?);
    Ok(found)
}

/// A note that names what the client starts by itself in these projects, if there is anything.
fn outside_programs(client: Client, host: &Host<'_>, projects: &[&Project]) -> Option<String> {
    let mut files = client.adapter().settings_files(host, None);
    for project in projects {
        files.extend(client.adapter().settings_files(host, Some(project.root())));
    }
    let programs = outside::programs(&files, projects.last().map(|it| it.root().as_str()));
    if programs.is_empty() {
        return None;
    }
    let names: Vec<_> = programs.iter().map(|name| pari_grant::escaped(name)).collect();
    Some(format!("it runs these outside pari, with all your access: {}", names.join(", ")))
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
        let is_its = manifest["name"].as_str().is_some_and(|name| {
            name.split(['/', '-', '@']).any(|word| word.starts_with(client.name()))
        });
        let version = if is_its { manifest["version"].as_str() } else { place.file_name() };
        version?.split('-').next().filter(is_version).map(Into::into)
    })
}
