//! gh calls GitHub with a token that it never holds.

use super::forge::{Forge, at_each_forge};
use crate::world::User;

#[test]
fn a_rule_for_reads_covers_no_write_and_gh_never_sees_the_token() {
    at_each_forge(|f| {
        f.run("gh api user").refused();
        f.on_terminal("pari run 'gh api user | cat'")
            .shows("uses GitHub token")
            .answer("r")
            .exits(0);
        f.run("git diff && gh api user --jq .login").just_runs().prints("ada");
        f.run("gh api -X DELETE repos/acme/app").refused();
        f.run("gh api user -f name=x").refused();
        f.approved("gh auth token; gh auth status --show-token; GH_DEBUG=api gh api user")
            .keeps_the_secret();
    });
}

#[test]
fn another_host_never_gets_the_token() {
    let mut f = Forge::new(User::Ordinary);
    f.approved("gh api --hostname other.test user");
    f.set("GH_HOST", "other.test");
    f.approved("gh api user");
    assert_eq!(f.requests(true), [""; 0]);
    assert_eq!(f.requests(false), ["https://other.test/api/v3/user"; 2]);
}

#[test]
fn checkout_and_clone_get_their_git_write_and_run_no_hook() {
    let f = Forge::new(User::Ordinary);
    f.served("update-ref refs/pull/1/head main").ok();
    f.script(".git/hooks/post-checkout", "touch hooked");
    f.approved("gh pr checkout 1").just_runs();
    f.sh("git config branch.$(git branch --show-current).merge").prints("refs/pull/1/head");
    assert!(!f.exists("hooked"));
    f.approved("git switch -q main").just_runs();
    assert!(f.exists("hooked"));

    f.approved("gh repo clone acme/app ../copy").just_runs();
    assert!(f.exists("../copy/README"));
}

#[test]
fn gh_runs_no_program_that_a_scratch_repository_names() {
    let f = Forge::new(User::Ordinary);
    let make = "git clone -q . /tmp/x && cd /tmp/x && git switch -qc topic && touch -d 2001-01-01 README
        git remote set-url origin https://github.com/acme/app.git; echo '* filter=x' > .gitattributes
        printf '[core]\nfsmonitor = touch ran\n[filter \"x\"]\nclean = tee ran\n' >> .git/config";
    f.approved(make).just_runs();
    f.approved("cd /tmp/x; gh pr create --title t --body b; ls")
        .says("uncommitted")
        .never_says("ran\n");
    f.run("cd /tmp/x; git status -s; ls").says("ran\n");
}

#[test]
fn no_rule_covers_gh_in_a_repository_that_a_sandbox_could_have_written() {
    let f = Forge::new(User::Ordinary);
    f.rule("allow bash gh *");
    f.write("make", "git init -q $1");
    f.run("sh make /tmp/x; sh make made; mkdir sub").just_runs();
    for line in [
        "cd /tmp/x && gh pr checkout 1",
        "cd made && gh pr create --fill",
        "gh repo create x --source /tmp/x --push",
        "sh make later; cd later; gh api user",
        "place=/tmp/x; cd $(echo $place); gh api user",
    ] {
        f.run(line).exits(126).says("whose settings can run a program");
    }
    assert_eq!(f.requests(true), [""; 0]);

    f.sh("git init -q ../users").ok();
    for folder in [".", "sub", "/tmp", "../users"] {
        f.run(&format!("cd {folder} && gh api user --jq .login")).just_runs().prints("ada");
    }
}

#[test]
fn gh_starts_only_the_hosts_programs_and_in_the_repository_that_was_judged() {
    let mut f = Forge::new(User::Ordinary);
    f.script("../bin/browser", "git init -q; git rev-parse --absolute-git-dir; installed");
    f.set("GH_BROWSER", "browser");
    f.run("cd /run/pari/cache/local/bin; echo 'echo planted' > installed; chmod +x installed").ok();
    f.run("mkdir sub /tmp/empty; browser").says("planted");
    f.approved("cd sub; gh browse -R acme/app").says("project/.git").never_says("planted");
    f.approved("cd /tmp/empty; gh browse -R acme/app").says("not a git repository");
}
