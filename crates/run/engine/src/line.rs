//! Running an approved line in its base sandbox, and reporting on it.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use camino::Utf8PathBuf;
use pari_guard::Guard;
use pari_init::gate::GATE_FD;
use pari_sandbox::memory_file;

use crate::ask::desk;
use crate::folder::Trace;
use crate::gate::Gates;
use crate::outfit::{Order, Start};
use crate::sentry::Sentry;
use crate::shared::{OPEN_BINARY, Shared};
use crate::stage::Stage;
use crate::{Approved, Asker, Caller, Error, Exit};

/// One argument holds 128 KiB at most, so a longer line goes in by a descriptor.
const LONGEST_ARGUMENT: usize = 100 << 10;
const LONG_LINE: i32 = GATE_FD + 1;

/// How a line ended.
#[must_use]
pub struct Finished {
    /// As its shell did.
    pub exit: Exit,
    /// What was blocked or set aside, with the way forward. It is empty if nothing was.
    pub notes: Vec<String>,
    /// In a named session, what may still be running.
    pub leftovers: Option<Leftovers>,
    /// After [`Approved::tracing_folder`], where the line says that it ended. `None` means that
    /// the next one starts where this one did. It is only a place to start: it gives no access.
    pub folder: Option<Utf8PathBuf>,
}

/// The background processes of a line. They keep running if this is dropped, but lose their
/// granted commands and the proxy.
pub struct Leftovers(Stage);

impl Leftovers {
    /// Serves them until the last one has ended. Nobody is asked anything.
    pub fn serve(mut self) {
        while self.0.attend(None, None).is_ok() {}
        self.0.close();
    }
}

impl Approved {
    /// Whether what the line starts can outlive it, as it can in a named session.
    pub fn may_leave_processes(&self) -> bool {
        // What only this line was given must not be left to a session.
        self.engine.options.session.is_some() && self.decision.line_grants.is_empty()
    }

    /// Runs the line with these as its stdin, stdout and stderr.
    pub fn run(
        self,
        streams: [OwnedFd; 3],
        caller: &dyn Caller,
        asker: &mut dyn Asker,
    ) -> Result<Finished, Error> {
        let in_session = self.may_leave_processes();
        let Self { engine, text, folder, line, decision, answer, traces_folder } = self;
        let mut entry = engine.entry(&text, &decision, answer);
        let (desk, clerk) = desk()?;
        let shared = Arc::new(Shared::new(engine, text, desk, asker.is_present())?);
        let project = &shared.engine.project;

        let gates = Gates::new(&shared);
        let gated = gates.add(&shared.text, &line, &decision);
        let mut descriptors: Vec<_> = (0..).zip(streams).collect();
        let trace = traces_folder.then(|| Trace::begin(&shared.text, &line));
        let trace = trace.transpose()?.flatten();
        // One simple command needs no shell, and is still one with a gate in front.
        let words = line.plain.filter(|_| !shared.customises_bash());
        let argv =
            match words.and_then(|words| gated.as_deref().map_or(Some(words), pari_bash::split)) {
                Some(words) => words.into_iter().map(Into::into).collect(),
                None => {
                    let text = gated.as_ref().unwrap_or(&shared.text);
                    let traced =
                        trace.as_ref().map(|it| it.follow(text, &mut descriptors)).transpose()?;
                    bash(traced.as_ref().unwrap_or(text), &mut descriptors)?
                }
            };
        if gated.is_some() && shared.tools.is_none() {
            descriptors
                .push((OPEN_BINARY, std::fs::File::open(&project.surroundings.binary)?.into()));
        }

        let session = shared.engine.options.session.as_ref().filter(|_| in_session);
        let order = Order { grants: decision.line_grants.clone(), session, ..Order::default() };
        let (mut guards, _sentry) = match session {
            Some(_) => shared.guard_session()?,
            None => (shared.guard(&order.grants, None)?, None),
        };
        shared.look_after_bare_repositories();
        let service = gated.is_some().then(|| gates.into_service());
        let mut stage = shared.launch(
            order,
            Start {
                program: None,
                argv,
                folder,
                umask: project.surroundings.umask,
                descriptors,
                service,
            },
        )?;
        let ended = stage.attend(Some(caller), Some((&clerk, asker)));
        drop(clerk);

        let (leftovers, _emptied) = match &ended {
            Ok((_, seen)) if seen.left_processes && in_session => (Some(Leftovers(stage)), None),
            // With nothing left in it, the sandbox can come down while the line is accounted for.
            Ok((_, seen)) if !seen.left_processes => (None, Some(stage.release())),
            _ => {
                stage.close();
                (None, None)
            }
        };
        // Of a line that was cut short, nobody knows what it has left.
        if in_session && !matches!(&ended, Ok((Exit::Code(_), seen)) if !seen.left_processes) {
            guards.iter_mut().for_each(Guard::keep_open);
        }
        shared.finish_guards(guards);
        if shared.tools.is_some() {
            Sentry::of(project).news().into_iter().for_each(|line| shared.report().tell(line));
        }
        let (exit, seen) = ended?;
        shared.take_in(seen);
        shared.finish_newcomers();
        let mut report = std::mem::take(&mut *shared.report());
        report.fill(&mut entry, exit);
        if let Err(error) = project.store().log().append(entry) {
            report.tell(error.to_string());
        }
        shared.see_off(None);
        let folder = trace.and_then(|trace| trace.end(&shared.engine));
        Ok(Finished { exit, notes: report.into_notes(&line.parts, project), leftovers, folder })
    }
}

fn bash(text: &str, descriptors: &mut Vec<(i32, OwnedFd)>) -> Result<Vec<OsString>, Error> {
    let mut text = text.to_owned();
    if text.len() > LONGEST_ARGUMENT {
        descriptors.push((LONG_LINE, memory_file(text.as_bytes())?.into()));
        text = format!("eval \"$(</dev/fd/{LONG_LINE})\" {LONG_LINE}<&-");
    }
    // With a socket for stdin, bash would take itself for a remote shell and read `~/.bashrc`.
    Ok(["bash", "--norc", "-c", "--", &text].map(Into::into).into())
}
