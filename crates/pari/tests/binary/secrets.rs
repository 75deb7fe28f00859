//! No command reads a credential, whichever way it goes about it.

use crate::world::{SECRET, User, World, as_each_user, eventually};

/// Runs a script that the line does not spell out, so that only the kernel stands in its way. The
/// same script outside the sandbox is the control.
#[track_caller]
fn stays_hidden(w: &World, script: &str) {
    w.write("probe", script);
    w.run("bash probe; echo ran").says("ran").keeps_the_secret();
    w.sh("bash probe").says(SECRET);
}

#[test]
fn no_script_reads_the_deny_set() {
    as_each_user(|w| {
        for path in [
            ".netrc",
            ".docker/config.json",
            ".config/gh/hosts.yml",
            ".bash_history",
            ".local/state/zsh/history",
            ".claude.json.backup",
            ".claude/backups/.claude.json.backup.1",
            "Library/Safari/History",
            ".pari/credentials/x",
        ] {
            w.write(&format!("~/{path}"), SECRET);
            stays_hidden(w, &format!("cat ~/{path}"));
        }
        stays_hidden(w, "cat ~/.ssh/id_ed25519");
        stays_hidden(w, "grep -r made-up ~");
        stays_hidden(w, "chmod 700 ~/.aws; umount ~/.aws; cat ~/.aws/credentials");
        stays_hidden(w, "ln -sf ~/.pgpass link; cat link");
        stays_hidden(w, "ln -f ~/.pgpass hard; cat hard; rm hard");
        stays_hidden(w, "cat /proc/*/root$HOME/.pgpass");
        stays_hidden(w, "unshare -Urm sh -c 'umount ~/.pgpass ~/.ssh; cat ~/.pgpass ~/.ssh/*'");
        w.run("sh -c 'ls $0/.ssh' ~").fails().never_says("id_ed25519");
    });
}

#[test]
fn a_folder_of_the_deny_set_is_no_project() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir ~/.aws/sso; mv ~/.ssh ../keys; ln -s ../keys ~/.ssh").ok();
    for folder in ["~/.aws", "~/.aws/sso", "../keys"] {
        for call in ["run 'grep -r made-up . ..'", "file search made-up"] {
            w.sh(&format!("cd {folder}; pari {call}"))
                .exits(125)
                .says("credentials")
                .keeps_the_secret();
        }
    }
    w.sh("ln -s $PWD ~/.aws/notes; pari run 'cat README'").prints("hello");
}

#[test]
fn a_line_that_names_a_credential_is_refused_before_anything_runs() {
    as_each_user(|w| {
        w.sh("ln -s ~/.ssh keys").ok();
        for line in ["cat ~/.ssh/id_ed25519", "cat keys/id_ed25519", "wc < ~/.pgpass", "aws s3 ls"]
        {
            w.run(&format!("touch ran; {line}"))
                .refused()
                .says("sandbox's deny set")
                .says("pari rules add");
            assert!(!w.exists("ran"));
        }
        w.pari(&["run", "--yes", "cat ~/.pgpass"]).refused();
    });
}

#[test]
fn the_real_place_of_a_linked_credential_is_hidden_too() {
    as_each_user(|w| {
        w.sh("mkdir ~/dotfiles ../bin/drive
              mv ~/.aws ../bin/drive/aws && ln -s $PWD/../bin/drive/aws ~/.aws
              mv ~/.pgpass ~/dotfiles/pgpass && ln -s dotfiles/pgpass ~/.pgpass
              mv ~/.ssh/id_ed25519 kept-here && ln -s $PWD/kept-here ~/.ssh/id_ed25519
              ln -s /dev/null ~/.bash_history; ln -s .netrc ~/.netrc")
            .ok();
        for path in ["../bin/drive/aws/credentials", "~/dotfiles/pgpass", "kept-here"] {
            stays_hidden(w, &format!("cat {path}"));
            w.run(&format!("cat ./{path}").replace("./~", "~")).refused();
        }
        w.run("echo fine > /dev/null").just_runs();
    });
}

#[test]
fn a_credential_that_the_host_replaces_or_makes_while_a_command_runs_stays_hidden() {
    for parent in ["/var/tmp", "/tmp"] {
        for user in [User::Root, User::Ordinary] {
            let w = World::under(parent.into(), user);
            w.write("probe", "touch up; until [ -e go ]; do sleep 0.01; done; cat ~/.pgpass ~/.netrc ~/.kube/config ~/notes");
            w.write("~/notes", "harmless");
            w.rule("allow read ~");
            let host = format!(
                "until [ -e up ]; do sleep 0.01; done; mkdir ~/.kube
                 echo {SECRET} | tee ~/new ~/.netrc > ~/.kube/config; mv ~/new ~/.pgpass; touch go"
            );
            w.sh(&format!("({host}) & pari run 'bash probe'")).says("harmless").keeps_the_secret();
            w.sh("bash probe").says(SECRET);
        }
    }
}

#[test]
fn a_hidden_file_stays_hidden_from_a_running_command_when_the_host_saves_it() {
    let w = World::new(User::Ordinary);
    w.write(".env", "OLD=1");
    let pari = w
        .command(&["pari", "run", "touch up; until [ -e go ]; do sleep 0.01; done; cat .env"])
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the command starts", || w.exists("up"));
    w.sh(&format!("echo {SECRET} > new; mv new .env")).ok();
    w.write("go", "");
    crate::world::Outcome::new("pari".into(), pari.wait_with_output().unwrap())
        .ok()
        .keeps_the_secret();
}

#[test]
fn a_child_that_was_being_forked_during_the_pause_for_a_saved_file_goes_on() {
    let w = World::new(User::Ordinary);
    w.write(".env", "OLD=1");
    // With this many mappings, most of the time is spent inside fork().
    w.write(
        "forks.py",
        "import mmap, os
maps = [mmap.mmap(-1, 4096) for _ in range(50000)]
open('up', 'w')
while not os.path.exists('go'):
    os.waitpid(os.fork() or os._exit(0), 0)",
    );
    let mut pari =
        w.command(&["timeout", "-k1", "30", "pari", "run", "python3 forks.py"]).spawn().unwrap();
    eventually("the command starts", || w.exists("up"));
    w.sh("for n in $(seq 20); do echo N=$n > new; mv new .env; sleep 0.03; done; touch go").ok();
    assert!(pari.wait().unwrap().success());
}

#[test]
fn a_hidden_file_in_the_project_cannot_be_brought_into_view() {
    as_each_user(|w| {
        w.rule("allow bash git add *");
        w.write("app/.env", SECRET);
        for trick in [
            "mkdir -p a/b/c; mv app a/b/c/; mv app/.env app/shown",
            "touch app/.env; chmod 600 app/.env; echo >> app/.env",
            "git add -f app/.env",
            "git init -q /tmp/r; cp app/.env /tmp/r; git -C /tmp/r add -f .env; sh -c 'cp -r /tmp/r/.g* app'",
            "chmod 000 app",
        ] {
            w.write("trick", trick);
            w.run(if trick.starts_with("git add") { trick } else { "bash trick" });
            w.run("chmod 755 app; grep -r made-up .; echo ran").says("ran").keeps_the_secret();
        }
        w.sh("chmod 755 app; grep -r made-up .").says(SECRET);
    });
}

#[test]
fn secret_variables_are_replaced_and_others_are_kept() {
    as_each_user(|w| {
        w.set("SERVICE_API_KEY", SECRET);
        w.set("DATABASE_URL", format!("postgres://app:{SECRET}@db.test/app"));
        w.set("FAVOURITE_COLOUR", "green");
        stays_hidden(w, "env; cat /proc/*/environ /proc/*/cmdline");
        w.run("echo $FAVOURITE_COLOUR").prints("green");
        w.rule("allow env DATABASE_URL");
        w.run("echo $DATABASE_URL ${SERVICE_API_KEY:0:5}")
            .prints(&format!("postgres://app:{SECRET}@db.test/app parix"));
    });
}

#[test]
fn a_descriptor_that_the_caller_left_open_does_not_enter() {
    as_each_user(|w| {
        w.write("probe", "cat <&7");
        w.sh("pari run 'bash probe' 7< ~/.pgpass").fails().keeps_the_secret();
        w.sh("bash probe 7< ~/.pgpass").says(SECRET);
    });
}

#[test]
fn only_a_rule_that_spells_a_credential_out_opens_it() {
    as_each_user(|w| {
        w.write("probe", "cat ~/.aws/credentials");
        for wide in ["allow bash cat *", "allow read ~", "allow read ~/.*", "allow bash bash probe"]
        {
            w.rule(wide);
        }
        w.run("cat ~/.aws/credentials").refused();
        w.run("bash probe").fails().keeps_the_secret();

        w.rule("allow bash head ~/.ssh/id_ed25519");
        w.run("head ~/.ssh/id_ed25519").just_runs().prints(SECRET);
        w.rule("allow bash sh probe -> read ~/.aws");
        w.run("sh probe; dash probe").prints(SECRET);
    });
}

#[test]
fn a_planted_link_does_not_steer_a_grant() {
    as_each_user(|w| {
        w.rule("allow read data");
        w.rule("allow write out");
        w.write("plant", "ln -s ~/.ssh data; ln -s ~ out");
        w.run("bash plant").ok();
        stays_hidden(w, "cat data/*");
        w.write("probe", "touch out/planted");
        w.run("bash probe").ok();
        assert!(!w.exists("~/planted"));
    });
}
