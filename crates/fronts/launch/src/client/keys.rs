//! Settings and logins as lists of keys with values.

use pari_agents::KeyChange;
use serde_json::{Map, Value};

/// Each value that is no table, with the names that lead to it.
pub(super) fn leaves(value: &Value) -> Vec<(Vec<String>, Value)> {
    let changes = changes(&Value::Object(Map::new()), value);
    changes.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// What turns the table `old` into the table `new`, leaf by leaf.
pub(super) fn changes(old: &Value, new: &Value) -> Vec<KeyChange> {
    let mut found = Vec::new();
    if new.is_object() {
        compare(&mut Vec::new(), Some(old), Some(new), &mut found);
    }
    found
}

fn compare(
    key: &mut Vec<String>,
    old: Option<&Value>,
    new: Option<&Value>,
    found: &mut Vec<KeyChange>,
) {
    let Some(Value::Object(table)) = new else {
        if old != new {
            found.push((key.clone(), new.cloned()));
        }
        return;
    };
    let old_names = old.and_then(Value::as_object).into_iter().flat_map(Map::keys);
    for name in table.keys().chain(old_names.filter(|name| !table.contains_key(*name))) {
        key.push(name.clone());
        compare(key, old.and_then(|old| old.get(name)), table.get(name), found);
        key.pop();
    }
}

/// The value that these names lead to.
pub(super) fn get<'a>(table: &'a Value, key: &[String]) -> Option<&'a Value> {
    key.iter().try_fold(table, |value, name| value.get(name))
}

/// Makes one change, and the tables on the way to a new value.
pub(super) fn apply(table: &mut Value, (key, value): &KeyChange) {
    let Some((last, parents)) = key.split_last() else { return };
    let Some(value) = value else {
        let parent = parents.iter().try_fold(table, |value, name| value.get_mut(name));
        if let Some(Value::Object(parent)) = parent {
            parent.remove(last);
        }
        return;
    };
    let mut place = table;
    for name in key {
        if !place.is_object() {
            *place = Value::Object(Map::new());
        }
        place = &mut place[name];
    }
    place.clone_from(value);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_changes_between_two_tables_turn_one_into_the_other() {
        let tables = [
            json!({}),
            json!({"a": 1, "b": {"c": [1], "d": {"e": null}}}),
            json!({"a": {"x": 1}, "b": {"c": [1, 2]}}),
            json!({"b": "text"}),
        ];
        for old in &tables {
            for new in &tables {
                let mut changed = old.clone();
                for change in changes(old, new) {
                    apply(&mut changed, &change);
                }
                assert_eq!(changed, *new);
            }
        }
    }
}
