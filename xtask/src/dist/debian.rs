//! From the tarball's tree to a Debian package.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Epoch, VERSION, set_modes, write};
use crate::process::{command, root, succeed, text};
use crate::tools;

const DESCRIPTION: &str = "\
permission layer for coding agents
 pari allows, asks about or refuses each shell command and file operation of a
 coding agent, and runs what it allows inside Bubblewrap with only the access
 that this one command needs.
 .
 It connects to Claude Code, Codex, Gemini CLI, OpenCode, Copilot CLI, pi,
 Qwen Code, Kilo and any MCP client.";

/// Where Debian's policy differs from a plain prefix.
const TO_POLICY: &str = "
mv usr/share/zsh/site-functions usr/share/zsh/vendor-completions
(cd usr/share/doc/pari && rm LICENSE-* && mv CHANGELOG.md changelog && gzip -9n changelog*)
gzip -9n usr/share/man/man1/*
find usr -type f | LC_ALL=C sort | xargs md5sum > DEBIAN/md5sums
";

/// Moves `prefix` into a package in `out`.
pub fn package(prefix: &Path, epoch: &Epoch, out: &Path) -> Result<PathBuf> {
    tools::provide(&[tools::DPKG_DEV])?;
    let tree = prefix.with_file_name("package");
    fs::create_dir_all(tree.join("DEBIAN"))?;
    fs::rename(prefix, tree.join("usr"))?;

    let (maintainer, date) = (maintainer(), epoch.spelt("--rfc-email")?);
    let documents = tree.join("usr/share/doc/pari");
    write(&documents.join("copyright"), copyright()?)?;
    write(
        &documents.join("changelog.Debian"),
        format!(
            "pari ({VERSION}-1) unstable; urgency=medium\n\n  * Package pari {VERSION}.\n\n \
             -- {maintainer}  {date}\n"
        ),
    )?;
    succeed(command("sh").args(["-ec", TO_POLICY]).current_dir(&tree))?;

    let architecture = text(command("dpkg").arg("--print-architecture"))?;
    let control = [
        ("Package", "pari"),
        ("Version", &format!("{VERSION}-1")),
        ("Architecture", &architecture),
        ("Maintainer", &maintainer),
        ("Installed-Size", &size(&tree.join("usr"))?.to_string()),
        ("Depends", &dependencies(&tree.join("usr/bin/pari"))?),
        ("Recommends", "ca-certificates, git"),
        ("Section", "devel"),
        ("Priority", "optional"),
        ("Description", DESCRIPTION),
    ];
    write(
        &tree.join("DEBIAN/control"),
        control.map(|(key, it)| format!("{key}: {it}\n")).concat(),
    )?;
    set_modes(&tree)?;

    let package = out.join(format!("pari_{VERSION}-1_{architecture}.deb"));
    let mut build = command("dpkg-deb");
    build.args(["--root-owner-group", "-Zxz", "--build"]).arg(&tree).arg(&package);
    text(build.env("SOURCE_DATE_EPOCH", epoch.0.to_string()))?;
    Ok(package)
}

/// Whoever packages it, by Debian's variables or by git's settings.
fn maintainer() -> String {
    let field = |variable, key| {
        let from_git = |_| text(command("git").args(["config", key]).current_dir(root()));
        std::env::var(variable).or_else(from_git).ok()
    };
    match (field("DEBFULLNAME", "user.name"), field("DEBEMAIL", "user.email")) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        _ => "The pari authors <packages@pari.invalid>".to_owned(),
    }
}

fn copyright() -> Result<String> {
    Ok(format!(
        "pari is under the Apache License, Version 2.0, which is in\n\
         /usr/share/common-licenses/Apache-2.0, or at your option the licence below.\n\
         Those of the crates that it includes are in THIRD-PARTY-LICENSES.\n\n{}",
        fs::read_to_string(root().join("LICENSE-MIT"))?
    ))
}

/// Bubblewrap, and the shared libraries if there are any.
fn dependencies(binary: &Path) -> Result<String> {
    // dpkg-shlibdeps works only in a source package.
    let source = tempfile::tempdir()?;
    write(&source.path().join("debian/control"), "")?;
    let found = text(command("dpkg-shlibdeps").arg("-O").arg(binary).current_dir(&source))?;
    let libraries = found.strip_prefix("shlibs:Depends=");
    Ok(["bubblewrap (>= 0.6.1)"].into_iter().chain(libraries).collect::<Vec<_>>().join(", "))
}

/// In KiB, as Debian counts it on any file system.
fn size(path: &Path) -> Result<u64> {
    match path.is_dir() {
        true => fs::read_dir(path)?.try_fold(1, |sum, entry| Ok(sum + size(&entry?.path())?)),
        false => Ok(path.metadata()?.len().div_ceil(1024)),
    }
}
