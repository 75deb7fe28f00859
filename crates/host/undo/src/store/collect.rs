//! Keeping the store within its bounds.

use std::collections::HashSet;
use std::io;

use crate::node::{Content, ContentId, Keep};
use crate::options::Bounds;
use crate::store::contents::Contents;
use crate::store::history::History;

/// A collection leaves the store at most this many tenths full, so that the next is a while away.
const TARGET_TENTHS: u64 = 7;

/// Forgets the steps that are too old or do not fit, and deletes the contents that nothing needs.
/// The latest step always stays. `present` holds the contents of the tree, and `overhead` is the
/// journal's size. Returns the space that is still taken.
pub(crate) fn collect(
    contents: &mut Contents,
    history: &mut History,
    present: impl Iterator<Item = Content>,
    overhead: u64,
    bounds: Bounds,
) -> io::Result<u64> {
    let mut wanted: HashSet<ContentId> = HashSet::new();
    let mut bytes = overhead;
    for content in present.filter(|content| contents.contains(content.id, content.size)) {
        if wanted.insert(content.id) && content.keep == Keep::Copy {
            bytes += contents.cost(content);
        }
    }

    let mut kept = HashSet::new();
    for (number, step) in history.newest_first() {
        let is_latest = kept.is_empty();
        let mut added = HashSet::new();
        let mut cost = history.cost(number);
        for content in step.changes.iter().flat_map(|change| change.contents()) {
            if wanted.contains(&content.id) || added.contains(&content.id) {
                continue;
            }
            // One huge deleted file must not push out all that came before it.
            let own_cost = contents.cost(content);
            if is_latest || own_cost <= bounds.bytes / 2 {
                added.insert(content.id);
                cost += own_cost;
            }
        }
        let is_too_old = step.time.elapsed().is_ok_and(|age| age > bounds.age);
        if is_too_old || (!is_latest && bytes + cost > bounds.bytes / 10 * TARGET_TENTHS) {
            break;
        }
        bytes += cost;
        wanted.extend(added);
        kept.insert(number);
    }

    let forgotten: Vec<_> = history.numbers().filter(|number| !kept.contains(number)).collect();
    log::debug!(
        "undo: keeping {} steps in {bytes} bytes, forgetting {}",
        kept.len(),
        forgotten.len()
    );
    if let Some(latest) = forgotten.iter().rev().find_map(|&number| history.read(number)) {
        history.note_forgotten(latest.time);
    }
    for number in forgotten {
        history.remove(number)?;
    }
    contents.retain(|id| wanted.contains(&id))?;
    Ok(bytes)
}
