//! Follows a line's structure in the order in which bash would run it.

use std::ops::Range;
use std::rc::Rc;

use camino::Utf8Path;
use pari_bash::{Cause, Error, Joint, MAX_LENGTH, Node, Scope, Target};

use crate::shell::{Function, Shell, Variables, blend};
use crate::site::{Arg, Script};
use crate::{Kind, Part, Redirect, Variable};

/// How many bytes a line may cost. Wrappers repeat their words and each part repeats the exported
/// variables, so a short line could otherwise ask for any amount of time and memory.
const BUDGET: usize = 32 * MAX_LENGTH;

pub(crate) type Walked<T = ()> = Result<T, Error>;

/// What holds for every part in some stretch of the line.
#[derive(Clone, Copy, Default)]
pub(crate) struct Setting {
    pub repeats: bool,
    pub within: Option<usize>,
    /// Whether it is only a guess that these words are a command.
    pub is_guess: bool,
    /// Whether each of a wrapper's words is being tried as its command.
    pub tries_each_word: bool,
}

/// Some of the parts and redirects that were found.
struct Stretch {
    parts: Range<usize>,
    redirects: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Walk<'h> {
    pub home: Option<&'h str>,
    /// Whether the line may set `CDPATH`, which makes a relative `cd` a search.
    pub has_cdpath: bool,
    pub shell: Shell,
    pub setting: Setting,
    pub parts: Vec<Part>,
    redirects: Vec<Redirect>,
    /// The bodies of functions and traps, which run at times that the text does not tell.
    deferred: Vec<Stretch>,
    /// What such a body may meet: whether any shell ever moves, and all that any exports.
    pub ever_moves: bool,
    pub ever_exported: Variables,
    /// Whether the command being walked starts one that only its real words will show.
    pub met_hidden_command: bool,
    spent: usize,
}

impl<'h> Walk<'h> {
    pub fn new(home: Option<&'h str>, folder: &Utf8Path, has_cdpath: bool) -> Self {
        let shell = Shell { folder: Some(folder.into()), ..Shell::default() };
        Self { home, has_cdpath, shell, ..Self::default() }
    }

    pub fn line(mut self, nodes: &[Node]) -> Walked<(Vec<Part>, Vec<Redirect>)> {
        self.nodes(nodes, None)?;
        let exported = self.ever_exported.clone();
        for stretch in std::mem::take(&mut self.deferred) {
            self.blur(&stretch, self.ever_moves, exported.all())?;
            // A body may call a function that is defined after it.
            for part in &mut self.parts[stretch.parts] {
                let is_function = self.shell.functions.contains_key(part.argv[0].shape());
                if is_function && part.kind == Kind::Program && part.is_looked_up {
                    (part.kind, part.site) = (Kind::Shell, None);
                }
            }
        }
        Ok((self.parts, self.redirects))
    }

    pub fn nodes(&mut self, nodes: &[Node], script: Option<&Script<'_>>) -> Walked {
        nodes.iter().try_for_each(|node| match node {
            Node::Simple(simple) => self.simple(simple, script),
            Node::Redirect(redirect) => self.redirect(redirect, script),
            Node::Chain(links) => self.chain(links, script),
            Node::Group(scope, body) => self.group(scope, |walk| walk.nodes(body, script)),
            Node::Reread(text, body) => {
                let script = Script::new(&Arg::new(text, script));
                self.group(&Scope::Subshell, |walk| walk.nodes(body, Some(&script)))
            }
        })
    }

    pub fn redirect(
        &mut self,
        redirect: &pari_bash::Redirect,
        script: Option<&Script<'_>>,
    ) -> Walked {
        match &redirect.target {
            Target::Read(file) | Target::Write(file) => {
                let writes = matches!(redirect.target, Target::Write(_));
                let folder = self.shell.folder.as_deref().map(Utf8Path::to_owned);
                self.spend(folder.as_ref().map_or(0, |folder| folder.as_str().len()))?;
                // A process substitution is a pipe, not a file.
                if !file.word.shape().starts_with("/dev/fd/\0") {
                    self.redirects.push(Redirect { target: file.word.clone(), writes, folder });
                }
                Ok(())
            }
            Target::Heredoc(body) => {
                body.get().map_or(Ok(()), |body| self.nodes(&body.substitutions, script))
            }
            Target::Descriptor | Target::HereString(_) => Ok(()),
        }
    }

    /// Runs `walk` with another setting.
    pub fn with<T>(&mut self, setting: Setting, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.setting, setting);
        let result = walk(self);
        self.setting = outer;
        result
    }

    /// Runs `walk` in another shell.
    pub fn inside(&mut self, shell: Shell, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        let outer = std::mem::replace(&mut self.shell, shell);
        let result = walk(self);
        self.shell = outer;
        result
    }

    /// Walks a body that runs at some later times, and tells whether it changes the folder.
    pub fn defer(&mut self, walk: impl FnOnce(&mut Self) -> Walked) -> Walked<bool> {
        let before = self.shell.clone();
        let stretch = self.repeated(walk)?;
        self.deferred.push(stretch);
        let moves = self.shell.moves != before.moves;
        (self.shell.folder, self.shell.moves) = (before.folder.clone(), before.moves);
        self.shell.or(&before);
        Ok(moves)
    }

    /// Counts the bytes that are about to be copied.
    pub fn spend(&mut self, bytes: usize) -> Walked {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > BUDGET { Err(Error::new(0..0, Cause::TooInvolved)) } else { Ok(()) }
    }

    /// Defines or removes a function. A subshell first makes its own copy of them all.
    pub fn define(&mut self, name: &str, function: Option<Function>) -> Walked {
        if Rc::strong_count(&self.shell.functions) > 1 {
            self.spend(self.shell.functions.keys().map(|name| name.len() + OVERHEAD).sum())?;
        }
        let functions = Rc::make_mut(&mut self.shell.functions);
        match function {
            Some(function) => functions.insert(name.to_owned(), function),
            None => functions.remove(name),
        };
        Ok(())
    }

    fn group(&mut self, scope: &Scope, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        let before = self.shell.clone();
        match scope {
            Scope::Subshell => return self.inside(before, walk),
            Scope::Function(name) => {
                drop(before);
                let changes_folder = self.defer(walk)?;
                return self.define(name, Some(Function { changes_folder, is_exported: false }));
            }
            Scope::Branch => walk(self)?,
            Scope::Loop => {
                // A later round starts where the one before it ended.
                let stretch = self.repeated(walk)?;
                let exported = self.shell.exported.clone();
                let is_same = exported.is_copy_of(&before.exported);
                let moves = self.shell.folder != before.folder;
                self.blur(&stretch, moves, if is_same { &[] } else { exported.all() })?;
            }
        }
        self.shell.or(&before);
        Ok(())
    }

    /// A `cd` is taken to succeed; any other link may fail, and so skip those after it.
    fn chain(&mut self, links: &[(Joint, Vec<Node>)], script: Option<&Script<'_>>) -> Walked {
        let start = self.shell.folder.clone();
        let mut first_doubt = None;
        for (joint, link) in links {
            let before = self.shell.folder.clone();
            if *joint == Joint::Or && before != start {
                self.shell.folder = None;
            }
            let moves = self.shell.moves;
            self.nodes(link, script)?;
            match (joint, self.shell.moves == moves) {
                (Joint::And, true) => drop(first_doubt.get_or_insert_with(|| self.shell.clone())),
                (Joint::And, false) => {}
                (Joint::Or, true) => self.shell.folder = before,
                (Joint::Or, false) => self.shell.lose_folder(),
            }
        }
        if let Some(stopped) = first_doubt {
            self.shell.or(&stopped);
        }
        Ok(())
    }

    fn repeated(&mut self, walk: impl FnOnce(&mut Self) -> Walked) -> Walked<Stretch> {
        let (parts, redirects) = (self.parts.len(), self.redirects.len());
        self.with(Setting { repeats: true, ..self.setting }, walk)?;
        Ok(Stretch { parts: parts..self.parts.len(), redirects: redirects..self.redirects.len() })
    }

    /// Allows for a stretch's running in some other folder, or with other variables.
    fn blur(&mut self, stretch: &Stretch, moves: bool, exported: &[Variable]) -> Walked {
        self.spend(stretch.parts.len().saturating_mul(weight(exported)))?;
        for part in &mut self.parts[stretch.parts.clone()] {
            part.folder.take_if(|_| moves);
            blend(&mut part.variables, exported);
        }
        for redirect in &mut self.redirects[stretch.redirects.clone()] {
            redirect.folder.take_if(|_| moves);
        }
        Ok(())
    }
}

/// About what a word costs beyond its text.
pub(crate) const OVERHEAD: usize = 96;

/// About what a copy of these costs.
pub(crate) fn weight(variables: &[Variable]) -> usize {
    variables.iter().map(|it| it.name.shape().len() + it.value.shape().len() + OVERHEAD).sum()
}
