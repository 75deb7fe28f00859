//! Which of git's settings a write may change without having named them.
//!
//! The harmless ones are listed, since each release of git adds more that run a program.

use std::collections::BTreeMap;

use camino::Utf8Path;
use pari_git::{RemoteUrl, Setting, Settings, differences, rewrite};
use pari_grant::normalize;

use crate::Why;
use crate::subject::{Change, Offence};

/// Sections in which no setting names a program or a file of settings.
const SECTIONS: &[&str] = &[
    "advice",
    "am",
    "apply",
    "author",
    "blame",
    "branch",
    "checkout",
    "clean",
    "color",
    "column",
    "commit",
    "committer",
    "extensions",
    "feature",
    "fetch",
    "gitflow",
    "grep",
    "i18n",
    "index",
    "log",
    "maintenance",
    "notes",
    "pack",
    "pull",
    "push",
    "remotes",
    "rerere",
    "sparse",
    "stash",
    "status",
    "tag",
    "user",
    "worktree",
];

/// The harmless names in other sections, with or without a subsection.
const NAMES: &[(&str, &[&str])] = &[
    (
        "core",
        &[
            "abbrev",
            "autocrlf",
            "bare",
            "commitgraph",
            "compression",
            "eol",
            "filemode",
            "ignorecase",
            "logallrefupdates",
            "longpaths",
            "multipackindex",
            "precomposeunicode",
            "preloadindex",
            "quotepath",
            "repositoryformatversion",
            "safecrlf",
            "sharedrepository",
            "sparsecheckout",
            "sparsecheckoutcone",
            "splitindex",
            "symlinks",
            "untrackedcache",
            "whitespace",
        ],
    ),
    ("diff", &["algorithm", "colormoved", "context", "renamelimit", "renames", "submodule"]),
    ("gc", &["auto", "autodetach", "autopacklimit", "pruneexpire", "writecommitgraph"]),
    ("gpg", &["format"]),
    ("http", &["lowspeedlimit", "lowspeedtime", "postbuffer", "version"]),
    ("init", &["defaultbranch"]),
    ("lfs", &["access", "fetchexclude", "fetchinclude", "locksverify", "repositoryformatversion"]),
    ("merge", &["autostash", "conflictstyle", "ff", "log", "renamelimit", "renames"]),
    ("rebase", &["autosquash", "autostash", "updaterefs"]),
    ("receive", &["denynonfastforwards"]),
    (
        "remote",
        &[
            "fetch",
            "followremotehead",
            "gh-resolved",
            "mirror",
            "partialclonefilter",
            "promisor",
            "prune",
            "prunetags",
            "push",
            "pushdefault",
            "skipfetchall",
            "tagopt",
        ],
    ),
    ("submodule", &["active", "branch", "fetchrecursesubmodules", "ignore", "recurse", "shallow"]),
];

/// What `git lfs install` writes.
const LFS_FILTERS: &[&str] = &[
    "git-lfs clean -- %f",
    "git-lfs filter-process",
    "git-lfs filter-process --skip",
    "git-lfs smudge -- %f",
    "git-lfs smudge --skip -- %f",
];

/// Subcommands that an alias may stand for: none of their options names a program.
const PLAIN_COMMANDS: &[&str] =
    &["add", "branch", "checkout", "commit", "diff", "log", "restore", "show", "status", "switch"];

/// Puts back the old values of the keys that changed and are not harmless. A key may be removed.
pub(crate) fn judge(change: &Change<'_>, content: &[u8]) -> Option<Offence> {
    let Ok(new) = Settings::new(content).collect::<Result<Vec<_>, _>>() else {
        return Some(Why::Unreadable.into());
    };
    let old: Vec<_> = Settings::new(change.old_content()).map_while(Result::ok).collect();
    let mut reverted = BTreeMap::new();
    for (key, [before, now]) in differences(&old, &new) {
        if !now.iter().all(|setting| may_stay(setting, change)) {
            let lines: Vec<_> = before.iter().map(|setting| setting.assignment()).collect();
            reverted.insert(key, lines.join("\n\t"));
        }
    }
    let mut keys = Vec::new();
    // The old values take the place of the key's first line, and its other lines go.
    let mended = rewrite(content, &new, |setting| {
        let lines = std::mem::take(reverted.get_mut(setting.key.as_str())?);
        keys.push(shown(setting));
        Some(lines)
    });
    keys.dedup();
    (!keys.is_empty()).then_some(Offence { why: Why::GitSettings(keys), mended: Some(mended) })
}

/// The key, less a subsection that is a URL with a login.
fn shown(setting: &Setting) -> String {
    match setting.parts() {
        (section, Some(url), name) if url.contains('@') => format!("{section}.*.{name}"),
        _ => setting.key.clone(),
    }
}

fn may_stay(setting: &Setting, change: &Change<'_>) -> bool {
    let is_named = change.permit.purposes.iter().any(|purpose| {
        (purpose.hooks && setting.key == "core.hookspath")
            || purpose.keys.iter().any(|key| Setting::new(key, None).key == setting.key)
    });
    let value = setting.text();
    is_named
        || match setting.parts() {
            ("core", None, "worktree") => is_submodules_folder(value, change),
            ("core", None, "fsmonitor") => setting.as_bool().is_some(),
            ("remote" | "submodule", Some(_), "url" | "pushurl") => is_plain_url(value),
            ("url", Some(base), "insteadof" | "pushinsteadof") => {
                base.contains([':', '/']) && !base.ends_with("ext:") && is_plain_url(base)
            }
            // A URL may stand where a remote's name does.
            ("branch", _, "remote" | "pushremote") | ("remote", None, "pushdefault") => {
                is_plain_url(value)
            }
            ("submodule", Some(_), "update") => {
                matches!(value, "checkout" | "merge" | "none" | "rebase")
            }
            ("filter", Some("lfs"), name) => name == "required" || LFS_FILTERS.contains(&value),
            ("alias", None, _) => {
                PLAIN_COMMANDS.contains(&value.split(' ').next().unwrap_or_default())
                    && !value.contains(['\\', '"', '\''])
                    && !value.contains("--ou")
            }
            (section, _, name) => {
                SECTIONS.contains(&section)
                    || NAMES.iter().any(|(known, names)| *known == section && names.contains(&name))
            }
        }
}

/// Whether git reaches a URL without a helper program that the URL chooses.
fn is_plain_url(url: &str) -> bool {
    let is_built_in =
        ["file://", "git://", "http://", "https://"].iter().any(|it| url.starts_with(it));
    !url.starts_with('-') && (is_built_in || RemoteUrl::parse(url) != RemoteUrl::Other)
}

/// Whether a submodule's `core.worktree` stays inside a work tree, and out of its git folder.
fn is_submodules_folder(value: &str, change: &Change<'_>) -> bool {
    let Some(inner) = change.path.parent().and_then(Utf8Path::from_path) else { return false };
    let git_dir = change.root.join(inner);
    let folder = git_dir.join(value);
    let folder = folder.canonicalize_utf8().unwrap_or_else(|_| normalize(&folder));
    let main = git_dir.ancestors().find(|above| above.ends_with(".git")).and_then(Utf8Path::parent);
    let mut work_trees = change.permit.work_trees.iter().map(AsRef::as_ref).chain(main);
    git_dir.iter().any(|name| name == "modules")
        && work_trees.any(|top: &Utf8Path| {
            folder.strip_prefix(top).is_ok_and(|rest| rest.iter().all(|name| name != ".git"))
        })
}
