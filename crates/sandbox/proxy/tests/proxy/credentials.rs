//! Adding a credential, with real curl and git.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use pari_proxy::{Addresses, Credential, Login, Route};
use tempfile::TempDir;

use crate::servers::{Site, header, mirror, ok};
use crate::{Rig, Setup, printed, program, snapshot};

const CREDENTIAL: &str = "Bearer made-up";

/// A proxy that adds [`CREDENTIAL`] under `/ours` at `code.test`, where `site` has a certificate
/// for `names`.
fn with_login(names: &[&str], site: Site, password: Option<&'static str>) -> Rig {
    let login = Login::new(|_, path| path.starts_with("/ours").then(|| CREDENTIAL.into()));
    let route =
        Route { credentials: vec![Credential::Login(login)], ..Route::tunnel(Addresses::Any) };
    Setup { password, ..Setup::with_https(names, site) }.routing("code.test:443", route)
}

#[test]
fn only_the_named_hosts_own_requests_get_the_credential() {
    let rig = with_login(&["code.test", "sub.code.test"], mirror(), None);
    fs::write(rig.folder.path().join("large"), vec![b'x'; 3 << 20]).unwrap();
    let cases = [
        "https://code.test/ours?a=b|https://CODE.test/theirs",
        "https://code.test/ours|-HAuthorization: placeholder|-HAuthorization: another",
        "https://code.test/ours|-HConnection: Authorization|-HHost: Code.test:443",
        "https://code.test/theirs|-HAuthorization: own",
        "https://code.test/ours|-T./large|-HTransfer-Encoding: chunked|--expect100-timeout|60",
        "https://code.test/ours|-XTRACE",
        "https://code.test/ours|-HHost: other.test",
        "https://code.test/ours|--request-target|https://other.test/ours",
        "http://code.test:443/ours",
        "http://code.test/|--request-target|https://code.test/ours",
        "--cacert|server.pem|https://code.test:8443/ours",
        "--cacert|server.pem|https://sub.code.test/ours",
    ];
    snapshot("credentials", &rig.curl_each(&cases));
}

#[test]
fn a_server_that_is_not_the_named_host_gets_nothing() {
    let rig = with_login(&["impostor.test"], mirror(), None);
    let printed = rig.curl("https://code.test/ours");
    assert!(printed.starts_with("pari could not reach code.test:443: invalid peer certificate"));
    assert_eq!(rig.notes(), "code.test?, code.test Unreachable");
}

#[test]
fn a_redirect_is_left_to_the_client() {
    let moved = b"HTTP/1.1 302 Found\r\nLocation: https://other.test/\r\nContent-Length: 0\r\n\r\n";
    let rig = with_login(&["code.test"], Arc::new(|_, _| moved.to_vec()), None);
    assert_eq!(rig.curl("-w%{redirect_url}|https://code.test/ours"), "https://other.test/");
    assert_eq!(rig.notes(), "code.test?, code.test Reached");
}

#[test]
fn clients_share_one_connection_to_the_server() {
    let rig = with_login(&["code.test"], mirror(), None);
    for _ in 0..3 {
        assert!(rig.curl("https://code.test/ours[1-3]").contains(CREDENTIAL));
    }
    assert_eq!(rig.notes(), "code.test?, code.test Reached, code.test?, code.test?");
}

fn git(folder: &Path) -> Command {
    let mut git = program("git");
    git.current_dir(folder).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_TERMINAL_PROMPT", "0");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    git
}

/// git's own server, for those who have the credential.
fn git_site(root: TempDir) -> Site {
    Arc::new(move |head, body| {
        if header(head, "authorization") != Some(CREDENTIAL) {
            return b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n".to_vec();
        }
        let words: Vec<_> = head.split(' ').collect();
        let (path, query) = words[1].split_once('?').unwrap_or((words[1], ""));
        fs::write(root.path().join("body"), body).unwrap();
        let mut backend = git(root.path());
        backend.arg("http-backend").stdin(fs::File::open(root.path().join("body")).unwrap());
        backend.env("GIT_PROJECT_ROOT", root.path()).env("GIT_HTTP_EXPORT_ALL", "1");
        backend.env("CONTENT_TYPE", header(head, "content-type").unwrap_or_default());
        backend.envs([("REQUEST_METHOD", words[0]), ("PATH_INFO", path), ("QUERY_STRING", query)]);
        let output = backend.env("REMOTE_USER", "test").output().unwrap().stdout;
        let end = output.windows(4).position(|it| it == b"\r\n\r\n").unwrap();
        ok(str::from_utf8(&output[..end + 2]).unwrap(), &output[end + 4..])
    })
}

#[test]
fn git_pushes_and_clones_without_holding_the_credential() {
    let remote = TempDir::new().unwrap();
    assert_eq!(printed(git(remote.path()).args(["init", "-q", "--bare", "-bmain", "ours"])), "");
    let rig = with_login(&["code.test"], git_site(remote), Some("made-up"));
    let folder = &rig.folder;
    // Large enough for git to send it in chunks.
    let large = vec![b'x'; 3 << 20];
    fs::write(folder.path().join("large"), &large).unwrap();
    for arguments in [
        "init -q -bmain",
        "-c core.compression=0 add large",
        "commit -qm first",
        "-c core.compression=0 push -q https://code.test/ours main",
        "clone -q https://code.test/ours copy",
    ] {
        let mut git = git(folder.path());
        git.env("https_proxy", format!("http://pari:made-up@127.0.0.1:{}", rig.port));
        git.env("GIT_SSL_CAINFO", folder.path().join("pari.pem"));
        assert_eq!(printed(git.args(arguments.split(' '))), "", "{arguments}");
    }
    assert!(fs::read(folder.path().join("copy/large")).unwrap() == large);
}
