//! Making a sandbox trust pari's certificate authority, so that the proxy can end TLS for it.

use std::io;

use pari_os::{CWD, Symlinks, read_regular};
use pari_paths::Access;
use pari_project::{Context, Error, Project};
use pari_proxy::{Authority, Pem, Proxy, Trust, Upstream};
use pari_registries::{Ecosystem, Registries};
use pari_sandbox::SandboxSpec;

/// The largest `.npmrc` of a project that is looked into.
const MAX_NPMRC_BYTES: u64 = 1 << 16;

/// The user's authority. Its folder is in the deny set.
fn authority(project: &Project) -> Result<Authority, Error> {
    Ok(Authority::in_folder(project.surroundings.pari_home()?.join("credentials/proxy")))
}

/// Starts a proxy with the user's authority. It trusts no authority that a command could have added.
pub(crate) fn start_proxy(context: &Context, upstream: Upstream) -> io::Result<Proxy> {
    let upstream = upstream.distrusting(|file| context.paths.is_within_reach(file));
    Proxy::start(upstream, authority(&context.project).map_err(io::Error::other)?)
}

/// Makes a sandbox's programs trust pari's authority, and still those that the user trusts.
/// `upstream` is the command's own, if its settings name one.
pub(crate) fn add_trust(
    spec: &mut SandboxSpec,
    project: &Project,
    registries: &Registries,
    upstream: Option<&Upstream>,
) {
    let general = Upstream::from_variables(&project.surroundings.variables);
    let mut others = upstream.unwrap_or(&general).authorities().to_vec();
    others.extend(registries.authorities());
    let Some(trust) = add_bundle(spec, project, &others) else { return };
    // A `cafile` in npm's settings replaces all other authorities, and only a variable beats it.
    // With one, npm parses the whole bundle for each connection, so it is not set without need.
    if registries.names_authorities(Ecosystem::JavaScript) || names_cafile(project) {
        spec.variables.retain(|name, _| !name.eq_ignore_ascii_case("npm_config_cafile"));
        spec.set("npm_config_cafile", &trust.mount_point);
        spec.set("pnpm_config_cafile", &trust.mount_point);
    }
}

/// Mounts a bundle of pari's authority, the system's and `others` over the system's bundle, and
/// points the usual variables at it.
///
/// A line still runs if the bundle cannot be written, as on a full disk. Its downloads then fail.
pub(crate) fn add_bundle(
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

fn names_cafile(project: &Project) -> bool {
    let npmrc = read_regular(CWD, project.root().join(".npmrc"), Symlinks::Refuse, MAX_NPMRC_BYTES);
    npmrc.is_ok_and(|text| String::from_utf8_lossy(&text).contains("cafile"))
}
