//! Verifying a real server, as the user's own settings say.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use pari_os::{CWD, Symlinks, read_regular};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use rustls_native_certs::load_certs_from_paths;

/// Where distributions keep their bundle of authorities.
const SYSTEM_BUNDLES: [&str; 5] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// Forty times the size of a distribution's bundle.
const MAX_PEM_BYTES: u64 = 8 << 20;

/// Certificates or a key, in the PEM format.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Pem {
    /// A file, or for authorities also a folder of files.
    File(PathBuf),
    /// The text itself, as npm's settings can hold it.
    Text(String),
}

impl Pem {
    fn read(&self) -> io::Result<Vec<u8>> {
        match self {
            Self::File(path) => read_regular(CWD, path, Symlinks::Follow, MAX_PEM_BYTES),
            Self::Text(text) => Ok(text.clone().into()),
        }
    }

    /// The certificates that can be read. A missing file has none.
    pub(crate) fn certificates(&self) -> Vec<CertificateDer<'static>> {
        match self {
            Self::File(path) if path.is_dir() => load_certs_from_paths(None, Some(path)).certs,
            _ => {
                let text = self.read().unwrap_or_default();
                let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
                CertificateDer::pem_slice_iter(text).flatten().collect()
            }
        }
    }
}

impl fmt::Debug for Pem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => write!(f, "{}", path.display()),
            // It may be a private key.
            Self::Text(_) => f.write_str("the text in your settings"),
        }
    }
}

/// Whom the proxy trusts when it connects to a server, and how it identifies itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TlsSettings {
    /// The authorities to trust.
    pub authorities: Vec<Pem>,
    /// The client certificate's chain.
    pub certificate: Option<Pem>,
    /// That certificate's key, unless it is in the same file.
    pub key: Option<Pem>,
    /// Whether the user has switched verification off, as pip's `trusted-host` does.
    pub accepts_any_server: bool,
}

impl TlsSettings {
    /// Reads the files that the settings name.
    pub(crate) fn client_config(&self) -> Result<ClientConfig, String> {
        let verifier = Verifier::new(self)?;
        let builder = ClientConfig::builder_with_provider(crypto_provider())
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let Some(certificate) = &self.certificate else { return Ok(builder.with_no_client_auth()) };
        let source = self.key.as_ref().unwrap_or(certificate);
        let key = source.read().ok().and_then(|text| PrivateKeyDer::from_pem_slice(&text).ok());
        let key = key.ok_or_else(|| format!("found no unencrypted private key in {source:?}"))?;
        builder
            .with_client_auth_cert(certificate.certificates(), key)
            .map_err(|error| format!("cannot use the client certificate {certificate:?}: {error}"))
    }
}

/// The system's bundle of authorities, if it has one.
pub(crate) fn system_bundle() -> Option<&'static Path> {
    SYSTEM_BUNDLES.into_iter().map(Path::new).find(|path| path.exists())
}

/// The provider is named outright, so that a program that embeds pari can have another default.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no long C build")]
pub(crate) fn crypto_provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

/// The usual verification, with the two exceptions that package managers' settings can make.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
    accepts_any_server: bool,
}

impl Verifier {
    fn new(settings: &TlsSettings) -> Result<Self, String> {
        let trusted: Vec<_> = settings.authorities.iter().flat_map(Pem::certificates).collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), crypto_provider())
            .build()
            .map_err(
                |_| "found no certificate authority: point SSL_CERT_FILE at a bundle of them",
            )?;
        Ok(Self { usual, trusted, accepts_any_server: settings.accepts_any_server })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.accepts_any_server {
            return Ok(ServerCertVerified::assertion());
        }
        match self.usual.verify_server_cert(server, intermediates, name, ocsp, now) {
            // `openssl req -x509` marks a self-signed certificate as an authority. webpki refuses
            // that for a server, after checking its dates. OpenSSL accepts it if it is trusted itself.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                if self.trusted.contains(server) =>
            {
                verify_server_name(&ParsedCertificate::try_from(server)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
