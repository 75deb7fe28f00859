//! What the text tells of a running shell: its folder, exported variables and functions.

use std::collections::BTreeMap;
use std::rc::Rc;

use camino::Utf8Path;
use pari_bash::Word;

use crate::part::{Variable, unknown};

/// No system call takes a longer path.
const PATH_MAX: usize = 4096;

/// A working directory. `None` if it is known only at run time.
pub(crate) type Folder = Option<Rc<Utf8Path>>;

/// The state of one shell. It is cheap to clone, because each subshell starts from a copy.
#[derive(Clone, Default)]
pub(crate) struct Shell {
    pub folder: Folder,
    /// How often it has changed folder. Two unknown folders need not be the same one.
    pub moves: usize,
    /// Where `cd -` leads.
    pub previous: Folder,
    /// Where `popd` leads.
    pub pushed: Option<Rc<Pushed>>,
    pub exported: Variables,
    /// Whether `set -a` is in force.
    pub exports_all: bool,
    pub functions: Rc<BTreeMap<String, Function>>,
}

pub(crate) struct Pushed {
    pub folder: Folder,
    pub below: Option<Rc<Pushed>>,
    pub height: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Function {
    pub changes_folder: bool,
    pub is_exported: bool,
}

/// Variables with distinct names, in the order in which they were set.
#[derive(Clone, Default)]
pub(crate) struct Variables(Rc<Vec<Variable>>);

impl Variables {
    pub fn all(&self) -> &[Variable] {
        &self.0
    }

    pub fn get(&self, name: &Word) -> Option<&Variable> {
        self.0.iter().find(|variable| variable.name == *name)
    }

    pub fn set(&mut self, variable: Variable) {
        self.remove(&variable.name);
        Rc::make_mut(&mut self.0).push(variable);
    }

    pub fn remove(&mut self, name: &Word) {
        Rc::make_mut(&mut self.0).retain(|variable| variable.name != *name);
    }

    pub fn is_copy_of(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// Adds each of `others` that `variables` lacks, and forgets the values on which the two differ.
pub(crate) fn merge_variables(variables: &mut Vec<Variable>, others: &[Variable]) {
    let mut others: BTreeMap<_, _> = others.iter().map(|it| (it.name.shape(), it)).collect();
    for variable in &mut *variables {
        if others.remove(variable.name.shape()).is_some_and(|other| other != variable) {
            variable.value = unknown(false);
        }
    }
    variables.extend(others.into_values().cloned());
}

/// Where `path` leads from `folder`, by its text alone.
pub(crate) fn follow(folder: &Folder, path: &Word) -> Folder {
    let path = Utf8Path::new(path.literal()?);
    let whole = if path.is_absolute() { path.to_owned() } else { folder.as_ref()?.join(path) };
    if whole.as_str().len() > PATH_MAX {
        return None;
    }
    Some(pari_grant::normalize(&whole).into())
}

impl Shell {
    pub fn enter(&mut self, folder: Folder) {
        self.previous = std::mem::replace(&mut self.folder, folder);
        self.moves += 1;
    }

    pub fn lose_folder(&mut self) {
        self.folder = None;
        self.previous = None;
        self.pushed = None;
        self.moves += 1;
    }

    /// Keeps only what holds both in this state and in `other`, as after a branch.
    pub fn merge(&mut self, other: &Self) {
        if self.folder != other.folder {
            self.lose_folder();
        } else if self.previous != other.previous {
            self.previous = None;
        }
        if !self.exported.is_copy_of(&other.exported) {
            merge_variables(Rc::make_mut(&mut self.exported.0), other.exported.all());
        }
    }

    /// A new shell that this one starts.
    pub fn child(&self, folder: Folder, exported: Variables) -> Self {
        let inherited = self.functions.iter().filter(|(_, function)| function.is_exported);
        let functions = Rc::new(inherited.map(|(name, it)| (name.clone(), *it)).collect());
        Self { folder, exported, functions, ..Self::default() }
    }
}
