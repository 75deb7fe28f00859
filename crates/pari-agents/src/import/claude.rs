//! The `permissions` in Claude Code's settings.

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::PathPattern;
use pari_paths::Survey;
use pari_rules::{Pattern, Rule};
use serde_json::Value;

use super::{Effect, Import, Left, command};
use crate::Error;
use crate::setup::Document;

/// Stands for a wildcard while a command is split into words.
const STAR: &str = "\u{e000}";

pub(super) fn read(file: &Utf8Path, text: &str, import: &mut Import) -> Result<(), Error> {
    let permissions = &Document::parse(file, text)?.get(&[])["permissions"];
    for (name, effect) in [("deny", Effect::Deny), ("ask", Effect::Ask), ("allow", Effect::Allow)] {
        let entries = match &permissions[name] {
            Value::Null => Vec::new(),
            list => serde_json::from_value::<Vec<String>>(list.clone()).map_err(|_| {
                Error::file(file, format!("permissions.{name} is not a list of rules"))
            })?,
        };
        for entry in entries {
            let source = format!("{name} {entry}");
            translate(effect, entry.trim()).into_iter().for_each(|it| import.take(&source, it));
        }
    }
    Ok(())
}

fn translate(effect: Effect, entry: &str) -> Vec<Result<Rule, Left>> {
    let parts = entry.strip_suffix(')').and_then(|entry| entry.split_once('('));
    let (tool, subject) = parts.map_or((entry, None), |(tool, subject)| (tool, Some(subject)));
    match (tool, subject, effect) {
        ("Bash", ..) => vec![bash(effect, subject.unwrap_or("*"))],
        ("Read", Some(path), Effect::Deny) => paths(path, Rule::DenyRead),
        ("Edit" | "Write", Some(path), Effect::Deny) => paths(path, Rule::DenyWrite),
        ("WebFetch", Some(site), Effect::Deny) => {
            let host = site.strip_prefix("domain:").and_then(|host| host.parse().ok());
            vec![host.map(Rule::DenyNet).ok_or(Left::Elsewhere)]
        }
        _ => vec![Err(Left::Elsewhere)],
    }
}

fn bash(effect: Effect, subject: &str) -> Result<Rule, Left> {
    let unfit = if effect == Effect::Allow { Left::Needless } else { Left::Unenforced };
    let subject = subject.replace(r"\(", "(").replace(r"\)", ")");
    let subject = subject.strip_suffix(":*").map_or(subject.clone(), |start| format!("{start} *"));
    // The rule grammar reads `~` as the shell does.
    let text = subject.replace('*', STAR).replace(" ~/", &format!(" {STAR}{STAR}~/"));
    let mut words = pari_bash::split(&text).ok_or(unfit)?;
    let mut takes_rest = words.pop_if(|last| last == STAR).is_some();
    if effect != Effect::Allow {
        // In the middle, a `*` spans any words. A deny finds its flags in any position anyway.
        let before_flag = |index: usize| words.get(index + 1).is_some_and(|it| it.starts_with('-'));
        let keep =
            |&(index, word): &(usize, &String)| word != STAR || index == 0 || !before_flag(index);
        words = words.iter().enumerate().filter(keep).map(|(_, word)| word.clone()).collect();
        takes_rest = true;
    }
    let spans = |word: &String| word == STAR;
    if words.iter().any(spans) || words.first().is_some_and(|it| it.starts_with(STAR)) {
        return Err(unfit);
    }
    let is_literal = !words.is_empty() && !words.iter().any(|word| word.contains(STAR));
    let spelt: Vec<_> =
        words.iter().map(|word| spell(word)).chain(takes_rest.then(|| "*".into())).collect();
    let pattern: Pattern = spelt.join(" ").parse().map_err(|_| unfit)?;
    command(effect, pattern, is_literal.then_some(&words))
}

fn spell(word: &str) -> String {
    let below_home = word.strip_prefix(&format!("{STAR}{STAR}~/"));
    let quoted = |text: &str| match text {
        "" => String::new(),
        _ => Pattern::literal([text]).to_string(),
    };
    let pieces: Vec<_> = below_home.unwrap_or(word).split(STAR).map(quoted).collect();
    format!("{}{}", below_home.map_or("", |_| "~/"), pieces.join("*"))
}

/// Claude Code's paths are those of `.gitignore`, with `//` for the machine's root.
fn paths(path: &str, rule: fn(PathPattern) -> Rule) -> Vec<Result<Rule, Left>> {
    let rule = |path: &str| match path.contains(['?', '[', '{', '!']) {
        true => Err(Left::Unenforced),
        false => path.parse().map(rule).map_err(|_| Left::Unenforced),
    };
    let path = path.trim_end_matches("/**").trim_end_matches('/');
    let anchored = path.strip_prefix('/').or(path.strip_prefix("./"));
    let path = anchored.unwrap_or(path);
    let (top, name) = match path.split_once("**/") {
        Some(split) => split,
        None if anchored.is_none() && !path.contains('/') && !["~", "**"].contains(&path) => {
            ("", path)
        }
        None => return vec![rule(if path == "**" { "." } else { path })],
    };
    let everywhere = PathPattern::from(Utf8PathBuf::from(format!("{top}**/{name}")));
    let project = Utf8Path::new("/project");
    let mut rules = match Survey::looks_for(project, &everywhere.anchored("/home".into(), project))
    {
        true => vec![rule(&everywhere.to_string()), Err(Left::NotInDependencies)],
        // Elsewhere a `**` is walked before each command, and a large folder would stop them all.
        false => {
            let mut near = vec![format!("{top}{name}"), format!("{top}*/{name}")];
            near.extend(["/", "~/"].contains(&top).then(|| format!("**/{name}")));
            near.iter().map(|path| rule(path)).chain([Err(Left::Shallow)]).collect()
        }
    };
    if rules.contains(&Err(Left::Unenforced)) {
        rules = vec![Err(Left::Unenforced)];
    }
    rules
}
