//! git: its global options, and which table each subcommand has.

mod config;
mod lines;
mod local;
mod refs;
pub(super) mod remote;

use pari_options::Style;

use crate::builder::ProfileBuilder;
use crate::fact::Fact::*;
use crate::fact::*;

/// git works in the folder that this word names.
pub(super) const WORKS_IN: Facts =
    &[Reads, Parse(|builder, folder| builder.git().folders.push(folder.to_word()))];

const GLOBAL: Facts = &[
    Opt("-C=", WORKS_IN),
    Opt("-c=", config::SETTING),
    Opt(
        "--git-dir=",
        &[Reads, Parse(|builder, path| builder.git().git_dir = Some(path.to_word()))],
    ),
    Opt(
        "--work-tree=",
        &[Reads, Parse(|builder, path| builder.git().work_tree = Some(path.to_word()))],
    ),
    Opt("--config-env= --exec-path", PROGRAM),
    Opt("--namespace= --super-prefix= --attr-source= --shallow-file=", TEXT),
    Opt("-h --help -v --version --html-path --man-path --info-path --list-cmds", INERT),
];

const SUBCOMMANDS: Facts = &[
    Spells(Style::Abbreviated),
    Like(local::SUBCOMMANDS),
    Like(refs::SUBCOMMANDS),
    Like(remote::SUBCOMMANDS),
    Sub("config", config::CONFIG),
    Like(local::RARE),
    Else(&[Nth(0, &[Parse(|builder, name| builder.git().alias = name.literal().map(Into::into))])]),
];

pub(super) fn read(builder: &mut ProfileBuilder<'_>) {
    builder.git();
    let Some(start) = builder.leading_options(GLOBAL) else { return };
    builder.command(SUBCOMMANDS, start);
    if builder.git().alias.is_some() {
        builder.profile.subcommand = start..start + 1;
    }
}
