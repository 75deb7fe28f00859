//! Runs one line under pari's rules: `cargo run --example embed -- 'git commit -m fix'`.

use std::io::{self, stderr, stdin, stdout};
use std::os::fd::AsFd;

use pari_engine::{Answer, Asker, Engine, Options, Project, Question, Surroundings};

struct Keyboard;

impl Asker for Keyboard {
    fn ask(&mut self, question: &Question) -> Answer {
        eprintln!("{question}\nRun it once? [y/N]");
        let agrees = stdin().lines().next().is_some_and(|it| it.is_ok_and(|line| line == "y"));
        if agrees { Answer::Once } else { Answer::No }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let line = std::env::args().nth(1).ok_or("give a bash line")?;
    let project = Project::find(Surroundings::current(which::which("pari")?)?, None, None)?;
    let folder = project.start().to_owned();

    let engine = Engine::new(project.into(), Options::default())?;
    let approved = engine.approve(&line, &folder, &mut Keyboard).map_err(|it| it.to_string())?;

    let input = std::fs::File::open("/dev/null")?.into();
    let streams =
        [input, stdout().as_fd().try_clone_to_owned()?, stderr().as_fd().try_clone_to_owned()?];
    // Dropping `_alive`, from any thread, would end the command.
    let (caller, _alive) = io::pipe()?;
    let finished = approved.run(streams, &caller, &mut Keyboard)?;
    finished.notes.iter().for_each(|note| eprintln!("pari: {note}"));
    std::process::exit(finished.exit.code())
}
