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
