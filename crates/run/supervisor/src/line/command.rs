//! The process that runs a line: bash, or the line's one program where no shell is needed.

use std::ffi::OsString;
use std::os::fd::{OwnedFd, RawFd};

use pari_grant::Tier;
use pari_init::gate::GATE_FD;
use pari_project::Error;
use pari_sandbox::{Command, memory_file};

use super::ApprovedLine;
use crate::gates::BINARY_FD;
use crate::last_folder::FolderTrace;

/// The kernel limits one argument to 128 KiB, so a longer line is passed on a descriptor.
const MAX_ARGUMENT: usize = 100 << 10;
const LONG_LINE_FD: RawFd = GATE_FD + 1;

/// The command that runs the line. `gated` is the line with its gates, if it has any.
pub(super) fn base_command(
    approved: &ApprovedLine,
    gated: Option<&str>,
    trace: Option<&FolderTrace>,
    streams: [OwnedFd; 3],
) -> Result<Command, Error> {
    let context = &approved.context;
    let surroundings = &context.project.surroundings;
    let mut descriptors: Vec<_> = (0..).zip(streams).collect();
    if gated.is_some() && context.policy.tier() == Tier::Full {
        descriptors.push((BINARY_FD, std::fs::File::open(&surroundings.binary)?.into()));
    }
    let argv = match simple_command(approved, gated) {
        Some(words) => words.into_iter().map(Into::into).collect(),
        None => {
            let mut text = gated.unwrap_or(&approved.text).to_owned();
            if let Some(trace) = trace {
                text = trace.append_to(&text, &mut descriptors)?;
            }
            bash_arguments(text, &mut descriptors)?
        }
    };
    Ok(Command {
        program: None,
        argv,
        folder: approved.folder.clone(),
        umask: surroundings.umask,
        descriptors,
    })
}

/// The words of a line that needs no shell: one simple command, with or without a gate in front.
fn simple_command(approved: &ApprovedLine, gated: Option<&str>) -> Option<Vec<String>> {
    let words = approved.line.plain.as_ref()?;
    // With a start-up file or an exported function, the command could mean something else to bash.
    let mut names = approved.context.project.surroundings.variables.keys();
    if names.any(|name| name == "BASH_ENV" || name.as_encoded_bytes().starts_with(b"BASH_FUNC_")) {
        return None;
    }
    match gated {
        Some(gated) => pari_bash::split(gated),
        None => Some(words.clone()),
    }
}

fn bash_arguments(
    mut text: String,
    descriptors: &mut Vec<(RawFd, OwnedFd)>,
) -> Result<Vec<OsString>, Error> {
    if text.len() > MAX_ARGUMENT {
        descriptors.push((LONG_LINE_FD, memory_file(text.as_bytes())?.into()));
        text = format!("eval \"$(</dev/fd/{LONG_LINE_FD})\" {LONG_LINE_FD}<&-");
    }
    // With a socket for stdin, bash would take itself for a remote shell and read `~/.bashrc`.
    Ok(["bash", "--norc", "-c", "--", &text].map(Into::into).into())
}
