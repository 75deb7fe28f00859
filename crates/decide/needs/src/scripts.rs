//! Commands that hand their words on to other code, which is what a rule has to name.

use pari_bash::Word;
use pari_install::{program, python_module};
use pari_options::is_listed;

use crate::dialect::family;
use crate::profile::Profile;

/// Programs that run the script that they are given, and the short options with which they don't.
const INTERPRETERS: &[(&str, &str)] = &[
    ("bash sh zsh dash ksh source .", "cns"),
    ("python pypy ipython", "c"),
    ("node nodejs tsx ts-node vite-node", "cep"),
    ("perl ruby", "ce"),
    ("php", "lr"),
];

/// Programs, and their subcommands that run whatever the next words name.
const RUNNERS: &[(&str, &str)] = &[("deno", "run eval"), ("go", "run")];

/// Programs that are only a way to start another.
const STARTERS: &str = "env xargs timeout nohup npx bunx uvx bun deno";

fn interpreter(name: &str) -> Option<&'static str> {
    let name = family(name);
    INTERPRETERS.iter().find(|(names, _)| is_listed(name, names)).map(|(_, others)| *others)
}

/// The same work as a command of its own: `pip install` for `python -m pip install` and
/// `uv pip install`, `deploy.sh` for `bash deploy.sh`, `yarn install` for a bare `yarn`.
pub fn restated(argv: &[Word], profile: &Profile) -> Option<Vec<Word>> {
    if let Some((at, module)) = python_module(argv) {
        return Some([&[module.into()], &argv[at + 1..]].concat());
    }
    let name = program(argv)?;
    let first = profile.operands.first().copied();
    if profile.install && profile.subcommand.is_empty() {
        return Some([&argv[..1], &["install".into()], &argv[1..]].concat());
    }
    let (options, rest) = argv.split_at(first?);
    let runs_no_script = |letters: &str| {
        let mut short = options.iter().filter_map(|word| word.shape().strip_prefix('-'));
        short.any(|it| !it.starts_with('-') && it.contains(|letter| letters.contains(letter)))
    };
    let is_restated = match name {
        "uv" => rest[0].shape() == "pip",
        _ => !runs_no_script(interpreter(name)?),
    };
    if is_restated { Some(rest.to_vec()) } else { None }
}

/// The commands that a runner may run: `prisma migrate` for `npx prisma@6 migrate`.
pub fn behind_runner(argv: &[Word], profile: &Profile) -> Vec<Vec<Word>> {
    let in_shell = |line: &Word| vec!["sh".into(), "-c".into(), line.clone()];
    let mut commands: Vec<_> = profile.shell_line.iter().map(in_shell).collect();
    for &start in &profile.command_starts {
        let Some((program, rest)) = argv.get(start..).and_then(<[_]>::split_first) else {
            continue;
        };
        // `yarn exec` and `pnpm exec -c` take a whole line in one word.
        if program.shape().contains(' ') {
            commands.push(in_shell(program));
        }
        commands.push([&[without_version(program)], rest].concat());
    }
    commands
}

/// The name in `prisma@6`, `@scope/tool@latest`, `npm:prisma` or `ruff==0.9`.
fn without_version(package: &Word) -> Word {
    let text = package.shape();
    let start = if text.starts_with("npm:") { "npm:".len() } else { 0 };
    let name = text.rfind('/').map_or(start, |slash| slash + 1);
    let end = text[name..].find(['@', '=', '<', '>', '[']).map_or(text.len(), |end| name + end);
    package.slice(start..end)
}

/// The place of the program, or of the last subcommand word, if that runs any code that it is
/// given: `python` in `python x.py` and in `uv run python x.py`.
pub fn runs_any_code(argv: &[Word], profile: &Profile) -> Option<usize> {
    let at = profile.subcommand.clone().last().unwrap_or(0);
    // npx takes a version after the name.
    let name = program(argv.get(at..)?)?.split('@').next()?;
    let is_runner = |(runner, subcommands): &(&str, &str)| {
        program(argv) == Some(runner) && is_listed(name, subcommands)
    };
    let runs = interpreter(name).is_some() || is_listed(name, STARTERS);
    (!profile.known && (runs || RUNNERS.iter().any(is_runner))).then_some(at)
}
