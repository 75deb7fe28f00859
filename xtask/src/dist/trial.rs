//! `cargo xtask try-install`: installs pari in each way that is offered, in a scratch folder, and has
//! each copy do its main job as an ordinary user.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::{dist, set_modes, write};
use crate::process::{command, root, succeed, text};
use crate::tools;

const MAIN_JOB: &str = include_str!("../../../fixtures/dist/main-job.sh");

/// Tries the packages, cargo, or both.
pub fn install(only: &[OsString]) -> Result<()> {
    let (with_packages, with_cargo) = match only {
        [] => (true, true),
        [way] if way == "packages" || way == "cargo" => (way == "packages", way == "cargo"),
        _ => bail!("the ways to install are `packages` and `cargo`"),
    };
    tools::provide(tools::FOR_INSTALLS)?;
    // Sandboxes replace /tmp.
    let scratch = tempfile::Builder::new().prefix("pari-install-").tempdir_in("/var/tmp")?;
    let scratch = scratch.path();
    set_modes(scratch)?;
    if with_packages {
        let packages = dist()?;
        unpack(&packages.tarball, &scratch.join("tarball"))?;
        packages.debian.map(|it| with_dpkg(&it, &scratch.join("debian"))).transpose()?;
    }
    if with_cargo {
        from_git(scratch)?;
    }
    Ok(())
}

fn unpack(tarball: &Path, prefix: &Path) -> Result<()> {
    fs::create_dir(prefix)?;
    succeed(command("tar").args(["--strip-components=1", "-xf"]).arg(tarball).current_dir(prefix))?;
    do_main_job(prefix)
}

fn with_dpkg(package: &Path, system: &Path) -> Result<()> {
    tools::provide(&[tools::LINTIAN])?;
    // It is not in Debian's archive, so there is no bug for it to close. The pure-Rust YAML
    // parser has libyaml's error messages, which lintian takes for a copy of the C library.
    let options =
        "--fail-on error,warning --suppress-tags initial-upload-closes-no-bugs,embedded-library";
    succeed(command("lintian").args(options.split(' ')).arg(package))?;

    let dpkg = |arguments: &str| {
        let script = format!(
            r#"PATH=$PATH:/usr/sbin:/sbin dpkg --force-not-root --root="$0" --log=/dev/null {arguments}"#
        );
        text(command("sh").args(["-c", &script]).arg(system).arg(package))
    };
    // A system whose database has only these of the host's packages.
    let having = |names: &[&str]| {
        let status = text(command("dpkg-query").arg("--status").args(names))? + "\n";
        write(&system.join("var/lib/dpkg/status"), status)
    };
    having(&["libc6"])?;
    let refusal = dpkg(r#"--install "$1" 2>&1 || true"#)?;
    ensure!(
        refusal.contains("depends on bubblewrap"),
        "it installs without Bubblewrap:\n{refusal}"
    );
    having(&["libc6", "bubblewrap"])?;
    dpkg(r#"--install "$1" 2>&1"#)?;

    let page = text(command("man").arg("-M").arg(system.join("usr/share/man")).arg("pari-run"))?;
    ensure!(page.contains("EXAMPLES"), "the manual page has no examples:\n{page}");
    do_main_job(&system.join("usr"))?;
    dpkg("--purge pari 2>&1")?;
    ensure!(!system.join("usr").exists(), "the purged package has left files");
    Ok(())
}

/// What is committed, from a clone, so that nothing else of this checkout can help.
fn from_git(scratch: &Path) -> Result<()> {
    let (clone, prefix) = (scratch.join("pari.git"), scratch.join("cargo"));
    succeed(command("git").args(["clone", "--quiet", "--bare"]).arg(root()).arg(&clone))?;
    let mut cargo = command("cargo");
    cargo.args(["install", "--locked", "--git", &format!("file://{}", clone.display()), "pari"]);
    succeed(cargo.arg("--root").arg(&prefix).current_dir(scratch))?;
    do_main_job(&prefix)
}

fn do_main_job(prefix: &Path) -> Result<()> {
    set_modes(prefix)?;
    let mut user = command("setsid");
    user.arg("--wait");
    if text(command("id").arg("-u"))? == "0" {
        user.args("setpriv --reuid 65534 --regid 65534 --clear-groups".split(' '));
    }
    user.env_clear().env("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", prefix.display()));
    succeed(user.args(["bash", "-c", MAIN_JOB]).current_dir("/"))?;
    eprintln!("xtask: {}/bin/pari does its job", prefix.display());
    Ok(())
}
