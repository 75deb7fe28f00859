//! Replacing a shell command with the one that runs it through pari.

use std::io;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_engine::{Access, Asker, Engine, Nobody, Project, SessionName, tidy_folder};
use pari_grant::{Grant, Grants, PathPattern, Tier, normalize};
use pari_parts::{Line, Start};
use pari_rules::Rule;
use sha2::{Digest, Sha256};

use super::limits::{self, Narrowing, Roots};
use super::request::Request;
use crate::document::read_text;
use crate::error::Error;
use crate::event::{Input, optional, required};
use crate::tool::Shell;
use crate::wrapper;

/// The session that all conversations in a project share, whichever client they are in.
pub const SESSION: &str = "agents";

/// How long a conversation's folder is remembered.
const BOOKMARK_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

/// The tool's arguments, with the wrapper in place of the line.
pub(super) fn wrap(
    request: &Request<'_>,
    tool: Shell,
    asker: &mut dyn Asker,
) -> Result<Input, Error> {
    let Request { hook, host, call, .. } = request;
    let mut input = call.input()?;
    let line = required(&input, "command")?;
    let line = wrapper::unwrapped(line, host.binary).unwrap_or_else(|| line.to_owned());

    let is_subagent = call.agent_id.as_ref().is_some_and(|id| !id.is_empty());
    let mut bookmark = None;
    let mut folder = call.cwd.clone();
    match tool {
        Shell::In(argument) => {
            folder = normalize(&folder.join(optional(&input, argument)?.unwrap_or(".")));
            // The client could not enter a folder of the private `/tmp`.
            input.remove(argument);
        }
        Shell::Lasting | Shell::Watching if !is_subagent => {
            let file = bookmark_file(request)?;
            folder = read_text(&file)?.map_or(folder, Into::into);
            bookmark = Some(file);
        }
        Shell::Here | Shell::Lasting | Shell::Watching => {}
    }

    let project = hook.find_project(host)?;
    let parsed = Line::parse(&line, Start { home: &host.home, folder: &folder })
        .map_err(|error| pari_engine::Error::Syntax(error.render(&line)))?;
    let limits = limits::gather(request, project.root())?;
    let roots = Roots { home: &host.home, project: project.root() };
    let Narrowing { rules, refusal } = limits::apply(&limits, &line, &parsed, roots);
    log::debug!("the client's mode is {:?}, and its limits add {} rules", limits.mode, rules.len());
    let mut options = request.options(&project)?;
    let is_read_only = rules.contains(&Rule::ReadOnly);
    options.rules.extend(rules);
    options.rules.extend(own_files_rules(request, &parsed));
    options.session = session_for(&project, &options.rules)?;
    let engine = request.engine_with(project, options)?;

    let Some(folder) = engine.folder_to_start_in(&folder) else {
        let mut why = format!("no command can start in {folder}, which is missing or hidden");
        if bookmark.is_some_and(|file| std::fs::remove_file(file).is_ok()) {
            why += &format!("; the next one starts in {}", call.cwd);
        }
        return Err(Error::Refused(why));
    };
    let client = request.adapter.record().title;
    if let Some(rule) = refusal {
        // The engine refuses it too, by the rule that stands for the client's, and logs that.
        let _ = engine.approve(&line, &folder, &mut Nobody);
        return Err(Error::Refused(format!("this line is denied by {client}'s own rule `{rule}`")));
    }
    create_settings_folder(request, &engine);

    let approved = match engine.approve(&line, &folder, asker) {
        Err(pari_engine::Error::Refused(refusal)) if is_read_only && refusal.answer.is_none() => {
            let why = format!("{client}'s present mode makes this line read-only");
            return Err(Error::Refused(format!("{}\n  {why}", refusal.message)));
        }
        approved => approved?,
    };
    let moves = tool == Shell::Lasting && input.get("run_in_background") != Some(&true.into());
    let ticket = approved.defer(bookmark.filter(|_| moves))?;
    input.insert("command".to_owned(), wrapper::wrapped(host.binary, ticket, &line).into());
    Ok(input)
}

/// A client tells the model where it has saved a long result or a background command's output, and
/// the model reads that with `tail` or `grep`. These rules show a line the files that it names.
fn own_files_rules(request: &Request<'_>, line: &Line) -> Vec<Rule> {
    let own_file = |word: &Word| {
        let path = Utf8Path::new(word.literal()?);
        let is_own = path.is_absolute()
            && normalize(path) == path
            && request.adapter.is_own_file(request.host, Access::Read, path)
            && path.is_file();
        if is_own { Some(PathPattern::from(path.to_owned())) } else { None }
    };
    let mut rules = Vec::new();
    for part in &line.parts {
        let grants: Grants = part.argv[1..].iter().filter_map(own_file).map(Grant::Read).collect();
        if !grants.is_empty() {
            rules.push(Rule::AllowCommand {
                pattern: limits::pattern_of(part),
                grants: Some(grants.into()),
            });
        }
    }
    // The line's own shell opens a redirection, so that cannot be one part's grant.
    let inputs = line.redirects.iter().filter(|redirect| !redirect.writes);
    rules.extend(inputs.filter_map(|redirect| own_file(&redirect.target)).map(Rule::AllowRead));
    rules
}

/// A project's conversations share a session, so that they see each other's servers and lock files.
/// Where a client's own limits or folders need other mounts, those that agree on them share another.
fn session_for(project: &Project, extra: &[Rule]) -> Result<Option<SessionName>, Error> {
    let mut mounts: Vec<_> = extra.iter().filter(|rule| changes_mounts(rule)).collect();
    if !mounts.is_empty() {
        let in_force = project.store().load(None).map_err(pari_engine::Error::from)?.rules;
        mounts.retain(|rule| !in_force.iter().any(|stated| stated.rule == **rule));
    }
    let name = match mounts[..] {
        [] => SESSION.to_owned(),
        [Rule::ReadOnly] => format!("{SESSION}-read-only"),
        _ => {
            let texts: Vec<_> = mounts.iter().map(ToString::to_string).collect();
            format!("{SESSION}-{:.8x}", Sha256::digest(texts.join("\n")))
        }
    };
    Ok(name.parse().ok())
}

fn changes_mounts(rule: &Rule) -> bool {
    matches!(rule, Rule::ReadOnly | Rule::DenyRead(_) | Rule::DenyWrite(_) | Rule::AllowWrite(_))
}

/// The file that holds the conversation's folder. A client that moves by itself starts afresh.
fn bookmark_file(request: &Request<'_>) -> Result<Utf8PathBuf, Error> {
    let call = request.call;
    let name = pari_store::project_key(&call.cwd.join(call.session_id.replace(['/', '.'], "-")));
    let state = request.host.surroundings.pari_home()?;
    Ok(state.join("bookmarks").join(name))
}

/// A read-only mount can only protect a folder that exists. Without it, a background process could
/// plant a setting that the client reads before pari has set it aside.
fn create_settings_folder(request: &Request<'_>, engine: &Engine) {
    if let Some(folder) = request.adapter.record().protected.first()
        && engine.tier() != Tier::Full
    {
        // Where this fails, the folder is there already, or the one around it is missing.
        let _ = std::fs::create_dir(engine.project().root().join(folder));
    }
}

/// Saves the folder that a line ended in, for the conversation's next one.
pub fn leave_bookmark(bookmark: &Utf8Path, folder: &Utf8Path) -> io::Result<()> {
    tidy_folder(bookmark.parent().unwrap_or(bookmark), BOOKMARK_LIFETIME)?;
    std::fs::write(bookmark, folder.as_str())
}
