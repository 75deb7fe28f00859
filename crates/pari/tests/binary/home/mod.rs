//! The private home, the project's further roots, and the state that pari keeps for them.

mod downloads;
mod questions;
mod real_toolchains;
mod roots;
mod shown;
mod state;

use crate::world::{Outcome, Screen, User, World};

/// Runs a test as each user, with the project at `~/code/app`, where most people have theirs.
fn in_home(test: impl Fn(&mut World)) {
    for user in [User::Root, User::Ordinary] {
        println!("as {user:?}");
        test(&mut world_in_home(user));
    }
}

fn world_in_home(user: User) -> World {
    let mut w = World::new(user);
    w.sh("mkdir ~/code; cp -a . ~/code/app").ok();
    w.project = w.path("~/code/app");
    w
}

impl World {
    /// Runs a script that pari cannot look into, as it cannot into a build or a test.
    fn run_script(&self, script: &str) -> Outcome {
        self.write("script.sh", script);
        self.run("sh script.sh")
    }

    /// Runs a line on a terminal, and answers its question with "once". `--yes` opens no existing
    /// path outside the project.
    pub fn approved_by_a_person(&self, line: &str) -> Screen {
        let mut screen = self.on_terminal(&format!("pari run '{line}'"));
        screen.answer("o");
        screen
    }

    fn write_program(&self, path: &str, content: &str) {
        self.write(path, content);
        self.sh(&format!("chmod +x '{}'", self.path(path))).ok();
    }
}
