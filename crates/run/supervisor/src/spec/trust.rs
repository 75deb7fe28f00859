//! Making a sandbox trust pari's certificate authority, so that the proxy can end TLS for it.

use pari_paths::Access;
use pari_project::{Error, Project};
use pari_proxy::{Authority, Pem, Trust};
use pari_sandbox::SandboxSpec;

/// The user's authority. Its folder is in the deny set.
pub(crate) fn authority(project: &Project) -> Result<Authority, Error> {
    Ok(Authority::in_folder(project.surroundings.pari_home()?.join("credentials/proxy")))
}

/// Mounts a bundle of pari's authority, the system's and `others` over the system's bundle, and
/// points the usual variables at it. Returns that bundle.
///
/// A line still runs if the bundle cannot be written, as on a full disk. Its downloads then fail.
pub(crate) fn add_trust(
    spec: &mut SandboxSpec,
    project: &Project,
    others: &[Pem],
) -> Option<Trust> {
    let trust = Trust::prepare(&authority(project).ok()?, others)
        .inspect_err(|error| log::debug!("no bundle of authorities: {error}"))
        .ok()?;
    spec.regions.at.insert(trust.mount_point.clone(), Access::Read(trust.source.clone()));
    for (name, bundle) in trust.variables() {
        spec.set(name, bundle);
    }
    Some(trust)
}
