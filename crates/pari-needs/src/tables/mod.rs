//! Which table describes which program.

mod git;

use pari_bash::Word;

use crate::fact::Fact::{self, *};
use crate::fact::Facts;
use crate::reading::Reading;

/// Code that no table describes: any word may be a path.
const CODE: Fact = Like(&[RunsCode, Each(0, MAY_OPEN)]);
const MAY_OPEN: Facts = &[Parse(|reading, word| reading.may_open(word))];

pub(crate) fn read(argv: &[Word]) -> Reading<'_> {
    let mut reading = Reading::default();
    match pari_install::program(argv).unwrap_or_default() {
        "git" => git::read(&mut reading, argv),
        _ => reading.command(&[CODE], argv, 1),
    }
    reading
}
