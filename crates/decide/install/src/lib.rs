//! Is this command a package install?
//!
//! An install may download from GitHub unasked, and `package-network` rules limit it. So the answer
//! rests on where the manager itself would find its subcommand, never on a word that merely appears
//! in the line.

mod manager;
mod program;

use std::ops::Range;

use pari_bash::Word;
use pari_options::{Argument, Scanner, Spelling, is_listed};

pub use manager::Manager;
pub use program::{is_versioned, program, python_module};

/// A command that installs packages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Install {
    /// The manager that installs them.
    pub manager: Manager,
    /// Where the words that say so stand: `add`, or `pip install` for uv. Empty for bare `yarn`.
    pub subcommand: Range<usize>,
}

/// The install that `argv` is, if it is one.
pub fn classify(argv: &[Word]) -> Option<Install> {
    let (manager, start) = find_manager(argv)?;
    let toolchain = manager == Manager::Cargo && argv.get(start)?.shape().starts_with('+');
    let operands = operands(manager, argv, start + usize::from(toolchain))?;
    let form = manager.installs().iter().find(|form| starts_with_form(argv, &operands, form))?;
    let subcommand = match operands[..form.len()] {
        [] => start..start,
        [only] => only..only + 1,
        [first, .., last] => first..last + 1,
    };
    Some(Install { manager, subcommand })
}

/// The manager that the command starts, and the index of that manager's first argument.
fn find_manager(argv: &[Word]) -> Option<(Manager, usize)> {
    if let Some((index, module)) = python_module(argv) {
        return Some((Manager::of_module(module)?, index + 1));
    }
    match program(argv)? {
        // As in `corepack pnpm@10 install`.
        "corepack" => Some((Manager::of_program(argv.get(1)?.literal()?.split('@').next()?)?, 2)),
        name => Some((Manager::of_program(name)?, 1)),
    }
}

/// Whether the operands at these indices start as `form` says. An empty form matches no operands.
fn starts_with_form(argv: &[Word], operands: &[usize], form: &[&str]) -> bool {
    if form.is_empty() {
        return operands.is_empty();
    }
    let mut places = form.iter().zip(operands);
    operands.len() >= form.len()
        && places.all(|(names, &index)| *names == "*" || is_listed(argv[index].shape(), names))
}

/// The operands' indices, or nothing if an option makes the manager only describe itself.
fn operands(manager: Manager, argv: &[Word], start: usize) -> Option<Vec<usize>> {
    let mut scanner = Scanner::new(argv, start, manager.style());
    let mut operands = Vec::new();
    loop {
        // `cargo install --version 1.2` names the package's version.
        let version =
            if manager == Manager::Cargo && !operands.is_empty() { "" } else { manager.version() };
        let table = |option: Spelling<'_>| {
            let describes = option.find_in("-h --help --list").or_else(|| option.find_in(version));
            Some((describes.or_else(|| option.find_in(manager.options()))?, describes.is_some()))
        };
        match scanner.next(table) {
            Some(Argument::Option(Some(true), _)) => return None,
            // npm also reads `-prefix DIR` as `--prefix DIR`, so what follows may be a value.
            Some(Argument::Option(None, _))
                if manager == Manager::Npm
                    && operands.is_empty()
                    && is_long_with_one_dash(&argv[scanner.position() - 1]) =>
            {
                return None;
            }
            Some(Argument::Option(..)) => {}
            // npm lets a flag take `true` or `false` as the next word.
            Some(Argument::Operand(_, word))
                if manager == Manager::Npm && is_listed(word.shape(), "true false") => {}
            Some(Argument::Operand(index, _)) => operands.push(index),
            None => return Some(operands),
        }
    }
}

fn is_long_with_one_dash(option: &Word) -> bool {
    !option.shape().starts_with("--") && option.shape().len() > "-ddd".len()
}
