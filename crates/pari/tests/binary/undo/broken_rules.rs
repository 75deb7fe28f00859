//! A rule or settings file that a command has broken stops every call, and can be undone.

use crate::world::{User, World, as_each_user};

const ADVICE: &str = "the user can run: ";

#[test]
fn the_error_names_the_line_and_its_advice_works_in_one_step() {
    as_each_user(|w| {
        for file in ["permissions", "config.toml"] {
            w.sh("rm -rf .pari").ok();
            w.write("setup.sh", &format!("mkdir .pari; echo garbage > .pari/{file}; date > kept"));
            w.run("sh setup.sh").ok();
            let stopped = w.run("true").exits(125).says(file).says("written by `sh setup.sh`");
            w.pari(&["diff"]).ok().says("+garbage");

            let (_, command) = stopped.stderr.split_once(ADVICE).unwrap();
            w.sh(command).ok();
            w.run("rm kept").ok();
        }
    });
}

#[test]
fn no_line_is_blamed_for_what_the_user_wrote() {
    let w = World::new(User::Ordinary);
    w.write("setup.sh", "mkdir .pari; echo 'deny bash curl' > .pari/permissions");
    w.run("sh setup.sh").ok();
    w.write(".pari/permissions", "garbage\n");
    w.run("true").exits(125).says("garbage").never_says(ADVICE);

    w.write(".pari/permissions", "deny bash curl\n");
    w.write("~/.pari/permissions", "garbage\n");
    w.run("true").exits(125).says("garbage").never_says(ADVICE);
    w.pari(&["undo"]).exits(125);
}
