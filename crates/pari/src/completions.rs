//! `pari completions`.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Args, ValueEnum};
use clap_complete::aot::{Bash, Fish, Zsh, generate};

#[derive(Args)]
pub struct Completions {
    /// The shell that will load it.
    shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn completions(Completions { shell }: Completions, mut command: clap::Command) -> Result<()> {
    // The generators panic if a write fails.
    let mut script = Vec::new();
    match shell {
        Shell::Bash => generate(Bash, &mut command, "pari", &mut script),
        Shell::Zsh => generate(Zsh, &mut command, "pari", &mut script),
        Shell::Fish => generate(Fish, &mut command, "pari", &mut script),
    }
    Ok(io::stdout().write_all(&script)?)
}
