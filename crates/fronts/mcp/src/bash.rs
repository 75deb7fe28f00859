//! The `bash` tool.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsFd;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use pari_engine::{Engine, Exit};
use pari_init::wait_for_any;
use pari_parts::is_builtin;
use rustix::event::PollFlags;
use rustix::process::Signal;
use serde::Deserialize;

use crate::call::Call;
use crate::output::Output;
use crate::service::{Failure, Reply};
use crate::wire::locked;

const USUAL_SECONDS: f64 = 120.0;
const MOST_SECONDS: f64 = 3600.0;

/// How long a command has to clean up once its time is over.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Bash {
    command: String,
    #[serde(default)]
    needs: Vec<String>,
    timeout: Option<f64>,
}

impl Bash {
    /// The line, as a request if it has needs. That runs apart from the line's shell, so a `cd` in
    /// front stays outside it, where it lasts.
    fn line(self) -> Result<String, Failure> {
        if self.needs.is_empty() {
            return Ok(self.command);
        }
        let grants = pari_rules::parse_grants(&self.needs.join(", "))?;
        let needs = pari_rules::Spelled(&grants).to_string();
        let request = |command: &str| {
            let words = pari_bash::split(command).filter(|words| !is_builtin(&words[0]));
            let words = words.unwrap_or_else(|| vec!["bash".into(), "-c".into(), command.into()]);
            format!("pari need {needs} -- {}", pari_bash::join(&words))
        };
        let links: Vec<_> = self.command.split("&&").collect();
        // Only a chain of plain commands means the same when it is cut.
        let chain: Option<Vec<_>> = links.iter().map(|link| pari_bash::split(link)).collect();
        let moves = chain.iter().flatten().take_while(|words| words[0] == "cd");
        let mut line: Vec<_> = moves.map(|words| pari_bash::join(words)).collect();
        let rest = &links[line.len()..];
        if !rest.is_empty() {
            line.push(request(&rest.join("&&")));
        }
        Ok(line.join(" && "))
    }
}

/// Runs a line where the last one ended, and notes in `last_folder` where this one does.
pub(crate) fn run(
    engine: Engine,
    bash: Bash,
    last_folder: &Mutex<Option<Utf8PathBuf>>,
    call: &Call<'_>,
) -> Result<Reply, Failure> {
    let seconds = bash.timeout.unwrap_or(USUAL_SECONDS);
    if seconds <= 0.0 || seconds > MOST_SECONDS {
        return Err(format!("`timeout` is in seconds, and at most {MOST_SECONDS}").into());
    }
    let start = engine.project().start().to_owned();
    let last = locked(last_folder).clone().unwrap_or(start.clone());
    let Some(folder) = engine.folder_to_start_in(&last) else {
        *locked(last_folder) = None;
        return Err(
            format!("{last} is gone, so nothing ran; the next line starts in {start}").into()
        );
    };
    let approved = engine.approve(&bash.line()?, &folder, &mut &*call)?.tracing_folder();

    let (mut reader, writer) = io::pipe()?;
    // Closing `running` tells the collector that the line has ended.
    let (ended, running) = io::pipe()?;
    let streams = [File::open("/dev/null")?.into(), writer.try_clone()?.into(), writer.into()];
    let time = Duration::from_secs_f64(seconds);
    let signal = call.stopper();
    let (finished, collected) = thread::scope(|scope| {
        let collector = scope.spawn(|| collect(&mut reader, &ended, time, signal));
        let finished = approved.run(streams, &call.caller, &mut &*call);
        drop(running);
        (finished, collector.join())
    });
    let finished = finished?;
    let (output, timed_out) = collected.map_err(|_| "no output")??;
    if let Some(folder) = finished.folder {
        *locked(last_folder) = Some(folder);
    }
    if let Some(leftovers) = finished.leftovers {
        thread::Builder::new().spawn(|| leftovers.serve())?;
        // A server that logs must neither block nor die of a closed pipe.
        thread::Builder::new().spawn(move || io::copy(&mut reader, &mut io::sink()))?;
    }

    let mut text = output.into_text();
    let is_error = timed_out || finished.exit != Exit::Code(0);
    let mut lines: Vec<_> = finished.notes.iter().map(|note| format!("pari: {note}")).collect();
    if timed_out {
        lines.push(format!("pari: stopped after {seconds} seconds"));
    } else if is_error {
        lines.push(format!("exit status {}", finished.exit.code()));
    }
    for line in lines {
        text += if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        text += &line;
    }
    Ok(Reply { text, is_error })
}

/// Gathers output until the line has `ended`, and says whether it had to be stopped.
fn collect(
    reader: &mut PipeReader,
    ended: &PipeReader,
    time: Duration,
    signal: impl Fn(Signal),
) -> io::Result<(Output, bool)> {
    let mut output = Output::default();
    let mut bytes = [0; 16 << 10];
    let mut deadline = Instant::now() + time;
    let mut timed_out = false;
    let mut is_open = true;
    loop {
        let sources =
            [(true, ended.as_fd(), PollFlags::IN), (false, reader.as_fd(), PollFlags::IN)];
        let patience = deadline.saturating_duration_since(Instant::now());
        match wait_for_any(&sources[..1 + usize::from(is_open)], Some(patience))?.first() {
            Some((true, _)) => break,
            _ if Instant::now() >= deadline => {
                signal(if timed_out { Signal::KILL } else { Signal::TERM });
                deadline = Instant::now() + GRACE;
                timed_out = true;
            }
            Some((false, _)) => {
                let count = reader.read(&mut bytes)?;
                output.push(&bytes[..count]);
                is_open = count > 0;
            }
            None => {}
        }
    }
    // Background processes may never stop writing.
    let mut rest = vec![0; rustix::io::ioctl_fionread(&*reader)? as usize];
    reader.read_exact(&mut rest)?;
    output.push(&rest);
    Ok((output, timed_out))
}
