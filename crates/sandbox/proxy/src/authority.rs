//! pari's certificate authority, with which the proxy takes a server's place.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use pari_grant::HostPattern;
use pari_os::{AtomicWrite, FileLock, create_private_folder};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use rustls::ServerConfig;
use tokio_rustls::TlsAcceptor;

use crate::tls::crypto_provider;

/// The authority's private key, followed by its certificate.
const KEY_FILE: &str = "authority.pem";

/// A host's certificate lives as long as one proxy, which a session's background job can keep.
const HOST_LIFETIME: Duration = Duration::from_hours(24 * 365);
/// The clock may be set back while a command runs.
const CLOCK_LEEWAY: Duration = Duration::from_hours(24);

/// [`HostPattern`] spells all of these as `localhost`.
const LOOPBACK_NAMES: [&str; 4] = ["localhost", "*.localhost", "127.0.0.1", "::1"];

/// A certificate authority that only pari's sandboxes trust.
///
/// It is made once for each user and kept, so that starting a sandbox costs no key, and all lines of
/// a session trust the same one. Its folder must be hidden from every sandbox.
pub struct Authority {
    folder: PathBuf,
    /// The TLS configuration for each host that has been served.
    servers: Mutex<BTreeMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    /// The authority that is kept in `folder`. Nothing is read or made before it is needed.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), servers: Mutex::default() }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn key_file(&self) -> PathBuf {
        self.folder.join(KEY_FILE)
    }

    /// Reads the key, and makes the authority first if its file is missing or damaged.
    pub(crate) fn read_or_create_key(&self) -> io::Result<KeyPair> {
        let read = || KeyPair::from_pem(&std::fs::read_to_string(self.key_file()).ok()?).ok();
        if let Some(key) = read() {
            return Ok(key);
        }
        create_private_folder(&self.folder)?;
        // Two first calls must not each make a key, and trust different ones.
        let _lock = FileLock::acquire(&self.folder)?;
        if let Some(key) = read() {
            return Ok(key);
        }
        let key = KeyPair::generate().map_err(io::Error::other)?;
        let certificate = authority_params().self_signed(&key).map_err(io::Error::other)?;
        let pem = key.serialize_pem() + &certificate.pem();
        AtomicWrite::PRIVATE.write(self.key_file(), pem.as_bytes())?;
        Ok(key)
    }

    /// Ends TLS as `host`.
    pub(crate) fn acceptor(&self, host: &HostPattern) -> io::Result<TlsAcceptor> {
        let mut servers = self.servers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(server) = servers.get(host.host()) {
            return Ok(Arc::clone(server).into());
        }
        let issuer = Issuer::new(authority_params(), self.read_or_create_key()?);
        let server = Arc::new(server_config(host, &issuer).map_err(io::Error::other)?);
        servers.insert(host.host().to_owned(), Arc::clone(&server));
        Ok(server.into())
    }
}

/// The authority's name and rights. rcgen's default period of validity never ends in practice.
fn authority_params() -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "pari's sandboxes");
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params
}

fn server_config(
    host: &HostPattern,
    issuer: &Issuer<'_, KeyPair>,
) -> Result<ServerConfig, Box<dyn Error + Send + Sync>> {
    let names = if host.is_localhost() { &LOOPBACK_NAMES[..] } else { &[host.host()] };
    let mut params =
        CertificateParams::new(names.iter().map(ToString::to_string).collect::<Vec<_>>())?;
    let now = SystemTime::now();
    params.distinguished_name.push(DnType::CommonName, "pari's proxy");
    params.not_before = (now - CLOCK_LEEWAY).into();
    params.not_after = (now + HOST_LIFETIME).into();
    params.is_ca = IsCa::ExplicitNoCa;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    params.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate()?;
    let certificate = params.signed_by(&key, issuer)?;

    let mut server = ServerConfig::builder_with_provider(crypto_provider())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![certificate.into()], key.into())?;
    server.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(server)
}
