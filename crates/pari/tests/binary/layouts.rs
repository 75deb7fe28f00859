//! Machines that keep things in other places, each built in a mount namespace of its own.

use crate::world::{Outcome, SECRET, User, World};

/// Runs a script, outside any sandbox, where `/run` and `../drive` are empty file systems.
fn on_own_machine(w: &World, script: &str) -> Outcome {
    let mounts = "mkdir -p ../drive; mount -t tmpfs none /run; mount -t tmpfs none ../drive";
    w.write("../machine", &format!("{mounts}\n{script}"));
    w.sh("unshare --map-root-user --mount bash -e ../machine")
}

#[test]
fn the_resolvers_settings_are_found_wherever_their_link_leads() {
    let w = World::new(User::Ordinary);
    for folder in ["/run/systemd/resolve", "$PWD/../drive/wsl"] {
        let script = format!(
            "mkdir -p {folder}; echo 'search example.test' > {folder}/stub; touch /run/other
             mkdir ../drive/etc; cp -dR /etc/{{passwd,group,ld.so.cache}} ../drive/etc
             ln -s {folder}/stub ../drive/etc/resolv.conf; mount -n --bind ../drive/etc /etc
             pari run --profile workspace 'cat /etc/resolv.conf; test ! -e /run/other'"
        );
        on_own_machine(&w, &script).just_runs().prints("search example.test");
    }
}

#[test]
fn programs_are_found_on_a_path_under_run() {
    let script = r#"store=$(realpath ../drive); mkdir -p $store/sw/bin /run/wrappers/real
        ln -s $store /run/current-system; ln -s real /run/wrappers/bin; touch /run/other
        for name in bash bwrap git pari; do ln -s $(command -v $name) $store/sw/bin; done
        echo 'echo wrapped' > /run/wrappers/bin/wrapper; chmod +x /run/wrappers/bin/wrapper
        PATH=/run/wrappers/bin:/run/current-system/sw/bin
        pari run --allow-shell-command 'git tag' 'wrapper; git tag v1 && git tag; [ ! -e /run/other ]'"#;
    on_own_machine(&World::new(User::Ordinary), script).just_runs().prints("wrapped\nv1");
}

#[test]
fn a_credential_folder_on_another_file_system_is_hidden_there_too() {
    let w = World::new(User::Ordinary);
    w.write("probe", "cat ~/.aws/credentials ../drive/aws/credentials ../drive/notes");
    let script = "mv ~/.aws ../drive/aws; ln -s $(realpath ../drive/aws) ~/.aws
        ln -s /run/unplugged/azure ~/.azure; echo harmless > ../drive/notes
        sh probe > ../outside; pari run 'sh probe'";
    on_own_machine(&w, script).fails().prints("harmless").keeps_the_secret();
    assert_eq!(w.read("../outside").matches(SECRET).count(), 2);
}

#[test]
fn a_container_without_an_init_does_not_fill_with_zombies() {
    let w = World::new(User::Ordinary);
    w.rule("allow bash git tag");
    // This first process waits for its own child alone, so an orphan stays for good.
    w.write(
        "../first.py",
        "import os, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
others = [name for name in os.listdir('/proc') if name.isdigit()]
print(sum(') Z ' in open(f'/proc/{name}/stat').read() for name in others))",
    );
    let left = |command| {
        w.sh(&format!(
            "unshare --map-root-user --pid --fork --mount-proc python3 ../first.py {command}"
        ))
    };
    left("python3 -c 'import os; os.fork() and os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)'")
        .prints("1");
    left("pari run true").just_runs().prints("0");
    left("pari run 'sleep 600 & git tag v1'").just_runs().prints("0");
    // Each of these runs has to replace the sandbox that the last one left.
    let replacing = left("sh -c 'for n in $(seq 12); do nice -n $n pari run true; done'").ok();
    assert!(replacing.stdout.trim().parse::<u8>().unwrap() <= 2, "{}", replacing.stdout);
}

#[test]
fn a_large_repository_works_from_a_subfolder() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir -p packages/app secrets; cd secrets; seq 5000 | xargs touch; echo key > 1").ok();
    w.rule("deny read secrets/**");
    // Only the project's own settings are protected, not a dependency's of the same name.
    let script = "mkdir -p node_modules/x/.claude; echo {} > node_modules/x/.claude/settings.json
        git rev-parse --show-prefix; ls -A; cat ../../secrets/1";
    w.write("../job", script);
    w.sh("cd packages/app; pari run 'sh ../../../job'")
        .fails()
        .prints("packages/app/\nnode_modules");
    assert!(w.exists("packages/app/node_modules/x/.claude/settings.json"));
}
