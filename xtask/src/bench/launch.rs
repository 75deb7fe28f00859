//! What `pari launch` adds to an agent's start, and to each of its commands.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use anyhow::Result;

use super::cases::{Case, plain, quick};
use super::scene::{Project, Scene};

/// A client that runs as many commands as its argument says, each through the hook.
const STAND_IN: &str = r#"#!/bin/bash
event='{"session_id": "s", "cwd": "'$PWD'", "tool_name": "Bash", "tool_input": {"command": "true"}}'
for ((left = $1; left > 0; left--)); do
    [[ $(pari hook claude <<< "$event") =~ --ticket\ ([0-9a-f]+) ]] || exit
    pari run --ticket "${BASH_REMATCH[1]}" -- true || exit
done
"#;

pub fn cases() -> Vec<Case> {
    let small = |words| plain(Project::Small, words);
    vec![
        Case {
            less: vec![small("claude 0")],
            prepare: install,
            ..quick("launch: added to a client's start", 5.0, small("pari launch claude 0"))
        },
        Case {
            base: small("claude 20"),
            less: vec![small("pari launch claude 0")],
            rounds: 11,
            prepare: install,
            ..quick("launch: 20 commands, against the hook", 1.0, small("pari launch claude 20"))
        },
    ]
}

fn install(scene: &Scene) -> Result<()> {
    let client = scene.path("bin/claude");
    fs::write(&client, STAND_IN)?;
    Ok(fs::set_permissions(client, PermissionsExt::from_mode(0o755))?)
}
