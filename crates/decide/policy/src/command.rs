//! The command that a part stands for: past `pari need`, and with git's aliases expanded.

use camino::Utf8Path;
use pari_bash::Word;
use pari_grant::Grants;

use crate::fact_cache::FactCache;
use crate::form::{Form, base_name};
use crate::git;

/// git refuses aliases that loop, so a longer chain is not worth following.
const MOST_ALIASES: usize = 8;

/// A command, in every form that a rule may name it by.
pub(crate) struct Command<'a> {
    /// What really runs, once every alias is expanded.
    pub expanded: Form<'a>,
    aliases: Vec<Form<'a>>,
}

impl<'a> Command<'a> {
    pub fn new(argv: &'a [Word], folder: Option<&Utf8Path>, cache: &FactCache<'_>) -> Self {
        let mut command = Self { expanded: Form::new(argv), aliases: Vec::new() };
        while command.aliases.len() < MOST_ALIASES
            && let Some(expanded) = expand_alias(&command.expanded, folder, cache)
        {
            command.aliases.push(std::mem::replace(&mut command.expanded, expanded));
        }
        // A rule that names an alias must not cover a forced push that the alias stands for.
        for alias in &mut command.aliases {
            alias.profile.unusual = command.expanded.profile.unusual;
        }
        command
    }

    pub fn forms(&self) -> impl Iterator<Item = &Form<'a>> {
        self.aliases.iter().chain([&self.expanded])
    }
}

/// The command with its git alias replaced by the words that the alias stands for.
fn expand_alias(
    form: &Form<'_>,
    folder: Option<&Utf8Path>,
    cache: &FactCache<'_>,
) -> Option<Form<'static>> {
    let call = form.profile.git.as_ref()?;
    let name = call.alias.as_deref()?;
    let folder = git::folder(call, folder, cache);
    let text = cache.facts.git_alias(folder.as_deref().unwrap_or(&cache.policy.project), name)?;
    if text.trim_start().starts_with('!') {
        return None;
    }
    let words = pari_bash::split(&text)
        .unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
    let is_name = |&at: &usize| form.argv[at].literal() == Some(name);
    let at = (form.profile.subcommand.start.max(1)..form.argv.len()).find(is_name)?;
    let mut argv = form.argv.to_vec();
    argv.splice(at..=at, words.into_iter().map(Word::from));
    Some(Form::new(argv))
}

/// `pari need GRANT... -- COMMAND...`
pub(crate) enum Request {
    /// Every grant is spelt out, and the command starts at this index.
    Known { grants: Grants, command_start: usize },
    /// A hole hides a grant or the program.
    Later,
    /// It cannot be read, for this reason.
    Misspelt(String),
}

impl Request {
    pub fn of(argv: &[Word]) -> Option<Self> {
        const USAGE: &str = "write `pari need GRANT... -- COMMAND`";
        let [program, need, rest @ ..] = argv else { return None };
        let wants_help = matches!(rest, [word] if matches!(word.literal(), Some("-h" | "--help")));
        if need.literal() != Some("need") || base_name(program.shape()) != "pari" || wants_help {
            return None;
        }
        let end = rest.iter().position(|word| word.literal() == Some("--"));
        let needed = &rest[..end.map_or(rest.len(), |end| rest.len().min(end + 2))];
        let Some(words) = needed.iter().map(Word::literal).collect::<Option<Vec<_>>>() else {
            return Some(Self::Later);
        };
        Some(match end.filter(|end| end + 1 < rest.len()) {
            None => Self::Misspelt(format!("no command is named; {USAGE}")),
            Some(end) => match pari_rules::grants_from_words(words[..end].iter().copied()) {
                Ok(grants) => Self::Known { grants, command_start: end + 3 },
                Err(error) => Self::Misspelt(error.summary().to_owned()),
            },
        })
    }
}
