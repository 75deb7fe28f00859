//! What the running kernel supports.

/// The kernel features that decide how a sandbox is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelSupport {
    /// The newest Landlock ABI, or 0 if Landlock is off. It is for display: decisions use the
    /// other fields.
    pub landlock_abi: u32,
    /// Landlock can restrict files (Linux 5.19). The ABI before it refuses every rename between
    /// folders, so pari does not use it.
    pub landlock_files: bool,
    /// Landlock can block connections to the host's abstract Unix sockets (Linux 6.12).
    pub landlock_abstract_sockets: bool,
    /// Landlock can block connections to the host's socket files (Linux 7.1).
    pub landlock_socket_files: bool,
}

impl KernelSupport {
    /// The running kernel's features. The kernel is asked once for each process.
    pub fn current() -> Self {
        Self::with_landlock_abi(pari_sys::landlock_abi())
    }

    /// The features of a kernel with this Landlock ABI.
    pub const fn with_landlock_abi(landlock_abi: u32) -> Self {
        Self {
            landlock_abi,
            landlock_files: landlock_abi >= 2,
            landlock_abstract_sockets: landlock_abi >= 6,
            landlock_socket_files: landlock_abi >= 9,
        }
    }
}
