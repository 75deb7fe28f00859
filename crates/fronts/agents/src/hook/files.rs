//! Holding a client's own file tools to the rules, by the paths that they are given.

use camino::Utf8Path;
use pari_engine::Access;

use super::asker::ClientAsker;
use super::path_check::{PathChecker, is_blank};
use super::request::Request;
use super::search;
use crate::error::Error;
use crate::event::{Input, optional, required};
use crate::tool::Files;

/// What starts a line of a patch that names a file.
const PATCH_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", DELETE, MOVE];
const DELETE: &str = "*** Delete File:";
const MOVE: &str = "*** Move to:";

/// A file tool's call that may go ahead.
pub(super) struct Checked {
    /// Its arguments, with the paths that the client is to use.
    pub(super) input: Input,
    /// What the model has to know about those.
    pub(super) advice: Option<String>,
}

/// Returns `None` for a call that is all the client's business.
pub(super) fn check(
    request: &Request<'_>,
    tool: Files,
    asker: &mut ClientAsker<'_>,
) -> Result<Option<Checked>, Error> {
    let mut checker = PathChecker { request, engine: request.engine()?, asker };
    let mut input = request.call.input()?;
    let mut advice = None;
    match tool {
        Files::One(_, argument) | Files::List(argument) => {
            let path = match tool {
                Files::List(_) => optional(&input, argument)?.unwrap_or("."),
                _ => required(&input, argument)?,
            };
            if checker.is_own_file(tool.access(), path.into()) {
                return Ok(None);
            }
            let given = checker.admit(tool.access(), &request.absolute(path))?;
            if given != path && given.starts_with(request.host.projects_folder()?) {
                advice = request.adapter.advice_on_tmp(path, &given);
            }
            input.insert(argument.to_owned(), given.as_str().into());
        }
        // All else about the call stays with the client, its prompt too.
        Files::Optional(argument) => {
            if let Some(path) = optional(&input, argument)?
                && let given = checker.admit(Access::Read, &request.absolute(path))?
                && given != request.call.cwd.join(path)
            {
                return Err(Error::Refused(format!("this tool knows {path:?} as {given:?}")));
            }
            return Ok(None);
        }
        Files::Grep(argument) | Files::Glob(argument) => {
            let reads_content = matches!(tool, Files::Grep(_));
            if !search::check(&mut checker, reads_content, argument, &mut input)? {
                return Ok(None);
            }
        }
        Files::Patch(argument) => {
            let patch = check_patch(&mut checker, required(&input, argument)?)?;
            input.insert(argument.to_owned(), patch.into());
        }
    }
    Ok(Some(Checked { input, advice }))
}

/// Clients take a header in any place and with any indent, so every such line counts as one.
fn check_patch(checker: &mut PathChecker<'_, '_>, patch: &str) -> Result<String, Error> {
    let moves = patch.lines().any(|line| line.trim_matches(is_blank).starts_with(MOVE));
    let mut checked = String::with_capacity(patch.len());
    for line in patch.split_inclusive('\n') {
        let bare = line.trim_matches(is_blank);
        let Some(header) = PATCH_HEADERS.into_iter().find(|header| bare.starts_with(header)) else {
            checked += line;
            continue;
        };
        let path = bare[header.len()..].trim_matches(is_blank);
        let absolute = checker.request.absolute(path);
        if (moves || header == DELETE) && is_symlink(checker, &absolute)? {
            let why = format!("{path:?} is a link, which this patch could remove; use the shell");
            return Err(Error::Refused(why));
        }
        let given = checker.admit(Access::Write, &absolute)?;
        if bare == format!("{header} {path}") && given == checker.request.call.cwd.join(path) {
            checked += line;
        } else {
            checked += &format!("{header} {given}\n");
        }
    }
    Ok(checked)
}

/// A symlink is judged by where it leads, which says nothing of removing the symlink itself.
fn is_symlink(checker: &PathChecker<'_, '_>, path: &Utf8Path) -> Result<bool, Error> {
    let path = checker.as_commands_know(path)?;
    let Some((folder, name)) = path.parent().zip(path.file_name()) else { return Ok(false) };
    Ok(checker.engine.check_file(Access::Read, folder.as_ref())?.spot.host.join(name).is_symlink())
}
