//! Whom the proxy trusts, and whom a sandbox does.

use std::collections::BTreeMap;
use std::fs;
use std::io::BufReader;
use std::sync::Arc;

use pari_proxy::{Addresses, Authority, HostDecision, Pem, Route, TlsSettings, Trust, Upstream};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use tempfile::TempDir;

use crate::Setup;
use crate::servers::{answer, https, mirror, serve};

/// What curl prints for a download from `url`, which the proxy verifies by `tls`.
fn download(url: &str, tls: TlsSettings) -> String {
    let upstream = Some(Arc::new(Upstream::from_variables(&BTreeMap::new()).with_tls(tls)));
    let route = Route { upstream, ..Route::downloads(Addresses::Any) };
    Setup::default().start(move |_| HostDecision::Allow(route.clone())).curl(url)
}

fn trusting(certificate: String) -> TlsSettings {
    TlsSettings { authorities: vec![Pem::Text(certificate)], ..TlsSettings::default() }
}

#[test]
fn a_routes_own_settings_say_which_server_is_trusted() {
    let (port, certificate) = https(&["127.0.0.1"], mirror());
    let url = format!("https://127.0.0.1:{port}/");
    assert!(download(&url, TlsSettings::default()).contains("invalid peer certificate"));
    assert!(download(&url, trusting(certificate)).starts_with("GET / "));
    let unverified = TlsSettings { accepts_any_server: true, ..TlsSettings::default() };
    assert!(download(&url, unverified).starts_with("GET / "));
}

/// The server's own certificate is marked as an authority, as `openssl req -x509` does it.
#[test]
#[allow(deprecated, reason = "the one provider that is built is the right one")]
fn a_self_signed_server_gets_the_users_client_certificate() {
    let client = rcgen::generate_simple_self_signed(["me.test".to_owned()]).unwrap();
    let mut clients = RootCertStore::empty();
    clients.add(client.cert.der().clone()).unwrap();
    let mut params = CertificateParams::new(["localhost".to_owned()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let key = KeyPair::generate().unwrap();
    let certificate = params.self_signed(&key).unwrap();
    let config = ServerConfig::builder()
        .with_client_cert_verifier(WebPkiClientVerifier::builder(clients.into()).build().unwrap())
        .with_single_cert(vec![certificate.der().clone()], key.into());
    let config = Arc::new(config.unwrap());
    let port = serve(move |client| {
        let tls = ServerConnection::new(Arc::clone(&config)).unwrap();
        answer(BufReader::new(StreamOwned::new(tls, client)), &mirror())
    });

    let url = format!("https://localhost:{port}/");
    let anonymous = trusting(certificate.pem());
    assert!(download(&url, anonymous.clone()).starts_with("pari could not reach"));
    let both = Pem::Text(client.cert.pem() + &client.signing_key.serialize_pem());
    let known = TlsSettings { certificate: Some(both), ..anonymous };
    assert!(download(&url, known.clone()).starts_with("GET / "));
    assert!(
        download(&format!("https://127.0.0.1:{port}/"), known.clone()).contains("not valid for")
    );
    let untrusted = TlsSettings { authorities: Vec::new(), ..known };
    assert!(download(&url, untrusted).contains("invalid peer certificate"));
}

#[test]
fn the_bundle_follows_its_sources_and_never_holds_a_key() {
    let folder = TempDir::new().unwrap();
    let authority = Authority::in_folder(folder.path().join("authority"));
    let own = folder.path().join("own.pem");
    let bundle = || {
        let trust = Trust::prepare(&authority, &[Pem::File(own.clone())]).unwrap();
        fs::read_to_string(trust.source).unwrap()
    };
    let first = bundle();
    assert!(!first.contains("PRIVATE KEY"));

    // File times move in steps of some milliseconds.
    std::thread::sleep(std::time::Duration::from_millis(20));
    let added = rcgen::generate_simple_self_signed(["own.test".to_owned()]).unwrap();
    let text = added.cert.pem() + &added.signing_key.serialize_pem();
    fs::write(&own, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    let second = bundle();
    assert!(second.contains(&added.cert.pem()) && !second.contains("PRIVATE KEY"));

    fs::remove_file(folder.path().join("authority/authority.pem")).unwrap();
    assert_ne!(bundle(), second);
}
