//! A certificate authority for one command and a few hosts.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, CidrSubnet, DnType,
    ExtendedKeyUsagePurpose, GeneralSubtree, IsCa, KeyPair, KeyUsagePurpose, NameConstraints,
};
use rustls::ServerConfig;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::DnsName;
use tokio_rustls::TlsAcceptor;

/// Long enough for a command that watches a build.
const LIFETIME: Duration = Duration::from_hours(24);
/// The clock may be set back while the command runs.
const LEEWAY: Duration = Duration::from_hours(1);

/// Vouches for the proxy as certain hosts, for a day.
///
/// Its key signs one certificate and is then gone, and its name constraints rule out other hosts.
#[derive(Clone)]
pub struct Authority {
    hosts: Arc<[String]>,
    pem: Arc<str>,
    server: Arc<ServerConfig>,
}

impl Authority {
    /// Makes the keys and certificates for these host names, of which there is at least one.
    pub fn new(hosts: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<Self> {
        let hosts = hosts.into_iter().map(|host| host.as_ref().to_ascii_lowercase());
        Self::issue(hosts.collect()).map_err(io::Error::other)
    }

    /// The authority's certificate, for the command to trust.
    pub fn pem(&self) -> &str {
        &self.pem
    }

    pub(crate) fn vouches_for(&self, host: &str) -> bool {
        self.hosts.iter().any(|name| name == host)
    }

    pub(crate) fn acceptor(&self) -> TlsAcceptor {
        Arc::clone(&self.server).into()
    }

    fn issue(hosts: Arc<[String]>) -> Result<Self, Box<dyn Error + Send + Sync>> {
        // An empty list of permitted names would permit them all.
        if hosts.is_empty() || hosts.iter().any(|host| DnsName::try_from(host.as_str()).is_err()) {
            return Err(format!("an authority is for host names, not for {hosts:?}").into());
        }
        let mut root = certificate("pari, for one command", &[])?;
        root.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        root.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let every_address = [CidrSubnet::V4([0; 4], [0; 4]), CidrSubnet::V6([0; 16], [0; 16])];
        root.name_constraints = Some(NameConstraints {
            permitted_subtrees: hosts.iter().cloned().map(GeneralSubtree::DnsName).collect(),
            excluded_subtrees: every_address.map(GeneralSubtree::IpAddress).into(),
        });
        let root = CertifiedIssuer::self_signed(root, KeyPair::generate()?)?;

        let mut leaf = certificate("pari's proxy", &hosts)?;
        leaf.is_ca = IsCa::ExplicitNoCa;
        leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let leaf = leaf.signed_by(&key, &root)?;

        let mut server = ServerConfig::builder_with_provider(cryptography())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![leaf.into()], key.into())?;
        server.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Self { hosts, pem: root.pem().into(), server: Arc::new(server) })
    }
}

fn certificate(name: &str, hosts: &[String]) -> Result<CertificateParams, rcgen::Error> {
    let now = SystemTime::now();
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, name);
    params.not_before = (now - LEEWAY).into();
    params.not_after = (now + LIFETIME).into();
    Ok(params)
}

/// Named outright, so that a program that embeds pari can have another default.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no long C build")]
pub(crate) fn cryptography() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}
