//! Kilo, which is built on OpenCode and runs the same plugin.

use super::opencode::OpenCode;

pub(crate) const KILO: OpenCode = OpenCode {
    record: &pari_clients::KILO,
    tested_version: "7.7.9",
    read_only_agents: &["ask", "plan"],
};
