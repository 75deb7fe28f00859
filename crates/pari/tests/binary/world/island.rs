//! A network with no way out, in which a test server is the user's own proxy and answers for every
//! host. So a test can use any name, and not even a lookup leaves the machine.

use std::process::Child;

use super::{SECRET, User, World, eventually};

const SERVER: &str = r"
import fcntl, socket, socketserver, struct
SIOCSIFFLAGS, UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack('16sH22x', b'lo', UP))

class Answer(socketserver.StreamRequestHandler):
    def handle(self):
        method, target, _ = self.rfile.readline().decode().split()
        while self.rfile.readline().strip(): pass
        with open('../reached', 'a') as log: log.write(target + '\n')
        if method == 'CONNECT':
            self.wfile.write(b'HTTP/1.1 200 OK\r\n\r\n')
            return self.handle()
        self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 7\r\nConnection: close\r\n\r\nserved\n')

socketserver.TCPServer.request_queue_size = 1024
server = socketserver.ThreadingTCPServer(('127.0.0.1', 3128), Answer)
open('../reached', 'w')
server.serve_forever()
";

const MIRROR: &str = include_str!("../../../../../fixtures/registries/server.py");

pub struct Island {
    pub world: World,
    server: Child,
    log: &'static str,
}

impl Island {
    /// In its world, `pari` starts on the island.
    pub fn new() -> Self {
        Self::start(World::new(User::Ordinary), &[SERVER], "../reached")
    }

    /// An island whose server is a package mirror too, with TLS. Its private host wants [`SECRET`].
    pub fn with_mirror() -> Self {
        Self::with_mirror_in(World::new(User::Ordinary))
    }

    pub fn with_mirror_in(mut world: World) -> Self {
        world.set("MIRROR_TOKEN", SECRET);
        let mut island = Self::start(world, &[MIRROR, "../mirror", "3128"], "../mirror/requests");
        island.world.variables.remove("MIRROR_TOKEN");
        for name in ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "npm_config_cafile", "PIP_CERT"] {
            island.world.set(name, island.world.root.join("mirror/authority.pem"));
        }
        island
    }

    /// `script` is a Python program with its arguments, which makes the file `log` once it listens.
    fn start(mut world: World, script: &[&str], log: &'static str) -> Self {
        let words = [&["unshare", "--map-root-user", "--net", "python3", "-c"], script].concat();
        let server = world.command(&words).spawn().unwrap();
        eventually("the proxy starts", || world.exists(log));

        let enter = enter(&server);
        world.write(
            "../ferry/pari",
            &format!("#!/bin/sh\nexec {enter} {}/bin/pari \"$@\"", world.root),
        );
        world.sh("chmod +x ../ferry/pari").ok();
        world.put_on_path(world.root.join("ferry").as_str());
        world.set("http_proxy", "http://127.0.0.1:3128");
        world.set("https_proxy", "http://127.0.0.1:3128");
        Self { world, server, log }
    }

    /// Gives the island's machine one more address.
    pub fn add_address(&self, address: &str) {
        self.world.sh(&format!("{} ip address add {address} dev lo", enter(&self.server))).ok();
    }

    /// What the user's proxy was asked for, a line each.
    pub fn reached(&self) -> String {
        self.world.read(self.log)
    }

    /// The same, after which the log starts afresh.
    pub fn take_reached(&self) -> String {
        let reached = self.reached();
        self.world.write(self.log, "");
        reached
    }
}

fn enter(server: &Child) -> String {
    format!("nsenter --target {} --user --net --preserve-credentials", server.id())
}

impl Drop for Island {
    fn drop(&mut self) {
        let _ = self.world.pari(&["clean"]);
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
