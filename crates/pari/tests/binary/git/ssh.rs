//! git over SSH: ssh gets the key, and git's hooks do not.

use super::forge::{Forge, at_each_forge};
use crate::world::User;

/// Makes `origin` an SSH remote that takes `key`.
fn use_ssh(f: &Forge, key: &str, passphrase: &str) {
    f.sh(&format!(
        "rm ~/.ssh/*; ssh-keygen -qt ed25519 -N '{passphrase}' -f {key}
         cp {key}.pub ../forge/authorized_keys
         echo 'StrictHostKeyChecking accept-new' > ~/.ssh/config
         git remote set-url origin ssh://ada@git.test:2222{}/forge/acme/app.git
         git commit -q --allow-empty -m second",
        f.root
    ))
    .ok();
}

#[test]
fn ssh_gets_the_key_and_a_hook_gets_neither_it_nor_another_repository() {
    at_each_forge(|f| {
        use_ssh(f, "~/.ssh/id_ed25519", "");
        f.publish("other");
        let other = "$(git remote get-url origin | sed s/app.git/other.git/)";
        let hook = format!("cat ~/.ssh/id_ed25519; git ls-remote {other} && echo reached; true");
        f.script(".git/hooks/pre-push", &hook);
        f.on_terminal("pari run 'git fetch'").shows("uses your SSH key").answer("o").exits(0);
        assert!(f.exists("~/.ssh/known_hosts"));

        (f.approved("git push -u origin main").ok().says("lent only for git's own calls"))
            .never_says("PRIVATE KEY")
            .never_says("reached");
        f.served("log -1 --format=%s").prints("second");
        f.sh(".git/hooks/pre-push").says("PRIVATE KEY").says("reached");
    });
}

#[test]
fn a_plain_ssh_reads_the_machines_settings_as_any_user() {
    at_each_forge(|f| {
        use_ssh(f, "~/.ssh/id_ed25519", "");
        f.sh("ssh -p 2222 ada@git.test true").ok();
        f.rule("allow bash ssh *");
        f.run("ssh -p 2222 ada@git.test echo there").just_runs().prints("there");
    });
}

#[test]
fn a_key_with_a_passphrase_works_through_the_agent_alone() {
    let mut f = Forge::new(User::Ordinary);
    use_ssh(&f, "~/.ssh/id_ed25519", "open");
    f.on_terminal("pari run --yes 'git fetch'").exits(128).shows("`ssh-add`");
    let _agent = f.start_agent("~/.ssh/id_ed25519");
    f.script(
        ".git/hooks/pre-push",
        &format!("SSH_AUTH_SOCK={} ssh-add -l; true", f.variables["SSH_AUTH_SOCK"]),
    );
    f.sh(".git/hooks/pre-push").says("ED25519");
    f.approved("git push origin main").ok().never_says("(ED25519)");
}

#[test]
fn the_users_own_way_to_start_ssh_is_kept_and_its_key_is_hidden() {
    let mut f = Forge::new(User::Ordinary);
    use_ssh(&f, "~/work-key", "");
    f.sh("git config core.sshCommand 'ssh -i ~/work-key -o IdentitiesOnly=yes'").ok();
    f.approved("git fetch").just_runs();
    f.rule("allow read ~");
    f.run("cat ~/work-key").fails();
    f.run("cat ~/work-key.pub").says("ssh-");
    f.sh("git config core.sshCommand 'sh -c id'").ok();
    f.approved("git fetch").fails().says("does more than choose a key");

    f.sh("git config --unset core.sshCommand").ok();
    f.write(
        "~/.ssh/config",
        "Host *\n\tIdentityFile ~/work-key\n\tControlMaster auto\n\tControlPath /tmp/m\n",
    );
    f.run("cat ~/work-key").fails();
    for (wrapper, code) in [("~/my-ssh", 0), ("./my-ssh", 128)] {
        f.script(wrapper, "echo wrapped >&2; exec ssh \"$@\"");
        let path = f.path(wrapper);
        f.set("GIT_SSH", path);
        f.approved("git fetch").exits(code).says(if code == 0 {
            "wrapped"
        } else {
            "move them out"
        });
    }
}

#[test]
fn lfs_logs_in_over_ssh() {
    let f = Forge::new(User::Ordinary);
    use_ssh(&f, "~/.ssh/id_ed25519", "");
    f.script(
        "../forge/bin/git-lfs-authenticate",
        r#"echo '{"href":"https://other.test/acme/app.git/info/lfs"}'"#,
    );
    let forced = r#"command="PATH=$PATH:../forge/bin; eval $SSH_ORIGINAL_COMMAND""#;
    f.write("../forge/authorized_keys", &format!("{forced} {}", f.read("~/.ssh/id_ed25519.pub")));
    f.sh("git lfs install; git lfs track '*.bin'; echo large > a.bin; git add -A; git commit -qm big").ok();
    f.approved("git push -q origin main").just_runs();
    f.approved("git clone -q \"$(git remote get-url origin)\" ../copy").just_runs();
    assert_eq!(f.read("../copy/a.bin"), "large\n");
}

#[test]
fn the_accounts_keys_are_used_and_hidden_when_home_is_elsewhere() {
    let mut f = Forge::new(User::Ordinary);
    use_ssh(&f, "~/.ssh/id_ed25519", "");
    let (key, elsewhere) = (f.path("~/.ssh/id_ed25519"), f.root.join("elsewhere"));
    f.sh(&format!("mkdir {elsewhere}")).ok();
    f.set("HOME", elsewhere);
    f.script(".git/hooks/pre-push", &format!("cat {key}; true"));
    f.approved("git push origin main").just_runs().never_says("PRIVATE KEY");
    assert!(f.exists("~/.ssh/known_hosts"));
}

#[test]
fn a_fetch_reaches_no_submodule_on_a_denied_host() {
    let f = Forge::new(User::Ordinary);
    use_ssh(&f, "~/.ssh/id_ed25519", "");
    let url = "$(git remote get-url origin | sed s/git.test/localhost/)";
    f.sh(&format!("git config submodule.lib.url {url}; git ls-remote {url}")).ok();
    f.script(
        ".git/hooks/reference-transaction",
        &format!("git ls-remote {url} && echo reached; true"),
    );
    f.rule("deny net localhost");
    f.approved("git fetch").ok().says("lent only").never_says("reached");
}
