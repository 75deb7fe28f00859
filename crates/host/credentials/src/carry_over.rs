//! From a redacted copy of git's settings back to the real file.

use std::collections::BTreeMap;

use pari_git::{Setting, Settings, SyntaxError, differences, rewrite};

use crate::git_setting::redact_setting;

/// The `real` text with what has `changed` in a copy that began as `shown`. A credential stays
/// unless its setting was removed or replaced, and follows a remote that is renamed.
pub fn carry_over(real: &[u8], shown: &[u8], changed: &[u8]) -> Result<Vec<u8>, SyntaxError> {
    let parse = |text| Settings::new(text).collect::<Result<Vec<_>, _>>();
    let own = parse(real)?;
    let shown = parse(shown)?;
    let changed = parse(changed)?;
    let keys = differences(&shown, &changed);

    let mut removed = BTreeMap::new();
    let mut text = rewrite(real, &own, |setting| {
        let clean = redact_setting(setting).filter(|clean| keys.contains_key(&*clean.key))?;
        removed.insert(without_subsection(&clean), (clean.key, setting));
        Some(String::new())
    });
    if !real.ends_with(b"\n") {
        text.push(b'\n');
    }
    let mut section = String::new();
    for new in changed.iter().filter(|setting| keys.contains_key(&*setting.key)) {
        let whole = match removed.get(&without_subsection(new)) {
            Some((key, old)) if *key == new.key => old.to_string(),
            Some((_, old)) => Setting::new(&new.key, old.value.as_deref()).to_string(),
            None => new.to_string(),
        };
        let (header, line) = whole.split_at(whole.find("\n\t").map_or(0, |at| at + 1));
        if section != header {
            text.extend(header.bytes());
            section = header.into();
        }
        text.extend(line.bytes());
    }
    Ok(text)
}

/// What is left of a setting when its remote or branch is renamed.
fn without_subsection(setting: &Setting) -> (String, String) {
    (setting.parts().0.to_owned(), setting.assignment())
}
