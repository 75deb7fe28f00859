//! From a simple command to its part.

use camino::Utf8Path;
use pari_bash::{Cause, MAX_COMMANDS, MAX_DEPTH, Simple, Word};

use crate::builtins::is_builtin;
use crate::gate_site::{Arg, Script};
use crate::invocation::{Invocation, Lookup};
use crate::part::{Kind, Part, Variable, unknown};
use crate::walk::{PartContext, WORD_OVERHEAD, WalkResult, Walker, copy_cost};

/// The most backslashes in front of a gate's space. Each level of quotes may double them.
const MAX_BACKSLASHES: usize = 1 << 10;

impl Walker<'_> {
    pub fn simple(&mut self, simple: &Simple, script: Option<&Script<'_>>) -> WalkResult {
        let before = self.shell.clone();
        let mut variables = self.shell.exported.clone();
        for assignment in &simple.assignments {
            let variable = Variable::assigned(&assignment.word);
            self.charge(copy_cost(variables.all()))?;
            if !simple.words.is_empty() {
                variables.set(variable);
            } else if self.shell.exports_all || variables.get(&variable.name).is_some() {
                self.export(variable)?;
            }
        }
        let args: Vec<_> = simple.words.iter().map(|token| Arg::new(token, script)).collect();
        let invocation = Invocation {
            lookup: Lookup::Anything,
            variables,
            folder: self.shell.folder.clone(),
            input: simple.input().map(|token| Arg::new(token, script)),
            has_more: false,
            depth: simple.depth,
        };
        self.command(&args, invocation)?;
        // These happen before the command does, though it reads better to list them after it.
        self.in_shell(before, |walk| {
            walk.nodes(&simple.substitutions, script)?;
            simple.redirects.iter().try_for_each(|redirect| walk.redirect(redirect, script))
        })
    }

    /// Adds the part that `args` make, and the parts that it runs.
    pub fn command(&mut self, args: &[Arg<'_>], invocation: Invocation<'_>) -> WalkResult {
        let Some((program, rest)) = args.split_first() else { return Ok(()) };
        // What an outer shell fills in may be an assignment or a keyword, which takes no gate.
        if program.has_outer_hole() {
            self.met_hidden_command = true;
            return Ok(());
        }
        let name = program.word.literal();
        let is_looked_up = invocation.lookup == Lookup::Anything;
        let function =
            name.and_then(|name| self.shell.functions.get(name)).filter(|_| is_looked_up);
        let function = function.copied();
        let kind = match (name, invocation.lookup) {
            (_, Lookup::Builtins) => Kind::Shell,
            (None, _) => Kind::Unknown,
            (Some(_), Lookup::Programs) => Kind::Program,
            (Some(name), _) if function.is_some() || is_builtin(name) => Kind::Shell,
            (Some(_), _) => Kind::Program,
        };
        let index = self.parts.len();
        self.add(args, &invocation, kind)?;

        match (name, function) {
            (None, _) => return Ok(()),
            (_, Some(function)) => return self.call_function(function.changes_folder, &invocation),
            (Some(name), _) if is_named(name, "pari") => return self.need(index, rest, invocation),
            (Some(name), _) if kind == Kind::Shell => self.builtin(name, rest, invocation)?,
            (Some(name), _) => {
                let earlier = std::mem::take(&mut self.met_hidden_command);
                self.program(name, rest, invocation)?;
                let part = &mut self.parts[index];
                if part.can_be_gated() && part.argv.iter().any(|word| word.literal().is_none()) {
                    part.hides_command = std::mem::take(&mut self.met_hidden_command);
                }
                self.met_hidden_command |= earlier;
            }
        }
        if self.parts.get(index + 1).is_some_and(|next| next.is_guess == self.context.is_guess) {
            self.parts[index].kind = Kind::Wrapper;
        }
        Ok(())
    }

    fn add(&mut self, args: &[Arg<'_>], invocation: &Invocation<'_>, kind: Kind) -> WalkResult {
        let program = &args[0];
        let site = program.site();
        if invocation.depth > MAX_DEPTH {
            return Err(program.error(Cause::TooDeep));
        }
        if self.parts.len() == MAX_COMMANDS {
            return Err(program.error(Cause::TooManyCommands));
        }
        if site.backslashes > MAX_BACKSLASHES {
            return Err(program.error(Cause::TooInvolved));
        }
        let words: usize = args.iter().map(|arg| arg.shape().len() + WORD_OVERHEAD).sum();
        let folder = invocation.folder.as_deref().map(Utf8Path::to_owned);
        let place = folder.as_ref().map_or(0, |folder| folder.as_str().len());
        self.charge(words + place + site.backslashes + copy_cost(invocation.variables.all()))?;

        let more = if invocation.has_more { Some(unknown(true)) } else { None };
        let is_gateable =
            kind != Kind::Shell && self.context.within.is_none() && !self.context.is_guess;
        self.parts.push(Part {
            argv: args.iter().map(|arg| Word::clone(&arg.word)).chain(more).collect(),
            kind,
            variables: invocation.variables.all().to_vec(),
            folder,
            repeats: self.context.repeats,
            within: self.context.within,
            site: is_gateable.then_some(site),
            is_guess: self.context.is_guess,
            hides_command: false,
            is_looked_up: invocation.lookup == Lookup::Anything,
        });
        Ok(())
    }

    fn call_function(&mut self, changes_folder: bool, invocation: &Invocation<'_>) -> WalkResult {
        if changes_folder {
            self.shell.lose_folder();
        }
        if invocation.variables.is_copy_of(&self.shell.exported) {
            return Ok(());
        }
        invocation.variables.all().iter().try_for_each(|variable| self.note_export(variable))
    }

    /// `pari need GRANT... -- COMMAND...`
    fn need(&mut self, index: usize, args: &[Arg<'_>], invocation: Invocation<'_>) -> WalkResult {
        let is_need = args.first().is_some_and(|arg| arg.is("need"));
        let Some(dashes) = args.iter().position(|arg| arg.is("--")).filter(|_| is_need) else {
            return Ok(());
        };
        let context = PartContext { within: self.context.within.or(Some(index)), ..self.context };
        self.with_context(context, |walk| walk.command(&args[dashes + 1..], invocation.for_child()))
    }
}

fn is_named(program: &str, name: &str) -> bool {
    program.strip_suffix(name).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}
