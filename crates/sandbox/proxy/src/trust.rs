//! How a sandbox comes to trust pari's authority: one bundle, mounted over the system's.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use log::debug;
use pari_os::{AtomicWrite, FileLock, Ownership};

use crate::authority::Authority;
use crate::tls::{Pem, system_bundle};

/// Where the bundle is mounted on a machine that has none of its own.
const FALLBACK_BUNDLE: &str = "/run/pari/authorities.pem";

/// How long a bundle that nothing has read is kept.
const UNUSED_BUNDLE_AGE: Duration = Duration::from_hours(30 * 24);

/// The variables that name a bundle, for programs that do not read the system's.
const VARIABLES: [&str; 7] = [
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
];

/// A bundle with pari's authority and those that the user trusts, and how a sandbox gets it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trust {
    /// The bundle on the host, to be bind mounted read-only.
    pub source: PathBuf,
    /// Its place in the sandbox. That is the system bundle's, because tools such as tox drop
    /// variables.
    pub mount_point: PathBuf,
}

impl Trust {
    /// Finds the cached bundle of `authority`, the system's authorities and `others`. It is written
    /// again only if one of those files has changed, so the usual cost is a `stat` of each.
    pub fn prepare(authority: &Authority, others: &[Pem]) -> io::Result<Self> {
        let system = system_bundle().and_then(|path| path.canonicalize().ok());
        let mut inputs = vec![Pem::File(authority.key_file())];
        inputs.extend(system.clone().map(Pem::File));
        for other in others {
            if !inputs.contains(other) {
                inputs.push(other.clone());
            }
        }
        // The name does not depend on the content, so that a session's mounts stay the same.
        let mut hasher = DefaultHasher::new();
        inputs.hash(&mut hasher);
        let source = authority.folder().join(format!("bundle-{:016x}.pem", hasher.finish()));
        if !is_newer_than(&source, &inputs) || !authority.key_file().exists() {
            refresh(authority, &source, &inputs)?;
        }
        Ok(Self { source, mount_point: system.unwrap_or_else(|| FALLBACK_BUNDLE.into()) })
    }

    /// The variables that lead programs to the bundle.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        VARIABLES.into_iter().map(|name| (name, self.mount_point.as_path()))
    }
}

/// Replaces the bundle only if its content changes, because a session whose mounted file has been
/// replaced has to restart.
fn refresh(authority: &Authority, file: &Path, inputs: &[Pem]) -> io::Result<()> {
    authority.read_or_create_key()?;
    let _lock = FileLock::acquire(authority.folder())?;
    let content = bundle(inputs);
    if std::fs::read(file).is_ok_and(|old| old == content.as_bytes()) {
        return File::open(file)?.set_modified(SystemTime::now());
    }
    debug!("writing {}", file.display());
    remove_old_bundles(authority.folder());
    AtomicWrite::new(Ownership::Exactly(0o644)).durable().write(file, content.as_bytes())
}

/// Each set of variables has a bundle of its own. One that is still in use is simply written again.
fn remove_old_bundles(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let read = entry.metadata().and_then(|status| status.accessed());
        let is_old = read.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > UNUSED_BUNDLE_AGE));
        if is_old && entry.file_name().as_encoded_bytes().starts_with(b"bundle-") {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// Compares `ctime`, because package managers and `cp -p` give a new file an old `mtime`.
fn is_newer_than(bundle: &Path, inputs: &[Pem]) -> bool {
    let changed = |path: &Path| path.metadata().ok().map(|it| (it.ctime(), it.ctime_nsec()));
    let Some(written) = changed(bundle) else { return false };
    inputs.iter().all(|input| match input {
        Pem::File(path) => changed(path).is_none_or(|time| time <= written),
        Pem::Text(_) => true,
    })
}

/// Only certificates are copied, so a private key in one of the files never enters a sandbox.
fn bundle(inputs: &[Pem]) -> String {
    let mut certificates: Vec<_> = inputs.iter().flat_map(Pem::certificates).collect();
    certificates.sort_unstable_by(|a, b| a.as_ref().cmp(b.as_ref()));
    certificates.dedup();
    let mut text = String::new();
    for certificate in certificates {
        text.push_str("-----BEGIN CERTIFICATE-----\n");
        // 48 bytes make the 64 characters of a PEM line.
        for line in certificate.chunks(48) {
            BASE64_STANDARD.encode_string(line, &mut text);
            text.push('\n');
        }
        text.push_str("-----END CERTIFICATE-----\n");
    }
    text
}
