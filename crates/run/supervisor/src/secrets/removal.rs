//! Which of the redacted files a sandbox's command may remove.

use std::path::{Path, PathBuf};

use pari_grant::{Grant, Place};
use pari_paths::{ProjectScan, lossy};
use pari_project::Context;
use pari_sandbox::SandboxSpec;

/// Allows the removals that the command was granted, and lets project code wipe a build's output.
/// `program` is the host's file that it runs, if that is a program that pari knows.
pub(super) fn allow_removals(
    spec: &mut SandboxSpec,
    context: &Context,
    scan: &ProjectScan,
    program: Option<&Path>,
) {
    let opens_no_file = program.is_some_and(|it| it.ends_with("rm") || it.ends_with("unlink"));
    for grant in &spec.grants {
        let Grant::Remove(file) = grant else { continue };
        let file = PathBuf::from(file.as_path());
        if opens_no_file {
            // Without the mount the kernel does the work, even where seccomp has no listener to give.
            spec.regions.uncover(&file);
        } else {
            spec.regions.removable.push(file);
        }
    }
    // Nobody is asked about a build's output, so undo has to be able to bring it back.
    if program.is_some() || !context.loaded.undo.enabled {
        return;
    }
    let limits = context.policy.limits();
    for file in scan.build_outputs() {
        let mut denied = limits.unwritable.iter().chain(&limits.unreadable);
        if context.paths.place(file) == Place::Project
            && !denied.any(|pattern| pattern.covers(&lossy(file.into())))
        {
            spec.regions.removable.push(file.into());
        }
    }
}
