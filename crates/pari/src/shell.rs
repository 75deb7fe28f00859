//! `pari shell`: one session, and a working folder that lasts.

mod input;
mod signals;
mod slash;

use std::sync::Arc;

use anyhow::Result;
use camino::Utf8PathBuf;
use pari_engine::{Engine, Error, Exit, Options, Project};
use pari_grant::{Approval, Tier, escaped};

use crate::args::Shared;
use crate::own_session::OwnSession;
use crate::print::{self, say};
use crate::prompt::Terminal;
use crate::run;
use crate::trust::{Trust, trust};
use input::Input;
use signals::LineSignals;
use slash::Slash;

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
    let project = shared.project()?;
    let mut options = shared.options()?;
    project.store().hold_trust()?;
    let own_session = OwnSession::unless_named(&project, &mut options, "shell")?;
    let folder = project.start().to_owned();
    let mut shell = Shell {
        shared,
        project,
        options,
        own_session,
        folder,
        last_folder: None,
        tier: Tier::default(),
        warned: Vec::new(),
        is_over: false,
    };

    let engine = Engine::new(shell.project.clone(), shell.options.clone())?;
    print::note(&format!("{}; /help lists the commands", mode(&engine)));
    if let Some(hint) = engine.trust_hint() {
        print::note(&hint.replace("pari trust", "/trust"));
    }
    shell.show_new_warnings(&engine);

    let mut input = Input::open(&shell.project)?;
    let mut exit = Exit::Code(0);
    while !shell.is_over
        && let Some(line) = input.next(&shell.prompt(exit))?
    {
        exit = shell.handle(&line, &input, exit).unwrap_or_else(|error| {
            // What follows a broken line of a script may be the inside of its `if`.
            shell.is_over |=
                !input.is_typed() && matches!(error.downcast_ref(), Some(Error::Syntax(_)));
            print::report(&error)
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

    fn handle(&mut self, line: &str, input: &Input, last: Exit) -> Result<Exit> {
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            [] => Ok(last),
            ["exit" | "/exit" | "/quit"] => Ok(self.end(last)),
            ["exit", code] if let Ok(code) = code.parse::<u8>() => Ok(self.end(Exit::Code(code))),
            [first, ..] if slash::is_command(first) => {
                self.slash(Slash::parse(&words)?).map(|()| Exit::Code(0))
            }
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
        self.show_new_warnings(&engine);
        Ok(engine)
    }

    fn show_new_warnings(&mut self, engine: &Engine) {
        let warnings: Vec<_> = engine.warnings().collect();
        for warning in warnings.iter().filter(|warning| !self.warned.contains(warning)) {
            print::note(warning);
        }
        self.tier = engine.tier();
        self.warned = warnings;
    }

    fn run(&mut self, line: &str, input: &Input) -> Result<Exit> {
        let engine = self.engine()?;
        let Some(folder) = engine.folder_to_start_in(&self.folder) else {
            let lost = std::mem::replace(&mut self.folder, self.project.root().into());
            // The line was meant for that folder: `rm -r *` must not run in another.
            anyhow::bail!("{lost} is gone, so nothing was run; the folder is now {}", self.folder);
        };
        let signals = LineSignals::catch()?;
        let mut may_exit = false;
        let finished =
            engine.approve(line, &folder, &mut Terminal).map_err(Into::into).and_then(|approved| {
                may_exit = approved.may_exit();
                let approved = approved.tracing_folder().coming_from(self.last_folder.clone());
                let mut finished =
                    run::supervise(approved, input.for_commands()?, &signals, &mut Terminal)?;
                // Started while they are caught, the thread takes no signal.
                if let Some(leftovers) = finished.leftovers.take() {
                    std::thread::Builder::new().spawn(|| leftovers.serve())?;
                }
                anyhow::Ok(finished)
            });
        self.is_over |= signals.release();
        let finished = finished?;
        // `cd build || exit` is there to keep a script's next line out of the wrong folder.
        self.is_over |= may_exit && finished.folder.is_none() && !input.is_typed();
        self.folder = finished.folder.unwrap_or_else(|| folder.clone());
        if self.folder != folder {
            self.last_folder = Some(folder);
        }
        Ok(finished.exit)
    }

    fn slash(&mut self, command: Slash) -> Result<()> {
        match command {
            Slash::Help => say!("{}", slash::HELP)?,
            Slash::Access(tier) => {
                if let Some(tier) = tier {
                    self.choose_tier(tier)?;
                }
                say!("{}", mode(&self.engine()?))?;
            }
            Slash::Auto(is_on) => {
                if let Some(is_on) = is_on {
                    self.switch_auto(is_on)?;
                }
                say!("approval is `{}`", self.engine()?.approval())?;
            }
            Slash::Trust(action) => self.trust(action)?,
        }
        Ok(())
    }

    /// Off goes back to the policy that the shell began with, unless that is `auto` too.
    fn switch_auto(&mut self, is_on: bool) -> Result<()> {
        if is_on {
            self.options.approval = Some(Approval::Auto);
            return Ok(());
        }
        self.options.approval = self.shared.options()?.approval;
        if self.engine()?.approval() == Approval::Auto {
            self.options.approval = Some(Approval::OnAsk);
        }
        Ok(())
    }

    /// What was started under one tier must not go on under another.
    fn choose_tier(&mut self, tier: Tier) -> Result<()> {
        let before = self.engine()?.tier();
        self.options.tier = Some(tier);
        if self.engine()?.tier() != before
            && let Some(own) = &self.own_session
        {
            let was_busy = self.project.sessions().contains(&(own.name.clone(), true));
            if self.project.stop_session(&own.name)? && was_busy {
                print::note(
                    "the tier has changed, so this shell's background processes were ended",
                );
            }
        }
        Ok(())
    }

    fn trust(&mut self, action: Trust) -> Result<()> {
        let is_change = !matches!(action, Trust::Status);
        trust(self.shared, action)?;
        let now = self.engine()?.trust();
        let next = self.project.store().status(None)?.trust;
        if is_change || (now != next && self.options.trust.is_none()) {
            say!("that counts from the next start; in this shell the project is still {now}")?;
        }
        Ok(())
    }
}
