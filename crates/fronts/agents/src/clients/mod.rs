//! One module for each client, with its `Adapter`.

pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod copilot;
pub(crate) mod gemini;
pub(crate) mod kilo;
pub(crate) mod opencode;
pub(crate) mod pi;
pub(crate) mod qwen;
