#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

mod git;
mod keeping;
mod links;
mod property;
mod scratch;
mod selecting;
