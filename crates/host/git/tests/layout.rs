#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

pub mod scratch;

use camino::Utf8Path;
use pari_git::{Link, Repository, host_view, is_staged, tracked};
use scratch::Scratch;

const LAYOUTS: &str = "repo main; repo lib; mkdir -p main/src/.git; ln -s main/src shortcut
    git -C main submodule -q add ../lib vendor/lib; git -C main commit -qm lib
    git -C main worktree add -q ../linked; git clone -q --bare main bare.git
    git -C bare.git worktree add -q ../of-bare";

fn discover(scratch: &Scratch, folder: &str) -> Option<Repository> {
    Repository::discover(&scratch.home.join(folder), &host_view)
}

#[test]
fn folders_are_those_that_git_finds() {
    let scratch = Scratch::new(LAYOUTS);
    for (folder, link) in [
        ("main", Link::Direct),
        ("main/src", Link::Direct),
        ("shortcut", Link::Direct),
        ("main/.git/refs", Link::Direct),
        ("bare.git/objects", Link::Direct),
        ("main/vendor/lib", Link::Submodule),
        ("linked", Link::WorkTree),
        ("of-bare", Link::WorkTree),
    ] {
        let found = discover(&scratch, folder).unwrap();
        let ours = [Some(&found.git_dir), Some(&found.common_dir), found.work_tree.as_ref()];
        let ours: String = ours.iter().flatten().map(|path| format!("{path}\n")).collect();
        let ask = "git rev-parse --path-format=absolute --git-dir --git-common-dir --show-toplevel";
        assert_eq!((ours, found.link), (scratch.sh(&format!("cd {folder}; {ask} || :")), link));
    }
    let main = discover(&scratch, "main").unwrap();
    assert_eq!(main.linked_work_trees(&host_view), [discover(&scratch, "linked").unwrap()]);
    assert_eq!(main.submodules(&host_view), [discover(&scratch, "main/vendor/lib").unwrap()]);
    assert_eq!(Repository::open(&main.git_dir, &host_view), Some(main));
}

#[test]
fn a_pointer_that_is_not_returned_borrows_nothing() {
    let scratch = Scratch::new(LAYOUTS);
    for plant in [
        "put .git 'gitdir: ../main/.git'",
        "put .git 'gitdir: ../main/.git/worktrees/linked'",
        "put .git 'gitdir: ../main/.git/modules/vendor/lib'",
        "ln -s ../main/.git .git",
        "ln -s ../linked/.git .git",
        "put .git/HEAD 'ref: refs/heads/x'; put .git/commondir ../../main/.git; put .git/gitdir $PWD/.git",
        "put .git 'gitdir: worktrees/x'; put worktrees/x/HEAD 'ref: refs/heads/x'
         put worktrees/x/commondir ~/main/.git; put worktrees/x/gitdir $PWD/.git",
    ] {
        scratch.sh(&format!("rm -rf other; mkdir other; cd other; {plant}; git rev-parse"));
        assert!(!discover(&scratch, "other").unwrap().is_verified(), "{plant}");
    }
}

#[test]
fn planted_pipes_and_loops_do_not_stall() {
    let scratch = Scratch::new(
        "mkdir pipe loop; mkfifo pipe/.git; ln -s .git loop/.git
         repo head; rm head/.git/HEAD; mkfifo head/.git/HEAD; repo index; rm -f index/.git/index; mkfifo index/.git/index",
    );
    for folder in ["pipe", "loop", "head"] {
        assert_eq!(Repository::at(&scratch.home.join(folder), &host_view), None);
    }
    assert_eq!(tracked(&discover(&scratch, "index").unwrap(), ".env".into(), &host_view), None);
}

#[test]
fn paths_are_those_that_commands_see() {
    let scratch = Scratch::new(
        "repo main; git -C main worktree add -q ../linked; ln -s /private/linked link
         sed -i \"s|$PWD|/private|\" linked/.git main/.git/worktrees/linked/gitdir",
    );
    let view = |path: &Utf8Path| match path.strip_prefix("/private") {
        Ok(rest) => scratch.home.join(rest),
        Err(_) => path.to_owned(),
    };
    let found = Repository::discover("/private/link".into(), &view).unwrap();
    assert_eq!((found.common_dir.as_str(), found.link), ("/private/main/.git", Link::WorkTree));
}

#[test]
fn every_index_format_is_read() {
    let long = format!("a/{}", "n".repeat(200));
    for hash in ["sha1", "sha256"] {
        for version in 2..=4 {
            let announce = if version > 2 { "git add -N b/.env.new" } else { "" };
            let scratch = Scratch::new(&format!(
                "repo r --object-format={hash}; cd r
                 for f in .env {long} b/.env b/.env.local b/.env.new z/.env; do put $f x; done
                 git add .env a b/.env z; {announce}
                 git update-index --index-version {version}"
            ));
            let repository = discover(&scratch, "r").unwrap();
            let absolute = scratch.home.join("r/z/.env");
            let paths = [".env", "b/.env", absolute.as_str(), "b/.env.local", "b/.env.new", "b"];
            let found = || paths.map(|path| tracked(&repository, path.into(), &host_view));
            assert_eq!(found()[2], absolute.metadata().unwrap().modified().ok());
            assert_eq!(
                found().map(|time| time.is_some()),
                [true, true, true, false, false, false],
                "{hash} {version}"
            );
            scratch.sh("truncate -s 60 r/.git/index");
            assert_eq!(found(), [None; 6]);
        }
    }
}

#[test]
fn a_split_index_is_read_as_git_lists_it() {
    for (hash, version) in [("sha1", 2), ("sha256", 4)] {
        let scratch = Scratch::new(&format!(
            "repo r --object-format={hash}; cd r; git config splitIndex.maxPercentChange 100
             for n in {{100..400}}; do echo $n > f$n; done; put .env x; put .env.gone x; git add .
             git update-index --index-version {version}; git config core.splitIndex true; git update-index --split-index
             git rm -q --cached .env.gone f2*; put new x; put f150 changed; put f399 changed
             git add new f150 f399"
        ));
        let repository = discover(&scratch, "r").unwrap();
        let listed = scratch.sh("git -C r ls-files");
        for name in scratch.sh("ls -A r").lines().filter(|name| *name != ".git") {
            let content = std::fs::read(scratch.home.join("r").join(name)).unwrap();
            let found = is_staged(&repository, name.into(), &content, &host_view);
            assert_eq!(found, listed.lines().any(|it| it == name), "{hash} {name}");
        }
        scratch.sh("truncate -c -s 100 r/.git/sharedindex.*");
        assert_eq!(tracked(&repository, ".env".into(), &host_view), None);
    }
}

#[test]
fn the_branch_is_read_from_reftables() {
    for hash in ["sha1", "sha256"] {
        let scratch = Scratch::new(&format!("repo r --ref-format=reftable --object-format={hash}"));
        let branch = |folder| discover(&scratch, folder).unwrap().branch(&host_view);
        for (step, expected) in [
            (":", Some("main")),
            ("git switch -qc topic/a; git update-ref AUTO_MERGE HEAD", Some("topic/a")),
            ("seq -f 'create refs/heads/b%g HEAD' 2000 | git update-ref --stdin", Some("topic/a")),
            ("git worktree add -q ../linked b7; git pack-refs", Some("topic/a")),
            ("git commit -q --allow-empty -m more", Some("topic/a")),
            ("git switch -q --detach", None),
        ] {
            scratch.sh(&format!("cd r; {step}"));
            assert_eq!(branch("r").as_deref(), expected, "{hash}: {step}");
        }
        assert_eq!(branch("linked").as_deref(), Some("b7"));
        scratch.sh("truncate -s 30 r/.git/worktrees/linked/reftable/*.ref");
        assert_eq!(branch("linked"), None);
    }
}

#[test]
fn a_pointer_counts_if_it_leads_to_a_bare_repository_beside_it() {
    let scratch = Scratch::new(
        "repo main; git clone -q --bare main top/.bare; put top/.git 'gitdir: ./.bare'
         put far/.git 'gitdir: ../top/.bare'; repo outer/inner; put outer/.git 'gitdir: inner/.git'",
    );
    let found = ["top", "far", "outer"].map(|it| discover(&scratch, it).unwrap().is_verified());
    assert_eq!(found, [true, false, false]);
}
