//! Any text is an error or rules, and each rule prints as one line that parses back to it.

#![no_main]

use pari_rules::Rule;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match pari_rules::parse(text, "permissions".into()) {
        Err(error) => assert!(!error.to_string().contains('\u{1b}')),
        Ok(rules) => {
            for stated in rules {
                let printed = stated.rule.to_string();
                assert!(!printed.contains(char::is_control), "{printed:?}");
                assert_eq!(printed.parse::<Rule>().ok(), Some(stated.rule), "{printed:?}");
            }
        }
    }
});
