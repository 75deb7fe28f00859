//! `cargo xtask dist`: a tarball and a Debian package in `target/dist`.
//!
//! Names, owners, modes and times in them depend only on the commit, or on `SOURCE_DATE_EPOCH`.

mod debian;
mod notices;
mod trial;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::process::{built, command, release_binary, root, succeed, text};
use crate::tools;
pub use trial::install;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Each shell, and where it looks for completions under a prefix.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/pari"),
    ("fish", "share/fish/vendor_completions.d/pari.fish"),
    ("zsh", "share/zsh/site-functions/_pari"),
];

const DOCUMENTS: [&str; 5] = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];

/// What was made.
pub struct Packages {
    tarball: PathBuf,
    /// Only a system of Debian's kind can name the libraries that it depends on.
    debian: Option<PathBuf>,
}

/// The moment that every file is dated, in seconds since 1970.
struct Epoch(u64);

pub fn dist() -> Result<Packages> {
    tools::provide(&[tools::GIT])?;
    let (epoch, out) = (Epoch::find()?, root().join("target/dist"));
    let work = tempfile::tempdir()?;
    let name = format!("pari-{VERSION}-{}-linux", std::env::consts::ARCH);
    let prefix = work.path().join(&name);
    lay_out(&prefix, &epoch)?;
    fs::create_dir_all(&out)?;

    let tarball = out.join(format!("{name}.tar.gz"));
    let mut tar = command("tar");
    tar.args("--create --sort=name --owner=0 --group=0 --numeric-owner --format=gnu".split(' '));
    tar.args(["--use-compress-program=gzip -9n", &format!("--mtime=@{}", epoch.0), "--file"]);
    succeed(tar.arg(&tarball).arg(&name).current_dir(&work))?;
    println!("{}", tarball.display());

    let is_debian = Path::new("/etc/debian_version").exists();
    let debian = is_debian.then(|| debian::package(&prefix, &epoch, &out)).transpose()?;
    match &debian {
        Some(package) => println!("{}", package.display()),
        None => eprintln!("xtask: a Debian package can be made only on Debian or Ubuntu"),
    }
    Ok(Packages { tarball, debian })
}

/// Puts all that is installed under `prefix`.
fn lay_out(prefix: &Path, epoch: &Epoch) -> Result<()> {
    let binary = release_binary()?;
    write(&prefix.join("bin/pari"), fs::read(&binary)?)?;
    for (shell, place) in COMPLETIONS {
        write(&prefix.join(place), text(command(&binary).args(["completions", shell]))? + "\n")?;
    }
    let pages = prefix.join("share/man/man1");
    fs::create_dir_all(&pages)?;
    succeed(built("--locked --package xtask-manual")?.arg(pages).arg(epoch.spelt("+%F")?))?;

    let documents = prefix.join("share/doc/pari");
    write(&documents.join("THIRD-PARTY-LICENSES"), notices::of_dependencies()?)?;
    succeed(command("cp").arg("-R").args(DOCUMENTS).arg(documents).current_dir(root()))?;
    succeed(command("chmod").arg("+x").arg(prefix.join("bin/pari")))?;
    set_modes(prefix)
}

fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    fs::write(path, content).with_context(|| format!("cannot write {}", path.display()))
}

/// Takes the packager's umask out of a tree.
fn set_modes(tree: &Path) -> Result<()> {
    succeed(command("chmod").args(["-R", "u=rwX,go=rX"]).arg(tree)).map(drop)
}

impl Epoch {
    fn find() -> Result<Self> {
        let of_commit =
            |_| text(command("git").args(["log", "-1", "--format=%ct"]).current_dir(root()));
        let seconds = std::env::var("SOURCE_DATE_EPOCH").or_else(of_commit);
        let seconds = seconds.context("outside a git checkout, set SOURCE_DATE_EPOCH")?;
        Ok(Self(seconds.parse().context("SOURCE_DATE_EPOCH is not a number of seconds")?))
    }

    /// In a format of `date`.
    fn spelt(&self, format: &str) -> Result<String> {
        text(command("date").args(["--utc", &format!("--date=@{}", self.0), format]))
    }
}
