//! The launcher's socket on the host.

use std::io;
use std::os::unix::net::{UnixListener, UnixStream};

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::Token;
use pari_os::{CWD, descriptor_path};

/// A socket file in pari's state, which is removed when this is dropped.
pub(crate) struct SocketFile(pub(crate) Utf8PathBuf);

impl SocketFile {
    /// Listens on a new socket in `folder`, and removes those of launchers that were killed.
    pub(crate) fn listen(folder: &Utf8Path) -> io::Result<(Self, UnixListener)> {
        pari_os::create_private_folder(folder)?;
        // Another launcher's socket refuses connections between its bind() and its listen().
        let _lock = pari_os::FileLock::acquire(folder)?;
        let opened = pari_os::open_folder(CWD, folder)?;
        // A socket's address has room for 107 bytes, which the folder's own path may exceed.
        let short = descriptor_path(&opened);
        for (name, _) in pari_os::list_folder(&opened)? {
            let connected = UnixStream::connect(short.join(&name));
            if connected.is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused) {
                std::fs::remove_file(short.join(name))?;
            }
        }
        let name = Token::random()?.to_string();
        let listener = UnixListener::bind(short.join(&name))?;
        Ok((Self(folder.join(name)), listener))
    }
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
