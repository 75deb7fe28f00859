//! Where pari's hook is among a client's. Hooks come in groups, and a user may add to pari's.

use camino::Utf8Path;
use serde_json::Value;

use super::edit::{Edit, EditKind, position};
use crate::document::Document;
use crate::error::Error;

/// The end of a command hook of pari's, in a client whose hooks have no name to be known by.
pub(crate) const PROMPT_HOOK_COMMENT: &str = " # checks context files";

/// A group's index, and a hook's in that group.
pub(crate) type Position = (usize, usize);

/// The position that pari's hook for an event has, or will have.
pub(crate) struct HookSlot {
    event: &'static str,
    pub(crate) position: Position,
    /// How many hooks each group has.
    sizes: Vec<usize>,
}

impl HookSlot {
    pub(crate) fn find(file: &Utf8Path, event: &'static str) -> Result<Self, Error> {
        let settings = Document::load(file)?;
        let groups = || settings["hooks"][event].as_array().into_iter().flatten();
        let sizes: Vec<_> = groups().map(|it| it["hooks"].as_array().map_or(0, Vec::len)).collect();
        let found = (groups().enumerate())
            .find_map(|(index, group)| Some((index, position(&group["hooks"], is_ours)?)));
        Ok(Self { event, position: found.unwrap_or((sizes.len(), 0)), sizes })
    }

    /// What puts the one hook of `group` there.
    pub(crate) fn edits(&self, group: &Value) -> Vec<Edit> {
        if !self.is_shared() {
            let has_ours = |group: &Value| position(&group["hooks"], is_ours).is_some();
            return vec![Edit::new(
                &["hooks", self.event],
                EditKind::Member(has_ours),
                group.clone(),
            )];
        }
        let edit = |name, kind, value: &Value| {
            Edit::new(
                &["hooks", self.event, &self.position.0.to_string(), name],
                kind,
                value.clone(),
            )
        };
        let matcher =
            group.get("matcher").map(|matcher| edit("matcher", EditKind::Override, matcher));
        let hook = edit("hooks", EditKind::Member(is_ours), &group["hooks"][0]);
        matcher.into_iter().chain([hook]).collect()
    }

    /// The hooks that move up when pari's goes, from where to where.
    pub(crate) fn moves(&self) -> impl Iterator<Item = (Position, Position)> {
        let all = self.sizes.iter().enumerate();
        let all = all.flat_map(|(group, &size)| (0..size).map(move |member| (group, member)));
        all.filter(|&other| other > self.position).filter_map(|from @ (group, member)| {
            if !self.is_shared() {
                Some((from, (group - 1, member)))
            } else if group == self.position.0 {
                Some((from, (group, member - 1)))
            } else {
                None
            }
        })
    }

    fn is_shared(&self) -> bool {
        self.sizes.get(self.position.0).is_some_and(|&size| size > 1)
    }
}

pub(crate) fn is_ours(hook: &Value) -> bool {
    hook["server"] == "pari"
        || hook["name"] == "pari"
        || hook["command"].as_str().is_some_and(|it| it.ends_with(PROMPT_HOOK_COMMENT))
}
