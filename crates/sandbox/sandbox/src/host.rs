//! What this machine and its kernel add to a sandbox's regions.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use pari_init::message::Variables;
use pari_os::KernelSupport;
use pari_paths::{Access, Regions};

/// The host's sockets live here, so each sandbox has its own.
pub(crate) const RUN: &str = "/run";

/// The links through which NixOS and Guix reach their programs.
const SYSTEM_LINKS: &[&str] = &["/run/current-system", "/run/booted-system", "/run/opengl-driver"];

/// The sandbox's `XDG_RUNTIME_DIR`.
pub fn runtime_folder() -> PathBuf {
    format!("/run/user/{}", rustix::process::getuid().as_raw()).into()
}

/// Keeps what programs need of `/run`, and does with mounts what this kernel's Landlock cannot.
pub fn fit_to_host(regions: &mut Regions, variables: &Variables, host_network: bool) {
    for link in SYSTEM_LINKS {
        regions
            .at
            .extend(std::fs::read_link(link).map(|target| (link.into(), Access::Link(target))));
    }
    let searched = variables.get(OsStr::new("PATH")).into_iter().flat_map(std::env::split_paths);
    for folder in searched.filter(|folder| folder.starts_with(RUN) && folder != Path::new(RUN)) {
        if let (None, Ok(real)) = (regions.around(&folder), folder.canonicalize()) {
            match symlink_out_of_run(&folder) {
                Some((link, target)) => {
                    regions.optional.push(link.into());
                    regions.at.insert(link.into(), Access::Link(target))
                }
                None => regions.at.insert(folder.components().collect(), Access::Read(real)),
            };
        }
    }
    if host_network && let Ok(resolver) = Path::new("/etc/resolv.conf").canonicalize() {
        regions.show(resolver, false);
    }

    let kernel = KernelSupport::current();
    if !kernel.landlock_socket_files {
        let has_broker = std::cell::LazyCell::new(pari_init::is_sure_of_broker);
        for (socket, takes_datagrams) in host_sockets() {
            if !regions.sockets.contains(&socket) {
                regions.hide(&socket);
                regions.brokered.extend((!takes_datagrams && *has_broker).then_some(socket));
            }
        }
    }
}

/// The symlink by which `folder` leads to where the sandbox has the host's files, and its target.
/// fnm puts one on `PATH`. Programs there look for `../lib`, which a bind mount would cut off.
fn symlink_out_of_run(folder: &Path) -> Option<(&Path, PathBuf)> {
    let link = folder.ancestors().filter(|path| path.is_symlink()).last()?;
    let target = link.canonicalize().ok()?;
    if target.starts_with(RUN) || target.starts_with(pari_paths::TMP) {
        return None;
    }
    Some((link, target))
}

/// The socket files that the host is listening on, and whether each takes datagrams.
fn host_sockets() -> Vec<(PathBuf, bool)> {
    const DATAGRAM: &[u8] = b"0002";
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let sockets = table.split(|&byte| byte == b'\n').filter_map(|row| {
        let start = row.windows(2).position(|pair| pair == b" /")? + 1;
        let kind = row.split(|&byte| byte == b' ').nth(4)?;
        Some((Path::new(OsStr::from_bytes(&row[start..])), kind == DATAGRAM))
    });
    let sockets: std::collections::BTreeSet<_> =
        sockets.filter(|(path, _)| !path.starts_with(RUN)).collect();
    let real =
        sockets.into_iter().filter_map(|(path, kind)| Some((path.canonicalize().ok()?, kind)));
    real.filter(|(path, _)| path.metadata().is_ok_and(|it| it.file_type().is_socket())).collect()
}
