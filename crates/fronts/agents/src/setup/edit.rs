//! Changes to a file that is the user's, each with its undoing.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde_json::Value;

use crate::document::{Document, Step};
use crate::error::Error;

/// The user's own values that set-up replaced, by their keys. Null stands for none. Under a
/// file's path are the tables and lists that were empty in it, and its text if all of it was.
pub(crate) type Receipt = BTreeMap<String, Value>;

/// One value that a client needs.
pub(crate) struct Edit {
    key: Vec<String>,
    value: Value,
    kind: EditKind,
}

pub(crate) enum EditKind {
    /// The key is pari's. This tells its value, even an outdated one, from one to give back.
    Own(fn(&Value) -> bool),
    /// The value goes in the list there. This tells pari's member, even an outdated one.
    Member(fn(&Value) -> bool),
    /// The key is the user's, and gets its old value back.
    Override,
    /// The same, for a value that is the client's default anyway.
    Default,
    /// Only on undoing: the user's value there moves to the name that this one gives.
    Rename,
}

impl Edit {
    pub(crate) fn new(key: &[&str], kind: EditKind, value: impl Into<Value>) -> Self {
        Self { key: key.iter().map(|&name| name.to_owned()).collect(), value: value.into(), kind }
    }

    /// Whether `document` has a value here that keeps the client from calling pari.
    pub(super) fn is_blocked_in(&self, document: &Document) -> bool {
        let now = document.get(&self.key);
        matches!(self.kind, EditKind::Default) && !now.is_null() && now != self.value
    }

    fn make(&self, file: &mut Editor<'_>) -> Option<()> {
        let Self { key, value, kind } = self;
        let now = file.document.get(key);
        match kind {
            EditKind::Rename => Some(()),
            EditKind::Member(is_ours) => match position(&now, *is_ours) {
                Some(index) if now[index] == *value => Some(()),
                // A client may know a hook by its position, so nothing may move.
                Some(index) => {
                    file.edit(key, Step::RemoveMember(index))?;
                    file.edit(key, Step::Insert(index, value))
                }
                None => file.edit(key, Step::Insert(now.as_array().map_or(0, Vec::len), value)),
            },
            _ if now == *value => Some(()),
            EditKind::Default if now.is_null() => Some(()),
            EditKind::Own(is_ours) if now.is_null() || is_ours(&now) => {
                file.edit(key, Step::Set(value))
            }
            EditKind::Own(_) | EditKind::Override | EditKind::Default => {
                file.receipt.insert(key.join("."), now);
                file.edit(key, Step::Set(value))
            }
        }
    }

    fn undo(&self, file: &mut Editor<'_>) -> Option<()> {
        let Self { key, value, kind } = self;
        let now = file.document.get(key);
        match (kind, file.receipt.remove(&key.join("."))) {
            (EditKind::Member(is_ours), _) if let Some(index) = position(&now, *is_ours) => {
                file.edit(key, Step::RemoveMember(index))?;
            }
            (EditKind::Rename, _) => {
                let renamed = [key.split_last()?.1, &[value.as_str()?.to_owned()]].concat();
                file.edit(&renamed, Step::Set(&now))?;
                file.edit(key, Step::Remove)?;
            }
            (EditKind::Own(is_ours), old) if is_ours(&now) => {
                file.edit(key, old.as_ref().map_or(Step::Remove, Step::Set))?;
            }
            (_, Some(Value::Null)) if now == *value => file.edit(key, Step::Remove)?,
            (_, Some(old)) if now == *value => file.edit(key, Step::Set(&old))?,
            _ => return Some(()),
        }
        for length in (1..=key.len()).rev() {
            let was_empty = file.receipt.contains_key(&file.name_of(&key[..length]));
            if !was_empty && is_empty_container(&file.document.get(&key[..length])) {
                file.document.edit(&key[..length], Step::Remove)?;
            }
        }
        Some(())
    }
}

/// A file's text after `edits` are made or undone, and what that did. A file that was made
/// for them is gone again.
pub(crate) fn apply_all(
    path: &Utf8Path,
    text: Option<&str>,
    edits: &[Edit],
    makes: bool,
    receipt: &mut Receipt,
) -> Result<(Option<String>, Vec<String>), Error> {
    let document = Document::parse(path, text.unwrap_or_default())?;
    let mut file = Editor { path, document, receipt, summary: Vec::new() };
    if makes {
        file.note_what_is_empty(text, edits);
    }
    for edit in edits {
        let done = if makes { edit.make(&mut file) } else { edit.undo(&mut file) };
        done.ok_or_else(|| {
            let key = edit.key.join(".");
            let why = "look for a repeated key or a wrong type";
            Error::file(path, format!("what it holds leaves no place for {key}; {why}"))
        })?;
    }
    let new = match file.document.text() {
        _ if file.summary.is_empty() => text.map(str::to_owned),
        new if is_blank(&new) => match file.receipt.get(path.as_str()).and_then(Value::as_str) {
            Some(blank) => Some(blank.to_owned()),
            None if path.is_symlink() => Some(new),
            None => None,
        },
        new => Some(new),
    };
    if !makes {
        file.receipt.retain(|name, _| !name.starts_with(path.as_str()));
    }
    Ok((new, file.summary))
}

struct Editor<'a> {
    path: &'a Utf8Path,
    document: Document,
    receipt: &'a mut Receipt,
    summary: Vec<String>,
}

impl Editor<'_> {
    fn note_what_is_empty(&mut self, text: Option<&str>, edits: &[Edit]) {
        if let Some(blank) = text.filter(|text| is_blank(text)) {
            self.receipt.insert(self.path.to_string(), blank.into());
        }
        for key in edits.iter().flat_map(|edit| (1..=edit.key.len()).map(|end| &edit.key[..end])) {
            let value = self.document.get(key);
            if is_empty_container(&value) {
                self.receipt.insert(self.name_of(key), value);
            }
        }
    }

    fn name_of(&self, key: &[String]) -> String {
        format!("{}: {}", self.path, key.join("."))
    }

    fn edit(&mut self, key: &[String], step: Step<'_>) -> Option<()> {
        let name = key.join(".");
        self.summary.push(match step {
            Step::Set(value) => format!("+ {name} = {value}"),
            Step::Insert(_, value) => format!("+ {name}[] = {value}"),
            Step::Remove => format!("- {name}"),
            Step::RemoveMember(index) => format!("- {name}[{index}]"),
        });
        self.document.edit(key, step)
    }
}

pub(super) fn position(list: &Value, is_ours: fn(&Value) -> bool) -> Option<usize> {
    list.as_array()?.iter().position(is_ours)
}

fn is_empty_container(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|it| it.is_empty())
}

fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || "{}\u{feff}".contains(c))
}
