//! The command that a part stands for: past `pari need`, and with git's aliases expanded.

use camino::Utf8Path;
use pari_bash::Word;
use pari_grant::Grants;
use pari_needs::Unusual;
use pari_parts::Part;

use crate::fact_cache::FactCache;
use crate::facts::Facts;
use crate::form::{Form, base_name};
use crate::git;

/// git refuses aliases that loop, so a longer chain is not worth following.
const MOST_ALIASES: usize = 8;

/// A command, in every form that a rule may name it by.
pub(crate) struct Command<'a> {
    /// What really runs, once every alias is expanded.
    pub expanded: Form<'a>,
    /// The line that git hands to a shell, if `expanded` names an alias that starts with `!`.
    pub shell_alias: Option<String>,
    aliases: Vec<Form<'a>>,
}

impl<'a> Command<'a> {
    pub fn new(argv: &'a [Word], folder: Option<&Utf8Path>, cache: &FactCache<'_>) -> Self {
        let mut command =
            Self { expanded: Form::new(argv), shell_alias: None, aliases: Vec::new() };
        while command.aliases.len() < MOST_ALIASES
            && let Some(text) = alias_text(&command.expanded, folder, cache)
        {
            if let Some(line) = text.strip_prefix('!') {
                command.shell_alias = Some(line.to_owned());
                break;
            }
            let expanded = with_alias_expanded(&command.expanded, &text);
            command.aliases.push(std::mem::replace(&mut command.expanded, expanded));
        }
        command.set_unusual(command.expanded.profile.unusual);
        command
    }

    /// Marks every form, so that a rule for an alias does not cover a forced push behind it.
    pub fn set_unusual(&mut self, unusual: Option<Unusual>) {
        for form in self.aliases.iter_mut().chain([&mut self.expanded]) {
            form.profile.unusual = unusual;
        }
    }

    /// Takes the commands that git is told to run out of git's own decision, if gates can stand in
    /// their place, and returns whether they can. The words of an alias are out of pari's reach.
    pub fn separate_git_lines(&mut self) -> bool {
        let profile = &mut self.expanded.profile;
        let has_lines = profile.git.as_ref().is_some_and(|call| !call.lines.is_empty());
        if !has_lines || !self.aliases.is_empty() {
            return false;
        }
        profile.unusual.take_if(|unusual| *unusual == Unusual::NamesLine);
        true
    }

    /// Follows a variable such as `DOCKER_HOST` to the daemon that it names. Returns the variable's
    /// name if the line itself sets it.
    pub fn follow_address_variable(
        &mut self,
        part: &Part,
        facts: &dyn Facts,
    ) -> Option<&'static str> {
        let form = &mut self.expanded;
        let name = form.profile.address_variable?;
        let on_line = part.variables.iter().rfind(|it| it.name.literal() == Some(name));
        let address = match on_line {
            Some(variable) => variable.value.clone(),
            None => facts.variable(name)?.into(),
        };
        if !address.shape().is_empty() {
            form.profile = pari_needs::profile_with_address(&form.argv, &address);
        }
        on_line.and(Some(name))
    }

    pub fn forms(&self) -> impl Iterator<Item = &Form<'a>> {
        self.aliases.iter().chain([&self.expanded])
    }
}

/// What the subcommand stands for, if it is a git alias. One that `-c` defines comes first.
fn alias_text(form: &Form<'_>, folder: Option<&Utf8Path>, cache: &FactCache<'_>) -> Option<String> {
    let call = form.profile.git.as_ref()?;
    let name = call.alias.as_deref()?;
    if let Some((_, text)) = call.inline_aliases.iter().rfind(|it| it.0.eq_ignore_ascii_case(name))
    {
        return text.literal().map(str::to_owned);
    }
    let folder = git::folder(call, folder, cache);
    cache.facts.git_alias(folder.as_deref().unwrap_or(&cache.policy.project), name)
}

/// The command with the words of `text` in place of its subcommand.
fn with_alias_expanded(form: &Form<'_>, text: &str) -> Form<'static> {
    let words = pari_bash::split(text)
        .unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
    let mut argv = form.argv.to_vec();
    argv.splice(form.profile.subcommand.clone(), words.into_iter().map(Word::from));
    Form::new(argv)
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
