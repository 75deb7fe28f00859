//! What the linter says of a rule file.

use crate::machine::{Machine, policy};

#[test]
fn each_flaw_is_found_and_sound_rules_pass() {
    let policy = policy(include_str!("../../../../../fixtures/policy/lint.rules"));
    let found = policy
        .lint(&Machine::default())
        .into_iter()
        .map(|(stated, flaw)| format!("{}\n    {flaw}\n", stated.rule));
    insta::with_settings!({ snapshot_path => "../../../../../fixtures/policy", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("lint", found.collect::<String>());
    });
}
