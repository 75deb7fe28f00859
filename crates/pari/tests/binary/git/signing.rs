//! An approved write signs if the host's git would, with keys that its hooks cannot read.

use super::forge::{Forge, at_each_forge};
use crate::world::{User, eventually};

const COMMIT: &str = "git commit -q --allow-empty -m signed";
const IS_SIGNED: &str = "git verify-commit HEAD";

fn sign_with_ssh(f: &Forge, key: &str, passphrase: &str) {
    f.sh(&format!(
        "ssh-keygen -qt ed25519 -N '{passphrase}' -f {key}
         echo \"ada@example.com $(cat {key}.pub)\" > ~/signers
         git config --global gpg.ssh.allowedSignersFile ~/signers
         git config --global gpg.format ssh
         git config --global user.signingKey '{key}.pub'
         git config --global commit.gpgSign true"
    ))
    .ok();
}

#[test]
fn an_ssh_key_signs_wherever_it_is_kept_and_no_hook_reads_it() {
    for (user, key) in [(User::Root, "~/.ssh/signing"), (User::Ordinary, "~/signing")] {
        let f = Forge::new(user);
        sign_with_ssh(&f, key, "");
        f.script(".git/hooks/pre-commit", &format!("cat {key} 2>/dev/null; true"));
        f.sh(".git/hooks/pre-commit").says("PRIVATE KEY");
        f.approved(COMMIT).just_runs().never_says("PRIVATE KEY");
        f.run(IS_SIGNED).just_runs();
        f.approved("git tag -sm one v1 && git verify-tag v1").just_runs();
    }
}

#[test]
fn the_signer_opens_no_file_that_a_hook_names() {
    let f = Forge::new(User::Ordinary);
    sign_with_ssh(&f, "~/.ssh/signing", "");
    let hook = r#"sign() { "$(git config gpg.ssh.program)" -Y sign -n git -f ~/.ssh/signing "$1"; }
        echo text > /tmp/own; sign /tmp/own && echo signed-own
        ln -s ~/.ssh/signing /tmp/link; sign /tmp/link && echo signed-link
        echo text > /tmp/out; ln -s ~/.ssh/planted /tmp/out.sig; sign /tmp/out; true"#;
    f.script(".git/hooks/pre-commit", hook);
    f.approved(COMMIT).ok().says("signed-own").never_says("signed-link");
    assert!(!f.exists("~/.ssh/planted"));
}

#[test]
fn a_key_with_a_passphrase_signs_through_the_agent_alone() {
    let mut f = Forge::new(User::Ordinary);
    sign_with_ssh(&f, "~/.ssh/signing", "open");
    f.approved(COMMIT).fails().says("unlock it in ssh-agent");
    let _agent = f.start_agent("~/.ssh/signing");
    f.sh(
        "git config --global user.signingKey \"key::$(cat ~/.ssh/signing.pub)\"; rm ~/.ssh/signing",
    )
    .ok();
    f.approved(COMMIT).just_runs();
    f.sh(IS_SIGNED).ok();
}

#[test]
fn pulls_and_granted_scripts_sign_and_a_scratch_repository_needs_no_key() {
    let f = Forge::new(User::Ordinary);
    f.sh("git clone -q ../forge/acme/app.git ../theirs; cd ../theirs; git commit -q --allow-empty -m theirs; git push -q").ok();
    sign_with_ssh(&f, "~/.ssh/signing", "");
    f.script("release", COMMIT);
    f.approved("pari need git-write -- ./release").just_runs();
    f.sh(IS_SIGNED).ok();
    f.approved("git pull -q --no-rebase --no-edit origin main").just_runs();
    f.sh(&format!("git rev-parse HEAD^2; {IS_SIGNED}")).ok();
    f.run(&format!("git init -q /tmp/x && cd /tmp/x && {COMMIT}")).just_runs();
}

#[test]
fn gpg_signs_with_the_hosts_agent_or_with_one_of_its_own() {
    at_each_forge(|f| {
        let gpg = "gpg -q --batch --pinentry-mode loopback";
        let start_agent = |f: &mut Forge| {
            f.background("gpg-agent --daemon 2>/dev/null");
            let is_up = "gpg-connect-agent --no-autostart 'getinfo pid' /bye";
            eventually("the agent is up", || f.sh(is_up).stdout.contains("OK"));
        };
        let make_key = |f: &Forge, passphrase: &str, name: &str| {
            f.sh(&format!(
                "{gpg} --passphrase '{passphrase}' --quick-gen-key '{name} <{name}@example.com>' ed25519
                 echo | {gpg} --passphrase '{passphrase}' -bsau {name}
                 git config --global user.signingKey {name}; git config --global commit.gpgSign true"
            ))
            .ok();
        };
        f.sh("mkdir -m 700 ~/.gnupg; echo 's2k-count 65536' > ~/.gnupg/gpg-agent.conf").ok();
        f.script(".git/hooks/pre-commit", "ls ~/.gnupg/private-keys-v1.d; gpg -K; true");
        start_agent(f);
        // Only the host's agent knows this passphrase.
        make_key(f, "open", "locked");
        f.sh(".git/hooks/pre-commit").says(".key");
        f.approved(COMMIT).ok().never_says(".key").never_says("locked@");
        f.sh(IS_SIGNED).ok();

        make_key(f, "", "plain");
        f.sh("rm .git/hooks/pre-commit; gpgconf --kill gpg-agent").ok();
        eventually("the agent has gone", || !f.exists("~/.gnupg/S.gpg-agent"));
        f.approved(COMMIT).just_runs();
        f.sh(IS_SIGNED).ok().says("plain@");
    });
}
