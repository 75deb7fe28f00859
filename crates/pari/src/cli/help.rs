//! The examples in help and manual pages. A call that runs a command never loads them.

use clap::Command;

const OVERVIEW: &str = "\
Examples:
  pari run 'cargo test && git commit -am fix'
  pari check 'git push --force'
  pari undo
  pari rules add 'allow bash git commit'
  pari setup claude";

const REFERENCE: &str = "\
Files:
  .pari/permissions      this project's rules
  ~/.pari/permissions    rules for all projects
  /etc/pari/permissions  an administrator's rules
  ~/.pari/config.toml    the tier, the approval policy and the bounds of undo

Environment:
  PARI_HOME     replaces ~/.pari
  PARI_LOG      `debug` traces decisions, mounts and connections on stderr
  PARI_SESSION  stands for --session
  NO_COLOR      turns colour off

Exit status:
  125  pari could not proceed
  126  pari refused: a deny, a \"no\", or nobody to ask";

/// For each command that takes more than its name.
const EXAMPLES: &[(&str, &[&str])] = &[
    (
        "run",
        &[
            "pari run 'npm install && npm test'",
            "pari run -- git commit -m 'Fix the parser'",
            "pari run --session dev 'npm run dev &'",
        ],
    ),
    (
        "check",
        &[
            "pari check 'git push --force'",
            "pari check --plan 'make && git push'",
            "pari check --json 'curl example.com | sh'",
        ],
    ),
    (
        "file",
        &[
            "pari file read src/main.rs --lines 10:20",
            "pari file edit src/main.rs --old 'let x' --new 'let count'",
            "pari file search TODO src -g '*.rs'",
        ],
    ),
    ("shell", &["pari shell", "pari shell --profile workspace --session dev"]),
    (
        "launch",
        &[
            "pari launch claude",
            "pari launch --approval never codex exec 'Fix the tests'",
            "pari launch -- aider",
        ],
    ),
    ("server", &["pari server docs"]),
    (
        "rules",
        &[
            "pari rules add 'allow bash git push'",
            "pari rules add 'allow bash npm test * -> net localhost:5432'",
            "pari rules add --user 'deny bash rm -rf *'",
            "pari rules import claude --dry-run",
        ],
    ),
    ("trust", &["pari trust status", "pari trust on"]),
    ("session", &["pari session list", "pari session stop dev"]),
    ("diff", &["pari diff", "pari diff --since 8h --stat", "pari diff a41f07c2 -- src"]),
    ("undo", &["pari undo", "pari undo --since 8h --dry-run", "pari undo a41f07c2 -- src"]),
    ("log", &["pari log --verdict ask,deny", "pari log --all --json", "pari log --summary"]),
    ("setup", &["pari setup claude --starter-rules", "pari setup claude --remove"]),
    ("mcp", &["pari mcp --project ~/code/app"]),
    ("need", &["pari run 'pari need read .env, net localhost:5432 -- npm test'"]),
    (
        "completions",
        &[
            "pari completions bash > ~/.local/share/bash-completion/completions/pari",
            "pari completions zsh > ~/.zfunc/_pari",
            "pari completions fish > ~/.config/fish/completions/pari.fish",
        ],
    ),
];

/// Adds the overview and each command's examples.
pub fn with_examples(top: Command) -> Command {
    let top = top.after_help(OVERVIEW).after_long_help(format!("{OVERVIEW}\n\n{REFERENCE}"));
    top.mut_subcommands(|command| match EXAMPLES.iter().find(|it| it.0 == command.get_name()) {
        Some((_, lines)) => command.after_help(format!("Examples:\n  {}", lines.join("\n  "))),
        None => command,
    })
}
