//! What an earlier release stored still opens: rules, settings, trust, the log, a project's folders
//! and the clients' set-ups.

use crate::world::{Outcome, User, World};

const ARCHIVE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/format-1/state.tar.gz");

/// Stored names hold a hash of the project's path, so the state has to be where it was written. A
/// mount namespace gives each script that place to itself.
const AT_ITS_PATH: &str = r#"
exec 3<../state 4<../bin
mount -t tmpfs tmpfs /var/tmp
mkdir -p /var/tmp/pari-v1
mount --no-canonicalize --bind /proc/self/fd/3 /var/tmp/pari-v1
mount --no-canonicalize --bind /proc/self/fd/4 /var/tmp/pari-v1/bin
exec 3<&- 4<&-
export HOME=/var/tmp/pari-v1/home PATH=/var/tmp/pari-v1/bin:/usr/bin:/bin
cd /var/tmp/pari-v1/project
eval "$0"
"#;

struct Stored(World);

impl Stored {
    fn new() -> Self {
        let w = World::new(User::Root);
        w.sh(&format!("mkdir -p ../state/bin; tar -xpf '{ARCHIVE}' --no-same-owner -C ../state"))
            .ok();
        Self(w)
    }

    /// The PID namespace ends the sessions and the monitor with the script.
    fn sh(&self, script: &str) -> Outcome {
        let words = [
            "unshare",
            "--mount",
            "--pid",
            "--fork",
            "--mount-proc",
            "bash",
            "-ec",
            AT_ITS_PATH,
            script,
        ];
        self.0.sh(&pari_bash::join(&words))
    }
}

#[test]
fn rules_settings_trust_the_log_and_tmp_of_format_1_open_whole() {
    let stored = Stored::new();
    stored.sh("pari log").ok().says("git commit --allow-empty -qm two").says("git push");
    stored
        .sh("pari rules list")
        .ok()
        .says("allow bash npm test * -> net localhost:5432, read .env");
    stored.sh("pari check 'rm -rf x'").exits(11).says("deny bash rm -rf *");
    stored.sh("pari run 'git tag v1'").refused().says("approval is `never`");
    stored
        .sh("pari run 'cat /tmp/note; git commit --allow-empty -qm three'")
        .just_runs()
        .prints("kept");
    stored.sh("pari server docs").just_runs().prints("served");
}

#[test]
fn the_clients_set_ups_of_format_1_still_work_and_are_removed_whole() {
    let stored = Stored::new();
    let event = r#"{"session_id":"s","cwd":"/var/tmp/pari-v1/project","hook_event_name":"BeforeTool",
        "tool_name":"run_shell_command","tool_input":{"command":"ls"}}"#;
    stored.sh(&format!("pari hook gemini <<<'{event}'")).ok().says("pari run --ticket");

    let mentions = "grep -rl pari-v1/bin/pari ~/.claude* ~/.codex ~/.gemini ~/.config | wc -l";
    stored.sh(mentions).prints("7");
    stored.sh("for client in claude codex gemini opencode; do pari setup $client --remove --yes; done").ok();
    stored.sh(mentions).prints("0");
}
