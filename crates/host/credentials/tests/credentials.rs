#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

#[path = "../../git/tests/scratch/mod.rs"]
pub mod scratch;

use std::fs;

use camino::Utf8Path;
use pari_credentials::{RedactedFile, Scope, Signing, SigningFormat};
use pari_credentials::{excludes, git_variables, redacted_git_files};
use pari_git::{Config, Repository, Setting, host_view};
use pari_secrets::is_secret;
use scratch::{Scratch, assert_fixture, cases};

fn hidden(path: &Utf8Path) -> bool {
    path.iter().any(|name| name == ".ssh")
}

fn repository(scratch: &Scratch) -> Option<Repository> {
    Repository::at(&scratch.home.join("work/app"), &host_view)
}

fn config(scratch: &Scratch) -> Config {
    Config::load(&scratch.home, &scratch.variables, repository(scratch).as_ref(), &host_view)
}

fn copies_of(scratch: &Scratch) -> Vec<RedactedFile> {
    redacted_git_files(&config(scratch), &scratch.variables, repository(scratch).as_ref(), &hidden)
}

fn assert_each(name: &str, fixture: &str, answer: impl Fn(&str) -> String) {
    let text: String = cases(fixture).map(|case| answer(case) + "\n").collect();
    assert_fixture("credentials", name, &text);
}

#[test]
fn requests() {
    let git = Scope {
        repositories: Some(vec!["/owner/repo".into(), "/a/b/c.git/".into()]),
        pushes: true,
    };
    let gh = Scope { repositories: None, pushes: false };
    let header = |scope: &Scope, case: &str| {
        let (method, path) = case.split_once(' ').unwrap();
        if scope.covers(method, path) { "login" } else { "-    " }
    };
    assert_each(
        "requests",
        include_str!("../../../../fixtures/credentials/requests.txt"),
        |case| format!("push: {} fetch any: {} {case}", header(&git, case), header(&gh, case)),
    );
}

#[test]
fn redacted_copies_keep_settings_and_no_credential() {
    let scratch = Scratch::new(include_str!("../../../../fixtures/credentials/home.sh"));
    let mut text = String::new();
    for file in copies_of(&scratch) {
        let name = file.path.strip_prefix(&scratch.home).unwrap();
        text += &format!("==> {name}\n{}", str::from_utf8(&file.content).unwrap());
        fs::write(&file.path, file.content).unwrap();
    }
    assert!(!text.contains("LEAK"), "{text}");
    assert_fixture("credentials", "home", &text);
    let author = scratch.sh("rm -r .ssh; cd work/app; git config user.name; git config user.email");
    assert_eq!(author, "Me; Myself\nwork@example.com\n");
}

#[test]
fn files_without_a_credential_are_left_alone() {
    let scratch = Scratch::new(
        r#"repo work/app; git -C work/app remote add origin https://me@example.com/a/b
        put .gitconfig '[credential] helper = !gh auth git-credential
            useHttpPath = true
            [user] signingKey = ~/.ssh/key.pub
            [include] path = missing'
        put .cargo/config.toml '[registry] global-credential-providers = ["cargo:token"]'
        put .yarnrc.yml 'npmAuthToken: "${NPM_TOKEN}"'; put .m2/settings.xml '<a><password/></a>'
        mkfifo .yarnrc .npmrc"#,
    );
    assert_eq!(copies_of(&scratch), []);
}

#[test]
fn git_ignores_hidden_files_and_keeps_the_callers_settings() {
    let mut scratch = Scratch::new(
        "repo work/app; mkdir -p .config/git; printf '*.swp' > .config/git/ignore; cd work/app
         for file in .env 'a [b]/.env.local' sub/.env x.swp; do put \"$file\" x; done",
    );
    let own = "'http.extraHeader'='Authorization: made-up' 'color.ui'='never'";
    scratch.variables.insert("GIT_CONFIG_PARAMETERS".into(), own.into());
    let (config, root) = (config(&scratch), scratch.home.join("work/app"));
    let ignored = [root.join(".env"), "a [b]/.env.local".into()];
    let file = scratch.home.join("excludes");
    fs::write(&file, excludes(&config, &scratch.variables, &root, &ignored, &hidden)).unwrap();

    scratch.variables.retain(|name, value| !is_secret(name, value));
    scratch
        .variables
        .extend(git_variables(&config, &[Setting::new("core.excludesFile", Some(file.as_str()))]));
    let seen = scratch.sh("cd work/app; git status -s -uall; git config --get-regexp 'http|color'");
    assert_eq!(seen, "?? sub/.env\ncolor.ui never\n");
}

#[test]
fn a_repository_cannot_name_a_secret_as_its_ignores() {
    let scratch = Scratch::new(
        "repo work/app; put .ssh/ignore LEAK; put work/app/.env LEAK; ln -s .env work/app/ignore",
    );
    for file in ["~/.ssh/ignore", ".env", "ignore"] {
        scratch.sh(&format!("git -C work/app config core.excludesFile '{file}'"));
        let root = scratch.home.join("work/app");
        assert_eq!(excludes(&config(&scratch), &scratch.variables, &root, &[], &hidden), b"\n");
    }
}

#[test]
fn a_repository_chooses_how_to_sign_but_not_the_program() {
    let scratch = Scratch::new(
        "repo work/app; put .gitconfig '[gpg] program = gpg2
         [user] signingKey = ~/key.pub'",
    );
    assert_eq!(Signing::of(&config(&scratch)).program, "gpg2");
    scratch.sh("cd work/app; git config gpg.format ssh; git config gpg.ssh.program ./x; git config commit.gpgSign yes");
    let (format, key) = (SigningFormat::Ssh, Some(scratch.home.join("key.pub").into()));
    let expected =
        Signing { format, program: "ssh-keygen".into(), key, commits: true, tags: false };
    assert_eq!(Signing::of(&config(&scratch)), expected);
}
