//! What a git write may leave in a git folder.

use std::collections::BTreeSet;
use std::path::Path;

use pari_git::{Link, Repository, host_view, read_file};
use rustix::fs::FileType;

use crate::change::{Change, Offence};
use crate::git_keys;
use crate::report::Why;
use crate::snapshot::{Body, Folder, Role, Scanner};

/// The parts of a git folder that hold no other git folder.
const OWN_FOLDERS: &[&str] = &[
    "annex",
    "branches",
    "hooks",
    "info",
    "lfs",
    "logs",
    "objects",
    "rebase-apply",
    "rebase-merge",
    "refs",
    "reftable",
    "rr-cache",
    "svn",
];

const FILES: &[(&str, Role)] = &[
    ("commondir", Role::CommonDir),
    ("config", Role::GitConfig),
    ("config.worktree", Role::GitConfig),
];

pub(crate) fn scan(scanner: &mut Scanner<'_>, git_dir: &Folder) {
    scan_own(scanner, git_dir);
    for name in ["modules", "worktrees"] {
        if let Some(folder) = scanner.visit(git_dir, name, Role::Passage) {
            scan_nested(scanner, &folder, false);
        }
    }
}

fn scan_own(scanner: &mut Scanner<'_>, git_dir: &Folder) {
    for &(name, role) in FILES {
        scanner.visit(git_dir, name, role);
    }
    scanner.tree(git_dir, "hooks".as_ref(), Role::Hook, |name| !name.ends_with(b".sample"));
    if let Some(rebase) = scanner.visit(git_dir, "rebase-merge", Role::Passage) {
        scanner.visit(&rebase, "git-rebase-todo", Role::RebaseTodo);
    }
}

/// A submodule may have any name, with slashes, so any folder here may be, or lead to, a git folder.
fn scan_nested(scanner: &mut Scanner<'_>, folder: &Folder, is_git_dir: bool) {
    for (name, kind) in scanner.list_all(folder) {
        let mut own = OWN_FOLDERS.iter().chain(FILES.iter().map(|(name, _)| name));
        if kind == FileType::RegularFile || (is_git_dir && own.any(|own| name == *own)) {
            continue;
        }
        if let Some(inner) = scanner.visit(folder, name, Role::Passage) {
            let is_git_dir = inner.has("HEAD");
            if is_git_dir {
                scan_own(scanner, &inner);
            }
            scan_nested(scanner, &inner, is_git_dir);
        }
    }
}

pub(crate) fn judge(change: &Change<'_>) -> Option<Offence> {
    let new = change.new;
    let purposes = &change.permit.purposes;
    let why = match (new.role, &new.body) {
        (Role::Hook, _) if purposes.iter().any(|purpose| purpose.hooks) => return None,
        (Role::Hook, _) if is_from_template(change) => return None,
        (Role::Pointer, _) if is_sound_pointer(change) => return None,
        (Role::Pointer, _) => Why::Redirects,
        (Role::Hook | Role::Passage, Body::Folder) => return None,
        (Role::Hook, Body::File { content, .. }) if is_lfs_hook(change.path, content) => {
            return None;
        }
        (Role::Hook, _) => Why::Hook,
        (_, Body::Nothing) => Why::Redirects,
        (Role::Passage, Body::File { .. }) => return None,
        (Role::GitConfig, Body::File { content, .. }) => return git_keys::judge(change, content),
        (Role::RebaseTodo, Body::File { content, .. }) => return judge_todo(change, content),
        (Role::CommonDir, Body::File { content, .. }) => {
            let list = change.root.as_std_path().join(change.path);
            let is_listed = list.ancestors().nth(2).is_some_and(|list| list.ends_with("worktrees"));
            if is_listed && content.trim_ascii_end() == b"../.." {
                return None;
            }
            Why::Redirects
        }
        _ => Why::Unreadable,
    };
    Some(why.into())
}

/// A new `.git` folder is a new repository. A pointer has to lead to a watched one, and be returned.
fn is_sound_pointer(change: &Change<'_>) -> bool {
    if change.new.is_plain_folder() {
        return change.old.is_none();
    }
    Repository::at(change.root, &host_view).is_some_and(|found| {
        let is_watched = |git_dir| {
            found.common_dir.strip_prefix(git_dir).is_ok_and(|rest| {
                rest == "" || rest.starts_with("modules") || rest.starts_with("worktrees")
            })
        };
        change.new.link.is_none()
            && matches!(found.link, Link::WorkTree | Link::Submodule)
            && change.permit.git_dirs.iter().any(is_watched)
    })
}

fn is_from_template(change: &Change<'_>) -> bool {
    let name = change.path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let templates = change.permit.purposes.iter().filter_map(|purpose| purpose.template.as_ref());
    templates.map(|template| template.join("hooks").join(name)).any(|hook| match &change.new.link {
        Some(link) => hook.read_link().is_ok_and(|target| target == link.target),
        None => read_file(&hook).is_ok_and(|content| Some(&content[..]) == change.new.content()),
    })
}

/// git-lfs installs its hooks during any command. Their message differs between its versions.
pub(crate) fn is_lfs_hook(path: &Path, content: &[u8]) -> bool {
    let text = String::from_utf8_lossy(content);
    let name = path.file_name().unwrap_or_default().display();
    let arguments = (text.strip_prefix("#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { "))
        .and_then(|rest| rest.strip_suffix(&format!("; exit 2; }}\ngit lfs {name} \"$@\"\n")))
        .and_then(|rest| rest.strip_prefix("echo >&2 ").or(rest.strip_prefix("printf >&2 ")));
    arguments.is_some_and(|arguments| {
        arguments.starts_with("\"\\n")
            && arguments.matches('"').count() % 2 == 0
            && arguments.split('"').step_by(2).all(|between| between.trim_matches(' ').is_empty())
            && !arguments.replace("\\n", "").contains(['$', '`', '\\', '\n', '\0'])
    })
}

fn judge_todo(change: &Change<'_>, content: &[u8]) -> Option<Offence> {
    let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n');
    let known: BTreeSet<&[u8]> = lines(change.old_content()).map(<[u8]>::trim_ascii).collect();
    let is_named = |command: &[u8]| {
        let mut named = change.permit.purposes.iter().flat_map(|it| &it.rebase_commands);
        named.any(|it| it.as_bytes().trim_ascii() == command)
    };
    let is_planted = |line: &&[u8]| {
        pari_git::exec_command(line).is_some_and(|command| !is_named(command))
            && !known.contains(line.trim_ascii())
    };
    let mended: Vec<u8> =
        lines(content).filter(|line| !is_planted(line)).flatten().copied().collect();
    if mended == content {
        return None;
    }
    Some(Offence { why: Why::RebaseExec, mended: Some(mended) })
}
