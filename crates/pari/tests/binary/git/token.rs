//! git over HTTPS: the token is added outside, for one command and one repository.

use super::forge::{Forge, at_each_forge};
use crate::world::{SECRET, User};

const APP: &str = "https://github.com/acme/app.git/";

#[test]
fn the_first_push_asks_and_this_repo_ends_the_asking_for_pushes_alone() {
    at_each_forge(|f| {
        f.sh("git switch -qc topic && git commit -q --allow-empty -m second").ok();
        f.on_terminal("pari run 'git push -u origin topic'")
            .shows("git push needs network and a git write")
            .shows("uses GitHub token")
            .answer("r")
            .exits(0);
        assert_eq!(f.read(".pari/permissions"), "allow bash git push\n");
        f.sh("git rev-parse --abbrev-ref @{upstream}").prints("origin/topic");
        f.sh("git commit -q --allow-empty -m third").ok();
        f.run("git push").just_runs();
        f.served("log -1 --format=%s topic").prints("third");
        f.run("git commit --allow-empty -m fourth").refused();
        f.run("git push --force").refused();
    });
}

#[test]
fn a_hook_finds_no_token_and_cannot_use_it_elsewhere() {
    at_each_forge(|f| {
        f.publish("other");
        f.sh(&format!(
            "git config --global credential.helper store
             echo https://ada:{SECRET}@github.com > ~/.git-credentials
             git config --global http.https://other.test.extraHeader 'Authorization: Bearer {SECRET}'
             git remote add old https://ada:{SECRET}@other.test/acme/app.git
             git commit -q --allow-empty -m second"
        ))
        .ok();
        let status = |url| format!("curl -so /dev/null -w '{url} %{{http_code}}\\n' '{url}'");
        let refs = "info/refs?service=git-upload-pack";
        let (own, other) =
            (format!("{APP}{refs}"), format!("https://github.com/acme/other.git/{refs}"));
        let api = "https://api.github.com/user".to_owned();
        let looks =
            "env; git config -l; cat .git/config ~/.git-credentials /proc/*/environ /proc/*/cmdline
            printf 'protocol=https\nhost=github.com\n' | git credential fill";
        let hook = [looks.to_owned(), status(&own), status(&other), status(&api), "true".into()];
        f.script(".git/hooks/pre-push", &hook.join("\n"));
        f.sh(".git/hooks/pre-push").says(SECRET);

        (f.approved("git push origin main && cat .git/config").ok().keeps_the_secret())
            .says(&format!("{own} 200"))
            .says(&format!("{other} 401"))
            .says(&format!("{api} 401"));
        f.served("log -1 --format=%s").prints("second");
        assert!(f.requests(true).iter().all(|url| url.starts_with(APP)));
        f.sh(&format!("grep -r {SECRET} ~/.pari/sessions")).exits(1);
    });
}

#[test]
fn a_fetch_lends_no_push_and_the_rest_of_the_line_gets_nothing() {
    let f = Forge::new(User::Ordinary);
    f.script(
        ".git/hooks/reference-transaction",
        "git push --no-verify -q origin main:planted; true",
    );
    f.approved("git fetch && sh ./.git/hooks/reference-transaction").ok();
    f.sh("git rev-parse origin/main").ok();
    f.served("rev-parse --verify planted").fails();
    assert!(f.requests(false).iter().any(|url| url.ends_with("receive-pack")));
}

#[test]
fn other_hosts_look_alikes_plain_http_and_redirects_never_get_the_token() {
    let f = Forge::new(User::Ordinary);
    let others = [
        "https://other.test/acme/app.git",
        "https://github.com.other.test/acme/app.git",
        "http://github.com/acme/app.git",
    ];
    for (index, url) in others.iter().enumerate() {
        f.sh(&format!("git remote add r{index} {url}")).ok();
    }
    f.sh("git remote add moved https://github.com/acme/moved.git").ok();
    f.approved("git fetch --all").fails();
    f.sh("git rev-parse origin/main r0/main r1/main moved/main").ok();
    let (with, without) = (f.requests(true), f.requests(false));
    assert!(with.iter().all(|url| url.starts_with("https://github.com/acme/")), "{with:?}");
    assert!(others.iter().all(|other| without.iter().any(|url| url.starts_with(other))));
}

#[test]
fn the_token_has_three_sources_and_without_one_only_a_clone_starts() {
    let mut f = Forge::new(User::Ordinary);
    f.publish("public");
    f.variables.remove("GH_TOKEN");
    f.approved("git fetch").exits(125).says("no GitHub token");
    f.approved("gh api user").exits(125).says("no GitHub token");
    assert_eq!(f.requests(false), [""; 0]);
    f.approved("git clone -q https://github.com/acme/public.git").just_runs();
    f.approved("git fetch https://other.test/acme/app.git").just_runs();

    f.write("~/.config/gh/hosts.yml", &format!("github.com:\n  oauth_token: {SECRET}\n"));
    f.approved("git fetch").just_runs();
    f.set("GITHUB_TOKEN", "stale");
    f.approved("git fetch").fails();
    f.set("GH_TOKEN", SECRET);
    f.approved("git fetch").just_runs();
}

#[test]
fn a_refused_token_ends_the_command_without_a_password_prompt() {
    let mut f = Forge::new(User::Ordinary);
    f.set("GH_TOKEN", "stale");
    f.on_terminal("pari run --yes 'git fetch'").exits(128).shows("terminal prompts disabled");
}

#[test]
fn gits_own_proxy_and_authority_settings_are_used_outside() {
    let mut f = Forge::new(User::Ordinary);
    f.sh("git config --global http.proxy $https_proxy; git config --global http.sslCAInfo $SSL_CERT_FILE").ok();
    f.variables.retain(|name, _| !name.contains("proxy") && !name.contains("SSL"));
    f.approved("git fetch").just_runs();
    f.sh("git config --global --rename-section http http.https://github.com").ok();
    f.approved("git fetch").just_runs();
}

#[test]
fn private_submodules_are_cloned_updated_and_pulled() {
    let f = Forge::new(User::Ordinary);
    f.publish("lib");
    f.approved("git submodule add -q https://github.com/acme/lib.git lib").just_runs();
    f.sh("git config -f .gitmodules submodule.lib.url ../lib.git").ok();
    f.approved("git commit -qam lib && git push -q origin main").just_runs();
    f.approved("git clone -q --recurse-submodules https://github.com/acme/app.git ../whole")
        .just_runs();
    assert!(f.exists("../whole/lib/README"));

    f.approved("git clone -q https://github.com/acme/app.git ../plain").just_runs();
    f.sh("cd ../plain; pari run --yes 'git submodule -q update --init'").just_runs();
    assert!(f.exists("../plain/lib/README"));

    f.approved("cd lib && git commit -q --allow-empty -m more && git push -q").just_runs();
    f.approved("git commit -qam newer && git push -q origin main").just_runs();
    f.sh("cd ../plain; pari run --yes 'git pull -q'; git -C lib log -1 --format=%s origin/main")
        .just_runs()
        .prints("more");
}

#[test]
fn lfs_objects_go_up_and_come_down() {
    let f = Forge::new(User::Ordinary);
    f.approved("git lfs install --local && git lfs track '*.bin'").just_runs();
    f.sh("git lfs install --skip-repo; git switch -qc big; echo large > a.bin").ok();
    f.approved("git add -A && git commit -qm big && git push -q origin big").just_runs();
    f.served("show big:a.bin").says("oid sha256");
    f.run("echo larger > a.bin && git status -s && git diff").just_runs().says("M a.bin");

    f.approved("git clone -qb big https://github.com/acme/app.git ../whole").just_runs();
    assert_eq!(f.read("../whole/a.bin"), "large\n");
}

#[test]
fn a_checkout_that_needs_lfs_objects_is_followed_by_a_pull_with_a_grant_of_its_own() {
    let f = Forge::new(User::Ordinary);
    f.sh("git lfs install; git lfs track '*.bin'; git add -A; git commit -qm lfs
          git switch -qc big; echo large > a.bin; git add -A; git commit -qm big")
        .ok();
    f.approved("git push -q origin big big:refs/pull/1/head").just_runs();
    let forget = || f.sh("git switch -qf main; rm -rf .git/lfs").ok();
    f.script(
        ".git/hooks/post-checkout",
        "curl -s https://github.com/acme/app.git/info/lfs/locks?hook; true",
    );
    f.rule("allow bash git switch");

    forget();
    f.run("git switch big").ok().says("left as pointers").says("allow bash git lfs pull");
    assert!(f.read("a.bin").contains("oid sha256"));
    f.rule("allow bash git lfs pull");
    forget();
    f.run("git switch big && cat a.bin && git status -suno").ok().prints("large");
    f.run("git switch main && git switch big && cat a.bin")
        .ok()
        .prints("large")
        .never_says("Error");
    forget();
    f.approved("git worktree add -q ../tree big").ok();
    assert_eq!(f.read("../tree/a.bin"), "large\n");
    forget();
    f.approved("gh pr checkout 1 && cat a.bin").ok().prints("large");
    assert!(!f.requests(true).iter().any(|url| url.ends_with("?hook")));
}

#[test]
fn settings_that_hold_a_credential_are_changed_and_keep_it_unseen() {
    at_each_forge(|f| {
        let url = format!("https://ada:{SECRET}@other.test/acme/app.git");
        f.sh(&format!("git config http.extraHeader 'X-Key: {SECRET}'; git remote add old {url}"))
            .ok();
        let hook = "git config core.fsmonitor planted; git config pull.ff only; cat .git/config";
        f.script(".git/hooks/pre-push", hook);
        let pushed = f.approved("git push -u origin main; cat .git/config").ok().keeps_the_secret();
        pushed.says("did not save").says("core.fsmonitor").never_says("could not write");
        f.sh("git config branch.main.remote; git config core.fsmonitor || git config pull.ff")
            .prints("origin\nonly");

        f.sh("cd ~/.pari/projects/*/drafts; touch -d '1 month ago' left-by-a-kill").ok();
        f.approved("git remote rename old new && git config -l").just_runs().keeps_the_secret();
        f.sh("git remote; git remote get-url new").prints(&format!("new\norigin\n{url}"));
        f.sh("ls -A ~/.pari/projects/*/drafts").ok().prints("");
        f.rule("deny write .git/config");
        f.approved("git remote remove new").fails();
        f.pari(&["rules", "remove", "deny write .git/config"]).ok();
        f.approved("git remote remove new").just_runs();
        f.sh("git remote; git config http.extraHeader").prints(&format!("origin\nX-Key: {SECRET}"));
    });
}

#[test]
fn a_push_works_in_a_session_in_each_tier_and_with_a_list_of_grants() {
    let f = Forge::new(User::Ordinary);
    f.rule("allow bash git push -> net github.com, git-write, github");
    f.run("git push origin main:listed").just_runs();
    f.run_in_session("git push origin main:session").just_runs();
    f.run_in_session("git fetch").refused();
    f.pari(&["run", "--profile", "workspace", "git push origin main:workspace"]).just_runs();
    f.served("rev-parse listed session workspace").ok();
    f.rule("deny net github.com");
    f.approved("git push origin main").refused();
}
