//! The language of the tables.

use pari_options::{Style, Value};

use crate::builder::{Mark, ProfileBuilder};
use crate::profile::{GitPurpose, RemovalScope, Signing, Unusual, WorkTreeUse};

/// What is true of a program, a subcommand, an option or an operand.
pub(crate) type Facts = &'static [Fact];

/// One row of a table. Lists of names are separated by spaces.
///
/// Options take effect first, in the line's order; then the other rows, in the table's order,
/// from the program down to its last subcommand. "The value" is the option's value or the operand
/// that the enclosing row selected.
#[derive(Clone, Copy)]
pub(crate) enum Fact {
    /// The program spells its options in this style.
    Spells(Style),
    /// Before the subcommand, an unlisted option takes the next word, as in programs built on cobra.
    GreedyOptions,
    /// From this many operands on, every word is an operand.
    OptionsEndAfter(usize),
    /// Options, and what they mean here and in every subcommand.
    Opt(&'static str, Facts),
    /// As an option's only fact: it takes a second value, as `--arg NAME TEXT` does.
    Second(Facts),
    /// Subcommands; `*` is any word.
    Sub(&'static str, Facts),
    /// In a subcommand's table: that subcommand's word starts a command of its own.
    StartsCommand,
    /// All the rows of another table.
    Like(Facts),

    /// No subcommand of this table is named.
    Else(Facts),
    /// The operand at this place after the subcommand.
    Nth(usize, Facts),
    /// Each operand from this place on.
    Each(usize, Facts),
    /// The last of two or more operands.
    Last(Facts),
    /// There is no operand at this place.
    Missing(usize, Facts),
    /// The value passes this test.
    Where(fn(Value<'_>) -> bool, Facts),
    /// Notes something for a later row.
    Set(Mark),
    /// The mark is set.
    If(Mark, Facts),
    /// The mark is not set.
    Unless(Mark, Facts),

    /// It only describes itself, and so needs nothing.
    Inert,
    /// It runs code that no table describes.
    RunsCode,
    /// It needs the network.
    Network,
    /// It needs a writable `.git`.
    GitWrite,
    /// It needs the GitHub token.
    Github,
    /// It needs to write this path, which is no credential of its own.
    NeedsWrite(&'static str),
    /// It needs this socket.
    Socket(&'static str),
    /// If this variable is set, the first facts hold of its value. If not, the second facts hold.
    AddressIn(&'static str, Facts, Facts),
    /// It needs to read these credentials of its own.
    Owns(&'static str),
    /// It needs to write these credentials of its own.
    OwnsWritable(&'static str),
    /// It reads these credentials of its own if it can.
    MayRead(&'static str),
    /// It reads these variables of its own if it can.
    Variables(&'static str),
    /// It is not an ordinary use of the subcommand.
    Is(Unusual),

    /// The value may be a path that it opens.
    Reads,
    /// The value is a path that it changes.
    Writes,
    /// The value is a path that it removes.
    Removes,
    /// What it removes of a folder.
    Takes(RemovalScope),

    /// It heeds the proxy variables.
    UsesProxy,
    /// It reaches hosts that the words do not tell.
    Elsewhere,
    /// The port that it uses unless told otherwise.
    DefaultPort(u16),

    /// The value is a git remote that it reaches.
    Remote,
    /// It reaches the default remote, unless one was named.
    DefaultRemote,
    /// Whether it signs. `IfConfigured` yields to what an option has said.
    Signs(Signing),
    /// What its git write is for.
    For(&'static GitPurpose),
    /// What git does with the work tree's files.
    WorkTree(WorkTreeUse),
    /// git does the same from any folder of the work tree.
    IgnoresFolder,

    /// The value has a grammar of its own, which this function reads.
    Parse(for<'a> fn(&mut ProfileBuilder<'a>, Value<'a>)),
    /// Something that no other row can say.
    Then(fn(&mut ProfileBuilder<'_>)),
}

/// For options that are listed only so that they are read rightly.
pub(crate) const TEXT: Facts = &[];
pub(crate) const READS: Facts = &[Fact::Reads];
pub(crate) const WRITES: Facts = &[Fact::Writes];
pub(crate) const INERT: Facts = &[Fact::Inert];
pub(crate) const NETWORK: Facts = &[Fact::Network];
pub(crate) const ELSEWHERE: Facts = &[Fact::Elsewhere];
pub(crate) const GIT_WRITE: Facts = &[Fact::GitWrite];
pub(crate) const PROGRAM: Facts = &[Fact::Is(Unusual::NamesProgram)];
pub(crate) const LOOKS: Facts = &[Fact::Set(Mark::Looks)];
pub(crate) const CHANGES: Facts = &[Fact::Set(Mark::Changes)];
pub(crate) const GIVEN: Facts = &[Fact::Set(Mark::Given)];
/// Every operand may be a path.
pub(crate) const FILES: Fact = Fact::Each(0, READS);
pub(crate) const HELP: Fact = Fact::Opt("-h --help", INERT);
pub(crate) const ABOUT: Fact = Fact::Opt("--help --version", INERT);
/// Any word is a subcommand.
pub(crate) const ANY: Fact = Fact::Sub("*", &[]);
