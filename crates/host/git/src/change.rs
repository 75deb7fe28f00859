//! Comparing and changing settings files, with all else in them left as it is.

use std::collections::BTreeMap;

use crate::Setting;

/// A file's text, in which each of its `settings` that `edit` has other lines for is replaced.
pub fn rewrite<'a>(
    text: &[u8],
    settings: &'a [Setting],
    mut edit: impl FnMut(&'a Setting) -> Option<String>,
) -> Vec<u8> {
    let (mut rewritten, mut copied) = (Vec::new(), 0);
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
        settings.iter().for_each(|it| keys.entry(it.key.as_str()).or_default()[side].push(it));
    }
    keys.retain(|_, [old, new]| old.iter().map(|it| &it.value).ne(new.iter().map(|it| &it.value)));
    keys
}
