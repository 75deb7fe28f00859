//! The few variables that a private home needs: they lead installs past the host's read-only
//! program folders.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pari_git::{Variables, variable};
use pari_os::{AtomicWrite, CWD, Ownership, create_folders, open_folder};
use pari_paths::{Access, Regions};

use crate::home::Home;
use crate::request::{Request, Role};
use crate::shown::is_missing;
use crate::tools::PREFIX;

/// Variables that say where programs are installed, and that place in the prefix.
const INSTALL_PLACES: &[(&str, &str)] = &[
    ("CARGO_INSTALL_ROOT", ""),
    ("GOBIN", "bin"),
    ("PIPX_BIN_DIR", "bin"),
    ("PIPX_HOME", "pipx"),
    ("PIPX_MAN_DIR", "share/man"),
    ("PNPM_HOME", ""),
    ("UV_PYTHON_BIN_DIR", "bin"),
    ("UV_TOOL_BIN_DIR", "bin"),
    ("UV_TOOL_DIR", "uv/tools"),
];

/// Settings for a machine that is read-only. The caller's own come first.
const DEFAULTS: &[(&str, &str)] = &[
    // The system's Python cannot be harmed, and pip then falls back to the private user site.
    ("PIP_BREAK_SYSTEM_PACKAGES", "1"),
    // The cache is on another mount than the project, so hard links to it fail.
    ("UV_LINK_MODE", "copy"),
];

impl Home<'_> {
    pub(crate) fn set_variables(
        &self,
        request: &Request<'_>,
        home: &Path,
        regions: &Regions,
        variables: &mut Variables,
    ) {
        for (name, value) in DEFAULTS {
            variables.entry(name.into()).or_insert_with(|| value.into());
        }
        // Java takes its home from `/etc/passwd`, which may name a concealed folder.
        if request.mentions(&["mvn", "mvnw"]) {
            add_options(variables, "MAVEN_OPTS", &format!("-Duser.home={}", home.display()));
        }
        if request.mentions(&["gradle", "gradlew"]) {
            variables.entry("GRADLE_USER_HOME".into()).or_insert(home.join(".gradle").into());
        }
        // husky sets its hooks up at every install, which fails without a git write.
        if matches!(request.role, Role::Install { .. })
            && !request.writes_git
            && self.has_husky(request)
        {
            variables.entry("HUSKY".into()).or_insert_with(|| "0".into());
        }
        let prefix = home.join(PREFIX);
        let has_prefix = matches!(regions.around(&prefix), Some((_, Access::Write(_))));
        if request.role != Role::Isolated && has_prefix {
            self.lead_installs_to(&prefix, request, regions, variables);
        }
        if !request.role.has_private_home() {
            // What a known program starts has to be the host's, wherever the host has it.
            edit_path(variables, |folders| folders.sort_by_key(|it| is_writable(regions, it)));
        }
    }

    /// Whether husky's hooks are in force already.
    fn has_husky(&self, request: &Request<'_>) -> bool {
        let Some(hooks) = request.git_config.get("core.hooksPath") else { return false };
        hooks.contains("husky") && self.paths.roots().project.join(hooks).is_dir()
    }

    /// Makes what is installed for the whole machine land where this project's commands see it.
    fn lead_installs_to(
        &self,
        prefix: &Path,
        request: &Request<'_>,
        regions: &Regions,
        variables: &mut Variables,
    ) {
        let mut places = INSTALL_PLACES.to_vec();
        if needs_npm_prefix(request, variables) {
            let is_upper_case = has(variables, "NPM_CONFIG_PREFIX");
            places
                .push((if is_upper_case { "NPM_CONFIG_PREFIX" } else { "npm_config_prefix" }, ""));
        }
        // Python runs what it finds in the user's site at every start.
        if request.role != Role::Known {
            places.push(("PYTHONUSERBASE", ""));
            self.add_hosts_user_sites();
        }
        // pnpm before 11 reads npm's variables, and npm warns of each that it does not know.
        if request.mentions(&["pnpm", "pnpx"])
            || request.has_file(&self.paths.roots().project, &["pnpm-lock.yaml"])
        {
            places.push(("npm_config_global_bin_dir", "bin"));
            // The store holds symlinks to the host's files. A hard link to one is a symlink too, and
            // Node would look for the file's neighbours in the store.
            for name in ["pnpm_config_package_import_method", "npm_config_package_import_method"] {
                variables.insert(name.into(), "copy".into());
            }
            if let Some(store) = variables.get(OsStr::new("pnpm_config_store_dir")).cloned() {
                variables.insert("npm_config_store_dir".into(), store);
            }
        }
        let is_shared =
            |own: &str| is_writable(regions, own.as_ref()) && !is_missing(regions, own.as_ref());
        for (name, place) in places {
            if !variable(variables, name).is_some_and(is_shared) {
                let folder: PathBuf = prefix.join(place).components().collect();
                variables.insert(name.into(), folder.into());
            }
        }

        let mut uses_pyenv = false;
        edit_path(variables, |folders| {
            uses_pyenv = folders.iter().any(|folder| is_pyenv(folder));
            // An environment in the project, which the caller has activated, stays in front.
            let own = folders.iter().take_while(|it| it.to_str().is_some_and(is_shared)).count();
            folders.insert(own, prefix.join("bin"));
        });
        if uses_pyenv {
            // pyenv fails an install that it cannot make shims for, and none is needed.
            variables.insert("BASH_FUNC_pyenv-rehash%%".into(), "() {  :\n}".into());
        }
    }

    /// Lets the private user site of each Python search the host's too, through a `.pth` file.
    fn add_hosts_user_sites(&self) {
        const FILE: &str = "pari-host.pth";
        let libraries = self.path().join(".local/lib");
        let shown = self.toolchains().paths.iter().map(Path::new);
        for python in shown.filter_map(|path| path.strip_prefix(&libraries).ok()) {
            let site = Path::new(PREFIX).join("lib").join(python).join("site-packages");
            if python.iter().count() != 1 || self.private().join(&site).join(FILE).exists() {
                continue;
            }
            // Python runs a line that starts with `import`. In hex, a path cannot be taken for code.
            let host = libraries.as_std_path().join(python).join("site-packages");
            let hex: String =
                host.as_os_str().as_bytes().iter().map(|it| format!("{it:02x}")).collect();
            let line =
                format!("import os, site; site.addsitedir(os.fsdecode(bytes.fromhex('{hex}')))\n");
            // A command may have spoilt its own site. That stops no other command.
            let home = open_folder(CWD, self.private());
            if let Ok(folder) = home.and_then(|home| create_folders(home, &site, 0o755)) {
                let write = AtomicWrite::new(Ownership::Exactly(0o644));
                let _ = write.write_at(folder, FILE, line.as_bytes());
            }
        }
    }
}

/// nvm refuses to work while npm has a prefix. So where nvm may be in use, only installs and npm's
/// other work on global packages get one.
fn needs_npm_prefix(request: &Request<'_>, variables: &Variables) -> bool {
    if matches!(request.role, Role::Install { .. }) {
        return true;
    }
    let has_verb =
        || request.mentions(&["list", "ls", "outdated", "remove", "rm", "root", "uninstall"]);
    let is_global = request.mentions(&["npm"])
        && (request.mentions(&["link", "unlink"])
            || (request.mentions(&["-g", "--global"]) && has_verb()));
    !request.mentions(&["nvm"]) && (is_global || !has(variables, "NVM_DIR"))
}

fn edit_path(variables: &mut Variables, edit: impl FnOnce(&mut Vec<PathBuf>)) {
    if let Some(path) = variables.get_mut(OsStr::new("PATH")) {
        let mut folders: Vec<_> = std::env::split_paths(path).collect();
        edit(&mut folders);
        if let Ok(edited) = std::env::join_paths(folders) {
            *path = edited;
        }
    }
}

fn is_writable(regions: &Regions, path: &Path) -> bool {
    matches!(regions.around(path), Some((_, Access::Write(_))))
}

fn is_pyenv(folder: &Path) -> bool {
    folder.ends_with("shims") && folder.to_string_lossy().contains("pyenv")
}

fn has(variables: &Variables, name: &str) -> bool {
    variables.contains_key(OsStr::new(name))
}

/// Appends to a variable that holds a program's options, where the last one counts.
pub fn add_options(variables: &mut Variables, name: &str, options: &str) {
    let value: &mut OsString = variables.entry(name.into()).or_default();
    value.push(if value.is_empty() { "" } else { " " });
    value.push(options);
}
