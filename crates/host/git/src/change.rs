//! Comparing and changing settings files, with all else in them left as it is.

use std::collections::BTreeMap;

use crate::syntax::Setting;

/// Returns `text` with some of its `settings` replaced. `edit` gives a setting's new lines, or
/// `None` to keep it.
pub fn rewrite<'a>(
    text: &[u8],
    settings: &'a [Setting],
    mut edit: impl FnMut(&'a Setting) -> Option<String>,
) -> Vec<u8> {
    let mut rewritten = Vec::new();
    let mut copied = 0;
    for setting in settings {
        if let Some(lines) = edit(setting) {
            rewritten.extend(&text[copied..setting.span.start]);
            rewritten.extend(lines.bytes());
            copied = setting.span.end;
        }
    }
    rewritten.extend(&text[copied..]);
    rewritten
}

/// The keys whose values differ between two lists of settings, each with its settings in both.
pub fn differences<'a>(
    old: &'a [Setting],
    new: &'a [Setting],
) -> BTreeMap<&'a str, [Vec<&'a Setting>; 2]> {
    let mut keys = BTreeMap::<_, [Vec<&Setting>; 2]>::new();
    for (side, settings) in [old, new].into_iter().enumerate() {
        for setting in settings {
            keys.entry(setting.key.as_str()).or_default()[side].push(setting);
        }
    }
    keys.retain(|_, [old, new]| old.iter().map(|it| &it.value).ne(new.iter().map(|it| &it.value)));
    keys
}
