//! A JSON or TOML file that keeps its comments and layout while single values change.

use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use pari_os::Symlinks;
use serde::Serialize;
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::error::Error;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Stands for the backslash of a lone surrogate, which JSON can hold and Rust's text cannot.
const LONE_SURROGATE: &str = "\u{fdd0}lone\u{fdd0}";

const LARGEST_FILE: u64 = 64 << 20;

/// The text of a client's file, if it exists. A project's may be a FIFO, so none is waited for.
pub(crate) fn read_text(path: &Utf8Path) -> Result<Option<String>, Error> {
    match pari_os::read_regular(pari_os::CWD, path, Symlinks::Follow, LARGEST_FILE) {
        Ok(bytes) => String::from_utf8(bytes).map(Some).map_err(|error| Error::file(path, error)),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
            ErrorKind::InvalidInput | ErrorKind::FileTooLarge => {
                Err(Error::file(path, "it is not a regular file of at most 64 MiB"))
            }
            _ => Err(Error::file(path, error)),
        },
    }
}

/// A string, or the strings in a list.
pub(crate) fn strings(value: &Value) -> impl Iterator<Item = &str> {
    let list = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    list.iter().filter_map(Value::as_str)
}

/// The files in `folder` that have this extension, except pari's own.
pub(crate) fn files_in(folder: &Utf8Path, extension: &str) -> Vec<Utf8PathBuf> {
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.into_path()).collect();
    files.retain(|file| file.extension() == Some(extension) && file.file_stem() != Some("pari"));
    files.sort();
    files
}

/// The names that lead to a value, and the new value. `None` removes it.
pub type KeyChange = (Vec<String>, Option<Value>);

/// The data in `text`, which is the content of a client's JSON or TOML file at `path`.
pub fn parse_settings(path: &Utf8Path, text: &str) -> Result<Value, Error> {
    Document::data(path, text)
}

/// The same text with these changes, and with its comments and layout.
pub fn edit_settings(path: &Utf8Path, text: &str, changes: &[KeyChange]) -> Result<String, Error> {
    if changes.is_empty() {
        return Ok(text.to_owned());
    }
    let mut document = Document::parse(path, text)?;
    for (key, value) in changes {
        let blocked = || Error::file(path, format!("`{}` cannot be changed in it", key.join(".")));
        document.edit(key, value.as_ref().map_or(Step::Remove, Step::Set)).ok_or_else(blocked)?;
    }
    Ok(document.text())
}

/// A file's text, parsed.
pub(crate) struct Document {
    tree: Tree,
    /// As it was saved.
    original: String,
}

enum Tree {
    Json(CstRootNode),
    Toml(DocumentMut),
}

/// What can be done to the value at a key.
pub(crate) enum Step<'a> {
    Set(&'a Value),
    Remove,
    Insert(usize, &'a Value),
    RemoveMember(usize),
}

impl Document {
    /// The format is told by the file's name.
    pub(crate) fn parse(path: &Utf8Path, text: &str) -> Result<Self, Error> {
        let broken = |cause: String| Error::Syntax(path.into(), cause);
        let plain = text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
        let tree = match path.extension() {
            Some("toml") => Tree::Toml(
                plain.parse().map_err(|it: toml_edit::TomlError| broken(it.to_string()))?,
            ),
            _ => Tree::Json(
                CstRootNode::parse(
                    &pari_mcp::replace_lone_surrogates(&plain, |escape| {
                        escape.replace('\\', LONE_SURROGATE)
                    }),
                    &ParseOptions::default(),
                )
                .map_err(|it| broken(it.to_string()))?,
            ),
        };
        Ok(Self { tree, original: text.to_owned() })
    }

    /// The data in a file. A missing one has none.
    pub(crate) fn load(path: &Utf8Path) -> Result<Value, Error> {
        Self::data(path, &read_text(path)?.unwrap_or_default())
    }

    /// The data in `text`, which is the content of `path`.
    pub(crate) fn data(path: &Utf8Path, text: &str) -> Result<Value, Error> {
        Ok(Self::parse(path, text)?.get(&[]))
    }

    /// Null if there is nothing at `key`, in which a number stands for a list's member.
    pub(crate) fn get(&self, key: &[String]) -> Value {
        let whole = match &self.tree {
            Tree::Json(root) => root.to_serde_value(),
            Tree::Toml(tree) => toml::from_str(&tree.to_string()).ok(),
        };
        let inner = key.iter().fold(whole.as_ref().unwrap_or(&Value::Null), |value, name| {
            name.parse().map_or(&value[name], |index: usize| &value[index])
        });
        inner.clone()
    }

    /// Makes the tables on the way. `None` if something else is in their place, or a key is there twice.
    pub(crate) fn edit(&mut self, key: &[String], step: Step<'_>) -> Option<()> {
        let (name, parents) = key.split_last()?;
        match &mut self.tree {
            Tree::Json(root) => {
                edit_json(&descend(root.object_value_or_create()?, parents)?, name, step)
            }
            Tree::Toml(tree) => {
                let mut table: &mut dyn TableLike = tree.as_table_mut();
                for name in parents {
                    if !table.contains_key(name) {
                        let mut empty = Table::new();
                        empty.set_implicit(true);
                        table.insert(name, empty.into());
                    }
                    table = table.get_mut(name)?.as_table_like_mut()?;
                }
                edit_toml(table, name, step)
            }
        }
    }

    /// Each old line ends as it did, and a new one as most do.
    pub(crate) fn text(&self) -> String {
        let text = match &self.tree {
            Tree::Json(root) => root.to_string().replace(LONE_SURROGATE, "\\"),
            Tree::Toml(tree) => tree.to_string(),
        };
        let saved = self.original.trim_start_matches(BYTE_ORDER_MARK);
        let old: Vec<_> = saved.lines().collect();
        let new: Vec<_> = text.lines().collect();
        let had_return: Vec<_> = saved.split('\n').map(|line| line.ends_with('\r')).collect();
        let is_usual = saved.matches("\r\n").count() * 2 > saved.matches('\n').count();
        let mut has_return = vec![is_usual; new.len()];
        for step in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
            for (was, is) in step.old_range().zip(step.new_range()) {
                // The last line may have had no end.
                has_return[is] =
                    if was + 1 < had_return.len() { had_return[was] } else { is_usual };
            }
        }
        let lines = text.split_inclusive('\n').zip(has_return);
        let lines = lines.map(|(line, is)| line.replace('\n', if is { "\r\n" } else { "\n" }));
        let mark = if self.original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        mark.to_owned() + &lines.collect::<String>()
    }
}

fn descend(object: CstObject, key: &[String]) -> Option<CstObject> {
    let [name, rest @ ..] = key else { return Some(object) };
    let object = unambiguous(&object, name)?;
    match rest {
        [index, rest @ ..] if let Ok(index) = index.parse() => {
            descend(object.array_value(name)?.elements().into_iter().nth(index)?.as_object()?, rest)
        }
        _ => descend(object.object_value_or_create(name)?, rest),
    }
}

/// Of two equal keys, an edit would go to the first and a client would read the last.
fn unambiguous<'a>(object: &'a CstObject, name: &str) -> Option<&'a CstObject> {
    let names = object.properties().into_iter().filter_map(|it| it.name()?.decoded_value().ok());
    if names.filter(|other| other == name).count() > 1 { None } else { Some(object) }
}

fn edit_json(object: &CstObject, name: &str, step: Step<'_>) -> Option<()> {
    match (step, unambiguous(object, name)?.get(name)) {
        (Step::Set(value), Some(property)) => property.set_value(input(value)),
        (Step::Set(value), None) => drop(object.append(name, input(value))),
        (Step::Remove, property) => property?.remove(),
        (Step::Insert(index, value), _) => {
            object.array_value_or_create(name)?.insert(index, input(value));
        }
        (Step::RemoveMember(index), _) => {
            object.array_value(name)?.elements().into_iter().nth(index)?.remove();
        }
    }
    Some(())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(list) => CstInputValue::Array(list.iter().map(input).collect()),
        Value::Object(map) => {
            CstInputValue::Object(map.iter().map(|(name, it)| (name.clone(), input(it))).collect())
        }
    }
}

fn edit_toml(table: &mut dyn TableLike, name: &str, step: Step<'_>) -> Option<()> {
    let spelt = |value: &Value| value.serialize(ValueSerializer::new()).ok();
    match step {
        Step::Set(value) => match (table.get_mut(name), spelt(value)?) {
            (Some(Item::Value(old)), mut new) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            (_, new) => {
                table.insert(name, Item::Value(new).into_table().map_or_else(|it| it, Item::Table));
            }
        },
        Step::Remove => drop(table.remove(name)),
        Step::Insert(index, value) => {
            let empty = toml_edit::value(toml_edit::Array::new());
            table.entry(name).or_insert(empty).as_array_mut()?.insert(index, spelt(value)?);
        }
        Step::RemoveMember(index) => drop(table.get_mut(name)?.as_array_mut()?.remove(index)),
    }
    Some(())
}
