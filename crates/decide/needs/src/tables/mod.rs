//! Which table describes which program.

mod cloud;
mod common;
mod containers;
mod databases;
mod files;
mod gh;
mod git;
mod hooks;
mod javascript;
mod jj;
mod keys;
mod packages;
mod python;
mod runners;
mod sockets;
mod text;
mod web;

use pari_bash::Word;
use pari_install::{program, python_module};

use self::common::CODE;
use crate::builder::ProfileBuilder;
use crate::fact::Fact::RunsCode;
use crate::fact::Facts;
use crate::profile::Tool;

pub(crate) fn read(mut builder: ProfileBuilder<'_>) -> ProfileBuilder<'_> {
    let argv = builder.argv;
    if let Some((index, module)) = python_module(argv) {
        // `-m NAME` counts as a subcommand, so that `python -m pytest` can be allowed as one.
        let is_attached = argv[index].shape() != module;
        builder.profile.subcommand = index - usize::from(!is_attached)..index + 1;
        builder.profile.operands.push(index);
        builder.apply(&[RunsCode], None);
        builder.command(python::module(module).unwrap_or(&[CODE]), index + 1);
        return builder;
    }
    let name = program(argv).unwrap_or_default();
    builder.profile.tool = tool(name, argv);
    match name {
        "git" => git::read(&mut builder),
        name => builder.command(table(name, argv).unwrap_or(&[CODE]), 1),
    }
    builder
}

fn tool(name: &str, argv: &[Word]) -> Tool {
    match name {
        "git" | "git-lfs" => Tool::Git,
        "gh" => Tool::Gh,
        "mvn" | "mvnw" | "mvnd" | "gradle" | "gradlew" => Tool::JavaBuild,
        "corepack" => Tool::Corepack,
        "pnpm" | "pnpx" | "pn" => Tool::Pnpm,
        "yarn" | "yarnpkg" => Tool::Yarn,
        // A wrapper that has lost its executable bit is run as `sh gradlew`.
        "sh" | "bash" if matches!(program(&argv[1..]), Some("mvnw" | "gradlew")) => Tool::JavaBuild,
        _ => Tool::Other,
    }
}

fn table(name: &str, argv: &[Word]) -> Option<Facts> {
    // `./test` and `scripts/install` are the project's own, and say nothing by their names.
    let path = argv.first()?.shape();
    let is_system = path == name || path.starts_with('/');
    if is_system && let Some(table) = text::table(name).or_else(|| files::table(name)) {
        return Some(table);
    }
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
        runners::table,
        jj::table,
    ];
    others.iter().find_map(|table| table(name))
}
