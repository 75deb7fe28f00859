//! One line's sandboxes, gates, proxy and notes.
//!
//! The supervisor is the part of a pari call that stays outside. [`run`] starts the line in its base
//! sandbox, which has no grant. Each granted part calls back through a gate, is judged again with
//! its real words, and runs in a sandbox of its own. [`plan`] builds the same sandboxes' specs, and
//! starts nothing.
//!
//! Nothing that comes from inside a sandbox is believed.

mod approvals;
mod caller;
mod egress;
mod gate_call;
mod gates;
mod git_lines;
mod granted;
mod guards;
mod hosts;
mod last_folder;
mod launch;
mod line;
mod note;
mod plan;
mod probe;
mod prompt;
mod registries;
mod request;
mod running;
mod secrets;
mod spec;
mod state;

pub use caller::{Caller, OutputObserver};
pub use line::{ApprovedLine, Finished, Leftovers, run};
pub use note::Summary;
pub use plan::{PlannedSandbox, plan};
pub use prompt::{PromptReceiver, PromptSender, prompt_channel};
pub use registries::describe_registries;
