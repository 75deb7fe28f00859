//! What may be fetched from GitHub with no rule.

use super::forge::{Forge, at_each_forge};
use crate::world::{User, World};

#[test]
fn installs_and_hooks_fetch_from_github_and_cannot_push() {
    at_each_forge(|forge| {
        forge.publish("public");
        let url = "https://github.com/acme/public.git";
        let fetch = format!("unset GIT_DIR GIT_INDEX_FILE; git clone -q {url} $(mktemp -d)");
        for manager in ["pip", "pre-commit"] {
            forge.script(&format!("../bin/{manager}"), "sh ./script");
        }
        forge.write("script", &fetch);
        forge.run("sh ./script").fails().says("blocked a connection to github.com");
        forge.run("pip install x").just_runs();
        forge.run("pre-commit run --all-files").just_runs();
        forge.script(".git/hooks/pre-commit", "sh ./script");
        forge.rule("allow bash git commit");
        forge.run("git commit -q --allow-empty -m x").just_runs();

        forge.write("script", &format!("git push -q {url} HEAD:refs/heads/sent"));
        forge.run("pip install x").fails().says("blocked an upload to github.com");
        forge.sh("git -C ../forge/acme/public.git rev-parse -q --verify sent").fails();
        assert_eq!(forge.requests(true), [""; 0]);
        forge.sh("sh ./script && git -C ../forge/acme/public.git rev-parse -q --verify sent").ok();
    });
}

#[test]
#[ignore = "slow"]
fn a_first_commit_fetches_pre_commits_hooks() {
    let mut forge = Forge::new(User::Ordinary);
    // The forge has no route to a registry, so pre-commit is installed from outside it.
    let outside = World::new(User::Ordinary).with_registries();
    outside.sh("python3 -m venv ../tools && ../tools/bin/pip -q install pre-commit").ok();
    forge.put_on_path(outside.root.join("tools/bin").as_str());

    forge.script("check", "echo checked");
    let hook = "- {id: check, name: the check, entry: check, language: script}";
    forge.write(".pre-commit-hooks.yaml", hook);
    forge.sh("git add . && git commit -qm hooks && git tag v1").ok();
    forge.publish("public");
    let repository = "{repo: 'https://github.com/acme/public.git', rev: v1, hooks: [{id: check}]}";
    forge.write(".pre-commit-config.yaml", &format!("repos: [{repository}]"));
    forge.sh("pre-commit install && git add .").ok();
    forge.rule("allow bash git commit");
    forge.run("git commit -m first").just_runs().says("Passed");
    forge.run("pre-commit clean; pre-commit run --all-files").just_runs().says("Passed");
    assert_eq!(forge.requests(true), [""; 0]);
}
