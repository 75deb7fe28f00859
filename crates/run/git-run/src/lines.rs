//! The gates in place of the commands that git is told to run, as by `rebase --exec`.
//!
//! Started by git, such a command would share git's grants. Through the gate it is judged as a line
//! of its own. A hook can call the gate too, so it serves only the commands that were named.

use std::ffi::OsString;

use pari_git::{exec_command, read_file};
use pari_init::BINARY;
use pari_init::gate::{LINE, ROLE};
use pari_needs::{GitLine, LineOwner};
use pari_policy::RunPlan;
use pari_project::Error;

use crate::context::GitContext;

/// Whether a part needs a sandbox of its own for these gates' sake. A rebase without a grant gets
/// none: it saves its commands, and the `--continue` that meets them would run in place.
pub fn needs_line_gates(part: &RunPlan) -> bool {
    part.gates_git_lines && lines_of(part).any(|line| line.owner != LineOwner::Rebase)
}

/// Puts the gates into git's words, and returns the commands that they may ask for.
pub(crate) fn install(
    git: &GitContext<'_>,
    argv: &mut Vec<OsString>,
) -> Result<Vec<String>, Error> {
    let mut texts = saved_lines(git);
    if !git.part.gates_git_lines {
        return Ok(texts);
    }
    for line in lines_of(git.part) {
        // Only a plan that is shown, and never run, still has holes.
        let text = line.text.as_deref().unwrap_or_default();
        let option = git.words.get(line.words.start).and_then(|word| word.get(..line.offset));
        let option = option.ok_or(Error::Forged("git's words are not those that were judged"))?;
        let words = match line.owner {
            LineOwner::Rebase => vec![format!("{option}{}", through_gate(text))],
            LineOwner::Bisect => [BINARY, ROLE, LINE, text].map(str::to_owned).into(),
            // git sets this variable in the shell without exporting it.
            LineOwner::Foreach => vec![format!("path=$path {}", through_gate(text))],
        };
        argv.splice(line.words.clone(), words.into_iter().map(Into::into));
        texts.push(text.to_owned());
    }
    Ok(texts)
}

/// The commands that a part adds to a rebase's steps, as git writes them.
pub(crate) fn rebase_commands(part: &RunPlan) -> Vec<String> {
    let lines = lines_of(part).filter(|line| line.owner == LineOwner::Rebase);
    let texts = lines.filter_map(|line| line.text.clone());
    if part.gates_git_lines { texts.map(|it| through_gate(&it)).collect() } else { texts.collect() }
}

fn lines_of(part: &RunPlan) -> impl Iterator<Item = &GitLine> {
    part.git.iter().flat_map(|target| &target.call.lines)
}

/// The gate's call for `/bin/sh`, which may not know bash's `$'...'`.
fn through_gate(text: &str) -> String {
    format!("{BINARY} {ROLE} {LINE} '{}'", text.replace('\'', r"'\''"))
}

/// The gated commands among the steps that a resumed rebase has left. The guard lets only a named
/// one stay there, so they count only in a repository that is guarded.
fn saved_lines(git: &GitContext<'_>) -> Vec<String> {
    let resumes = git.part.git.as_ref().is_some_and(|target| target.call.resumes_rebase);
    let Some(repository) = &git.repository else { return Vec::new() };
    if !resumes || !git.is_in_project_repository() {
        return Vec::new();
    }
    let todo = repository.git_dir.join("rebase-merge/git-rebase-todo");
    let steps = read_file(&git.line.context.paths.view()(&todo)).unwrap_or_default();
    let mut texts = Vec::new();
    for command in steps.split(|&byte| byte == b'\n').filter_map(exec_command) {
        let words = pari_bash::split(&String::from_utf8_lossy(command)).unwrap_or_default();
        if let [gate @ .., text] = &words[..]
            && gate == [BINARY, ROLE, LINE]
        {
            texts.push(text.clone());
        }
    }
    texts
}
