//! Finding the toolchains and environments that lie among the user's own files.
//!
//! Most are found by following `PATH`: its folders, the symlinks and `#!` lines in them, and the
//! installations that those lead to. The result for each folder is cached, and holds for as long as
//! the folder's change time does. A folder that a command can write is never followed.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_git::{Variables, variable};
use pari_os::{AtomicWrite, is_within};
use pari_paths::{Paths, SymlinkChain};
use serde::{Deserialize, Serialize};

use crate::prefix::{installation_of, interpreter_of};
use crate::shown::{Shown, follow_hosts, usual_place};

/// Version managers' folders, and the variable that moves each. `PATH` does not lead to all that is
/// in them, and a project's own environment may have its interpreter there.
#[rustfmt::skip]
const MANAGERS: &[(&str, Option<&str>)] = &[
    (".asdf", Some("ASDF_DATA_DIR")),
    (".bun/install/global", None),
    (".conda/envs", None),
    (".fnm", None),
    (".ghcup", None),
    (".jdks", None),
    (".local/lib", None),
    (".local/pipx/shared", None),
    (".local/share/fnm", Some("FNM_DIR")),
    (".local/share/mise", Some("MISE_DATA_DIR")),
    (".local/share/pipx/shared", None),
    (".local/share/pnpm/global", None),
    (".local/share/uv/python", Some("UV_PYTHON_INSTALL_DIR")),
    (".nvm", Some("NVM_DIR")),
    (".pyenv", Some("PYENV_ROOT")),
    (".rbenv", Some("RBENV_ROOT")),
    (".rustup", Some("RUSTUP_HOME")),
    (".rvm", None),
    (".sdkman", Some("SDKMAN_DIR")),
    (".volta", Some("VOLTA_HOME")),
    ("anaconda3", None),
    ("micromamba", Some("MAMBA_ROOT_PREFIX")),
    ("miniconda3", None),
    ("miniforge3", None),
];

/// Variables that name an installation, libraries or certificates, or a list of such paths.
#[rustfmt::skip]
const VARIABLES: &[&str] = &[
    "ANDROID_HOME", "ANDROID_NDK_HOME", "ANDROID_SDK_ROOT", "CLASSPATH", "CMAKE_PREFIX_PATH",
    "CONDA_PREFIX", "CPATH", "CUDA_HOME", "DOTNET_ROOT", "EMSDK", "GEM_PATH", "GOROOT",
    "GRADLE_HOME", "JAVA_HOME", "LD_LIBRARY_PATH", "LIBRARY_PATH", "MAVEN_HOME", "NODE_PATH",
    "PERL5LIB", "PKG_CONFIG_PATH", "PYTHONHOME", "PYTHONPATH", "R_LIBS_USER", "VIRTUAL_ENV",
    "CARGO_HTTP_CAINFO", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT",
    "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE",
];

pub(crate) const CACHE_FILE: &str = "toolchains";

/// The cache keeps the results for this many folders, since callers' `PATH`s differ.
const MAX_CACHED: usize = 128;

/// How many interpreters and symlinks are followed from one program.
const MAX_DEPTH: usize = 4;

/// A file's inode and change time, or `None` if it is missing.
type Version = Option<(u64, i64, i64)>;

/// What one folder of `PATH` leads to.
#[derive(Default, Serialize, Deserialize)]
struct Found {
    folder: OsString,
    /// The folders and symlinks that were read, as they were then.
    sources: Vec<(OsString, Version)>,
    shown: Shown,
}

/// The toolchains, environments and skills in the `concealed` folders.
pub(crate) fn find(
    paths: &Paths,
    variables: &Variables,
    concealed: &[PathBuf],
    state: &Utf8Path,
) -> Shown {
    let listed = |name| variable(variables, name).into_iter().flat_map(std::env::split_paths);
    let home = &paths.roots().home;
    let mut search = Search { paths, concealed, found: Found::default() };
    let mut managers = Vec::new();
    for (usual, moved_by) in MANAGERS {
        let moved = moved_by.and_then(|name| listed(name).next());
        let folder = moved.unwrap_or_else(|| usual_place(home.as_ref(), variables, usual));
        if !paths.home_lacks(&folder) {
            managers.extend(search.add_entries_or_whole(&folder));
        }
    }
    for path in VARIABLES.iter().flat_map(|name| listed(name)) {
        search.add_installation(&path, 0);
    }
    let lookup = |name: &str| variable(variables, name).map(str::to_owned);
    for skills in pari_clients::user_skills() {
        let folder = PathBuf::from(skills.locate(home.as_str(), &lookup));
        if !paths.home_lacks(&folder) {
            search.add_skills(&folder);
        }
    }

    let mut shown = search.found.shown;
    let file = state.join(CACHE_FILE);
    let mut cache = load(&file);
    let mut has_changed = false;
    for folder in listed("PATH").filter(|it| it.is_absolute() && !is_on_windows_drive(it)) {
        let cached = cache.iter().position(|found| found.folder == folder);
        if let Some(found) = cached.map(|at| &cache[at]).filter(|found| found.holds(paths)) {
            shown.extend(&found.shown);
        } else if !paths.is_within_reach(&folder) {
            let mut search = Search { paths, concealed, found: Found::default() };
            search.add_program_folder(&folder, &managers, &cache);
            log::debug!("{} leads to {:?}", folder.display(), search.found.shown.paths);
            shown.extend(&search.found.shown);
            cache.retain(|found| found.folder != folder);
            cache.insert(0, Found { folder: folder.into(), ..search.found });
            has_changed = true;
        }
    }
    if has_changed {
        cache.truncate(MAX_CACHED);
        // A cache that cannot be saved is only a slower start.
        if let Ok(bytes) = postcard::to_stdvec(&(env!("CARGO_PKG_VERSION"), &cache)) {
            let _ = AtomicWrite::PRIVATE.write(&file, &bytes);
        }
    }
    shown
}

fn load(file: &Utf8Path) -> Vec<Found> {
    let bytes = std::fs::read(file).unwrap_or_default();
    match postcard::from_bytes::<(&str, Vec<Found>)>(&bytes) {
        Ok((env!("CARGO_PKG_VERSION"), cache)) => cache,
        _ => Vec::new(),
    }
}

/// WSL puts dozens of folders such as `/mnt/c/Windows` on `PATH`. No sandbox can run their programs.
fn is_on_windows_drive(folder: &Path) -> bool {
    folder.strip_prefix("/mnt").is_ok_and(|rest| rest.iter().next().is_some_and(|it| it.len() == 1))
}

fn version(path: &Path) -> Version {
    path.symlink_metadata().ok().map(|status| (status.ino(), status.ctime(), status.ctime_nsec()))
}

impl Found {
    fn holds(&self, paths: &Paths) -> bool {
        let mut sources = self.sources.iter().map(|(path, then)| (Path::new(path), then));
        sources.all(|(path, then)| version(path) == *then && !paths.is_writable(path))
    }
}

struct Search<'a> {
    paths: &'a Paths,
    concealed: &'a [PathBuf],
    found: Found,
}

impl Search<'_> {
    fn is_concealed(&self, real: &Path) -> bool {
        self.concealed.iter().any(|folder| is_within(real, folder))
    }

    fn depend_on(&mut self, path: &Path) {
        if self.found.sources.iter().all(|(known, _)| known != path) {
            self.found.sources.push((path.into(), version(path)));
        }
    }

    /// Shows a manager's folder. `~/.local/lib` is shared, so only Python's folders in it are.
    fn add_entries_or_whole(&mut self, folder: &Path) -> Option<PathBuf> {
        if !self.paths.roots().is_shared_folder(folder) {
            return self.found.shown.add(self.paths, folder);
        }
        for entry in folder.read_dir().ok()?.flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(b"python") {
                self.found.shown.add(self.paths, &entry.path());
            }
        }
        None
    }

    /// Skills are often symlinks into a repository that several agents share.
    fn add_skills(&mut self, folder: &Path) {
        let Some(real) = self.found.shown.add(self.paths, folder) else { return };
        for entry in real.read_dir().into_iter().flatten().flatten() {
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            if is_link && entry.path().join("SKILL.md").exists() {
                self.found.shown.add(self.paths, &entry.path());
            }
        }
    }

    fn add_program_folder(&mut self, folder: &Path, managers: &[PathBuf], cache: &[Found]) {
        let SymlinkChain { real, links } = self.paths.follow(folder);
        for path in links.iter().chain([&real]) {
            self.depend_on(path);
        }
        if self.paths.roots().home.as_std_path().starts_with(&real) || !real.is_dir() {
            return;
        }
        self.found.shown.links.extend(links.into_iter().map(Into::into));
        if managers.iter().any(|manager| is_within(&real, manager)) {
            return;
        }
        // `/bin` is mostly a symlink to `/usr/bin`, and both are on `PATH`.
        if let Some(same) = cache.iter().find(|it| it.folder == real && it.holds(self.paths)) {
            self.found.sources.extend_from_slice(&same.sources);
            return self.found.shown.extend(&same.shown);
        }
        let is_concealed = self.is_concealed(&real);
        if is_concealed {
            self.found.shown.add(self.paths, &real);
            self.add_installation_around(&real, 0);
        }
        for entry in real.read_dir().into_iter().flatten().flatten() {
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            if is_concealed || (is_link && self.may_leave_system(&real, &entry.path())) {
                self.add_program(&entry.path(), 0);
            }
        }
    }

    /// A quick test for the hundreds of symlinks in a `folder` such as `/usr/bin`. One whose target
    /// is a plain name leads to another entry there, which has its own turn.
    fn may_leave_system(&self, folder: &Path, link: &Path) -> bool {
        let Ok(target) = link.read_link() else { return false };
        if !target.as_os_str().as_encoded_bytes().contains(&b'/') {
            return false;
        }
        let SymlinkChain { real, links } = self.paths.follow_from(folder, &target);
        links.iter().chain([&real]).any(|path| self.is_concealed(path))
    }

    /// Shows a program, its installation and its interpreter, as far as they are concealed.
    fn add_program(&mut self, program: &Path, depth: usize) {
        let Some(SymlinkChain { real, links }) = follow_hosts(self.paths, program) else { return };
        let leaves_system = links.iter().chain([&real]).any(|path| self.is_concealed(path));
        let is_program = || real.metadata().is_ok_and(|it| it.is_file() && it.mode() & 0o111 != 0);
        if depth > MAX_DEPTH || !leaves_system || !is_program() {
            return;
        }
        for link in links {
            if link != program {
                self.depend_on(&link);
            }
            // A virtual environment's Python is a symlink out of it, and needs it all the same.
            if let Some(folder) =
                link.parent().filter(|it| it.with_file_name("pyvenv.cfg").exists())
            {
                self.found.shown.paths.extend(
                    installation_of(self.paths.roots(), folder).into_iter().map(Into::into),
                );
            }
            self.found.shown.links.push(link.into());
        }
        if !self.is_concealed(&real) || self.paths.is_writable(&real) {
            return;
        }
        if !self.found.shown.contains(&real) {
            self.found.shown.paths.push(real.clone().into());
            if let Some(folder) = real.parent() {
                self.add_installation_around(folder, depth);
            }
        }
        if let Some(interpreter) = interpreter_of(&real) {
            self.add_program(&interpreter, depth + 1);
        }
    }

    fn add_installation_around(&mut self, programs: &Path, depth: usize) {
        for part in installation_of(self.paths.roots(), programs) {
            self.add_installation(&part, depth);
        }
    }

    fn add_installation(&mut self, path: &Path, depth: usize) {
        if let Some(real) = self.found.shown.add(self.paths, path)
            && real.join("pyvenv.cfg").exists()
        {
            self.add_program(&real.join("bin/python"), depth + 1);
        }
    }
}
