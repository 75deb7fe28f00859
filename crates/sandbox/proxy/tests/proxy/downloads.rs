//! Routes that pass downloads alone.

use std::fs;
use std::sync::{Arc, Mutex};

use pari_proxy::{Addresses, Credential, HostDecision, Login, Passes, Route};

use crate::servers::{Site, http, listen, mirror, ok};
use crate::{Setup, printed, program, snapshot};

fn registry_route(login: Login) -> Route {
    Route {
        passes: Passes::Downloads { posts: vec!["/audit".to_owned()] },
        credentials: vec![Credential::Login(login)],
        ..Route::tunnel(Addresses::Any)
    }
}

fn private_login() -> Login {
    Login::new(|_, path| path.starts_with("/private").then(|| "Bearer made-up".into()))
}

/// A mirror, and the first line of each request that it got.
fn recording_mirror() -> (Site, Arc<Mutex<Vec<String>>>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let lines = Arc::clone(&seen);
    let site: Site = Arc::new(move |head, body| {
        lines.lock().unwrap().push(head.lines().next().unwrap().to_owned());
        mirror()(head, body)
    });
    (site, seen)
}

#[test]
fn a_download_loses_its_own_logins_and_gets_the_users() {
    let rig = Setup::with_https(&["registry.test"], mirror())
        .routing("registry.test:443", registry_route(private_login()));
    let cases = [
        "https://registry.test/a?b=c|-HRange: bytes=0-|-HIf-None-Match: x",
        "https://registry.test/a|-ume:own|-bsession=own|-HPrivate-Token: own",
        "https://registry.test/private/a|-ume:own",
        "https://registry.test/a|-HX-HTTP-Method-Override: DELETE",
        "https://registry.test/a|-HConnection: Upgrade|-HUpgrade: websocket",
        "https://registry.test/a|-HContent-Length: 0",
        "https://registry.test/audit|-d{}|-HContent-Type: application/json",
    ];
    snapshot("downloads", &rig.curl_each(&cases));
}

#[test]
fn nothing_but_a_download_reaches_the_server() {
    let uploads = [
        "/a|-dtext",
        "/a|-XPUT",
        "/a|-XDELETE",
        "/a|-XOPTIONS",
        "/a|-Xget",
        "/a|-XGET|-dtext",
        "/a|-XGET|-dtext|-HTransfer-Encoding: chunked",
        "/a|-Tlarge|-HExpect:",
        "/audit|-XPUT|-dtext",
        "/audit?publish|-dtext",
        "/audit/../a|--path-as-is|-dtext",
        "/a/audit|-dtext",
    ];
    for (route, passes) in
        [(registry_route(private_login()), false), (Route::tunnel(Addresses::Any), true)]
    {
        let (site, seen) = recording_mirror();
        let rig = Setup::with_https(&["registry.test"], site).routing("registry.test:443", route);
        fs::write(rig.folder.path().join("large"), vec![b'x'; 3 << 20]).unwrap();
        for upload in uploads {
            let printed = rig.curl(&format!("-k|https://registry.test{upload}"));
            let is_refused = printed.contains("this command may only download from that host");
            assert_eq!(is_refused, !passes, "{upload}: {printed}");
        }
        assert_eq!(seen.lock().unwrap().len(), if passes { uploads.len() } else { 0 });
        assert_eq!(rig.notes().contains("UploadRefused"), !passes);
    }
}

#[test]
fn plain_http_is_held_to_downloads_however_it_arrives() {
    let (site, seen) = recording_mirror();
    let port = http(site);
    let route = registry_route(private_login().over_plain_http());
    let rig = Setup::default().start(move |_| HostDecision::Allow(route.clone()));
    let (listener, forwarded) = listen();
    let host = format!("localhost:{port}");
    rig.proxy.serve_as(listener, rig.policy.clone(), host.parse().unwrap()).unwrap();

    let directly = |arguments: &str| {
        let mut curl = program("curl");
        curl.args(["-qsS", "--connect-to", &format!("::127.0.0.1:{forwarded}")]);
        printed(curl.args(arguments.split('|')))
    };
    let as_proxy = |arguments: &str| rig.curl(arguments);
    let in_tunnel = |arguments: &str| rig.curl(&format!("-p|{arguments}"));
    for curl in [&directly as &dyn Fn(&str) -> String, &as_proxy, &in_tunnel] {
        assert!(curl(&format!("{host}/private")).contains("Authorization: Bearer made-up"));
        assert!(curl(&format!("{host}/private|-dtext")).starts_with("pari blocked a POST"));
    }
    assert_eq!(*seen.lock().unwrap(), ["GET /private HTTP/1.1"; 3]);
}

#[test]
fn a_login_for_https_is_never_sent_in_the_clear() {
    let port = http(mirror());
    let route = registry_route(private_login());
    let rig = Setup::default().start(move |_| HostDecision::Allow(route.clone()));
    let printed = rig.curl(&format!("-p|localhost:{port}/private"));
    assert!(printed.starts_with("GET /private") && !printed.contains("made-up"), "{printed}");
}

#[test]
fn a_session_cookie_stays_outside_and_a_refused_login_is_reported() {
    let site: Site = Arc::new(|head, _| {
        if head.starts_with("GET /private") {
            ok("Set-Cookie: session=made-up\r\nETag: kept\r\n", b"")
        } else {
            b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n".to_vec()
        }
    });
    let rig = Setup::with_https(&["registry.test"], site)
        .routing("registry.test:443", registry_route(private_login()));
    let printed = rig.curl("-i|https://registry.test/private|https://registry.test/other");
    assert!(printed.contains("ETag: kept") && !printed.contains("session"), "{printed}");
    assert!(rig.notes().ends_with("Unauthorized { with_credential: false }"));
}
