//! A project's name among pari's own files.

use camino::Utf8Path;
use sha2::{Digest, Sha256};

/// A file name for what belongs to `path`, such as `app-5f1c0e9a7b3d42c688e1`.
///
/// It never changes between releases, since saved trust and private folders are found by it.
pub fn project_key(path: &Utf8Path) -> String {
    let normal = pari_grant::normalize(path);
    let base = normal.file_name().unwrap_or_default();
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
    let name: String = base.chars().take(16).map(plain).collect();
    let name = Some(name.trim_matches('-')).filter(|name| !name.is_empty()).unwrap_or("project");
    format!("{name}-{:.20x}", Sha256::digest(normal.as_str()))
}
