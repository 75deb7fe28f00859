//! A file with secrets is not read again while it stays the same. Every change still counts at once.

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::process::{Signal, kill_process};

use crate::world::{Outcome, SECRET, World, as_each_user};

/// Writes `api/.env`, and runs a first line, which leaves the file's copy for later ones.
fn begin(w: &World, run: fn(&World, &str) -> Outcome) {
    w.write("api/.env", &format!("PORT=1000\nAPI_KEY={SECRET}\n"));
    run(w, "cat api/.env").says("PORT=1000").keeps_the_secret();
}

#[test]
fn only_a_changed_file_is_read_and_what_is_kept_of_it_holds_no_secret() {
    as_each_user(|w| {
        begin(w, World::run_in_session);
        let watcher = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
        inotify::add_watch(&watcher, w.path("api/.env").as_str(), WatchFlags::ACCESS).unwrap();
        let was_read = || rustix::io::read(&watcher, &mut [0; 4096]).is_ok();

        w.run_in_session("cat api/.env").says("PORT=1000").keeps_the_secret();
        assert!(!was_read());
        w.sh("cat ~/.pari/projects/*/secret-files").says("PORT=1000").keeps_the_secret();

        // Neither its size nor its inode nor its mtime changes. The monitor would read it at once,
        // so it is stopped to show that the edit itself is no read.
        let monitor = w.monitors()[0];
        kill_process(monitor, Signal::STOP).unwrap();
        w.sh("touch -r api/.env old; printf PORT=2 1<> api/.env; touch -r old api/.env").ok();
        assert!(!was_read());
        kill_process(monitor, Signal::CONT).unwrap();
        w.run_in_session("cat api/.env").says("PORT=2000").keeps_the_secret();
        assert!(was_read());
    });
}

#[test]
fn a_variable_that_repeats_its_secret_still_gets_a_placeholder() {
    as_each_user(|w| {
        begin(w, World::run);
        w.set("GREETING", format!("hello {SECRET} there"));
        w.run("printenv GREETING").says("hello parix").keeps_the_secret();
        w.run("echo $API_KEY").says("allow secret API_KEY");
        w.sh("printenv GREETING").says(SECRET);
    });
}

#[test]
fn it_stays_hidden_when_its_folder_is_locked_moved_or_swapped() {
    for run in [World::run, World::run_in_session] {
        as_each_user(|w| {
            begin(w, run);
            run(w, "true").just_runs();
            w.sh("mv api ../moved; cp -r ../moved api").ok();
            run(w, "cat api/.env").says("PORT=1000").keeps_the_secret();
            run(w, "mv api other").fails();

            w.sh("chmod 000 api").ok();
            run(w, "chmod 700 api; cat api/.env; echo ran").says("ran").keeps_the_secret();
            w.sh("chmod 700 api; mv api real; ln -s real api").ok();
            run(w, "cat api/.env real/.env").ok().says("PORT=1000").keeps_the_secret();
            w.sh("cat api/.env").says(SECRET);
        });
    }
}

#[test]
fn its_placeholders_follow_a_new_key() {
    as_each_user(|w| {
        begin(w, World::run);
        let before = w.run("cat api/.env").stdout;
        w.sh("rm ~/.pari/projects/*/placeholder-key").ok();
        assert_ne!(w.run("cat api/.env").says("parix").stdout, before);
    });
}
