//! What may be fetched from GitHub with no rule.

use super::forge::at_each_forge;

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
