//! `PARI_LOG`: a trace of decisions, mounts and connections on stderr.

use std::io::Write;

use log::LevelFilter;

use crate::print;

const VARIABLE: &str = "PARI_LOG";

/// Installs the logger if the variable is set. Without one, a log call costs one atomic load.
pub fn init() {
    let Some(value) = std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) else { return };
    let Some(level) = value.to_str().and_then(|value| value.parse::<LevelFilter>().ok()) else {
        print::note(&format!("{VARIABLE} is {value:?}, which is no level; set it to `debug`"));
        return;
    };
    env_logger::Builder::new()
        // This prefix matches all of pari's crates. Other crates could log a request's headers.
        .filter_module("pari", level)
        .format(|out, record| {
            let message = record.args().to_string();
            let masked = pari_secrets::mask(message.trim_end());
            // Every line has the prefix, so that no text of a command's can pass for a note.
            for line in print::lines(&masked).lines() {
                writeln!(out, "[{}] {line}", record.target())?;
            }
            Ok(())
        })
        .init();
}
