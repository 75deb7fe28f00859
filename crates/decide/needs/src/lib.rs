//! What known programs need, as tables.
//!
//! Nothing here is a boundary. A need that a table misses makes the command fail in the sandbox,
//! and one too many costs a prompt.

mod address;
mod apply;
mod builder;
mod command;
mod dialect;
mod fact;
mod git_settings;
mod harmless;
mod profile;
mod scripts;
mod tables;

use pari_bash::Word;
use pari_grant::Grant;

use builder::ProfileBuilder;

pub use dialect::{Dialect, family, is_same_program, plain_path};
pub use git_settings::{GitSetting, git_setting};
pub use harmless::{is_harmless, names_editor};
pub use profile::{
    GitCall, GitLine, GitPurpose, LineOwner, Profile, RemoteName, Removal, RemovalScope, Signing,
    Tool, Unusual, WorkTreeUse,
};
pub use scripts::{behind_runner, restated, runs_any_code};

/// What the words of a command say about it. The program is told by its name without the folder.
pub fn profile(argv: &[Word]) -> Profile {
    let profile = tables::read(ProfileBuilder::new(argv)).finish();
    // The tables count the `-m pip` of `python -m pip install` as part of the subcommand.
    let start = profile.subcommand.clone().next();
    match pari_install::classify(argv) {
        Some(install) => Profile {
            known: true,
            install: true,
            subcommand: install.subcommand.start.min(start.unwrap_or(usize::MAX))
                ..install.subcommand.end,
            needs: [Grant::PackageNetwork].into(),
            uses_proxy: true,
            operands: profile.operands,
            tool: profile.tool,
            unusual: profile.unusual,
            mentions: profile.mentions,
            ..Profile::default()
        },
        None => profile,
    }
}

/// Like [`profile()`], for a command whose [address variable](Profile::address_variable) is set.
pub fn profile_with_address(argv: &[Word], address: &Word) -> Profile {
    let mut builder = ProfileBuilder::new(argv);
    builder.address = Some(address);
    tables::read(builder).finish()
}

/// For each word, where in it the value of a known option starts: at 0 if that is all of it.
///
/// This reads the command again, so that only the few rules that name a flag pay for it.
pub fn value_starts(argv: &[Word]) -> Vec<Option<usize>> {
    let mut builder = ProfileBuilder::new(argv);
    builder.value_starts = vec![None; argv.len()];
    tables::read(builder).value_starts
}
