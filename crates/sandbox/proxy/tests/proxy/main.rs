#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

mod chaining;
mod credentials;
mod requests;
mod servers;
mod tunnels;

use std::io::{BufReader, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pari_grant::HostPattern;
use pari_proxy::{HostDecision, HostPolicy, Interception, Outcome, Proxy, Upstream};

const PATIENCE: Duration = Duration::from_secs(30);

/// Decides by a function, and notes all that it hears.
struct Notary {
    decide: Box<dyn Fn(&HostPattern) -> HostDecision + Send + Sync>,
    notes: Mutex<Vec<String>>,
}

impl HostPolicy for Notary {
    fn admit(&self, host: &HostPattern) -> HostDecision {
        self.notes.lock().unwrap().push(format!("{}?", host.host()));
        (self.decide)(host)
    }

    fn report(&self, host: &HostPattern, outcome: Outcome) {
        self.notes.lock().unwrap().push(format!("{} {outcome:?}", host.host()));
    }
}

#[derive(Default)]
struct Setup {
    variables: Vec<(&'static str, String)>,
    password: Option<&'static str>,
    interception: Option<Interception>,
}

impl Setup {
    fn behind(proxy: String) -> Self {
        Self { variables: vec![("all_proxy", proxy)], ..Self::default() }
    }

    fn open(self) -> Rig {
        self.start(|_| HostDecision::Anywhere)
    }

    fn start(self, decide: impl Fn(&HostPattern) -> HostDecision + Send + Sync + 'static) -> Rig {
        let variables = self.variables.into_iter().map(|(name, it)| (name.into(), it.into()));
        let proxy = Proxy::start(Upstream::from_variables(&variables.collect())).unwrap();
        let warden = Arc::new(Notary { decide: Box::new(decide), notes: Mutex::default() });
        let ((listener, port), password) = (servers::listen(), self.password.map(Into::into));
        proxy.serve(listener, warden.clone(), password, self.interception).unwrap();
        Rig { proxy, port, warden }
    }
}

/// A running proxy with one listener.
struct Rig {
    proxy: Proxy,
    port: u16,
    warden: Arc<Notary>,
}

impl Rig {
    fn notes(&self) -> String {
        self.warden.notes.lock().unwrap().join(", ")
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

    /// What curl prints. The arguments are split at `|`.
    fn curl(&self, arguments: &str) -> String {
        let mut curl = program("curl");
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
