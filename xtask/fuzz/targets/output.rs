//! Nothing that a command can write makes a reader panic: its error text, git's index or settings.

#![no_main]

use pari_git::{ObjectFormat, Settings, visit_index_bytes};

#[path = "../../../crates/sandbox/init/src/evidence/complaints.rs"]
#[allow(dead_code, reason = "PID 1 reads the other fields")]
mod complaints;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for complaint in complaints::find(bytes) {
        let _ = (complaint.paths(), complaint.address(), complaint.ports());
    }
    for format in [ObjectFormat::Sha1, ObjectFormat::Sha256] {
        let _ = visit_index_bytes(bytes, format, |_| {});
    }
    for setting in Settings::new(bytes).map_while(Result::ok) {
        let _ = (setting.parts(), setting.as_bool(), setting.assignment());
    }
});
