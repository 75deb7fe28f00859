//! The commands that a command starts by name: those behind a runner such as `npx`, those that git
//! is told to run, and those in a git alias that is a shell line. The line has no gates for them.

use camino::Utf8Path;
use pari_bash::Word;
use pari_parts::{Line, Part, Start};

use crate::command::Command;
use crate::fact_cache::FactCache;
use crate::git;

/// Aliases can call each other without end, so only this many commands are followed.
const MOST_PARTS: usize = 256;

/// The commands nested in one command, at any depth.
#[derive(Default)]
pub(crate) struct Nested {
    pub parts: Vec<Part>,
    /// Whether something was left unread, or a nested line opens a file for itself.
    pub has_more: bool,
}

impl Nested {
    pub fn of(command: &Command<'_>, folder: Option<&Utf8Path>, cache: &FactCache<'_>) -> Self {
        let mut nested = Self::default();
        nested.add(command, folder, cache);
        let mut next = 0;
        while let Some(part) = nested.parts.get(next).cloned() {
            let folder = part.folder.as_deref();
            nested.add(&Command::new(&part.argv, folder, cache), folder, cache);
            next += 1;
        }
        nested
    }

    /// Adds the commands that `command` itself starts.
    fn add(&mut self, command: &Command<'_>, folder: Option<&Utf8Path>, cache: &FactCache<'_>) {
        let form = &command.expanded;
        if let (Some(alias), Some(call)) = (&command.shell_alias, &form.profile.git) {
            // git runs the alias at the top of the work tree, with the arguments after it.
            let folder = git::folder(call, folder, cache);
            let top = folder.as_deref().and_then(|it| cache.repository(it)).map(|it| it.work_tree);
            self.has_more |= folder.is_none();
            let line = format!("{alias} {}", as_line(&form.argv[form.profile.subcommand.end..]));
            self.add_line(&line, top.or(folder).as_deref(), cache);
        }
        // These add nothing to what `command` needs, so they matter only to rules that narrow.
        if cache.policy.narrows_commands() {
            let lines = form.profile.git.iter().flat_map(|call| &call.lines);
            for text in lines.filter_map(|line| line.text.as_ref()) {
                self.add_line(text, folder, cache);
            }
            for argv in pari_needs::behind_runner(&form.argv, &form.profile) {
                self.add_line(&as_line(&argv), folder, cache);
            }
        }
    }

    fn add_line(&mut self, text: &str, folder: Option<&Utf8Path>, cache: &FactCache<'_>) {
        let start =
            Start { home: &cache.policy.home, folder: folder.unwrap_or(&cache.policy.project) };
        let Ok(line) = Line::parse(text, start) else {
            self.has_more = true;
            return;
        };
        let room = MOST_PARTS - self.parts.len();
        self.has_more |= line.parts.len() > room
            || line.redirects.iter().any(|it| it.target.literal() != Some("/dev/null"));
        self.parts.extend(line.parts.into_iter().take(room));
    }
}

/// Shell text that reads back as these words, with a variable in each hole.
fn as_line(words: &[Word]) -> String {
    let spelt = words.iter().map(|word| match word.literal() {
        Some(text) => pari_bash::quote(text).into_owned(),
        None => {
            let known = word.shape().split(Word::HOLE);
            let quoted = known.map(|text| format!("'{}'", text.replace('\'', r"'\''")));
            quoted.collect::<Vec<_>>().join(if word.splits() { "${hole}" } else { "\"${hole}\"" })
        }
    });
    spelt.collect::<Vec<_>>().join(" ")
}
