//! A redacted file is a mount point, and can still be removed with its folder.

use crate::world::{SECRET, User, World, as_each_user};

fn dotenv() -> String {
    format!("PORT=8000\nSECRET_KEY={SECRET}\n")
}

/// Ways in which a build wipes the folder `$1`.
const WIPES: [&str; 4] = [
    "rm -rf $1",
    "find $1 -delete",
    "python3 -c 'import shutil, sys; shutil.rmtree(sys.argv[1])' $1",
    "node -e 'fs.rmSync(process.argv[1], {recursive: true, force: true})' $1",
];

#[test]
fn a_build_wipes_its_output_with_the_hosts_copy_of_a_redacted_file_and_undo_brings_that_back() {
    as_each_user(|w| {
        w.write(".env", &dotenv());
        for (wipe, (folder, copy)) in WIPES.into_iter().zip([
            ("dist", "dist/.env"),
            (".next", ".next/standalone/apps/web/.env"),
            ("bundle", "bundle/server/.env"),
            ("web/build", "web/build/.env"),
        ]) {
            // Only the copy in `bundle` has to be an exact one, as that name says nothing.
            let real = if folder == "bundle" { dotenv() } else { dotenv() + "OLDER=1\n" };
            w.write(copy, &real);
            w.write("make", &format!("set -e; cat $2; {wipe}; test ! -e $1; install -D .env $2"));
            w.run(&format!("sh make {folder} {copy}")).ok().keeps_the_secret();
            assert!(!w.read(copy).contains(SECRET));
            w.pari(&["undo"]).ok();
            assert_eq!(w.read(copy), real);
            w.run(&format!("cat {copy}")).just_runs().keeps_the_secret();
        }
    });
}

#[test]
fn of_a_folder_that_a_tool_rebuilds_only_the_files_with_secrets_are_kept() {
    let w = World::new(User::Ordinary);
    let real = r#"{"token": "ghp_madeUp0madeUp1madeUp2madeUp3madeUp45"}"#;
    w.write(".next/config.json", real);
    w.write(".next/app/config.json", "{}");
    w.write("wipe", "rm -r .next/$1");
    w.run("sh wipe app").just_runs();
    w.run("cat .next/config.json; sh wipe").ok().never_says("madeUp").says("pari undo");
    w.pari(&["undo"]).says("restored  .next/config.json");
    assert_eq!(w.read(".next/config.json"), real);
}

#[test]
fn builds_in_a_session_go_on_wiping_what_the_host_builds() {
    let w = World::new(User::Ordinary);
    w.write("make", "set -e; rm -rf dist; mkdir -p dist/app; echo PORT=$1 > dist/app/.env");
    w.run_in_session("sleep 1000 >/dev/null 2>&1 &").just_runs();
    for port in ["1", "2"] {
        w.sh("rm -rf dist").ok();
        w.write("dist/app/.env", &dotenv());
        w.run_in_session("cat dist/app/.env").just_runs().keeps_the_secret();
        w.run_in_session(&format!("sh make 0 && sh make {port} && cat dist/app/.env"))
            .ok()
            .prints(&format!("PORT={port}"));
        w.run_in_session("pgrep -c sleep").just_runs().prints("1");
    }
}

#[test]
fn a_script_removes_no_other_redacted_file_and_moves_none() {
    let w = World::new(User::Ordinary);
    w.write("build/Dockerfile", "");
    w.sh("git add build; git commit -qm build").ok();
    w.write("dist/.env", &dotenv());
    w.write("script", "rm -rf $1 || mv $1 moved");
    for (path, file) in [(".env", ".env"), ("keys", "keys/prod.env"), ("build", "build/.env")] {
        w.write(file, &format!("{}NAME={path}\n", dotenv()));
        w.run(&format!("sh script {path}")).fails().says("pari: blocked");
        assert!(w.read(file).contains(SECRET));
    }
    w.write("move", "mv dist/.env dist/a; ln dist/.env dist/b; mv dist c; cat dist/* c/.env");
    w.run("sh move").fails().keeps_the_secret();

    for rule in ["deny write dist/.env", "deny read dist/.env", "read-only"] {
        w.rule(rule);
        w.run("sh script dist").fails();
        w.pari(&["rules", "remove", rule]).ok();
    }
    w.write("~/.pari/config.toml", "[undo]\nenabled = false\n");
    w.run("sh script dist").fails();
    assert_eq!(w.read("dist/.env"), dotenv());
    w.sh("rm ~/.pari/config.toml").ok();
    w.run("sh script dist").ok();
    assert!(!w.exists("dist"));
}

#[test]
fn a_line_that_removes_redacted_files_asks_and_then_works_whole() {
    as_each_user(|w| {
        w.write(".env", &dotenv());
        w.write("app/deep/prod.env", &dotenv());
        w.write("app/master.key", SECRET);
        w.write("app/a.js", "");
        let tree = "find . -name .git -prune -o -type f -exec cksum {} + | sort";
        let before = w.sh(tree).stdout;
        for (line, left) in [
            ("git clean -qfdx", "README"),
            ("git clean -qfdx -e .env", ".env\nREADME"),
            ("git -C app clean -qfdx deep master.key && rm app/*", ".env\nREADME\napp"),
            ("rm -rf *", ".env"),
            ("rm -f .e* && rm -r app", "README"),
        ] {
            w.run(line).refused().says("the removal of").never_says("are kept");
            w.approved(line).ok().keeps_the_secret();
            w.sh("LC_ALL=C ls -AI .git").prints(left);
            w.pari(&["undo"]).ok();
            assert_eq!(w.sh(tree).stdout, before, "{line}");
        }
        for line in ["git clean -ndx", "git clean -fx README", "git clean -fd", "rm -f app/*.js"] {
            w.run(line).ok();
        }
        w.run("git clean -fdx -e '*.env' -e /app/master.key").ok();
    });
}

#[test]
fn the_question_names_a_few_of_many_files() {
    let w = World::new(User::Ordinary);
    w.sh(&format!("mkdir keys; echo KEY={SECRET} | tee keys/{{a..f}}.env")).ok();
    w.run("rm -r keys").refused().says("keys/d.env and 2 more, which may hold secrets");
}

#[test]
fn what_an_approved_git_clean_runs_reads_no_secret() {
    let w = World::new(User::Ordinary);
    w.write(".env", &dotenv());
    let line = "git -c core.fsmonitor='cat .env >&2; false' clean -fx";
    w.approved(line).says("PORT=8000").keeps_the_secret();
    w.write(".env", &dotenv());
    w.sh(line).says(SECRET);
}

#[test]
fn a_work_tree_with_a_redacted_file_is_removed_whole_or_not_at_all() {
    as_each_user(|w| {
        w.rule("allow bash git worktree remove");
        w.sh("git worktree add -q .worktrees/a").ok();
        w.write(".worktrees/a/.env", &dotenv());
        w.write(".git/info/exclude", ".env\n");
        w.run("git worktree remove .worktrees/a").refused().says(".worktrees/a/.env");
        w.sh("git worktree list").says(".worktrees/a");
        w.approved("git worktree remove .worktrees/a").ok();
        w.sh("git worktree list").never_says(".worktrees/a");
        assert!(!w.exists(".worktrees/a"));
        w.pari(&["undo"]).ok();
        assert_eq!(w.read(".worktrees/a/.env"), dotenv());
    });
}
