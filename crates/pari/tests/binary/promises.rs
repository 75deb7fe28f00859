//! The threat model cites only tests that exist. Here are those that belong to no other topic.

use std::process::Command;

use crate::world::{Finish, User, World};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[test]
fn each_test_that_the_threat_model_names_exists() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/security.md")).unwrap();
    let mut grep = Command::new("grep");
    grep.args(["-rhA2", "--include=*.rs", "#.test", "crates"]).current_dir(ROOT);
    let tests = grep.outcome().ok().stdout;

    let is_name = |code: &&str| {
        code.contains('_') && code.chars().all(|c| c.is_ascii_lowercase() || c == '_')
    };
    let names: Vec<_> = page.split('`').skip(1).step_by(2).filter(is_name).collect();
    assert!(names.len() > 50, "{names:?}");
    let missing: Vec<_> = names.iter().filter(|it| !tests.contains(&format!("fn {it}("))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn words_after_the_dashes_are_never_paris_own_options() {
    let w = World::new(User::Ordinary);
    w.pari(&["run", "--", "git", "commit", "--allow-empty", "-m", "--yes"]).refused();
    w.pari(&["run", "--", "echo", "--profile", "full"]).just_runs().prints("--profile full");
}

#[test]
fn an_empty_list_of_grants_is_an_error() {
    let w = World::new(User::Ordinary);
    for rule in ["allow bash make ->", "allow bash make -> net", "allow net", "allow bash"] {
        w.pari(&["rules", "add", rule]).exits(125);
    }
    assert!(!w.exists(".pari"));
}

#[test]
fn a_projects_dotenv_does_not_move_paris_state() {
    let w = World::new(User::Ordinary);
    let moving = format!("PARI_HOME={}", w.path("planted"));
    w.write("planted/permissions", "allow bash git tag");
    w.write(".env", &moving);
    w.pari(&["check", "git tag v1"]).exits(10);
    w.sh(&format!("mv planted ..; PARI_HOME={}/planted pari check 'git tag v1'", w.root)).ok();
}

/// pnpm and uv link files from their store where they can.
#[test]
fn a_link_from_a_cache_fails_in_the_way_that_tools_answer_by_copying() {
    let w = World::new(User::Ordinary);
    w.write(
        "link.py",
        "import errno, os, shutil, sys\n\
         stored = sys.argv[1] + '/stored'; open(stored, 'w').write('package')\n\
         try: os.link(stored, 'linked')\n\
         except OSError as error: print(errno.errorcode[error.errno]); shutil.copy(stored, 'linked')",
    );
    w.run("mkdir -p ~/.cache; python3 link.py ~/.cache").just_runs().prints("EXDEV");
    w.run("ln linked again && cat again").just_runs().prints("package");
}

/// Gradle's daemon does this.
#[test]
fn a_daemon_listens_on_a_port_of_its_choice_and_later_lines_find_it() {
    let w = World::new(User::Ordinary);
    w.write(
        "daemon.py",
        "import os, socket\n\
         server = socket.create_server(('localhost', 0)); print(server.getsockname()[1], flush=True)\n\
         if os.fork(): os._exit(0)\n\
         os.setsid(); os.closerange(0, 3)\n\
         while True: server.accept()[0].send(b'built\\n')",
    );
    w.run_in_session("python3 daemon.py > port").just_runs();
    w.run_in_session("head -1 < /dev/tcp/localhost/$(cat port)").just_runs().prints("built");
}
