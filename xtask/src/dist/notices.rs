//! The licences of the crates that are linked into the binary.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::process::{cargo, json, text};

/// How the names of licence files start.
const NAMES: [&str; 4] = ["LICENSE", "LICENCE", "COPYRIGHT", "NOTICE"];

/// Each crate with its terms, and then each distinct text with the crates that carry it.
pub fn of_dependencies() -> Result<String> {
    let linked = text(&mut cargo("tree --locked -p pari -e normal,no-proc-macro --prefix none"))?;
    let metadata =
        json(&mut cargo("metadata --locked --format-version 1 --filter-platform host-tuple"))?;
    let packages = metadata.first().and_then(|it| it["packages"].as_array());

    let mut notices = "pari's binary includes these crates.\n\n".to_owned();
    let mut carriers = BTreeMap::<String, Vec<&str>>::new();
    for package in packages.context("cargo listed no packages")? {
        let [name, version, terms, manifest] = ["name", "version", "license", "manifest_path"]
            .map(|key| package[key].as_str().unwrap_or_default());
        let listed = format!("{name} v{version}");
        if package["source"].is_null() || !linked.lines().any(|line| line == listed) {
            continue;
        }
        notices += &format!("{name} {version}: {terms}\n");
        for file in fs::read_dir(Path::new(manifest).with_file_name(""))? {
            let file = file?;
            let file_name = file.file_name().to_string_lossy().to_uppercase();
            if file.path().is_file() && NAMES.iter().any(|start| file_name.starts_with(start)) {
                let licence = String::from_utf8_lossy(&fs::read(file.path())?).replace('\r', "");
                carriers.entry(licence.trim_end().to_owned()).or_default().push(name);
            }
        }
    }
    for (licence, names) in carriers {
        notices += &format!("\n==== {} ====\n\n{licence}\n", names.join(", "));
    }
    Ok(notices)
}
