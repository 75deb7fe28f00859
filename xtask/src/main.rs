//! The tasks of working on pari: `cargo xtask TASK`.

mod bench;
mod check;
mod clients;
mod corpus;
mod dist;
mod fuzz;
mod kernels;
mod layers;
mod older;
mod process;
mod run;
mod scripts;
mod slow;
mod stress;
mod tools;

use std::process::ExitCode;

const USAGE: &str = "\
cargo xtask run 'LINE'           build pari and run one bash line with it
cargo xtask check                formatting, lints, licences, layering and every test
cargo xtask dist                 a tarball and a Debian package, in target/dist
cargo xtask try-install [WAY]    try the `packages` and `cargo` install in a scratch folder
cargo xtask slow [WORD]          the tests that need large tools and many downloads
cargo xtask real                 an agent's ordinary work, with pari and without
cargo xtask older [FILTER]       the binary's tests, on older Landlock and Bubblewrap
cargo xtask kernels [FILTER]     the binary's tests, on Debian's Linux 6.1 and 6.12 in qemu
    [--arch A] [--linux SERIES]  before FILTER: for x86_64 or aarch64, or on one kernel only
cargo xtask stress [FILTER]      the tests of load, faults and bash, at full size
cargo xtask fuzz [SECS [NAME]]   fuzz each parser, for ten minutes unless told
cargo xtask bench [WORD...]      time pari, or only the work with a WORD in its name
cargo xtask clients [WORD]       test the real agents, or only the cases with WORD in their name
cargo xtask corpus DIR [--asks]  judge, and never run, the command lines in DIR";

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let done = match args.split_first().map(|(task, rest)| (task.to_str(), rest)) {
        Some((Some("run"), rest @ [_, ..])) => run::run(rest),
        Some((Some("check"), [])) => check::check(),
        Some((Some("dist"), [])) => dist::dist().map(drop),
        Some((Some("try-install"), rest)) => dist::install(rest),
        Some((Some("slow"), rest)) => slow::slow(rest),
        Some((Some("real"), [])) => slow::real(),
        Some((Some("older"), rest)) => older::older(rest),
        Some((Some("kernels"), rest)) => kernels::kernels(rest),
        Some((Some("stress"), rest)) => stress::stress(rest),
        Some((Some("fuzz"), rest)) => fuzz::fuzz(rest),
        Some((Some("bench"), rest)) => bench::bench(rest),
        Some((Some("clients"), rest)) => clients::clients(rest),
        Some((Some("corpus"), rest @ [_, ..])) => corpus::corpus(rest),
        Some((Some("help" | "--help" | "-h"), [])) => {
            println!("{USAGE}");
            Ok(())
        }
        _ => Err(anyhow::anyhow!("the tasks are:\n{USAGE}")),
    };
    if let Err(error) = done {
        eprintln!("xtask: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
