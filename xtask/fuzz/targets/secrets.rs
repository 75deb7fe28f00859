//! Any settings file is hidden or redacted, and saving its redacted copy gives the real file back.

#![no_main]

use pari_secrets::{Edit, FileKind, PlaceholderKey, Shown};

const KEY: PlaceholderKey = PlaceholderKey([7; 32]);

/// One name for each syntax, and for each other kind of file.
const NAMES: [&str; 10] = [
    ".env",
    ".envrc",
    ".npmrc",
    ".mcp.json",
    "a.tfvars",
    ".yarnrc.yml",
    "database.yml",
    "settings.py",
    "a.pem",
    "a.tfstate",
];

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    for name in NAMES {
        let kind = FileKind::of(name.as_bytes()).unwrap();
        if let (FileKind::Settings(syntax), Shown::Redacted(shown)) =
            (kind, kind.show(content, &KEY, name))
        {
            let edit =
                Edit { syntax, edited: &shown.text, own: &shown.secrets, others: &[], lent: &[] };
            // A refusal loses nothing, but a wrong result would be saved over the real values.
            assert!(edit.restore().ok().is_none_or(|restored| restored == content), "{name}");
        }
    }
    if let Ok(text) = str::from_utf8(content) {
        pari_secrets::mask(text);
        pari_secrets::strip_settings("settings", text);
        pari_secrets::redact_variable("OPTIONS".as_ref(), text.as_ref(), &KEY);
    }
});
