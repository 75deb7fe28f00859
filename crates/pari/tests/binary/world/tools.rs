//! Letting a world use this machine's Rust and reach its package registries.

use camino::Utf8Path;

use super::{User, World};

/// How this machine finds and trusts its registries. None of these holds a credential.
const FOR_REGISTRIES: &str = "CARGO_HTTP_CAINFO COREPACK_INTEGRITY_KEYS \
    CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS PIP_CERT \
    REQUESTS_CA_BUNDLE SSL_CERT_DIR SSL_CERT_FILE PIP_INDEX_URL UV_DEFAULT_INDEX \
    npm_config_registry http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY";

impl World {
    /// A world with the toolchain that built these tests, which may be closed to the ordinary user.
    pub fn with_rust() -> Self {
        let mut world = Self::new(User::Root);
        world.put_on_path(Utf8Path::new(env!("CARGO")).parent().unwrap().as_str());
        world
    }

    pub fn put_on_path(&mut self, folder: &str) {
        self.set("PATH", format!("{folder}:{}", self.variables["PATH"]));
    }

    /// Debian keeps the server's programs off `PATH`.
    pub fn add_postgres(&mut self) {
        let find = "dirname $(ls /usr/lib/postgresql/*/bin/initdb /usr/bin/initdb 2>&- | head -1)";
        self.put_on_path(self.sh(find).stdout.trim());
    }

    pub fn with_registries(mut self) -> Self {
        for name in FOR_REGISTRIES.split(' ') {
            std::env::var(name).into_iter().for_each(|value| self.set(name, value));
        }
        self
    }

    /// A digest of every name and file in the home, but for pari's own folder.
    pub fn home_digest(&self) -> String {
        let find = "find ~ -mindepth 1 -path ~/.pari -prune -o";
        self.sh(&format!("{{ {find} -print; {find} -type f -exec cksum {{}} +; }} | sort | cksum"))
            .ok()
            .stdout
    }
}
