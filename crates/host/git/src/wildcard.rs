//! git's wildcards, as conditional includes and lists of ignores use them.

/// A pattern that matches `text`, and fits on one line.
pub fn as_pattern(text: &str) -> String {
    let mut pattern = String::new();
    for character in text.chars() {
        match character {
            '\n' | '\r' => pattern.push('?'),
            '\\' | '*' | '?' | '[' | ' ' => pattern.extend(['\\', character]),
            _ => pattern.push(character),
        }
    }
    pattern
}

/// Whether `pattern` matches all of `text`. `*`, `?` and `[...]` stay within a name, and `**`
/// between slashes crosses folders. Takes time in proportion to the product of their lengths.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    let mut rest = pattern.as_bytes();
    let text = text.as_bytes();
    // Whether the pattern so far matches the text up to each position.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    let mut starts_name = true;
    while !rest.is_empty() && reached.contains(&true) {
        let stars = rest.iter().take_while(|&&byte| byte == b'*').count();
        let mut length = stars;
        if stars > 1 && starts_name && matches!(rest.get(stars), None | Some(b'/')) {
            let is_last = stars == rest.len();
            let mut earlier = false;
            for (at, reached) in reached.iter_mut().enumerate() {
                *reached |= earlier && (is_last || text[at - 1] == b'/');
                earlier |= *reached;
            }
            length += usize::from(!is_last);
        } else if stars > 0 {
            for (at, &byte) in text.iter().enumerate() {
                reached[at + 1] |= reached[at] && byte != b'/';
            }
        } else {
            let Some((taken, _)) = single(rest, 0) else { return false };
            for (at, &byte) in text.iter().enumerate().rev() {
                reached[at + 1] = reached[at] && single(rest, byte).is_some_and(|(_, fits)| fits);
            }
            reached[0] = false;
            length = taken;
        }
        starts_name = rest[length - 1] == b'/';
        rest = &rest[length..];
    }
    reached[text.len()]
}

/// The length of the one-byte pattern that starts `pattern`, and whether `byte` fits it.
fn single(pattern: &[u8], byte: u8) -> Option<(usize, bool)> {
    match pattern {
        [b'?', ..] => Some((1, byte != b'/')),
        [b'\\', rest @ ..] => Some((2, *rest.first()? == byte)),
        [b'[', rest @ ..] => {
            let negated = matches!(rest.first()?, b'!' | b'^');
            let rest = &rest[usize::from(negated)..];
            let set = &rest[..=rest.get(1..)?.iter().position(|&member| member == b']')?];
            let in_range = |three: &[u8]| three[1] == b'-' && (three[0]..=three[2]).contains(&byte);
            let listed = match byte {
                b'-' => set.starts_with(b"-") || set.ends_with(b"-"),
                _ => set.contains(&byte),
            };
            let fits = (listed || set.windows(3).any(in_range)) != negated && byte != b'/';
            Some((set.len() + usize::from(negated) + 2, fits))
        }
        _ => Some((1, *pattern.first()? == byte)),
    }
}
