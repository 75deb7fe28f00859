//! Follows a line's structure in the order in which bash would run it.

use std::ops::Range;
use std::rc::Rc;

use camino::Utf8Path;
use pari_bash::{Cause, ChainOperator, Error, MAX_LENGTH, Node, Scope, Target};

use crate::gate_site::{Arg, Script};
use crate::part::{Kind, Part, Redirect, Variable};
use crate::shell::{Function, Shell, Variables, merge_variables};

/// How many bytes a line may cost. Wrappers repeat their words and each part repeats the exported
/// variables, so a short line could otherwise ask for any amount of time and memory.
const BUDGET: usize = 32 * MAX_LENGTH;

pub(crate) type WalkResult<T = ()> = Result<T, Error>;

/// What holds for every part in some stretch of the line.
#[derive(Clone, Copy, Default)]
pub(crate) struct PartContext {
    pub repeats: bool,
    pub within: Option<usize>,
    /// Whether it is only a guess that these words are a command.
    pub is_guess: bool,
    /// Whether each of a wrapper's words is being tried as its command.
    pub tries_each_word: bool,
}

/// Some of the parts and redirects that were found.
struct FoundRange {
    parts: Range<usize>,
    redirects: Range<usize>,
}

/// Walks a line's syntax tree, and collects its parts and redirects.
#[derive(Default)]
pub(crate) struct Walker<'h> {
    pub home: Option<&'h str>,
    /// Whether the line may set `CDPATH`, which makes a relative `cd` a search.
    pub has_cdpath: bool,
    pub shell: Shell,
    pub context: PartContext,
    pub parts: Vec<Part>,
    redirects: Vec<Redirect>,
    /// The bodies of functions and traps, which run at times that the text does not tell.
    deferred: Vec<FoundRange>,
    /// Whether any shell of the line changes folder, which such a body may then run in.
    pub ever_moves: bool,
    /// Every variable that any shell of the line exports, which such a body may then run with.
    pub ever_exported: Variables,
    /// Whether the command being walked starts one that only its real words will show.
    pub met_hidden_command: bool,
    spent: usize,
}

impl<'h> Walker<'h> {
    pub fn new(home: Option<&'h str>, folder: &Utf8Path, has_cdpath: bool) -> Self {
        let shell = Shell { folder: Some(folder.into()), ..Shell::default() };
        Self { home, has_cdpath, shell, ..Self::default() }
    }

    pub fn line(mut self, nodes: &[Node]) -> WalkResult<(Vec<Part>, Vec<Redirect>)> {
        self.nodes(nodes, None)?;
        let exported = self.ever_exported.clone();
        for stretch in std::mem::take(&mut self.deferred) {
            self.allow_for_changes(&stretch, self.ever_moves, exported.all())?;
            // A body may call a function that is defined after it.
            for part in &mut self.parts[stretch.parts] {
                let is_function = self.shell.functions.contains_key(part.argv[0].shape());
                if is_function && part.kind == Kind::Program && part.is_looked_up {
                    part.kind = Kind::Shell;
                    part.site = None;
                }
            }
        }
        Ok((self.parts, self.redirects))
    }

    pub fn nodes(&mut self, nodes: &[Node], script: Option<&Script<'_>>) -> WalkResult {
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
    ) -> WalkResult {
        match &redirect.target {
            Target::Read(file) | Target::Write(file) => {
                let writes = matches!(redirect.target, Target::Write(_));
                let folder = self.shell.folder.as_deref().map(Utf8Path::to_owned);
                self.charge(folder.as_ref().map_or(0, |folder| folder.as_str().len()))?;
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

    /// Runs `walk` in another context.
    pub fn with_context<T>(
        &mut self,
        context: PartContext,
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = walk(self);
        self.context = outer;
        result
    }

    /// Runs `walk` in another shell.
    pub fn in_shell(
        &mut self,
        shell: Shell,
        walk: impl FnOnce(&mut Self) -> WalkResult,
    ) -> WalkResult {
        let outer = std::mem::replace(&mut self.shell, shell);
        let result = walk(self);
        self.shell = outer;
        result
    }

    /// Walks a body that runs at some later times, and tells whether it changes the folder.
    pub fn defer(&mut self, walk: impl FnOnce(&mut Self) -> WalkResult) -> WalkResult<bool> {
        let before = self.shell.clone();
        let stretch = self.repeated(walk)?;
        self.deferred.push(stretch);
        let moves = self.shell.moves != before.moves;
        self.shell.folder = before.folder.clone();
        self.shell.moves = before.moves;
        self.shell.merge(&before);
        Ok(moves)
    }

    /// Charges the bytes that are about to be copied to the line's [`BUDGET`].
    pub fn charge(&mut self, bytes: usize) -> WalkResult {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > BUDGET { Err(Error::new(0..0, Cause::TooInvolved)) } else { Ok(()) }
    }

    /// Defines or removes a function. A subshell first makes its own copy of them all.
    pub fn define(&mut self, name: &str, function: Option<Function>) -> WalkResult {
        if Rc::strong_count(&self.shell.functions) > 1 {
            self.charge(self.shell.functions.keys().map(|name| name.len() + WORD_OVERHEAD).sum())?;
        }
        let functions = Rc::make_mut(&mut self.shell.functions);
        match function {
            Some(function) => functions.insert(name.to_owned(), function),
            None => functions.remove(name),
        };
        Ok(())
    }

    fn group(&mut self, scope: &Scope, walk: impl FnOnce(&mut Self) -> WalkResult) -> WalkResult {
        let before = self.shell.clone();
        match scope {
            Scope::Subshell => return self.in_shell(before, walk),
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
                self.allow_for_changes(
                    &stretch,
                    moves,
                    if is_same { &[] } else { exported.all() },
                )?;
            }
        }
        self.shell.merge(&before);
        Ok(())
    }

    /// A `cd` is taken to succeed; any other link may fail, and so skip those after it.
    fn chain(
        &mut self,
        links: &[(ChainOperator, Vec<Node>)],
        script: Option<&Script<'_>>,
    ) -> WalkResult {
        let start = self.shell.folder.clone();
        let mut first_that_may_fail = None;
        for (operator, link) in links {
            let before = self.shell.folder.clone();
            if *operator == ChainOperator::Or && before != start {
                self.shell.folder = None;
            }
            let moves = self.shell.moves;
            self.nodes(link, script)?;
            match (operator, self.shell.moves == moves) {
                (ChainOperator::And, true) => {
                    first_that_may_fail.get_or_insert_with(|| self.shell.clone());
                }
                (ChainOperator::And, false) => {}
                (ChainOperator::Or, true) => self.shell.folder = before,
                (ChainOperator::Or, false) => self.shell.lose_folder(),
            }
        }
        if let Some(stopped) = first_that_may_fail {
            self.shell.merge(&stopped);
        }
        Ok(())
    }

    fn repeated(&mut self, walk: impl FnOnce(&mut Self) -> WalkResult) -> WalkResult<FoundRange> {
        let parts = self.parts.len();
        let redirects = self.redirects.len();
        self.with_context(PartContext { repeats: true, ..self.context }, walk)?;
        Ok(FoundRange {
            parts: parts..self.parts.len(),
            redirects: redirects..self.redirects.len(),
        })
    }

    /// Notes that these parts may also run in another folder, or with other variables.
    fn allow_for_changes(
        &mut self,
        stretch: &FoundRange,
        moves: bool,
        exported: &[Variable],
    ) -> WalkResult {
        self.charge(stretch.parts.len().saturating_mul(copy_cost(exported)))?;
        for part in &mut self.parts[stretch.parts.clone()] {
            if moves {
                part.folder = None;
            }
            merge_variables(&mut part.variables, exported);
        }
        if moves {
            for redirect in &mut self.redirects[stretch.redirects.clone()] {
                redirect.folder = None;
            }
        }
        Ok(())
    }
}

/// About what a word costs beyond its text.
pub(crate) const WORD_OVERHEAD: usize = 96;

/// About what a copy of these costs.
pub(crate) fn copy_cost(variables: &[Variable]) -> usize {
    variables.iter().map(|it| it.name.shape().len() + it.value.shape().len() + WORD_OVERHEAD).sum()
}
