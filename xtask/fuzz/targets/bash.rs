//! Any text is an error or a line, and gates add nothing to a line but themselves.

#![no_main]

use pari_parts::{Line, Start};

const GATE: &str = "/the-gate-7f3a";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let start = Start { home: "/home/me".into(), folder: "/project".into() };
    match Line::parse(text, start) {
        Err(error) => assert!(!error.render(text).contains('\u{1b}')),
        Ok(_) if text.contains(GATE) => {}
        Ok(line) => {
            let gated = line.with_gates(text, |_| Some(format!("{GATE} ")));
            let mut pieces = gated.split(GATE);
            let first = pieces.next().unwrap_or_default().to_owned();
            let bare = pieces.fold(first, |bare, it| bare + &it.trim_start_matches('\\')[1..]);
            assert_eq!(bare, text);
        }
    }
});
