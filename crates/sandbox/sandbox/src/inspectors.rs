//! The mounts that let `lsof` and its like see a whole session. `pari_init` explains the mechanism.

use std::path::Path;

use pari_init::{INSPECTORS, REAL_INSPECTORS};
use pari_paths::{Access, Regions};

/// Mounts the `pari` binary over each inspector that the system has, and the real one beside it.
pub fn add_inspectors(regions: &mut Regions, binary: &Path) {
    for name in INSPECTORS {
        let mut places = ["/usr/bin", "/usr/sbin"].into_iter().map(|it| Path::new(it).join(name));
        // A symlink may lead to a program with many names, such as BusyBox.
        let installed = places.find(|path| path.symlink_metadata().is_ok_and(|it| it.is_file()));
        if let Some(path) = installed.filter(|path| regions.around(path).is_none()) {
            regions.at.insert(Path::new(REAL_INSPECTORS).join(name), Access::Read(path.clone()));
            regions.at.insert(path, Access::Read(binary.into()));
        }
    }
}
