//! What the proxy costs: installs from a local mirror, and requests whose key it swaps in.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::scene::{Project, Scene};
use super::timing::{median, show};
use crate::process::{root, succeed};

const PACKAGES: usize = 60;
const ROUNDS: usize = 7;
const INSTALL_GOAL: f64 = 1.1;
const KEY: &str = "made-up-key-0123456789abcdef";

/// Each manager, its install, and the line that takes that back but leaves the caches.
const INSTALLS: [(&str, &str, &str); 4] = [
    ("npm", "npm install --silent", "rm -rf node_modules package-lock.json"),
    ("uv", "uv pip install -q --target site -r requirements.txt", "rm -rf site"),
    ("pip", "pip3 install -q --target site -r requirements.txt", "rm -rf site"),
    ("cargo", "cargo fetch -q", "rm -f Cargo.lock"),
];

const EMPTY_CACHES: &str = "rm -rf ~/.npm ~/.cache ~/.cargo/registry; pari clean";

const SWAPS: [(&str, &str); 2] = [
    ("a swapped request (goal: 1 ms more)", "requests"),
    ("a swapped stream's piece (goal: 1 ms more)", "stream"),
];

/// Shows the chosen figures. The mirror is started only if there are any.
pub fn report(scene: &Scene, is_chosen: &dyn Fn(&str) -> bool) -> Result<()> {
    let mut installs = Vec::new();
    for (manager, install, undo) in INSTALLS {
        for (state, reset) in [("cold", format!("{undo}; {EMPTY_CACHES}")), ("warm", undo.into())] {
            installs.push((
                format!("{manager} install, {state}, against no sandbox"),
                install,
                reset,
            ));
        }
    }
    installs.retain(|(name, ..)| is_chosen(name));
    let swaps: Vec<_> = SWAPS.into_iter().filter(|(name, _)| is_chosen(name)).collect();
    if installs.is_empty() && swaps.is_empty() {
        return Ok(());
    }
    let mirror = Mirror::start(scene)?;
    for (name, install, reset) in installs {
        show(&name, Some(INSTALL_GOAL), mirror.time_install(install, &reset));
    }
    for (name, mode) in swaps {
        show(name, None, mirror.time_swap(mode));
    }
    Ok(())
}

/// The mirror's process, with a home and a project of their own that use it.
struct Mirror<'a> {
    scene: &'a Scene,
    server: Child,
    port: String,
}

impl<'a> Mirror<'a> {
    fn start(scene: &'a Scene) -> Result<Self> {
        let server = Command::new("python3")
            .arg(root().join("fixtures/registries/server.py"))
            .args([scene.path("mirror"), "0".into()])
            .env("MIRROR_TOKEN", KEY)
            .spawn()?;
        let mut mirror = Self { scene, server, port: String::new() };
        while !scene.path("mirror/port").exists() {
            ensure!(mirror.server.try_wait()?.is_none(), "the mirror did not start");
            std::thread::sleep(Duration::from_millis(20));
        }
        mirror.port = fs::read_to_string(scene.path("mirror/port"))?;
        if !scene.has("uv") {
            eprintln!("xtask: this machine lacks uv; installing it in the benchmark's folder");
            let script = "python3 -m venv uv && uv/bin/pip -q install uv && cp uv/bin/uv bin";
            succeed(Command::new("sh").args(["-c", script]).current_dir(scene.path("")))?;
        }
        mirror.write_project()?;
        Ok(mirror)
    }

    fn write_project(&self) -> Result<()> {
        let each = |line: fn(usize) -> String| (0..PACKAGES).map(line).collect::<Vec<_>>();
        let for_npm = each(|number| format!("\"package{number}\": \"1\"")).join(", ");
        let for_cargo = each(|number| format!("package{number} = '1'\n")).concat();
        let source = format!(
            "source.crates-io.replace-with = 'mirror'\n\
             source.mirror.registry = 'sparse+https://localhost:{}/cargo/'\n",
            self.port
        );
        let files = [
            ("installs/package.json", format!("{{\"dependencies\": {{{for_npm}}}}}")),
            ("installs/requirements.txt", each(|number| format!("package{number}\n")).concat()),
            ("installs/Cargo.toml", format!("package.name = 'app'\n[dependencies]\n{for_cargo}")),
            ("installs/src/lib.rs", String::new()),
            (
                "installs/client.py",
                fs::read_to_string(root().join("fixtures/registries/client.py"))?,
            ),
            ("installs-home/.cargo/config.toml", source),
        ];
        for (name, content) in files {
            let file = self.scene.path(name);
            fs::create_dir_all(file.parent().context("a file has a folder")?)?;
            fs::write(file, content)?;
        }
        let prepare = "git init -q && pari rules add --user 'allow secret API_KEY private.test'";
        succeed(self.command(&["sh", "-c", prepare]).stdout(Stdio::null())).map(drop)
    }

    fn command(&self, words: &[&str]) -> Command {
        let scene = self.scene;
        let mut command = scene.command(Project::Cargo, words);
        command.current_dir(scene.path("installs")).env("HOME", scene.path("installs-home"));
        command.env_remove("CARGO_HOME").env("npm_config_update_notifier", "false");
        command.env("PIP_DISABLE_PIP_VERSION_CHECK", "1").env("PIP_ROOT_USER_ACTION", "ignore");
        let url = |path| format!("https://localhost:{}/{path}", self.port);
        command.env("npm_config_registry", url("npm/"));
        command.envs(["PIP_INDEX_URL", "UV_DEFAULT_INDEX"].map(|name| (name, url("pypi/simple"))));
        for name in ["SSL_CERT_FILE", "PIP_CERT", "npm_config_cafile", "CARGO_HTTP_CAINFO"] {
            command.env(name, scene.path("mirror/bundle.pem"));
        }
        command
    }

    /// The median milliseconds with pari and without. The first round fills the caches.
    fn time_install(&self, install: &str, reset: &str) -> Result<(f64, f64)> {
        let mut times = [Vec::new(), Vec::new()];
        for round in 0..=ROUNDS {
            for (runner, times) in [["pari", "run"], ["bash", "-c"]].iter().zip(&mut times) {
                succeed(self.command(&["sh", "-c", reset]).stdout(Stdio::null()))?;
                let start = Instant::now();
                succeed(&mut self.command(&[runner[0], runner[1], install]))?;
                if round > 0 {
                    times.push(start.elapsed().as_secs_f64() * 1e3);
                }
            }
        }
        Ok(times.map(median).into())
    }

    /// What the client measures with pari and without. The mirror stands in for the user's proxy.
    fn time_swap(&self, mode: &str) -> Result<(f64, f64)> {
        let measure = |runner: [&str; 2]| -> Result<f64> {
            let mut client =
                self.command(&[runner[0], runner[1], &format!("python3 client.py {mode}")]);
            client
                .env("API_KEY", KEY)
                .env("https_proxy", format!("http://127.0.0.1:{}", self.port));
            let output = client.stderr(Stdio::inherit()).output()?;
            String::from_utf8(output.stdout)?.trim().parse().context("the client failed")
        };
        Ok((measure(["pari", "run"])?, measure(["bash", "-c"])?))
    }
}

impl Drop for Mirror<'_> {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
