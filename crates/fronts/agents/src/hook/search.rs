//! A client's own searches. A hook sees only where one starts, so nothing may be hidden below there.

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::{Access, Verdict};
use serde_json::Value;

use super::path_check::PathChecker;
use crate::document::strings;
use crate::error::Error;
use crate::event::{Input, optional, required};
use crate::own_files::holds_symlink;

/// Checks a search whose `argument` names one folder or a list of them, and puts the paths that the
/// client is to use in `input`. Returns false if it stays among the client's own files.
pub(super) fn check(
    checker: &mut PathChecker<'_, '_>,
    reads_content: bool,
    argument: &str,
    input: &mut Input,
) -> Result<bool, Error> {
    let list = input.get(argument).filter(|it| it.as_array().is_some_and(|list| !list.is_empty()));
    let is_list = list.is_some();
    let mut starts: Vec<Utf8PathBuf> = match list {
        Some(list) => strings(list).map(Into::into).collect(),
        None => vec![optional(input, argument)?.unwrap_or(".").into()],
    };
    if reads_content {
        // A client may hand this filter to `git grep`, which takes it for a path.
        let filter = optional(input, "include_pattern")?.unwrap_or_default();
        if filter.contains("..") || filter.starts_with(['/', ':']) {
            return Err(leaves_folder());
        }
    } else {
        let (below, pattern) = split_glob(required(input, "pattern")?)?;
        starts = starts.iter().map(|start| start.join(&below)).collect();
        for start in &starts {
            check_named_folders(checker, start, &pattern)?;
        }
        input.insert("pattern".to_owned(), pattern.into());
    }
    if !starts.is_empty() && starts.iter().all(|start| is_among_own_files(checker, start)) {
        return Ok(false);
    }
    let mut given = Vec::new();
    for start in &starts {
        given.push(Value::from(admit(checker, start, reads_content)?.as_str()));
    }
    let given = if is_list && !given.is_empty() { Some(given.into()) } else { given.pop() };
    let given = given.ok_or_else(|| Error::Event(format!("`{argument}` names no folder")))?;
    input.insert(argument.to_owned(), given);
    Ok(true)
}

/// No client follows a symlink that a wildcard finds, but some follow one that the pattern spells
/// out, as in `keys/*` or `{keys,src}/*`. The search then has to be allowed there too.
fn check_named_folders(
    checker: &mut PathChecker<'_, '_>,
    start: &Utf8Path,
    pattern: &str,
) -> Result<(), Error> {
    let start = checker.request.absolute(start.as_str());
    let on_host = checker.check(Access::Read, &start)?.1;
    for pattern in expand_braces(pattern).ok_or_else(leaves_folder)? {
        let pattern = pattern.replace('\\', "");
        let literal = pattern.split(['*', '?', '[', '(', '!']).next().unwrap_or_default();
        let Some((folder, _)) = literal.rsplit_once('/') else { continue };
        if Utf8Path::new(folder).ancestors().any(|it| it != "" && on_host.join(it).is_symlink()) {
            admit(checker, &start.join(folder), false)?;
        }
    }
    Ok(())
}

/// The patterns that the `{a,b}` groups in this one stand for, unless those are too many.
fn expand_braces(pattern: &str) -> Option<Vec<String>> {
    const MOST_STEPS: usize = 4096;
    let mut pending = vec![pattern.to_owned()];
    let mut expanded = Vec::new();
    for _ in 0..MOST_STEPS {
        let Some(pattern) = pending.pop() else { return Some(expanded) };
        // The last group to open has no other inside it.
        let group = pattern
            .rsplit_once('{')
            .and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
        match group {
            Some((before, (choices, after))) => {
                pending.extend(choices.split(',').map(|choice| format!("{before}{choice}{after}")));
            }
            None => expanded.push(pattern),
        }
    }
    None
}

fn is_among_own_files(checker: &PathChecker<'_, '_>, start: &Utf8Path) -> bool {
    if !checker.is_own_file(Access::Read, start) {
        return false;
    }
    let reach = reach(checker, start, start);
    checker.is_own_file(Access::Read, reach) && !holds_symlink(reach.as_ref())
}

/// The top of all that a search from `start` may read.
fn reach<'a>(checker: &PathChecker<'_, '_>, start: &'a Utf8Path, host: &Utf8Path) -> &'a Utf8Path {
    match start.parent() {
        Some(around) if checker.request.adapter.searches_around_files() && !host.is_dir() => around,
        _ => start,
    }
}

/// Where the client is to start the search, if it may.
fn admit(
    checker: &mut PathChecker<'_, '_>,
    start: &Utf8Path,
    reads_content: bool,
) -> Result<Utf8PathBuf, Error> {
    let start = checker.request.absolute(start.as_str());
    let (mut check, given) = checker.check(Access::Read, &start)?;
    let reach = reach(checker, &start, &given);
    if check.verdict != Verdict::Deny && reach != start {
        (check, _) = checker.check(Access::Read, reach)?;
    }
    if check.verdict != Verdict::Deny {
        let hidden =
            checker.engine.hidden_below(checker.as_commands_know(reach)?.as_ref(), true)?;
        // A command sees the name of a hidden file too, but none in a hidden folder.
        if let Some(first) = hidden.iter().find(|path| reads_content || path.is_dir()) {
            // The log gets the rule that hides it, and the model a way forward.
            let _ = checker.settle(&checker.engine.check_file(Access::Read, first)?, &start);
            return Err(Error::Refused(format!(
                "this search would reach {}, which is hidden; search with the shell, or in a folder further down",
                first.display()
            )));
        }
    }
    checker.settle(&check, &start).map(|()| given)
}

/// The folder that a pattern spells out at its start, and the rest, which stays below that.
fn split_glob(pattern: &str) -> Result<(String, String), Error> {
    let literal = pattern.split(['*', '?', '[', '{', '(', '!', '\\']).next().unwrap_or(pattern);
    let (start, rest) = pattern.split_at(literal.rfind('/').map_or(0, |slash| slash + 1));
    let leaves = ["..", "{/", ",/", "}/.", "~/"].iter().any(|mark| rest.contains(mark));
    if leaves {
        Err(leaves_folder())
    } else if start.starts_with(['/', '~']) || start.contains("..") {
        Ok((start.to_owned(), rest.to_owned()))
    } else {
        // The pattern stays whole: without its slash, the rest would match at any depth.
        Ok((String::new(), pattern.to_owned()))
    }
}

fn leaves_folder() -> Error {
    Error::Refused("this pattern may leave its folder; use the shell".to_owned())
}
