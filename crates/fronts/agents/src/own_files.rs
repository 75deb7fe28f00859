//! The plans, notes and saved outputs that a client keeps for itself.

use std::path::Path;

use camino::Utf8Path;
use pari_engine::Access;
use pari_grant::wildcard::covers_path;

/// Path patterns below some folder, each with the most that a tool may do there.
pub(crate) type Places = &'static [(&'static str, Access)];

/// Whether `path` lies in one of the `places` below `base` that allows this access.
pub(crate) fn is_among(places: Places, base: &Utf8Path, access: Access, path: &Utf8Path) -> bool {
    let Ok(rest) = path.strip_prefix(base) else { return false };
    let is_listed = places.iter().any(|(place, most)| {
        (access == Access::Read || *most == Access::Write) && covers_path(place, rest)
    });
    // A symlink there may have come with someone else's plugin or skill.
    is_listed && !path.ancestors().take_while(|above| *above != base).any(Utf8Path::is_symlink)
}

/// Whether a search of `folder` could be led out of it.
pub(crate) fn holds_symlink(folder: &Path) -> bool {
    folder.read_dir().into_iter().flatten().flatten().any(|entry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => holds_symlink(&entry.path()),
        kind => !kind.is_ok_and(|kind| kind.is_file()),
    })
}
