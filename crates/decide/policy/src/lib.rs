//! The decision: whether a line is allowed, asked about or refused, with what grants, and why.
//!
//! A part is judged in four steps. `call` finds the command that it stands for, `matching` the
//! rules that speak of it, `wants` what it needs and touches, and `scales` weighs the two.
//! The approval policy is applied last. Whatever depends on the machine comes in through [`Facts`].

mod access;
mod call;
mod decide;
mod facts;
mod file;
mod git;
mod judged;
mod lint;
mod matching;
mod message;
mod part;
mod policy;
mod reach;
mod scales;
mod suggest;
mod survey;
mod wants;

pub use facts::{Facts, Remote, Repository};
pub use file::{File, Secret};
pub use git::GitTarget;
pub use judged::{Access, Decision, PartDecision, Reason, UntrustedReason};
pub use lint::Flaw;
pub use pari_grant::Verdict;
pub use pari_needs::RemoteName;
pub use policy::Policy;
