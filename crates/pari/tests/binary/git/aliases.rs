//! A git alias that is a shell line is judged by the commands in it.

use super::forge::Forge;
use crate::world::{User, World, as_each_user};

#[test]
fn a_deny_stops_an_alias_that_holds_the_command() {
    let w = World::new(User::Ordinary);
    w.sh("git config --global alias.nuke '!git reset --hard'; echo work > README").ok();
    w.rule("deny bash git reset --hard");
    w.approved("git nuke").refused().says("deny bash git reset --hard");
    w.approved("git -c alias.x='!git nuke' x").refused();
    assert_eq!(w.read("README").trim(), "work");
}

#[test]
fn an_alias_of_allowed_git_commands_runs_and_lends_nothing_to_a_script() {
    as_each_user(|w| {
        w.sh("git config alias.save '!git add -A && git commit'
              git config alias.ship '!git add -A && sh ship.sh'
              mkdir sub; echo 'git tag shipped' > ship.sh")
            .ok();
        w.rule("allow bash git add");
        w.run("git save -qm saved").refused().says("allow bash git save");
        w.rule("allow bash git commit");
        w.run("cd sub && git save -qm saved").just_runs();
        w.sh("git log -1 --format=%s").prints("saved");

        w.run("git ship").refused().says("allow bash git ship");
        w.rule("allow bash git ship");
        w.run("git ship").just_runs();
        w.sh("git tag").prints("shipped");
    });
}

#[test]
fn an_alias_that_pushes_gets_the_token() {
    let f = Forge::new(User::Ordinary);
    f.sh("git config alias.up '!git commit -q --allow-empty -m up && git push -q origin main'")
        .ok();
    f.approved("git up").just_runs();
    f.served("log -1 --format=%s main").prints("up");
}
