//! Is this command a package install?
//!
//! An install is the one thing that reaches the network unasked, so the answer rests on where the
//! manager itself would find its subcommand, never on a word that merely appears in the line.

mod manager;

use std::ops::Range;

use pari_bash::Word;
use pari_options::{Argument, Scanner, Spelling, Style, is_listed};

pub use manager::Manager;

/// A command that installs packages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Install {
    /// Who installs them.
    pub manager: Manager,
    /// Where the words that say so stand: `add`, or `pip install` for uv. Empty for bare `yarn`.
    pub subcommand: Range<usize>,
}

/// The install that `argv` is, if it is one.
pub fn classify(argv: &[Word]) -> Option<Install> {
    let (manager, start) = match python_module(argv) {
        Some((index, module)) => (Manager::of_module(module)?, index + 1),
        None => (Manager::of_program(program(argv)?)?, 1),
    };
    let toolchain = manager == Manager::Cargo && argv.get(start)?.shape().starts_with('+');
    let operands = operands(manager, argv, start + usize::from(toolchain))?;
    let spells = |form: &[&str]| {
        let fits = |(names, &index): (&&str, &usize)| {
            *names == "*" || is_listed(argv[index].shape(), names)
        };
        let enough =
            if form.is_empty() { operands.is_empty() } else { operands.len() >= form.len() };
        enough && form.iter().zip(&operands).all(fits)
    };
    let form = manager.installs().iter().find(|form| spells(form))?;
    let subcommand = match operands[..form.len()] {
        [] => start..start,
        [only] => only..only + 1,
        [first, .., last] => first..last + 1,
    };
    Some(Install { manager, subcommand })
}

/// The program's name without its folder, if that much is known.
pub fn program(argv: &[Word]) -> Option<&str> {
    argv.first()?.shape().rsplit('/').next().filter(|name| !name.contains(Word::HOLE))
}

/// For `python -m MODULE`, the index of the word that names the module, and the name.
pub fn python_module(argv: &[Word]) -> Option<(usize, &str)> {
    let name = program(argv)?;
    if !is_versioned(name, "python") && !is_versioned(name, "pypy") {
        return None;
    }
    let table = |option: Spelling<'_>| {
        ["-m=", "-c= -h -V --help --version", "-W= -X= --check-hash-based-pycs="]
            .into_iter()
            .enumerate()
            .find_map(|(row, list)| Some((option.find_in(list)?, row)))
    };
    let mut scanner = Scanner::new(argv, 1, Style::Bundled);
    loop {
        match scanner.next(table)? {
            Argument::Option(Some(0), module) => {
                return Some((scanner.position() - 1, module?.literal()?));
            }
            Argument::Option(Some(1), _) | Argument::Operand(..) => return None,
            Argument::Option(..) => {}
        }
    }
}

/// Whether `name` is `stem`, alone or with a version: `pip`, `pip3`, `python3.13t`.
pub fn is_versioned(name: &str, stem: &str) -> bool {
    name.strip_prefix(stem).is_some_and(|version| {
        let digits = version.strip_suffix('t').filter(|rest| !rest.is_empty()).unwrap_or(version);
        digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
    })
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
