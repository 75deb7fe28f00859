//! Which program a command's words start.

use pari_bash::Word;
use pari_options::{Argument, Scanner, Spelling, Style};

/// What one of Python's own options means for finding its `-m`.
#[derive(Clone, Copy)]
enum PythonOption {
    /// Its value is the module.
    Module,
    /// With it, Python runs no module.
    Other,
    /// It takes a value, which must not be read as an operand.
    Setting,
}

const PYTHON_OPTIONS: [(&str, PythonOption); 3] = [
    ("-m=", PythonOption::Module),
    ("-c= -h -V --help --version", PythonOption::Other),
    ("-W= -X= --check-hash-based-pycs=", PythonOption::Setting),
];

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
        PYTHON_OPTIONS
            .into_iter()
            .find_map(|(list, meaning)| Some((option.find_in(list)?, meaning)))
    };
    let mut scanner = Scanner::new(argv, 1, Style::Bundled);
    loop {
        match scanner.next(table)? {
            Argument::Option(Some(PythonOption::Module), module) => {
                return Some((scanner.position() - 1, module?.literal()?));
            }
            Argument::Option(Some(PythonOption::Other), _) | Argument::Operand(..) => return None,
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
