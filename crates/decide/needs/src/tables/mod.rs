//! Which table describes which program.

mod cloud;
mod containers;
mod databases;
mod files;
mod gh;
mod git;
mod hooks;
mod javascript;
mod keys;
mod packages;
mod python;
mod sockets;
mod text;
mod web;

use pari_bash::Word;
use pari_install::{program, python_module};

use crate::fact::Fact::{self, *};
use crate::fact::Mark::Looks;
use crate::fact::{Facts, NETWORK};
use crate::reading::Reading;

/// Code that no table describes: any word may be a path.
const CODE: Fact = Like(&[RunsCode, Each(0, MAY_OPEN)]);
const MAY_OPEN: Facts = &[Parse(|reading, word| reading.may_open(word))];
/// A subcommand that downloads, and may run what it downloads or the project's own code.
const FETCHES: Facts = &[CODE, UsesProxy, Unless(Looks, NETWORK)];
/// The operand names a script or program, and every later word is that one's.
const RUNS: Facts = &[hooks::BEHIND_RUNNER, Sub("*", &[CODE, OptionsEndAfter(0)]), Else(&[CODE])];

pub(crate) fn read(mut reading: Reading<'_>) -> Reading<'_> {
    let argv = reading.argv;
    if let Some((index, module)) = python_module(argv) {
        // `-m NAME` counts as a subcommand, so that `python -m pytest` can be allowed as one.
        let is_attached = argv[index].shape() != module;
        reading.profile.subcommand = index - usize::from(!is_attached)..index + 1;
        reading.profile.operands.push(index);
        reading.apply(&[RunsCode], None);
        reading.command(python::module(module).unwrap_or(&[CODE]), index + 1);
        return reading;
    }
    match program(argv).unwrap_or_default() {
        "git" => git::read(&mut reading),
        name => reading.command(table(name, argv).unwrap_or(&[CODE]), 1),
    }
    reading
}

fn table(name: &str, argv: &[Word]) -> Option<Facts> {
    // `./test` and `scripts/install` are the project's own, and say nothing by their names.
    let path = argv.first()?.shape();
    let is_system = path == name || path.starts_with('/');
    let local = || text::table(name).or_else(|| files::table(name));
    let others = [
        gh::table,
        javascript::table,
        packages::table,
        python::table,
        web::table,
        sockets::table,
        keys::table,
        containers::table,
        databases::table,
        cloud::table,
        hooks::table,
    ];
    is_system.then(local).flatten().or_else(|| others.iter().find_map(|table| table(name)))
}
