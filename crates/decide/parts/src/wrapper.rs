//! Finds the command behind a wrapper.

use pari_bash::{Cause, MAX_DEPTH, Node};

use crate::gate_site::{Arg, Script};
use crate::invocation::{Invocation, Lookup};
use crate::part::Variable;
use crate::script::Dialect;
use crate::shell::{Variables, follow};
use crate::walk::{PartContext, WORD_OVERHEAD, WalkResult, Walker, copy_cost};
use crate::wrapper_table::{Effect, FIND_ACTIONS, FIND_TEXTS, Form, MULTI_CALL, Wrapper};

/// How many words are tried as the command, where options hide its start.
const GUESSES: usize = 16;

impl Walker<'_> {
    /// Adds the parts that a program runs, if it is a shell or a wrapper.
    pub fn program(
        &mut self,
        path: &str,
        args: &[Arg<'_>],
        invocation: Invocation<'_>,
    ) -> WalkResult {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("/bin", path));
        // `./watch` is some script of the project's, which may take its words any way at all.
        let is_installed = folder.starts_with('/') && folder.ends_with("bin");
        let context =
            PartContext { is_guess: self.context.is_guess || !is_installed, ..self.context };
        self.with_context(context, |walk| match (name, Dialect::of(name)) {
            (_, Some(dialect)) => walk.shell_program(dialect, args, invocation),
            ("find", _) => walk.find(args, &invocation.for_child()),
            ("eval", _) => walk.guess(args, &invocation.for_child()),
            _ if MULTI_CALL.contains(&name) => walk.applet(args, invocation.for_child()),
            _ => walk.wrapper(name, args, invocation),
        })
    }

    pub fn wrapper(
        &mut self,
        name: &str,
        args: &[Arg<'_>],
        invocation: Invocation<'_>,
    ) -> WalkResult {
        let Some(wrapper) = Wrapper::named(name) else { return Ok(()) };
        // `xargs command rm` fails on most systems, but some have a program of that name.
        let is_misplaced = wrapper.lookup.is_some() && invocation.lookup == Lookup::Programs;
        let invocation = Invocation {
            lookup: wrapper.lookup.unwrap_or(Lookup::Programs),
            ..invocation.for_child()
        };
        let context = PartContext {
            repeats: self.context.repeats || wrapper.repeats,
            is_guess: self.context.is_guess || is_misplaced,
            ..self.context
        };
        self.with_context(context, |walk| walk.options(wrapper, args, invocation))
    }

    fn options<'a>(
        &mut self,
        wrapper: &Wrapper,
        mut args: &[Arg<'a>],
        mut invocation: Invocation<'a>,
    ) -> WalkResult {
        let mut form = wrapper.form;
        let mut placeholder = None;
        while let Some(first) = args.first().filter(|arg| arg.shape().starts_with('-')) {
            if first.is("--") || first.is("-") {
                args = &args[usize::from(first.is("--"))..];
                break;
            }
            let unread = args;
            let Some(options) = wrapper.take(&mut args) else {
                return self.guess(unread, &invocation);
            };
            for option in options {
                match option {
                    (Effect::NoCommand, _) => return Ok(()),
                    (Effect::Clear, _) => invocation.variables = Variables::default(),
                    (Effect::Elsewhere, _) => invocation.folder = None,
                    (Effect::Form(other), _) => form = other,
                    (Effect::Replace, value) => {
                        placeholder = Some(value.map_or("{}".into(), |it| it.shape().to_owned()));
                    }
                    (Effect::Folder, Some(to)) => {
                        invocation.folder = follow(&invocation.folder, &to.word)
                    }
                    (Effect::Unset, Some(name)) => {
                        self.charge(copy_cost(invocation.variables.all()))?;
                        invocation.variables.remove(&name.word);
                    }
                    (Effect::Split, Some(text)) => {
                        return self.split(wrapper, &text, args, invocation);
                    }
                    _ => {}
                }
            }
        }
        args = args.get(wrapper.operands..).unwrap_or_default();
        if wrapper.assigns {
            args = self.assignments(args, &mut invocation)?;
        }
        match (form, placeholder, args) {
            (Form::Extended, Some(placeholder), _) => {
                let args: Vec<_> =
                    args.iter().map(|arg| arg.replacing(&placeholder, false)).collect();
                self.command(&args, Invocation { input: None, ..invocation })
            }
            (Form::Extended, ..) => {
                self.command(args, Invocation { input: None, has_more: true, ..invocation })
            }
            (Form::Joined, ..) => {
                self.child_shell(&Script::joined(args), Dialect::Bash, &invocation)
            }
            (Form::WordsOrScript, _, [flag, script]) if flag.is("-c") || flag.is("--command") => {
                self.child_shell(&Script::new(script), Dialect::Bash, &invocation)
            }
            _ => self.command(args, invocation),
        }
    }

    /// Takes the `NAME=value` words, and the `-` that means `-i`.
    fn assignments<'s, 'a>(
        &mut self,
        mut args: &'s [Arg<'a>],
        invocation: &mut Invocation<'_>,
    ) -> WalkResult<&'s [Arg<'a>]> {
        while let Some((first, rest)) = args.split_first() {
            // In `env $(cat .env) make`, the unknown words are variables.
            let is_list = first.word.splits() && first.shape() == "\0" && !rest.is_empty();
            if first.is("-") {
                invocation.variables = Variables::default();
            } else if first.shape().contains('=') || is_list {
                self.charge(copy_cost(invocation.variables.all()))?;
                invocation.variables.set(Variable::assigned(&first.word));
            } else {
                break;
            }
            args = rest;
        }
        Ok(args)
    }

    /// `env -S`, which reads words much as a shell does, but has other escapes and no operators.
    fn split(
        &mut self,
        wrapper: &Wrapper,
        text: &Arg<'_>,
        rest: &[Arg<'_>],
        invocation: Invocation<'_>,
    ) -> WalkResult {
        if invocation.depth > MAX_DEPTH {
            return Err(text.error(Cause::TooDeep));
        }
        self.charge(text.shape().len() + rest.len() * WORD_OVERHEAD)?;
        let script = Script::prefixed(": ", text);
        let nodes =
            pari_bash::parse_inner(&script.text, None, invocation.depth).unwrap_or_default();
        let (words, is_certain) = match nodes.as_slice() {
            [Node::Simple(simple)] => {
                (&simple.words[1..], simple.redirects.is_empty() && !script.text.contains('\\'))
            }
            _ => (&[][..], false),
        };
        let context =
            PartContext { is_guess: self.context.is_guess || !is_certain, ..self.context };
        let words = words.iter().map(|token| Arg::new(token, Some(&script)));
        let args: Vec<_> = words.chain(rest.iter().cloned()).collect();
        self.with_context(context, |walk| {
            if args.len() > rest.len() || is_certain {
                walk.options(wrapper, &args, invocation.for_child())
            } else {
                walk.child_shell(&Script::new(text), Dialect::Other, &invocation)
            }
        })
    }

    fn find(&mut self, mut args: &[Arg<'_>], invocation: &Invocation<'_>) -> WalkResult {
        let context = PartContext { repeats: true, ..self.context };
        while let Some(word) = args.split_off_first() {
            if FIND_TEXTS.contains(&word.shape()) {
                args.split_off_first();
            } else if FIND_ACTIONS.contains(&word.shape()) {
                let ends =
                    |&at: &usize| args[at].is(";") || args[at].is("+") && args[at - 1].is("{}");
                let end = (1..args.len()).find(ends).unwrap_or(args.len());
                let (command, rest) = args.split_at(end);
                let takes_many = rest.first().is_some_and(|end| end.is("+"));
                let command: Vec<_> =
                    command.iter().map(|it| it.replacing("{}", takes_many)).collect();
                let folder = invocation.folder.clone().filter(|_| !word.shape().ends_with("dir"));
                self.with_context(context, |walk| {
                    walk.command(&command, Invocation { folder, ..invocation.clone() })
                })?;
                args = rest;
            }
        }
        Ok(())
    }

    /// The program that a multi-call binary plays. It could not start a gate.
    fn applet(&mut self, args: &[Arg<'_>], invocation: Invocation<'_>) -> WalkResult {
        const OPTION: &str = "--coreutils-prog=";
        let mut args = args.to_vec();
        let Some(name) = args.first_mut() else { return Ok(()) };
        if name.shape().starts_with(OPTION) {
            *name = name.after(OPTION.len());
        }
        self.met_hidden_command |= name.word.literal().is_none();
        self.with_context(PartContext { is_guess: true, ..self.context }, |walk| {
            walk.command(&args, invocation)
        })
    }

    /// Shows deny rules each command that these words may hold.
    fn guess(&mut self, args: &[Arg<'_>], invocation: &Invocation<'_>) -> WalkResult {
        // The guesses of an outer wrapper already start at each of these words.
        if self.context.tries_each_word {
            return Ok(());
        }
        let may_start =
            |&at: &usize| args[at].word.literal().is_some_and(|it| !it.starts_with('-'));
        let mut starts = (0..args.len()).filter(may_start).take(GUESSES);
        self.with_context(
            PartContext { is_guess: true, tries_each_word: true, ..self.context },
            |walk| starts.try_for_each(|at| walk.command(&args[at..], invocation.clone())),
        )
    }
}
