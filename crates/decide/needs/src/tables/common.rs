//! Rows that the tables of many programs share.

use crate::builder::Mark::Looks;
use crate::fact::Fact::{self, *};
use crate::fact::{Facts, NETWORK};

/// Code that no table describes: any word may be a path.
pub(super) const CODE: Fact = Like(&[RunsCode, Each(0, MAY_OPEN)]);
pub(super) const MAY_OPEN: Facts = &[Parse(|builder, word| builder.may_open(word))];
/// A subcommand that only downloads from a registry of Python, JavaScript or Rust, which every
/// command may do.
pub(super) const FROM_REGISTRY: Facts = &[CODE, UsesProxy];
/// A subcommand that downloads from elsewhere, and may run what it downloads or the project's own code.
pub(super) const FETCHES: Facts = &[CODE, UsesProxy, Unless(Looks, NETWORK)];
/// A subcommand after which every word belongs to other code.
pub(super) const HANDS_ON: Facts = &[CODE, OptionsEndAfter(0)];
