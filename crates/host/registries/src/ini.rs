//! The two INI dialects that managers use.

/// The entries of an `.npmrc`, as npm's `ini` package reads them.
pub(crate) fn npm_entries(text: &str) -> Vec<(String, String)> {
    let mut entries = Vec::new();
    // Entries below a section's heading belong to it, and npm has no settings there.
    for line in text.lines().map(str::trim).take_while(|line| !line.starts_with('[')) {
        if !line.starts_with([';', '#'])
            && let Some((key, value)) = line.split_once('=')
        {
            entries.push((npm_value(key), npm_value(value)));
        }
    }
    entries
}

/// A quoted string, or else the text up to a comment.
pub(crate) fn npm_value(text: &str) -> String {
    let text = text.trim();
    if text.starts_with('"')
        && let Some(Ok(quoted)) = serde_json::Deserializer::from_str(text).into_iter().next()
    {
        return quoted;
    }
    if let Some(quoted) = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        return quoted.to_owned();
    }
    let mut value = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            ';' | '#' => break,
            '\\' => value.push(characters.next_if(|next| "\\;#".contains(*next)).unwrap_or('\\')),
            _ => value.push(character),
        }
    }
    value.trim_end().to_owned()
}

/// The entries of all sections, as Python's `configparser` reads them. A line that is indented
/// further than its key continues that key's value.
pub(crate) fn python_entries(text: &str) -> Vec<(String, String)> {
    let mut entries: Vec<(String, String)> = Vec::new();
    let mut key_indent = usize::MAX;
    for line in text.lines() {
        let content = line.trim();
        let indent = line.len() - line.trim_start().len();
        if content.is_empty() || content.starts_with([';', '#']) {
            continue;
        }
        if indent > key_indent
            && let Some((_, value)) = entries.last_mut()
        {
            value.push('\n');
            value.push_str(content);
        } else if content.starts_with('[') {
            key_indent = usize::MAX;
        } else if let Some((key, value)) = content.split_once(['=', ':']) {
            entries.push((key.trim().to_owned(), value.trim().to_owned()));
            key_indent = indent;
        }
    }
    entries
}
