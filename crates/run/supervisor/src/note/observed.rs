//! From the failures that a sandbox's PID 1 has confirmed to what is worth a note.

use std::path::{Path, PathBuf};

use pari_grant::{HostPattern, PathPattern, Place, Port};
use pari_init::message::{Observations, Unrouted};
use pari_init::{PortState, port_state};
use pari_paths::{REPOSITORY_FOLDERS, Regions, has_generic_name, lossy};
use pari_policy::Facts;
use pari_project::Context;
use pari_sandbox::Network;

use super::blocked::Blocked;
use super::missing::{Missed, why_missed};
use super::report::Report;

/// Notes what a command tried in vain. `is_checkout` says that it is a git that updates tracked files.
pub(crate) fn note_blocked(
    context: &Context,
    seen: &Observations,
    is_checkout: bool,
    report: &Report,
) {
    for path in &seen.writes {
        if let Some(blocked) = blocked_write(context, path.as_ref(), is_checkout) {
            report.block(blocked);
        }
    }
    for path in &seen.hints {
        if let Some(blocked) = blocked_open(context, path.as_ref(), is_checkout) {
            report.block(blocked);
        }
    }
    for path in &seen.missing {
        match why_missed(context, path.as_ref()) {
            Some(Missed::Credential(entry)) => {
                report.block(Blocked::Credential(rule_path(context, &entry)))
            }
            Some(Missed::Unseen(path)) => report.block(Blocked::Missing(rule_path(context, &path))),
            Some(Missed::Unmade(path)) => {
                if let Some(blocked) = blocked_write(context, &path, false) {
                    report.block(blocked);
                }
            }
            None => {}
        }
    }
    for path in &seen.pinned {
        // A protected file is a mount point too, so replacing or removing it fails as a move does.
        let blocked = match context.paths.place(path.as_ref()) {
            Place::Outside => None,
            _ => blocked_write(context, path.as_ref(), is_checkout),
        };
        report.block(blocked.unwrap_or_else(|| Blocked::Move(rule_path(context, path.as_ref()))));
    }
    for path in &seen.unstored {
        report.block(Blocked::Unstored(rule_path(context, path.as_ref())));
    }
    match seen.unrouted {
        Some(Unrouted::Lookup) => report.block(Blocked::Lookup),
        Some(Unrouted::Connection(address)) => report.block(Blocked::Direct(address)),
        None => {}
    }
    if seen.disk_is_full {
        report.block(Blocked::DiskFull);
    }
    for port in seen.closed_ports.iter().filter_map(|&port| Port::new(port)) {
        if port_state(port.get()) == PortState::Served {
            report.block(Blocked::Host(HostPattern::localhost(Some(port))));
        }
    }
}

/// Notes the ports that a granted command tried in vain although the `base` sandbox has a server
/// there, and removes them from `seen`.
pub(crate) fn note_missed_servers(
    seen: &mut Observations,
    base: Option<&Network>,
    has_host_network: bool,
    report: &Report,
) {
    if seen.closed_ports.is_empty() {
        return;
    }
    for port in base.map(Network::servers).unwrap_or_default() {
        if seen.closed_ports.remove(&port.get()) {
            report.block(if has_host_network {
                Blocked::Unpublished(port)
            } else {
                Blocked::Late(port)
            });
        }
    }
    if has_host_network {
        // The host's ports were open to it, so the sandbox blocked none of them.
        seen.closed_ports.clear();
    }
}

/// Notes the tracked files that stay hidden although the sandbox is for git.
pub(crate) fn note_hidden_tracked_files(context: &Context, files: &[PathBuf], report: &Report) {
    for file in files {
        report.block(Blocked::Unseen(rule_path(context, file)));
    }
}

/// Notes the files such as `config.ts` that a `git add` of many would take if they were not redacted.
pub(crate) fn note_left_out_files(context: &Context, regions: &Regions, report: &Report) {
    for file in &regions.redacted {
        if file.file_name().is_some_and(has_generic_name)
            && file.starts_with(context.project.root())
            && !regions.unseen.contains(file)
            && !context.paths.is_ignored(file)
        {
            report.block(Blocked::LeftOut(rule_path(context, file)));
        }
    }
}

/// Keeps git's complaint about a folder that pari has since removed from earning a note.
pub(crate) fn note_removed_folder(context: &Context, folder: &Path, report: &Report) {
    report.withdraw(Blocked::Create(rule_path(context, folder)));
}

/// The note for a hidden path. There is none where no rule could open it.
fn blocked_open(context: &Context, path: &Path, is_checkout: bool) -> Option<Blocked> {
    let denied = &context.policy.limits().unreadable;
    if denied.iter().any(|denied| denied.covers(&lossy(path.into()))) {
        return blocked_write(context, path, true).filter(|_| is_checkout);
    }
    match context.paths.place(path) {
        Place::Credential(whole) => Some(Blocked::Credential(rule_path(context, whole.as_ref()))),
        Place::State => None,
        // The work tree around the project has files with secrets too.
        Place::Outside if !path.file_name().is_some_and(pari_paths::may_hold_secrets) => None,
        _ => Some(Blocked::Hidden(rule_path(context, path))),
    }
}

fn blocked_write(context: &Context, path: &Path, is_checkout: bool) -> Option<Blocked> {
    let (real, place) = context.paths.locate(path);
    let limits = context.policy.limits();
    let mut denied = limits.unwritable.iter().chain(&limits.unreadable);
    let is_ruled = denied.any(|denied| denied.covers(&lossy(real.clone())));
    match place {
        Place::Project | Place::Git | Place::Settings if limits.read_only => {
            Some(Blocked::RuledWrite(rule_path(context, &real)))
        }
        _ if (is_ruled || place == Place::Settings) && is_checkout => {
            Some(Blocked::Stale(rule_path(context, &real)))
        }
        _ if is_ruled => Some(Blocked::RuledWrite(rule_path(context, &real))),
        Place::Git
            if real.ends_with("config") && context.project.root().join(".husky").is_dir() =>
        {
            Some(Blocked::Husky)
        }
        Place::Git => Some(Blocked::GitWrite(repository_folder(&real))),
        Place::Settings => Some(Blocked::Settings(rule_path(context, &real))),
        Place::Outside if is_shared_folder(context, &real) => {
            Some(Blocked::SharedFolder(rule_path(context, &real)))
        }
        Place::Outside => {
            let path = worth_granting(context, &real);
            let blocked = if path.exists() { Blocked::Write } else { Blocked::Create };
            Some(blocked(rule_path(context, path)))
        }
        Place::Project if context.is_redacted(&lossy(real.clone())) => {
            Some(Blocked::Redacted(rule_path(context, &real)))
        }
        Place::Credential(_) => Some(Blocked::CredentialWrite(rule_path(context, &real))),
        Place::Project | Place::Scratch | Place::State => None,
    }
}

/// The name of the repository's folder that holds `real`. git's may be called anything.
fn repository_folder(real: &Path) -> &'static str {
    let innermost =
        real.iter().rev().find_map(|name| REPOSITORY_FOLDERS.iter().find(|it| name == **it));
    innermost.unwrap_or(&".git")
}

/// The nearest folder that exists, since a file is mostly replaced through its folder. But no
/// note should lead anyone to open a folder that many programs share, or all projects.
fn worth_granting<'a>(context: &Context, real: &'a Path) -> &'a Path {
    // A package manager writes all over the workspace that the project is a part of.
    let top = context.project.repository.as_ref().and_then(|it| it.work_tree.as_ref());
    if let Some(top) = real.ancestors().find(|folder| top.is_some_and(|top| top == folder))
        && !is_shared_folder(context, top)
    {
        return top;
    }
    let is_shared = |folder: &&Path| {
        context.project.root().starts_with(folder)
            || folder.parent() == Some(Path::new("/"))
            || is_shared_folder(context, folder)
    };
    let narrow = || real.ancestors().take_while(|folder| !is_shared(folder));
    narrow().find(|folder| folder.is_dir()).or(narrow().last()).unwrap_or(real)
}

fn is_shared_folder(context: &Context, folder: &Path) -> bool {
    let roots = &context.project.roots;
    roots.is_shared_folder(folder)
        || [".local/bin", "bin"].iter().any(|it| roots.home.join(it) == folder)
}

/// A path as a rule would name it.
fn rule_path(context: &Context, real: &Path) -> PathPattern {
    let roots = &context.project.roots;
    let in_project = real.strip_prefix(&roots.project).map(Path::to_owned);
    let in_home = |_| real.strip_prefix(&roots.home).map(|rest| Path::new("~").join(rest));
    lossy(in_project.or_else(in_home).unwrap_or_else(|_| real.into())).into()
}
