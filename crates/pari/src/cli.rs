//! The list of commands, and reading a call's words.

mod help;

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::args::Shared;

/// The commands whose argument has blanks in it.
const TAKE_TEXT: [&str; 3] = ["run", "check", "rules"];

/// The permission layer for coding agents: allows, asks about or refuses each command, and runs
/// what it allows with only the access that it needs.
#[derive(Parser)]
#[command(version, arg_required_else_help = true)]
pub struct Arguments {
    /// Run this line, as a shell would. Further words are its $0, $1 and so on.
    #[arg(short = 'c', value_name = "LINE", num_args = 1.., allow_hyphen_values = true)]
    pub line: Vec<OsString>,
    /// Accepted for callers that start a login shell.
    #[arg(short = 'l', hide = true)]
    login: bool,
    /// Accepted for callers that start an interactive shell.
    #[arg(short = 'i', hide = true)]
    interactive: bool,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Judge a bash line, ask if needed, and run it.
    ///
    /// Exits with the line's own status, 126 on a refusal, or 125 on an error.
    Run(crate::run::Run),
    /// Judge a line and run nothing.
    ///
    /// Exits 0 for allow, 10 for ask, 11 for deny.
    Check(crate::check::Check),
    /// Read, write, edit, list and search files.
    ///
    /// Exits 126 on a refusal, 125 on an error.
    File(crate::file::File),
    /// Run lines in one session, typed or from a pipe.
    Shell,
    /// Show the context files, skills and servers that this project offers an agent.
    Resources {
        /// Answer in JSON.
        #[arg(long)]
        json: bool,
    },
    /// Start a trusted project's server from .mcp.json, in the sandbox.
    Server {
        /// The server.
        name: String,
    },
    /// List, add, remove, check and import rules.
    #[command(subcommand)]
    Rules(crate::rules::Rules),
    /// Decide whether this project's own rules count.
    #[command(subcommand)]
    Trust(crate::trust::Trust),
    /// List and stop this project's named sessions.
    #[command(subcommand)]
    Session(crate::session::Session),
    /// End this project's sessions, and empty its private home and /tmp.
    Clean {
        /// Do so for every project, and remove all state of those that are gone.
        #[arg(long)]
        all: bool,
    },
    /// Show what a line changed.
    Diff(pari_engine::history::Diff),
    /// Take back what a line changed.
    ///
    /// Exits 126 if something was left as it is, 125 on an error.
    Undo(pari_engine::history::Undo),
    /// Show past decisions, and the hosts that were reached.
    Log(crate::log::Log),
    /// Check the machine, and print the fix for what is missing.
    ///
    /// Exits 1 if pari cannot work.
    Doctor,
    /// Put pari under a coding agent, or take it out again with --remove.
    Setup(crate::setup::Setup),
    /// Start a coding agent itself in a sandbox, with no set-up.
    ///
    /// Its commands run as under `pari setup`, and only pari's own prompt approves them. Exits with
    /// the agent's status.
    Launch(crate::launch::Launch),
    /// Answer an agent's hook: an event on stdin, the reply on stdout.
    ///
    /// Exits 2 on an error.
    Hook(crate::hook::Hook),
    /// Offer bash and the file tools to an MCP client, on stdin and stdout.
    Mcp,
    /// Print the script that completes pari's commands in a shell.
    Completions(crate::completions::Completions),
    /// As a part of a line, ask for a grant that pari cannot foresee.
    Need {
        /// The grants, then `--`, then the command.
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<String>,
    },
}

impl Arguments {
    /// An error may be a request for help or the version.
    pub fn read(argv: &[OsString]) -> Result<Self, clap::Error> {
        let mut arguments = Self::parse_named(argv).map_err(|error| explained(error, argv))?;
        // A shell's `-c` is a flag, so callers put other options between it and the line.
        let is_flag = |word: &&OsString| ["-i", "-l", "--"].iter().any(|flag| word == flag);
        let flags = arguments.line.iter().take_while(is_flag).count();
        // No shell is named like a long option, so what follows the line is then pari's own.
        let is_option =
            |word: &OsString| word.len() > 2 && word.as_encoded_bytes().starts_with(b"--");
        if let Some([_, rest @ ..]) = arguments.line.get(flags..)
            && rest.first().is_some_and(is_option)
        {
            let mut argv = argv.to_vec();
            let dash_c = argv.len() - arguments.line.len() - 1;
            argv[dash_c..].rotate_right(rest.len());
            arguments = Self::try_parse_from(argv)?;
        }
        arguments.line.drain(..arguments.line.iter().take_while(is_flag).count());
        Ok(arguments)
    }

    /// clap copies each shared option into every command, so it gets only the one that is named.
    fn parse_named(argv: &[OsString]) -> Result<Self, clap::Error> {
        let all = Self::command();
        let parser = match argv.get(1).and_then(|word| all.find_subcommand(word)) {
            Some(named) => clap::Command::new("pari").args(all.get_arguments()).subcommand(named),
            None => all,
        };
        Self::from_arg_matches_mut(&mut parser.try_get_matches_from(argv)?)
    }
}

/// pari's commands and options with all their help, for manual pages and completions.
pub fn command() -> clap::Command {
    help::with_examples(Arguments::command())
}

/// The same error, with the examples if it shows help, and with a tip for a line without quotes.
fn explained(error: clap::Error, argv: &[OsString]) -> clap::Error {
    let mut error = command().try_get_matches_from(argv).err().unwrap_or(error);
    let takes_text = argv.get(1).is_some_and(|word| TAKE_TEXT.iter().any(|name| word == name));
    if takes_text && error.kind() == ErrorKind::UnknownArgument {
        let tip = "a line or a rule is one argument, so put it in quotes";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}
