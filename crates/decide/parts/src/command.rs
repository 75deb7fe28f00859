//! From a simple command to its part.

use camino::Utf8Path;
use pari_bash::{Cause, MAX_COMMANDS, MAX_DEPTH, Simple, Word};

use crate::builtins::is_builtin;
use crate::part::unknown;
use crate::shell::{Folder, Variables};
use crate::site::{Arg, Script};
use crate::walk::{OVERHEAD, Setting, Walk, Walked, weight};
use crate::{Kind, Part, Variable};

/// More than any line needs in front of a gate's space. Each level of quotes may double them.
const MAX_BACKSLASHES: usize = 1 << 10;

/// What a command's name may name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lookup {
    Anything,
    /// After `command`.
    NoFunctions,
    /// After `builtin`.
    Builtins,
    /// After `exec` or a program.
    Programs,
}

/// How a command is started. Each wrapper hands its own on, with its changes.
#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub lookup: Lookup,
    pub variables: Variables,
    pub folder: Folder,
    /// The heredoc or here-string on its standard input.
    pub input: Option<Arg<'a>>,
    /// Whether it gets more words than the line shows, as from `xargs`.
    pub has_more: bool,
    pub depth: usize,
}

impl Walk<'_> {
    pub fn simple(&mut self, simple: &Simple, script: Option<&Script<'_>>) -> Walked {
        let before = self.shell.clone();
        let mut variables = self.shell.exported.clone();
        for assignment in &simple.assignments {
            let variable = Variable::assigned(&assignment.word);
            self.spend(weight(variables.all()))?;
            if !simple.words.is_empty() {
                variables.set(variable);
            } else if self.shell.exports_all || variables.get(&variable.name).is_some() {
                self.export(variable)?;
            }
        }
        let args: Vec<_> = simple.words.iter().map(|token| Arg::new(token, script)).collect();
        let call = Call {
            lookup: Lookup::Anything,
            variables,
            folder: self.shell.folder.clone(),
            input: simple.input().map(|token| Arg::new(token, script)),
            has_more: false,
            depth: simple.depth,
        };
        self.command(&args, call)?;
        // These happen before the command does, though it reads better to list them after it.
        self.inside(before, |walk| {
            walk.nodes(&simple.substitutions, script)?;
            simple.redirects.iter().try_for_each(|redirect| walk.redirect(redirect, script))
        })
    }

    /// Adds the part that `args` make, and the parts that it runs.
    pub fn command(&mut self, args: &[Arg<'_>], call: Call<'_>) -> Walked {
        let Some((program, rest)) = args.split_first() else { return Ok(()) };
        // Pasted text may be an assignment or a keyword, so nothing can be put in front of it.
        if program.is_pasted() {
            self.met_hidden_command = true;
            return Ok(());
        }
        let name = program.word.literal();
        let is_looked_up = call.lookup == Lookup::Anything;
        let function =
            name.and_then(|name| self.shell.functions.get(name)).filter(|_| is_looked_up);
        let function = function.copied();
        let kind = match (name, call.lookup) {
            (_, Lookup::Builtins) => Kind::Shell,
            (None, _) => Kind::Unknown,
            (Some(_), Lookup::Programs) => Kind::Program,
            (Some(name), _) if function.is_some() || is_builtin(name) => Kind::Shell,
            (Some(_), _) => Kind::Program,
        };
        let index = self.parts.len();
        self.add(args, &call, kind)?;

        match (name, function) {
            (None, _) => return Ok(()),
            (_, Some(function)) => return self.call_function(function.changes_folder, &call),
            (Some(name), _) if is_named(name, "pari") => return self.need(index, rest, call),
            (Some(name), _) if kind == Kind::Shell => self.builtin(name, rest, call)?,
            (Some(name), _) => {
                let earlier = std::mem::take(&mut self.met_hidden_command);
                self.program(name, rest, call)?;
                let part = &mut self.parts[index];
                if part.can_be_gated() && part.argv.iter().any(|word| word.literal().is_none()) {
                    part.hides_command = std::mem::take(&mut self.met_hidden_command);
                }
                self.met_hidden_command |= earlier;
            }
        }
        if self.parts.get(index + 1).is_some_and(|next| next.is_guess == self.setting.is_guess) {
            self.parts[index].kind = Kind::Wrapper;
        }
        Ok(())
    }

    fn add(&mut self, args: &[Arg<'_>], call: &Call<'_>, kind: Kind) -> Walked {
        let program = &args[0];
        let site = program.site();
        if call.depth > MAX_DEPTH {
            return Err(program.error(Cause::TooDeep));
        }
        if self.parts.len() == MAX_COMMANDS {
            return Err(program.error(Cause::TooManyCommands));
        }
        if site.backslashes > MAX_BACKSLASHES {
            return Err(program.error(Cause::TooInvolved));
        }
        let words: usize = args.iter().map(|arg| arg.shape().len() + OVERHEAD).sum();
        let folder = call.folder.as_deref().map(Utf8Path::to_owned);
        let place = folder.as_ref().map_or(0, |folder| folder.as_str().len());
        self.spend(words + place + site.backslashes + weight(call.variables.all()))?;

        let more = call.has_more.then(|| unknown(true));
        let is_gateable =
            kind != Kind::Shell && self.setting.within.is_none() && !self.setting.is_guess;
        self.parts.push(Part {
            argv: args.iter().map(|arg| Word::clone(&arg.word)).chain(more).collect(),
            kind,
            variables: call.variables.all().to_vec(),
            folder,
            repeats: self.setting.repeats,
            within: self.setting.within,
            site: is_gateable.then_some(site),
            is_guess: self.setting.is_guess,
            hides_command: false,
            is_looked_up: call.lookup == Lookup::Anything,
        });
        Ok(())
    }

    fn call_function(&mut self, changes_folder: bool, call: &Call<'_>) -> Walked {
        if changes_folder {
            self.shell.lose_folder();
        }
        if call.variables.is_copy_of(&self.shell.exported) {
            return Ok(());
        }
        call.variables.all().iter().try_for_each(|variable| self.note_export(variable))
    }

    /// `pari need GRANT... -- COMMAND...`
    fn need(&mut self, index: usize, args: &[Arg<'_>], call: Call<'_>) -> Walked {
        let is_need = args.first().is_some_and(|arg| arg.is("need"));
        let Some(dashes) = args.iter().position(|arg| arg.is("--")).filter(|_| is_need) else {
            return Ok(());
        };
        let setting = Setting { within: self.setting.within.or(Some(index)), ..self.setting };
        self.with(setting, |walk| walk.command(&args[dashes + 1..], call.handed_on()))
    }
}

impl Call<'_> {
    /// How a program that was started this way starts another.
    pub fn handed_on(self) -> Self {
        Self { lookup: Lookup::Programs, depth: self.depth + 1, ..self }
    }
}

fn is_named(program: &str, name: &str) -> bool {
    program.strip_suffix(name).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}
