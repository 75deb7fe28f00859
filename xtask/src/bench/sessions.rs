//! What a session's command costs in a project with very many mounts, and what relaying costs.

use super::cases::{Case, Work, quick, with_line};
use super::scene::{Project, Scene};

const WORK_TREES: &str = "test -d .worktrees || for n in $(seq 300); do \
                          git worktree add -q --detach .worktrees/$n; done";

const ENV_FILES: &str = "test -d app1 || for n in $(seq 1500); do \
                         mkdir app$n; echo API_KEY=made-up-$n > app$n/.env; done";

const GIGABYTE: &str = "head -c 1000000000 /dev/zero";

pub fn cases() -> Vec<Case> {
    let in_session = |project| with_line(project, "pari run --session s", "true");
    let joined =
        |line: &str| -> Work { with_line(Project::Small, "sh -c", &format!("{line} 2>&1")) };
    vec![
        Case {
            prepare: |scene: &Scene| fill(scene, Project::WorkTrees, WORK_TREES),
            ..quick("sessions: a command, 300 work trees", 3.0, in_session(Project::WorkTrees))
        },
        Case {
            prepare: |scene: &Scene| fill(scene, Project::EnvFiles, ENV_FILES),
            ..quick("sessions: a command, 1,500 .env files", 3.0, in_session(Project::EnvFiles))
        },
        Case {
            base: joined(GIGABYTE),
            rounds: 21,
            ..quick(
                "1 GB through 2>&1, against no sandbox",
                None,
                joined(&format!("pari run {GIGABYTE:?}")),
            )
        },
    ]
}

fn fill(scene: &Scene, project: Project, script: &str) -> anyhow::Result<()> {
    project.preparation()(scene)?;
    scene.run(project, script)
}
