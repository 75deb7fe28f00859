#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

mod chaining;
mod credentials;
mod downloads;
mod requests;
mod servers;
mod swaps;
mod tunnels;
mod verification;

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pari_grant::HostPattern;
use pari_proxy::{
    Addresses, Authority, HostDecision, HostPolicy, Outcome, Proxy, Route, Trust, Upstream,
};
use tempfile::TempDir;

use crate::servers::{Site, company_proxy, https};

const TIMEOUT: Duration = Duration::from_secs(30);

/// Decides by a function, and records all that it hears.
struct RecordingPolicy {
    decide: Box<dyn Fn(&HostPattern) -> HostDecision + Send + Sync>,
    notes: Mutex<Vec<String>>,
}

impl HostPolicy for RecordingPolicy {
    fn admit(&self, host: &HostPattern) -> HostDecision {
        self.notes.lock().unwrap().push(format!("{}?", host.host()));
        (self.decide)(host)
    }

    fn report(&self, host: &HostPattern, outcome: Outcome) {
        self.notes.lock().unwrap().push(format!("{} {outcome:?}", host.host()));
    }
}

fn allow(addresses: Addresses) -> HostDecision {
    HostDecision::Allow(Route::tunnel(addresses))
}

#[derive(Default)]
struct Setup {
    variables: Vec<(&'static str, String)>,
    password: Option<&'static str>,
    /// The certificate of the real server, which the user trusts.
    server_certificate: String,
}

impl Setup {
    fn behind(proxy: String) -> Self {
        Self { variables: vec![("all_proxy", proxy)], ..Self::default() }
    }

    /// Every tunnel leads to `site`, which has a certificate for `names`.
    fn with_https(names: &[&str], site: Site) -> Self {
        let (port, server_certificate) = https(names, site);
        Self { server_certificate, ..Self::behind(format!("127.0.0.1:{}", company_proxy(port).0)) }
    }

    fn open(self) -> Rig {
        self.start(|_| allow(Addresses::Any))
    }

    /// Gives `route` to one host and port, and a plain tunnel to every other.
    fn routing(self, host: &'static str, route: Route) -> Rig {
        self.start(move |asked| {
            if asked.to_string() == host {
                HostDecision::Allow(route.clone())
            } else {
                allow(Addresses::Any)
            }
        })
    }

    fn start(self, decide: impl Fn(&HostPattern) -> HostDecision + Send + Sync + 'static) -> Rig {
        let folder = TempDir::new().unwrap();
        let server = folder.path().join("server.pem");
        std::fs::write(&server, self.server_certificate).unwrap();
        let mut variables = BTreeMap::from([("CURL_CA_BUNDLE".into(), server.into())]);
        variables.extend(self.variables.into_iter().map(|(name, it)| (name.into(), it.into())));

        let authority = Authority::in_folder(folder.path().join("authority"));
        let trust = Trust::prepare(&authority, &[]).unwrap();
        std::fs::copy(trust.source, folder.path().join("pari.pem")).unwrap();
        let proxy = Proxy::start(Upstream::from_variables(&variables), authority).unwrap();
        let policy =
            Arc::new(RecordingPolicy { decide: Box::new(decide), notes: Mutex::default() });
        let (listener, port) = servers::listen();
        proxy.serve(listener, policy.clone(), self.password.map(Into::into)).unwrap();
        Rig { proxy, port, policy, folder }
    }
}

/// A running proxy with one listener.
struct Rig {
    proxy: Proxy,
    port: u16,
    policy: Arc<RecordingPolicy>,
    /// The folder that curl runs in. It holds `server.pem`, and `pari.pem` with pari's authority.
    folder: TempDir,
}

impl Rig {
    fn notes(&self) -> String {
        self.policy.notes.lock().unwrap().join(", ")
    }

    /// Sends `text`, with its line ends mended.
    fn send(&self, text: &str) -> BufReader<TcpStream> {
        let mut client = BufReader::new(servers::connect(self.port));
        send(&mut client, text);
        client
    }

    fn ask(&self, request: &str) -> String {
        response(&mut self.send(request))
    }

    /// Each case's arguments, with what curl prints for them on one line.
    fn curl_each(&self, cases: &[&str]) -> String {
        let describe =
            |case: &&str| format!("{case}\n    {}", self.curl(case).trim().replace('\n', " | "));
        cases.iter().map(describe).collect::<Vec<_>>().join("\n")
    }

    /// What curl prints. The arguments are split at `|`. It trusts pari's authority.
    fn curl(&self, arguments: &str) -> String {
        let mut curl = program("curl");
        curl.current_dir(&self.folder).env("CURL_CA_BUNDLE", "pari.pem");
        curl.args(["-q", "-sS", "-m30", "-HUser-Agent:", "-HAccept:", "--noproxy", "", "-x"]);
        printed(curl.arg(format!("127.0.0.1:{}", self.port)).args(arguments.split('|')))
    }
}

fn send(client: &mut BufReader<TcpStream>, text: &str) {
    client.get_mut().write_all(text.replace('\n', "\r\n").as_bytes()).unwrap();
}

fn response(client: &mut BufReader<TcpStream>) -> String {
    let head = servers::read_head(client).unwrap();
    let body = String::from_utf8(servers::read_body(client, &head).unwrap()).unwrap();
    let head: Vec<_> = head.lines().filter(|line| !line.starts_with("Content-")).collect();
    format!("{}\n{body}", head.join(" | "))
}

/// A real program, without the settings of whoever runs the tests.
fn program(name: &str) -> Command {
    let mut command = Command::new(name);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command
}

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn snapshot(name: &str, text: &str) {
    insta::with_settings!({
        snapshot_path => "../../../../../fixtures/proxy",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(name, text) });
}
