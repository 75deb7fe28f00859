//! The round trip of a `bash` call to a `pari mcp` that is already running.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::scene::{Project, Scene};
use super::{PAUSE, cases, median, time};

pub const NAME: &str = "pari mcp, round trip of `true`";
pub const GOAL: f64 = 0.4;

const ROUNDS: usize = 101;

/// The medians, in milliseconds, of the call and of bare Bubblewrap, which take turns.
pub fn measure(scene: &Scene) -> Result<(f64, f64)> {
    let mut command = scene.command(Project::Small, &["pari", "mcp"]);
    let mut server =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut requests = server.stdin.take().context("no stdin")?;
    let mut replies = BufReader::new(server.stdout.take().context("no stdout")?).lines();
    let params = json!({"name": "bash", "arguments": {"command": "true"}});
    let request = format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    );

    let mut round = || {
        std::thread::sleep(PAUSE);
        let start = Instant::now();
        requests.write_all(request.as_bytes())?;
        let reply = replies.next().context("the server has ended")??;
        let call = start.elapsed().as_secs_f64() * 1e3;
        ensure!(serde_json::from_str::<Value>(&reply)?["result"]["isError"] == false, "{reply}");
        Ok((call, time(scene, &cases::bare())?))
    };
    // The first round starts the session.
    round()?;
    let (calls, bases) = (0..ROUNDS).map(|_| round()).collect::<Result<(Vec<_>, Vec<_>)>>()?;
    drop(requests);
    server.wait()?;
    Ok((median(calls), median(bases)))
}
