//! `pari shell`: one session, and a working folder that lasts.

mod input;
mod keys;
mod slash;

use std::sync::Arc;

use anyhow::Result;
use camino::Utf8PathBuf;
use pari_engine::{Engine, Error, Exit, Options, Project};
use pari_grant::{Approval, Tier, escaped};

use crate::args::Shared;
use crate::own_session::OwnSession;
use crate::prompt::Terminal;
use crate::{print, run};
use input::Input;
use keys::Keys;

struct Shell<'a> {
    shared: &'a Shared,
    project: Arc<Project>,
    options: Options,
    /// `None` in a session that the user has named, which outlives the shell.
    own_session: Option<OwnSession>,
    folder: Utf8PathBuf,
    /// The one before it, for `cd -`.
    last_folder: Option<Utf8PathBuf>,
    /// As of the last line.
    tier: Tier,
    warned: Vec<String>,
    is_over: bool,
}

pub fn shell(shared: &Shared) -> Result<Exit> {
    let (project, mut options) = (shared.project()?, shared.options()?);
    project.store().hold_trust()?;
    let own_session = OwnSession::unless_named(&project, &mut options, "shell")?;
    let (folder, tier, warned) = (project.start().to_owned(), Tier::default(), Vec::new());
    let mut shell = Shell {
        shared,
        project,
        options,
        own_session,
        folder,
        last_folder: None,
        tier,
        warned,
        is_over: false,
    };

    let engine = Engine::new(shell.project.clone(), shell.options.clone())?;
    print::note(&format!("{}; /help lists the commands", mode(&engine)));
    engine.trust_hint().iter().for_each(|hint| print::note(&hint.replace("pari trust", "/trust")));
    shell.take_note_of(&engine);

    let (mut input, mut exit) = (Input::open(&shell.project)?, Exit::Code(0));
    while !shell.is_over
        && let Some(line) = input.next(&shell.prompt(exit))?
    {
        exit = shell.take(&line, &input, exit).unwrap_or_else(|error| {
            // What follows a broken line of a script may be the inside of its `if`.
            shell.is_over |=
                !input.is_typed() && matches!(error.downcast_ref(), Some(Error::Syntax(_)));
            crate::report(&error)
        });
    }
    Ok(exit.code().try_into().map_or(exit, Exit::Code))
}

/// The tier, and the approval policy unless it is the usual one.
fn mode(engine: &Engine) -> String {
    let meaning = match engine.tier() {
        Tier::Guarded => "sandboxed, no network",
        Tier::Workspace => "sandboxed, network on",
        Tier::Full => "no sandbox",
    };
    let approval = Some(engine.approval()).filter(|approval| *approval != Approval::OnAsk);
    let approval = approval.map(|approval| format!(", and approval is `{approval}`"));
    format!("the tier is `{}` ({meaning}){}", engine.tier(), approval.unwrap_or_default())
}

impl Shell<'_> {
    /// `guarded app/src [1] $ `.
    fn prompt(&self, last: Exit) -> String {
        let root = self.project.root();
        let inner = root.parent().filter(|_| self.folder.starts_with(root));
        let folder = inner.and_then(|it| self.folder.strip_prefix(it).ok()).unwrap_or(&self.folder);
        let status = if last.code() == 0 { String::new() } else { format!(" [{}]", last.code()) };
        format!("{} {}{status} $ ", self.tier, escaped(folder.as_str()))
    }

    fn take(&mut self, line: &str, input: &Input, last: Exit) -> Result<Exit> {
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            [] => Ok(last),
            ["exit" | "/exit" | "/quit"] => Ok(self.end(last)),
            ["exit", code] if let Ok(code) = code.parse::<u8>() => Ok(self.end(Exit::Code(code))),
            [first, ..] if slash::is_command(first) => self.slash(&words).map(|()| Exit::Code(0)),
            _ => self.run(line, input),
        }
    }

    fn end(&mut self, exit: Exit) -> Exit {
        self.is_over = true;
        exit
    }

    /// The rules as they are now.
    fn engine(&mut self) -> Result<Engine> {
        let engine = Engine::new(self.project.clone(), self.options.clone())?;
        self.take_note_of(&engine);
        Ok(engine)
    }

    fn take_note_of(&mut self, engine: &Engine) {
        let warnings: Vec<_> = engine.warnings().collect();
        warnings.iter().filter(|it| !self.warned.contains(it)).for_each(|it| print::note(it));
        (self.tier, self.warned) = (engine.tier(), warnings);
    }

    fn run(&mut self, line: &str, input: &Input) -> Result<Exit> {
        let engine = self.engine()?;
        let Some(folder) = engine.folder_to_start_in(&self.folder) else {
            let lost = std::mem::replace(&mut self.folder, self.project.root().into());
            // The line was meant for that folder: `rm -r *` must not run in another.
            anyhow::bail!("{lost} is gone, so nothing was run; the folder is now {}", self.folder);
        };
        let keys = Keys::catch()?;
        let mut may_exit = false;
        let finished =
            engine.approve(line, &folder, &mut Terminal).map_err(Into::into).and_then(|approved| {
                may_exit = approved.may_exit();
                let approved = approved.tracing_folder().coming_from(self.last_folder.clone());
                let mut finished =
                    run::supervise(approved, input.for_commands()?, &keys, &mut Terminal)?;
                // Started while they are caught, the thread takes no signal.
                if let Some(leftovers) = finished.leftovers.take() {
                    std::thread::Builder::new().spawn(|| leftovers.serve())?;
                }
                anyhow::Ok(finished)
            });
        self.is_over |= keys.release();
        let finished = finished?;
        // `cd build || exit` is there to keep a script's next line out of the wrong folder.
        self.is_over |= may_exit && finished.folder.is_none() && !input.is_typed();
        self.folder = finished.folder.unwrap_or_else(|| folder.clone());
        if self.folder != folder {
            self.last_folder = Some(folder);
        }
        Ok(finished.exit)
    }
}
