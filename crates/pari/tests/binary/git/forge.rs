//! A world with a GitHub, an SSH server and no other network. Its project's `origin` is the private
//! repository `acme/app`, which has `main` already.

use std::io::{BufRead, BufReader, Write};
use std::ops::{Deref, DerefMut};
use std::process::{Child, Command, Stdio};

use crate::world::{Outcome, SECRET, User, World, is_root};

const ISLAND: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/forge/island.sh");

/// Not nobody's, whose files root's seem to be in a sandbox.
const ORDINARY: &str = "4242";

pub struct Forge {
    world: World,
    island: Child,
}

/// Runs a test as root and as an ordinary user, each with a new forge.
pub fn at_each_forge(test: impl Fn(&mut Forge)) {
    for user in [User::Root, User::Ordinary] {
        println!("as {user:?}");
        test(&mut Forge::new(user));
    }
}

impl Forge {
    pub fn new(user: User) -> Self {
        let mut world = World::new(user);
        world.set("GH_TOKEN", SECRET);
        let own = rustix::process::geteuid().as_raw().to_string();
        let drop_root = format!("setpriv --reuid {ORDINARY} --regid {ORDINARY} --clear-groups");
        let (id, as_owner) = match (is_root(), user) {
            (true, User::Ordinary) => (ORDINARY, drop_root.as_str()),
            (true, User::Root) => ("0", ""),
            (false, _) => (own.as_str(), "setpriv --ambient-caps -all"),
        };
        let mut island = Command::new("unshare")
            .args(["--map-current-user", "--keep-caps"].iter().filter(|_| !is_root()))
            .args(["--net", "--mount", "--pid", "--fork", "bash", ISLAND, world.root.as_str(), id])
            .args(as_owner.split_whitespace())
            .env_clear()
            .envs(&world.variables)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let first = BufReader::new(island.stdout.take().unwrap()).lines().next();
        assert_eq!(first.transpose().unwrap().as_deref(), Some("up"));

        let as_user = match (is_root(), user) {
            (true, _) => as_owner,
            (false, User::Root) => "--user --preserve-credentials unshare --map-root-user",
            (false, User::Ordinary) => "--user --preserve-credentials",
        };
        let way_in =
            format!("nsenter -t {} --net --mount {as_user} env -C {}", island.id(), world.project);
        world.way_in = Some(way_in.split_whitespace().map(Into::into).collect());
        for name in ["https_proxy", "http_proxy"] {
            world.set(name, "http://127.0.0.1:3128");
        }
        for name in ["SSL_CERT_FILE", "GIT_SSL_CAINFO"] {
            world.set(name, world.root.join("forge/authority.pem"));
        }
        let forge = Self { world, island };
        forge.publish("app");
        forge.sh("git remote add origin https://github.com/acme/app.git").ok();
        forge
    }

    /// Serves a copy of the project's repository as `acme/NAME`.
    pub fn publish(&self, name: &str) {
        self.sh(&format!("git clone -q --bare . ../forge/acme/{name}.git")).ok();
    }

    /// Runs git, outside, in the server's `acme/app`.
    pub fn served(&self, words: &str) -> Outcome {
        self.sh(&format!("git -C ../forge/acme/app.git {words}"))
    }

    /// The URLs that were asked for with the token, or without it.
    pub fn requests(&self, with_token: bool) -> Vec<String> {
        let log = std::fs::read_to_string(self.root.join("forge/requests")).unwrap_or_default();
        let mark = if with_token { "token " } else { "bare " };
        log.lines().filter_map(|line| line.strip_prefix(mark)).map(Into::into).collect()
    }

    /// Starts a line of bash, outside, that ends with the forge.
    pub fn background(&mut self, line: &str) {
        writeln!(self.island.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Starts an ssh-agent that holds `key`, which has the passphrase `open`.
    pub fn start_agent(&mut self, key: &str) -> tempfile::TempDir {
        // Agents keep their sockets in /tmp, which a sandbox replaces.
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let open = std::os::unix::fs::PermissionsExt::from_mode(0o777);
        std::fs::set_permissions(folder.path(), open).unwrap();
        let socket = format!("{}/agent", folder.path().display());
        self.background(&format!("ssh-agent -Da {socket}"));
        self.set("SSH_AUTH_SOCK", socket);
        self.script("~/answer", "echo open");
        let add = format!("SSH_ASKPASS=~/answer SSH_ASKPASS_REQUIRE=force ssh-add {key}");
        crate::world::eventually("the agent takes the key", || self.sh(&add).code == 0);
        folder
    }
}

impl World {
    /// Writes a shell script that can be run.
    pub fn script(&self, path: &str, text: &str) {
        self.write(path, &format!("#!/bin/sh\n{text}\n"));
        self.sh(&format!("chmod +x {path}")).ok();
    }

    /// Runs a line with every question answered "once".
    pub fn approved(&self, line: &str) -> Outcome {
        self.pari(&["run", "--yes", line])
    }
}

impl Deref for Forge {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Forge {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

/// Closing the island's stdin ends its first process, and with that all others.
impl Drop for Forge {
    fn drop(&mut self) {
        self.stop_sessions();
        self.world.way_in = None;
        let _ = self.island.wait();
    }
}
