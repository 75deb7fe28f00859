//! Holds the crates to their layers: imports point down, and pure crates stay pure.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::process::{cargo, json};

/// What a crate's code may do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum May {
    /// Touch no file, clock or environment.
    Compute,
    Act,
    BeUnsafe,
}

/// Every crate, low to high. Each may import only those before it.
const LAYERS: &[(&str, May)] = &[
    ("pari-grant", May::Compute),
    ("pari-bash", May::Compute),
    ("pari-clients", May::Compute),
    ("pari-secrets", May::Compute),
    ("pari-rules", May::Compute),
    ("pari-options", May::Compute),
    ("pari-install", May::Compute),
    ("pari-parts", May::Compute),
    ("pari-needs", May::Compute),
    ("pari-policy", May::Compute),
    ("pari-sys", May::BeUnsafe),
    ("pari-os", May::Act),
    ("pari-git", May::Act),
    ("pari-credentials", May::Act),
    ("pari-paths", May::Act),
    ("pari-guard", May::Act),
    ("pari-store", May::Act),
    ("pari-proxy", May::Act),
    ("pari-files", May::Act),
    ("pari-home", May::Act),
    ("pari-registries", May::Act),
    ("pari-undo", May::Act),
    ("pari-init", May::Act),
    ("pari-sandbox", May::Act),
    ("pari-monitor", May::Act),
    ("pari-project", May::Act),
    ("pari-history", May::Act),
    ("pari-git-run", May::Act),
    ("pari-supervisor", May::Act),
    ("pari-engine", May::Act),
    ("pari-mcp", May::Act),
    ("pari-agents", May::Act),
    ("pari-launch", May::Act),
    ("pari", May::Act),
];

/// The modules of `std` that reach outside the process.
const EFFECTS: [&str; 5] = ["fs", "env", "process", "net", "time"];

/// What those modules hold that is only a value.
const VALUES: [&str; 4] = ["IpAddr", "Ipv4Addr", "Ipv6Addr", "Duration"];

/// The methods of a path that look at the file system.
const PATH_EFFECTS: [&str; 8] = [
    ".exists()",
    ".try_exists()",
    ".is_dir()",
    ".is_file()",
    ".metadata()",
    ".canonicalize",
    ".read_dir",
    ".read_link",
];

pub fn check() -> Result<()> {
    let metadata = json(&mut cargo("metadata --no-deps --format-version 1"))?;
    let packages = metadata.first().and_then(|it| it["packages"].as_array());
    let mut faults = Vec::new();
    for package in packages.context("cargo listed no packages")? {
        let manifest = Path::new(package["manifest_path"].as_str().context("no manifest")?);
        let name = package["name"].as_str().unwrap_or_default();
        if !fs::read_to_string(manifest)?.contains("[lints]\nworkspace = true") {
            faults.push(format!("{name} must take the workspace's lints, which deny `unsafe`"));
        }
        if name.starts_with("xtask") {
            continue;
        }
        let Some(layer) = layer(name) else {
            faults.push(format!("{name} is missing from the table in {}", file!()));
            continue;
        };
        let upward =
            imports(package).filter(|import| self::layer(import).is_none_or(|it| it >= layer));
        faults
            .extend(upward.map(|import| format!("{name} imports {import}, which is not below it")));
        check_sources(&manifest.with_file_name("src"), LAYERS[layer].1, &mut faults)?;
    }
    ensure!(faults.is_empty(), "the layering is broken:\n{}", faults.join("\n"));
    Ok(())
}

fn layer(name: &str) -> Option<usize> {
    LAYERS.iter().position(|(listed, _)| *listed == name)
}

/// The crates of this workspace that a package depends on.
fn imports(package: &Value) -> impl Iterator<Item = &str> {
    let dependencies = package["dependencies"].as_array().into_iter().flatten();
    dependencies.filter(|it| it["path"].is_string()).filter_map(|it| it["name"].as_str())
}

fn check_sources(folder: &Path, may: May, faults: &mut Vec<String>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            check_sources(&path, may, faults)?;
        } else if path.extension().is_some_and(|extension| extension == "rs")
            && let Some(found) = forbidden(&fs::read_to_string(&path)?, may)
        {
            faults.push(format!("{} may not use `{found}`", path.display()));
        }
    }
    Ok(())
}

/// The first thing in a source file that its crate may not use.
fn forbidden(source: &str, may: May) -> Option<&'static str> {
    if may != May::BeUnsafe && source.contains("unsafe_code") {
        return Some("unsafe_code");
    }
    let before_tests = source.split("#[cfg(test)]\nmod tests {").next()?;
    let code: String = before_tests.lines().filter(|line| !line.trim().starts_with("//")).collect();
    let method = PATH_EFFECTS.into_iter().find(|method| code.contains(method));
    code.split("std::").skip(1).find_map(effect).or(method).filter(|_| may == May::Compute)
}

/// The module with effects that the text after a `std::` names.
fn effect(path: &str) -> Option<&'static str> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let is_list = path.split(|c| !is_name(c) && c != ':' && c != '{').next()?.contains('{');
    let ends = |c| if is_list { c == ';' } else { !is_name(c) && c != ':' };
    let names = path.split(ends).next()?.split(|c| !is_name(c)).filter(|name| !name.is_empty());
    let names: Vec<_> = names.collect();
    let only_values = match names.as_slice() {
        [_, items @ ..] if is_list => {
            !items.is_empty() && items.iter().all(|it| VALUES.contains(it))
        }
        names => names.get(1).is_some_and(|item| VALUES.contains(item)),
    };
    EFFECTS.into_iter().find(|module| names.contains(module) && !only_values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pure_crate_may_have_values_but_no_effects() {
        let cases = [
            ("use std::fs;", Some("fs")),
            ("use std::{fmt,\n env};", Some("env")),
            ("let now = std::time::Instant::now();", Some("time")),
            ("use std::net::{IpAddr, TcpStream};", Some("net")),
            ("if path.exists() {}", Some(".exists()")),
            ("use std::net::{IpAddr, Ipv6Addr};\nuse std::fmt;", None),
            ("std::net::Ipv4Addr::new(env, time)", None),
            ("// std::fs\n#[cfg(test)]\nmod tests {\nuse std::fs;", None),
        ];
        for (source, found) in cases {
            assert_eq!(forbidden(source, May::Compute), found, "{source}");
            assert_eq!(forbidden(source, May::Act), None);
        }
    }

    #[test]
    fn one_crate_may_be_unsafe() {
        assert_eq!(forbidden("#![allow(unsafe_code)]", May::Act), Some("unsafe_code"));
        assert_eq!(forbidden("#![allow(unsafe_code)]", May::BeUnsafe), None);
    }

    #[test]
    fn the_workspace_keeps_to_its_layers() {
        check().unwrap();
    }
}
