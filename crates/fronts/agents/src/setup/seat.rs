//! Where pari's hook is among a client's. Hooks come in groups, and a user may add to pari's.

use camino::Utf8Path;
use serde_json::Value;

use super::Document;
use super::edit::{Edit, Kind, position};
use crate::Error;

/// How that command ends. The server may not be up yet when the first prompt is sent.
pub(super) const CLAUDES_PROMPT_HOOK: &str = " hook claude # checks context files";

/// A group's index, and a hook's in that group.
pub(super) type Place = (usize, usize);

/// The place that pari's hook for an event has, or will have.
pub(super) struct Seat {
    event: &'static str,
    pub(super) place: Place,
    /// How many hooks each group has.
    sizes: Vec<usize>,
}

impl Seat {
    pub(super) fn find(file: &Utf8Path, event: &'static str) -> Result<Self, Error> {
        let settings = Document::load(file)?;
        let groups = || settings["hooks"][event].as_array().into_iter().flatten();
        let sizes: Vec<_> = groups().map(|it| it["hooks"].as_array().map_or(0, Vec::len)).collect();
        let found = (groups().enumerate())
            .find_map(|(index, group)| Some((index, position(&group["hooks"], is_ours)?)));
        Ok(Self { event, place: found.unwrap_or((sizes.len(), 0)), sizes })
    }

    /// What puts the one hook of `group` there.
    pub(super) fn edits(&self, group: &Value) -> Vec<Edit> {
        if !self.is_shared() {
            let has_ours = |group: &Value| position(&group["hooks"], is_ours).is_some();
            return vec![Edit::new(&["hooks", self.event], Kind::Member(has_ours), group.clone())];
        }
        let edit = |name, kind, value: &Value| {
            Edit::new(&["hooks", self.event, &self.place.0.to_string(), name], kind, value.clone())
        };
        let matcher = group.get("matcher").map(|matcher| edit("matcher", Kind::Override, matcher));
        let hook = edit("hooks", Kind::Member(is_ours), &group["hooks"][0]);
        matcher.into_iter().chain([hook]).collect()
    }

    /// The hooks that move up when pari's goes, from where to where.
    pub(super) fn moves(&self) -> impl Iterator<Item = (Place, Place)> {
        let all = self.sizes.iter().enumerate();
        let all = all.flat_map(|(group, &size)| (0..size).map(move |member| (group, member)));
        all.filter(|&place| place > self.place).filter_map(|from @ (group, member)| {
            match self.is_shared() {
                true => (group == self.place.0).then(|| (from, (group, member - 1))),
                false => Some((from, (group - 1, member))),
            }
        })
    }

    fn is_shared(&self) -> bool {
        self.sizes.get(self.place.0).is_some_and(|&size| size > 1)
    }
}

fn is_ours(hook: &Value) -> bool {
    hook["server"] == "pari"
        || hook["name"] == "pari"
        || hook["command"].as_str().is_some_and(|it| it.ends_with(CLAUDES_PROMPT_HOOK))
}
