//! The builtins, and what they do to the shell that runs them.

use std::rc::Rc;

use pari_bash::{MAX_DEPTH, Word};

use crate::gate_site::Arg;
use crate::invocation::Invocation;
use crate::part::Variable;
use crate::shell::{Folder, Function, Pushed, follow};
use crate::walk::{WalkResult, Walker, copy_cost};

/// Whether bash itself runs a command of this name.
#[rustfmt::skip]
pub fn is_builtin(name: &str) -> bool {
    matches!(name,
        "." | ":" | "[" | "alias" | "bg" | "bind" | "break" | "builtin" | "caller" | "cd" | "command"
        | "compgen" | "complete" | "compopt" | "continue" | "declare" | "dirs" | "disown" | "echo"
        | "enable" | "eval" | "exec" | "exit" | "export" | "false" | "fc" | "fg" | "getopts" | "hash"
        | "help" | "history" | "jobs" | "kill" | "let" | "local" | "logout" | "mapfile" | "popd"
        | "printf" | "pushd" | "pwd" | "read" | "readarray" | "readonly" | "return" | "set" | "shift"
        | "shopt" | "source" | "suspend" | "test" | "times" | "trap" | "true" | "type" | "typeset"
        | "ulimit" | "umask" | "unalias" | "unset" | "wait")
}

/// A builtin's leading options, and its other words.
pub(crate) struct Flags<'s, 'a> {
    options: &'s [Arg<'a>],
    pub operands: &'s [Arg<'a>],
}

impl<'s, 'a> Flags<'s, 'a> {
    pub fn read(args: &'s [Arg<'a>]) -> Self {
        let is_option = |arg: &&Arg<'_>| {
            arg.shape().len() > 1 && arg.shape().starts_with(['-', '+']) && !arg.is("--")
        };
        let (options, rest) = args.split_at(args.iter().take_while(is_option).count());
        let has_dashes = rest.first().is_some_and(|arg| arg.is("--"));
        Self { options, operands: &rest[usize::from(has_dashes)..] }
    }

    pub fn is_empty(&self) -> bool {
        self.options.is_empty()
    }

    fn has(&self, sign: char, letter: char) -> bool {
        self.options.iter().any(|arg| arg.shape().starts_with(sign) && arg.shape().contains(letter))
    }
}

impl Walker<'_> {
    pub fn builtin(
        &mut self,
        name: &str,
        args: &[Arg<'_>],
        invocation: Invocation<'_>,
    ) -> WalkResult {
        let flags = Flags::read(args);
        match name {
            "cd" | "pushd" | "popd" => self.change_folder(name, &flags),
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                self.declare(name, &flags)?
            }
            "unset" => self.unset(&flags)?,
            "set" => {
                let names_it = args.iter().any(|arg| arg.is("allexport"));
                let says = |sign| flags.has(sign, 'a') || flags.has(sign, 'o') && names_it;
                self.shell.exports_all = says('-') || self.shell.exports_all && !says('+');
            }
            "eval" => self.eval(&flags, invocation)?,
            "trap" => self.trap(&flags, &invocation)?,
            "builtin" | "command" | "exec" => self.wrapper(name, args, invocation)?,
            _ => {}
        }
        Ok(())
    }

    pub fn export(&mut self, variable: Variable) -> WalkResult {
        self.note_export(&variable)?;
        self.shell.exported.set(variable);
        Ok(())
    }

    /// Notes a variable that a function or a trap may run with.
    pub fn note_export(&mut self, variable: &Variable) -> WalkResult {
        self.charge(copy_cost(self.ever_exported.all()))?;
        let differs = self.ever_exported.get(&variable.name).is_some_and(|old| old != variable);
        self.ever_exported.set(if differs {
            Variable::assigned(&variable.name)
        } else {
            variable.clone()
        });
        Ok(())
    }

    fn change_folder(&mut self, name: &str, flags: &Flags<'_, '_>) {
        self.ever_moves = true;
        match (name, flags.operands) {
            ("cd", []) => self.shell.enter(self.home.and_then(|home| follow(&None, &home.into()))),
            ("cd", [target]) => self.shell.enter(self.destination(&target.word)),
            ("pushd", [target]) if flags.is_empty() => {
                // A stack that is too high to matter is forgotten below its top.
                let below = self.shell.pushed.take().filter(|top| top.height < MAX_DEPTH);
                let height = below.as_ref().map_or(0, |top| top.height + 1);
                let folder = self.shell.folder.clone();
                self.shell.pushed = Some(Rc::new(Pushed { folder, below, height }));
                self.shell.enter(self.destination(&target.word));
            }
            ("popd", []) if flags.is_empty() => {
                let top = self.shell.pushed.take();
                self.shell.enter(top.as_ref().and_then(|top| top.folder.clone()));
                self.shell.pushed = top.and_then(|top| top.below.clone());
            }
            _ => self.shell.lose_folder(),
        }
    }

    fn destination(&self, target: &Word) -> Folder {
        match target.literal()? {
            "-" => self.shell.previous.clone(),
            path if self.has_cdpath && !path.starts_with('/') => None,
            _ => follow(&self.shell.folder, target),
        }
    }

    fn declare(&mut self, builtin: &str, flags: &Flags<'_, '_>) -> WalkResult {
        let is_export = builtin == "export";
        let hides = flags.has('+', 'x') || is_export && flags.has('-', 'n');
        let exports = !hides && (is_export || flags.has('-', 'x'));
        let names_functions = flags.has('-', 'f');
        for arg in flags.operands {
            self.charge(copy_cost(self.shell.exported.all()))?;
            let variable = Variable::assigned(&arg.word);
            let has_value = variable.name != *arg.word;
            let is_exported = self.shell.exported.get(&variable.name).is_some();
            if names_functions {
                if let Some(&function) = self.shell.functions.get(arg.shape()) {
                    self.define(arg.shape(), Some(Function { is_exported: exports, ..function }))?;
                }
            } else if hides {
                self.shell.exported.remove(&variable.name);
            } else if exports && !is_exported
                || has_value && (is_exported || self.shell.exports_all)
            {
                self.export(variable)?;
            }
        }
        Ok(())
    }

    fn unset(&mut self, flags: &Flags<'_, '_>) -> WalkResult {
        let variables = !flags.has('-', 'f');
        let functions = !flags.has('-', 'v');
        for name in flags.operands.iter().filter_map(|arg| arg.word.literal()) {
            if variables {
                self.charge(copy_cost(self.shell.exported.all()))?;
                self.shell.exported.remove(&name.into());
            }
            if functions {
                self.define(name, None)?;
            }
        }
        Ok(())
    }
}
