//! Which of git's settings a write may change without having named them.

use std::collections::BTreeMap;

use camino::Utf8Path;
use pari_git::{Setting, Settings, differences, rewrite};
use pari_grant::normalize;
use pari_needs::{GitSetting, git_setting};

use crate::change::{Change, Offence};
use crate::report::Why;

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
    if setting.key == "core.worktree" {
        return is_named || is_submodules_folder(setting.text(), change);
    }
    is_named || git_setting(&setting.key, setting.text()) != GitSetting::MayRunProgram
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
