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
fn checkout_and_clone_get_their_git_write() {
    at_each_forge(|f| {
        f.served("update-ref refs/pull/1/head main").ok();
        f.approved("gh pr checkout 1").just_runs();
        f.sh("git config branch.$(git branch --show-current).merge").prints("refs/pull/1/head");
        f.approved("gh repo clone acme/app ../copy && gh repo clone acme/app").just_runs();
        assert!(f.exists("../copy/README") && f.exists("app/README"));
    });
}

#[test]
fn what_ghs_git_runs_cannot_use_the_api() {
    at_each_forge(|f| {
        let probe = "curl -so /dev/null https://api.github.com/planted; echo $0 >> /tmp/ran";
        f.served("update-ref refs/pull/1/head main").ok();
        for name in ["hooks/post-checkout", "hooks/reference-transaction", "monitor"] {
            f.script(&format!(".git/{name}"), probe);
        }
        f.script("filter", &format!("{probe}; cat"));
        f.sh("git config --global filter.x.clean $PWD/filter; echo '* filter=x' > .gitattributes
              git config core.fsmonitor $PWD/.git/monitor; touch -d 2001-01-01 README")
            .ok();
        f.rule("allow bash gh *");
        f.run("gh pr checkout 1").ok();
        f.run("gh pr create --title t --body b").says("uncommitted");
        let ran = f.run("cat /tmp/ran").says("post-checkout").says("reference-transaction");
        // core.fsmonitor is off in a sandbox.
        ran.says("filter").never_says("monitor");

        let plant = format!("git config core.hooksPath {}/.git/hooks", f.project);
        let origin = "git remote set-url origin https://github.com/acme/app.git";
        f.run(&format!(
            "git clone -q . /tmp/x && cd /tmp/x && {origin}; sh -c \"$(echo {plant})\""
        ));
        f.run("rm /tmp/ran; cd /tmp/x && gh pr checkout 1 && cat /tmp/ran").ok().says("hooks/");
        f.run("gh pr checkout 1; false").fails().never_says("placeholder");

        let used_the_api = || f.requests(true).iter().any(|url| url.ends_with("/planted"));
        assert!(!used_the_api());
        f.approved("pari need network, github -- .git/monitor").ok();
        assert!(used_the_api());
    });
}

#[test]
fn ghs_git_gets_no_more_than_gh_was_granted() {
    let mut f = Forge::new(User::Ordinary);
    f.script(
        "../bin/browser",
        "git push origin main:planted; git tag planted; git log --format=%s",
    );
    f.set("GH_BROWSER", "browser");
    f.rule("allow bash gh browse");
    f.run("gh browse -R acme/app").says("start\n");
    f.served("rev-parse --verify planted").fails();
    f.sh("git tag").prints("");
    f.approved("pari need git-write -- gh browse -R acme/app").just_runs();
    f.served("rev-parse --verify planted").ok();
}

#[test]
fn gh_starts_only_the_hosts_programs() {
    let mut f = Forge::new(User::Ordinary);
    f.script("../bin/browser", "echo started; installed");
    f.set("GH_BROWSER", "browser");
    f.run("cd ~/.local/pari/bin; echo 'echo planted' > installed; chmod +x installed").ok();
    f.run("browser").says("planted");
    f.approved("gh browse -R acme/app").says("started").never_says("planted");
}
