//! The decision: whether a line is allowed, asked about or refused, with what grants, and why.
//!
//! `part` judges one part in four steps:
//!
//! 1. `command` finds the command that the part stands for, past `pari need` and git's aliases.
//! 2. `matches` finds the rules that apply to that command.
//! 3. `gather` collects what the command needs, as `Requirements`.
//! 4. `resolver` compares those needs with what the allow rules give.
//!
//! `approval` then applies the approval policy. This crate does no I/O: whatever depends on the
//! machine comes in through [`Facts`].

mod access;
mod alias;
mod approval;
mod command;
mod decide;
mod decision;
mod fact_cache;
mod facts;
mod file;
mod form;
mod gather;
mod git;
mod lint;
mod matches;
mod matching;
mod message;
mod nested;
mod own_command;
mod part;
mod plan;
mod policy;
mod reach;
mod reason;
mod removal;
mod requirements;
mod resolved_path;
mod resolver;
mod suggest;
mod unseen;

pub use decision::{Decision, Outcome, Overruled, PartDecision, Question};
pub use facts::{Facts, Remote, Repository};
pub use file::File;
pub use lint::Flaw;
pub use pari_grant::Verdict;
pub use pari_needs::RemoteName;
pub use plan::{GitTarget, OwnCommand, RunPlan};
pub use policy::Policy;
pub use reason::{Reason, Secret, UntrustedReason};
pub use resolved_path::Access;
