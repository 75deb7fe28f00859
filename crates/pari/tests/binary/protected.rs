//! What the host runs without the user meaning to is protected at any depth.

use std::process::Stdio;

use crate::world::{Outcome, as_each_user, eventually};

#[test]
fn a_protected_file_stays_read_only_for_a_running_command_when_the_host_saves_it() {
    as_each_user(|w| {
        w.write(".mcp.json", "{}");
        w.sh("git add .mcp.json; git commit -qm servers").ok();
        w.write(
            "script",
            "touch up; until rm go 2>/dev/null; do sleep 0.01; done; echo >> .mcp.json",
        );
        for save in
            ["sed -i 's/{/{ /' .mcp.json", "rm .mcp.json; sleep 0.1; git checkout .mcp.json"]
        {
            let mut pari = w.command(&["pari", "run", "sh script"]);
            let pari = pari.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            eventually("the command starts", || std::fs::remove_file(w.path("up")).is_ok());
            w.sh(save).ok();
            w.write("go", "");
            Outcome::new(save.into(), pari.wait_with_output().unwrap()).fails().says("Read-only");
        }
        w.sh("touch go; sh script").ok();
    });
}
