//! A command changes the project and its private folders, and reaches nothing else.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use crate::world::{Server, User, World, as_each_user, eventually};

/// The script fails in the sandbox, and as the control succeeds outside it.
#[track_caller]
fn is_stopped(w: &World, script: &str) {
    w.write("probe", script);
    w.run("bash -e probe").fails();
    w.sh("bash -e probe").ok();
}

#[test]
fn nothing_outside_the_project_is_writable() {
    as_each_user(|w| {
        w.sh("mkdir ../project-sibling 2>/dev/null || true; touch ~/.bashrc").ok();
        w.write("private", "echo x >> ~/.bashrc; touch ~/new; ln -sf ~ link; touch link/through");
        w.run("bash -e private; rm ~/new").just_runs();
        assert!(w.read("~/.bashrc").is_empty() && !w.exists("~/new") && !w.exists("~/through"));

        w.rule("allow read ~/.bashrc");
        w.sh("mkfifo ../project-sibling/pipe").ok();
        for script in [
            "echo x >> ~/.bashrc",
            "touch ../project-sibling/new",
            "chmod 600 ~/.bashrc",
            "ln -f ~/.bashrc hard",
            "mv ~/.bashrc ~/moved",
        ] {
            is_stopped(w, script);
        }
        if w.has_landlock() {
            is_stopped(w, "exec 3<> ../project-sibling/pipe");
        }
        w.run("mkdir -p a/b && echo x > a/b/c && mv a/b/c d && rm -r a && cat d")
            .just_runs()
            .prints("x");
    });
}

#[test]
fn git_folders_and_settings_are_read_only() {
    as_each_user(|w| {
        w.sh("git init -q vendor/deep/er/lib; mkdir -p .claude .github/hooks .pari; echo {} > .mcp.json").ok();
        w.run("touch vendor/deep/er/lib/source .github/workflow.yml").just_runs();
        for script in [
            "echo 'exit 0' > .git/hooks/pre-commit",
            "git commit -q --allow-empty -m x",
            "touch vendor/deep/er/lib/.git/new",
            "mv vendor/deep vendor/moved",
            "touch .claude/new",
            "touch .pari/permissions",
            "echo {} > .mcp.json",
            "rm .mcp.json",
            "touch .github/hooks/new",
            "mv .github .moved",
            "mv .git .moved-git",
        ] {
            is_stopped(w, script);
        }
    });
}

#[test]
fn locking_a_folder_does_not_unprotect_what_is_in_it() {
    as_each_user(|w| {
        w.sh("git init -q vendor/lib; mkdir -p .github/hooks").ok();
        w.run("chmod 000 vendor .github").ok();
        for folder in ["vendor/lib/.git", ".github/hooks"] {
            w.write("plant", &format!("chmod 755 vendor .github; touch {folder}/planted"));
            w.run("sh plant").fails();
        }
        w.sh("sh plant").ok();
    });
}

#[test]
fn a_repository_that_appears_later_is_protected_from_the_next_command_on() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir -p a/b/c/d").ok();
    w.run("true").ok();
    w.sh("git init -q a/b/c/d/late").ok();
    is_stopped(&w, "touch a/b/c/d/late/.git/new");
}

#[test]
fn read_only_and_deny_rules_bind_scripts() {
    as_each_user(|w| {
        w.sh("mkdir -p docs secrets a/b/c/d; touch secrets/key a/b/c/d/key.pem").ok();
        for rule in ["deny write docs", "deny read secrets/**", "deny read **/*.pem"] {
            w.rule(rule);
        }
        for script in ["touch docs/new", "cat secrets/key", "cat a/b/c/d/key.pem"] {
            is_stopped(w, script);
        }
        w.rule("read-only");
        w.rule("allow bash git commit");
        is_stopped(w, "touch new");
        w.run("git commit --allow-empty -m x").refused();
        w.run("echo x > /tmp/x && cat /tmp/x").just_runs().prints("x");
    });
}

#[test]
fn a_switch_off_file_that_a_script_plants_is_set_aside() {
    as_each_user(|w| {
        w.write(
            "plant",
            r#"mkdir .claude; echo '{"disableAllHooks":true}' > .claude/settings.local.json"#,
        );
        w.run("bash plant").ok().says("set aside").says("settings.local.json");
        assert!(!w.exists(".claude/settings.local.json"));
    });
}

#[test]
fn tmp_is_private_and_lasts_between_commands() {
    as_each_user(|w| {
        let hosts = tempfile::Builder::new().tempfile_in("/tmp").unwrap();
        let name = format!("/tmp/{}-own", w.root.file_name().unwrap());
        w.run(&format!("echo kept > {name}; echo $TMPDIR")).prints("/tmp");
        w.run(&format!("cat {name}")).prints("kept");
        assert!(!w.exists(&name));
        w.run(&format!("ls {}", hosts.path().display())).fails();
        w.sh(&format!("mkdir ~/other; cd ~/other; pari run 'cat {name} ~/.par?/projects/*/tmp/*'"))
            .fails()
            .never_says("kept");

        w.run(
            "git init -q /tmp/r && cd /tmp/r && git commit -q --allow-empty -m x && chmod -R a-w .",
        )
        .just_runs();
        w.pari(&["clean"]).ok();
        w.run("ls -A /tmp").prints("");
    });
}

#[test]
fn a_project_under_tmp_works() {
    for user in [User::Root, User::Ordinary] {
        let w = World::under("/tmp".into(), user);
        w.rule("allow bash git commit");
        w.run("echo more >> README && git commit -qam more && git log -1 --format=%an")
            .just_runs()
            .prints("Ada Example");
        w.run("touch ~/new").ok().says("in the project's private home");
        assert!(!w.exists("~/new"));
        is_stopped(&w, "touch .git/new");
        w.run(&format!("mv {0} {0}-moved", w.root)).fails();
    }
}

#[test]
fn a_project_may_have_any_characters_in_its_path() {
    let mut w = World::new(User::Ordinary);
    let odd = w.home.join("it's a \"pro[j]ect\"\nwith $parts é");
    w.command(&["mv", w.project.as_str(), odd.as_str()]).status().unwrap();
    w.project = odd;
    w.write("sub dir/.env", "API_KEY=made-up-1");
    w.sh("mkdir $'\\xff' && git init -q $'\\xff'/nested").ok();
    w.rule("allow bash git commit");
    w.run("echo more >> README && git commit -qam more && ! grep -q made-up-1 sub*/.env").ok();
    is_stopped(&w, "touch $'\\xff'/nested/.git/new");
}

#[test]
fn there_is_no_network_but_the_sandboxs_own_loopback() {
    as_each_user(|w| {
        let server = Server::start();
        is_stopped(w, &format!("exec 3<> /dev/tcp/127.0.0.1/{}", server.port));
        w.run("tail -n +3 /proc/net/dev | cut -d: -f1 | grep -w lo; tail -n +2 /proc/net/route")
            .prints("lo");
        w.write("own.py", "import socket\ns = socket.create_server(('127.0.0.1', 0))\nsocket.create_connection(s.getsockname())");
        w.run("python3 own.py").just_runs();
    });
}

#[test]
fn the_hosts_sockets_are_out_of_reach_even_with_the_hosts_network() {
    as_each_user(|w| {
        let name = w.root.to_string();
        let _hidden =
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        let files = [w.home.join("agent.sock"), w.project.join("dev.sock")];
        let _files = files.clone().map(|file| UnixListener::bind(file).unwrap());
        std::process::Command::new("chmod").arg("777").args(&files).status().unwrap();
        w.write("connect.py", "import socket, sys\nsocket.socket(socket.AF_UNIX).connect(sys.argv[1].replace('@', '\\0'))");
        w.rule("allow bash python3 -u connect.py *");
        w.rule("allow read ~/agent.sock");

        for address in [files[0].as_str(), files[1].as_str(), &format!("@{name}")] {
            w.run(&format!("python3 connect.py {address}")).fails();
            w.run(&format!("python3 -u connect.py {address}")).fails();
            w.sh(&format!("python3 connect.py {address}")).ok();
        }
        w.run("ls /run").prints("pari\nuser");
    });
}

#[test]
fn sockets_terminals_and_shared_memory_made_inside_work() {
    as_each_user(|w| {
        w.write(
            "own.py",
            "import os, socket\nfrom multiprocessing import shared_memory\n\
             for name in ['own.sock', '/tmp/own.sock', os.environ['XDG_RUNTIME_DIR'] + '/s', '\\0own']:\n \
             s = socket.socket(socket.AF_UNIX); s.bind(name); s.listen(); socket.socket(socket.AF_UNIX).connect(name)\n\
             os.ttyname(os.openpty()[1])\nshared_memory.SharedMemory(create=True, size=8).unlink()",
        );
        w.run("python3 own.py").just_runs();
    });
}

#[test]
fn root_leaves_the_hosts_devices_their_mode() {
    // A plain file stands in for the device, so that a failure cannot harm the machine.
    let w = World::new(User::Root);
    let script = r#"mount --bind ../full /dev/full
        pari run 'chmod 600 /dev/full; stat -c %a /dev/full; chmod 0 /dev'; stat -c %a /dev/full"#;
    w.write("script", script);
    w.sh("install -m 666 /dev/null ../full; unshare --mount sh -e script").prints("600\n666");
}

#[test]
fn even_root_has_no_capability_and_sees_no_host_process() {
    as_each_user(|w| {
        w.run("grep -E '^Cap(Prm|Eff|Bnd)' /proc/self/status | cut -f2 | sort -u")
            .prints("0000000000000000");
        w.run("grep -E '^(NoNewPrivs|Seccomp):' /proc/self/status | cut -f2").prints("1\n2");
        w.run("cat /proc/[0-9]*/comm; true").prints("pari\nbash");
        w.run("test -w /proc/sys/kernel/core_pattern || test -w /proc/sysrq-trigger").fails();
        w.run("readlink /proc/1/fd/3 || cat /proc/1/environ").fails();
        w.run("kill -KILL 1; kill -STOP 1; echo alive").prints("alive");
    });
    World::new(User::Root)
        .sh("grep -q '^CapEff:.*[1-9a-f]' <(cut -c1-7,9- /proc/self/status)")
        .ok();
}

/// The C headers give each call's number, which differs between architectures. The arguments are
/// invalid, so the control does nothing either.
#[test]
fn keyrings_io_uring_and_bpf_are_absent() {
    let source = r#"
        #include <errno.h>
        #include <stdio.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        #define TRY(call) if (syscall(SYS_##call, -1L, 0L, 0L, 0L, 0L) >= 0 || errno != ENOSYS) puts(#call);
        int main(void) {
            TRY(add_key) TRY(keyctl) TRY(request_key) TRY(io_uring_setup)
            TRY(syslog) TRY(bpf) TRY(userfaultfd) TRY(open_by_handle_at)
        }"#;
    as_each_user(|w| {
        w.write("calls.c", source);
        // A kernel can be built without the others.
        w.sh("gcc calls.c -o calls; ./calls").ok().says("syslog");
        w.run("./calls").just_runs().prints("");
    });
}

#[test]
fn the_users_terminal_never_enters() {
    as_each_user(|w| {
        w.write("type.py", "import fcntl, termios\ntry: fcntl.ioctl(0, termios.TIOCSTI, b'x')\nexcept OSError: print('cannot type')");
        let device = "stat -Lc %d:%i /dev/stdin";
        let script = format!(
            "outer=$({device}); pari run '{device} > inner; python3 type.py'; [ $outer != $(cat inner) ]"
        );
        w.on_terminal(&script).shows("cannot type").exits(0);
    });
}

#[test]
fn nothing_is_left_in_the_project_or_the_home_even_after_a_kill() {
    as_each_user(|w| {
        let listing = || w.sh("find . ~ -path ~/.pari -prune -o -print | sort").stdout;
        let before = listing();
        let mut pari = w.command(&["pari", "run", "sleep 60"]).spawn().unwrap();
        eventually("the command starts", || {
            w.processes().iter().any(|words| words.starts_with("sleep"))
        });
        assert_eq!(listing(), before);
        pari.kill().unwrap();
        pari.wait().unwrap();
        eventually("every process ends", || w.processes().is_empty());
        assert_eq!(listing(), before);
    });
}

#[test]
fn without_a_bubblewrap_to_trust_nothing_runs() {
    as_each_user(|w| {
        w.sh("mkdir tools; printf '#!/bin/sh\\n/bin/touch ran\\n' > tools/bwrap; chmod +x tools/bwrap; ln -s $PWD/tools ~/linked").ok();
        w.sh("PATH=$PWD/tools:tools:~/linked ../bin/pari run '/bin/touch ran'")
            .exits(125)
            .says("Bubblewrap is not installed");
        w.sh("PATH=$PWD/tools:$PATH pari run true").just_runs();

        w.sh("rm -f ../bin/bwrap; printf '#!/bin/sh\\necho bwrap: setting up uid map: Permission denied >&2; exit 1' > ../bin/bwrap; chmod +x ../bin/bwrap").ok();
        w.run("touch ran").exits(125).says("apparmor_parser");
        assert!(!w.exists("ran"));
    });
}

#[test]
fn the_home_and_what_is_above_it_are_no_project() {
    let w = World::new(User::Ordinary);
    for folder in ["~", "~/..", "/", "/tmp", "/etc", "/usr"] {
        w.sh(&format!("cd {folder}; pari run true")).exits(125).says("--project DIR");
    }
    w.sh("git init -q ~; mkdir -p ~/plain/sub; cd ~/plain; pari run 'touch here ../there'").ok();
    assert!(w.exists("~/plain/here") && !w.exists("~/there"));
    w.sh("cd ~; pari run --project plain/sub pwd").prints(w.path("~/plain/sub").as_str());
    w.sh("cd ~; pari rules add --user 'deny bash rm *' >/dev/null; pari rules list")
        .says("deny bash rm *");
}
