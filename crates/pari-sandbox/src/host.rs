//! What this machine and its kernel add to a sandbox's regions.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use pari_inside::message::Variables;
use pari_inside::{FILES_ABI, SOCKET_FILES_ABI};
use pari_paths::{Access, Regions, TMP};

/// The host's sockets live here, so each sandbox has its own.
pub(crate) const RUN: &str = "/run";

/// The links through which NixOS and Guix reach their programs.
const SYSTEM_LINKS: &[&str] = &["/run/current-system", "/run/booted-system", "/run/opengl-driver"];

/// The sandbox's `XDG_RUNTIME_DIR`.
pub fn runtime_folder() -> PathBuf {
    format!("/run/user/{}", rustix::process::getuid().as_raw()).into()
}

/// Keeps what programs need of `/run`, and does with mounts what this kernel's Landlock cannot.
pub fn fit_to_host(regions: &mut Regions, home: &Path, variables: &Variables, host_network: bool) {
    for link in SYSTEM_LINKS {
        regions
            .at
            .extend(std::fs::read_link(link).map(|target| (link.into(), Access::Link(target))));
    }
    let searched = variables.get(OsStr::new("PATH")).into_iter().flat_map(std::env::split_paths);
    for folder in searched.filter(|folder| folder.starts_with(RUN) && folder != Path::new(RUN)) {
        if let (None, Ok(real)) = (regions.around(&folder), folder.canonicalize()) {
            regions.at.insert(folder, Access::Read(real));
        }
    }
    if host_network && let Ok(resolver) = Path::new("/etc/resolv.conf").canonicalize() {
        regions.show(resolver, false);
    }

    let abi = pari_sys::landlock_abi();
    if abi < SOCKET_FILES_ABI {
        for socket in host_sockets() {
            if !regions.sockets.contains(&socket) {
                regions.hide(&socket);
            }
        }
    }
    // Landlock cannot withhold anything below a folder that it lets a command read.
    if abi < FILES_ABI || home.starts_with(TMP) {
        regions.rebuild(home);
    }
}

/// The socket files that the host is listening on.
fn host_sockets() -> Vec<PathBuf> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let paths = table.split(|&byte| byte == b'\n').filter_map(|row| {
        let start = row.windows(2).position(|pair| pair == b" /")? + 1;
        Some(Path::new(OsStr::from_bytes(&row[start..])))
    });
    let paths: std::collections::BTreeSet<_> =
        paths.filter(|path| !path.starts_with(RUN)).collect();
    let real = paths.into_iter().filter_map(|path| path.canonicalize().ok());
    real.filter(|path| path.metadata().is_ok_and(|status| status.file_type().is_socket())).collect()
}
