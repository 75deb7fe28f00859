//! `config.toml`, and how a project's settings combine with the home's.

use std::fmt;
use std::str::FromStr;

use camino::Utf8Path;
use pari_grant::{Approval, Misspelt, Tier};
use pari_rules::Origin;
use serde::Deserialize;
use toml::Spanned;

use crate::error::{Error, position};
use crate::undo_settings::UndoSettings;

/// A setting's value, and where it was set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setting<T> {
    /// The value.
    pub value: T,
    /// `None` for the built-in default.
    pub origin: Option<Origin>,
}

/// A change to a project's settings that waits to be accepted. It prints as a line of a diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingChange {
    /// This wider approval policy does not count yet.
    ApprovalAdded(Approval),
    /// This narrower approval policy still counts.
    ApprovalRemoved(Approval),
    /// This narrower tier still counts.
    TierRemoved(Tier),
}

impl fmt::Display for SettingChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ApprovalAdded(approval) => write!(f, "+ approval = \"{approval}\""),
            Self::ApprovalRemoved(approval) => write!(f, "- approval = \"{approval}\""),
            Self::TierRemoved(tier) => write!(f, "- profile = \"{tier}\""),
        }
    }
}

/// A project asks for a wider tier than the home's, which does nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// What the project asks for.
    pub wanted: Tier,
    /// Where it does so.
    pub origin: Origin,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { wanted, origin } = self;
        write!(
            f,
            "{origin}: `profile = \"{wanted}\"` is ignored, because a project can only narrow the \
             tier; use `--profile {wanted}`, or set it in ~/.pari/config.toml"
        )
    }
}

/// What one file sets.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    tier: Option<(Tier, Origin)>,
    approval: Option<(Approval, Origin)>,
    pub(crate) undo: Option<UndoSettings>,
}

impl Settings {
    pub(crate) fn parse(text: &str, path: &Utf8Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Document {
            #[serde(default)]
            permissions: Permissions,
            undo: Option<UndoSettings>,
        }
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields, expecting = "the table `[permissions]`")]
        struct Permissions {
            profile: Option<Spanned<String>>,
            approval: Option<Spanned<String>>,
        }
        if text.is_empty() {
            return Ok(Self::default());
        }
        let Document { permissions, undo } = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            Error::after(path, before.unwrap_or_default(), error.message())
        })?;
        Ok(Self {
            tier: permissions.profile.map(|it| value(&it, text, path)).transpose()?,
            approval: permissions.approval.map(|it| value(&it, text, path)).transpose()?,
            undo,
        })
    }

    /// The same settings, for a copy that is kept on one line of another file.
    pub(crate) fn on_line(mut self, only: usize) -> Self {
        let (tier, approval) = (self.tier.as_mut(), self.approval.as_mut());
        for origin in [tier.map(|it| &mut it.1), approval.map(|it| &mut it.1)] {
            if let Some(Origin::File { line, .. }) = origin {
                *line = only;
            }
        }
        self
    }
}

fn value<T: FromStr<Err = Misspelt>>(
    spelt: &Spanned<String>,
    text: &str,
    path: &Utf8Path,
) -> Result<(T, Origin), Error> {
    let before = text.get(..spelt.span().start).unwrap_or_default();
    let value = spelt.get_ref().parse().map_err(|cause| Error::after(path, before, cause))?;
    Ok((value, Origin::File { file: path.into(), line: position(before).0 }))
}

trait Width: Copy + PartialEq + Default {
    /// Whether this takes something away from `other`, and gives nothing.
    fn narrows(self, other: Self) -> bool;
}

impl Width for Tier {
    fn narrows(self, other: Self) -> bool {
        self < other
    }
}

impl Width for Approval {
    /// `never` does not narrow `always`: it runs an allowed command unasked.
    fn narrows(self, other: Self) -> bool {
        self < other && other != Self::Always
    }
}

fn setting<T: Width>(stated: &Option<(T, Origin)>) -> Setting<T> {
    let (value, origin) = stated.clone().unzip();
    Setting { value: value.unwrap_or_default(), origin }
}

fn narrow<T: Width>(current: &mut Setting<T>, home: T, stated: &Option<(T, Origin)>) {
    if stated.as_ref().is_some_and(|(it, _)| it.narrows(home) && it.narrows(current.value)) {
        *current = setting(stated);
    }
}

/// Narrows by both copies, and gives the accepted value if only that copy still holds it in force.
fn narrow_by_either<T: Width>(
    current: &mut Setting<T>,
    home: T,
    file: &Option<(T, Origin)>,
    accepted: &Option<(T, Origin)>,
) -> Option<T> {
    narrow(current, home, file);
    let by_file = file.as_ref().map(|it| it.0);
    let covered = |it: T| by_file.is_some_and(|file| file == it || file.narrows(it));
    let removed = accepted.as_ref()?.0;
    if !removed.narrows(home) || covered(removed) {
        return None;
    }
    *current = setting(accepted);
    Some(removed)
}

/// The settings in force.
pub(crate) struct Combined {
    pub(crate) tier: Setting<Tier>,
    pub(crate) approval: Setting<Approval>,
    pub(crate) pending: Vec<SettingChange>,
    pub(crate) warning: Option<Warning>,
}

impl Combined {
    pub(crate) fn of(
        home: &Settings,
        file: &Settings,
        accepted: &Settings,
        outer: &[Settings],
        widening_counts: Option<bool>,
    ) -> Self {
        let mut tier = setting(&home.tier);
        let mut approval = setting(&home.approval);
        let home_tier = tier.value;
        let home_approval = approval.value;
        let mut pending = Vec::new();
        if let Some((wanted, _)) = file.approval
            && wanted != home_approval
            && !wanted.narrows(home_approval)
        {
            let is_accepted = accepted.approval.as_ref().is_some_and(|it| it.0 == wanted);
            if widening_counts.unwrap_or(is_accepted) {
                approval = setting(&file.approval);
            } else {
                pending.push(SettingChange::ApprovalAdded(wanted));
            }
        }
        let kept =
            narrow_by_either(&mut approval, home_approval, &file.approval, &accepted.approval);
        pending.extend(kept.map(SettingChange::ApprovalRemoved));
        let kept = narrow_by_either(&mut tier, home_tier, &file.tier, &accepted.tier);
        pending.extend(kept.map(SettingChange::TierRemoved));
        for settings in outer {
            narrow(&mut tier, home_tier, &settings.tier);
            narrow(&mut approval, home_approval, &settings.approval);
        }
        let wider = file.tier.clone().filter(|(wanted, _)| *wanted > home_tier);
        let warning = wider.map(|(wanted, origin)| Warning { wanted, origin });
        Self { tier, approval, pending, warning }
    }
}
