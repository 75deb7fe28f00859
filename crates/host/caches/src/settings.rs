//! The variables that lead tools to their private folders.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use pari_git::{Variables, variable};
use pari_paths::Regions;

use crate::folders::{Place, is_writable};
use crate::tools::{
    DEFAULTS, GRADLE, HUGGING_FACE, INSTALL_PLACES, MAVEN, PNPM_STORE, PREFIX, PYTHON_USER, Tool,
};
use crate::{Caches, Role};

impl Caches<'_> {
    pub(crate) fn point(
        &self,
        places: &[(&Tool, Place)],
        regions: &Regions,
        variables: &mut Variables,
    ) {
        // Python runs what it finds in the user's site at every start.
        let is_known = matches!(self.role, Role::Known | Role::Keyholder(_));
        for (tool, Place { host, inside }) in places {
            for (index, &name) in tool.variables.iter().enumerate() {
                let is_needed = index == 0 && !tool.private.starts_with("xdg/");
                if (is_needed || has(variables, name)) && !(is_known && name == PYTHON_USER) {
                    set(variables, name, inside);
                }
            }
            if tool.private == MAVEN {
                let option = format!("-Dmaven.repo.local={}", inside.display());
                add_options(variables, "MAVEN_OPTS", &option);
            } else if tool.private == GRADLE && host.join("caches/modules-2").exists() {
                variables.entry("GRADLE_RO_DEP_CACHE".into()).or_insert(host.join("caches").into());
            } else if tool.private == HUGGING_FACE && regions.opened.contains(&host.join("token")) {
                variables.entry("HF_TOKEN_PATH".into()).or_insert(host.join("token").into());
            }
        }
        // pnpm before 11 reads npm's variables, and npm warns of each that it does not know.
        if let Some(store) = variables.get(OsStr::new(PNPM_STORE)).cloned()
            && self.uses(&["pnpm", "pnpx"], &["pnpm-lock.yaml"])
        {
            set(variables, "npm_config_store_dir", store);
        }
        for (name, value) in DEFAULTS {
            variables.entry(name.into()).or_insert_with(|| value.into());
        }
        if !matches!(self.role, Role::Keyholder(_)) {
            self.point_installs(regions, variables);
        }
    }

    /// Makes what is installed for the whole machine land where this project's commands see it.
    fn point_installs(&self, regions: &Regions, variables: &mut Variables) {
        let home = self.paths.roots().home.as_std_path();
        // nvm refuses to work while npm has a prefix.
        let has_prefix = matches!(self.role, Role::Install { .. })
            || !(has(variables, "NVM_DIR") || self.says("nvm"));
        let npm = has_prefix.then_some(match has(variables, "NPM_CONFIG_PREFIX") {
            true => ("NPM_CONFIG_PREFIX", PREFIX),
            false => ("npm_config_prefix", PREFIX),
        });
        // An environment names its Python by path, so the host's has to be found at the host's.
        let has_pythons = has(variables, "UV_PYTHON_INSTALL_DIR")
            || home
                .join(variable(variables, "XDG_DATA_HOME").unwrap_or(".local/share"))
                .join("uv/python")
                .exists();
        let pythons = (!has_pythons).then_some(("UV_PYTHON_INSTALL_DIR", "local/uv/python"));
        for (name, private) in INSTALL_PLACES.iter().copied().chain(npm).chain(pythons) {
            if !variable(variables, name).is_some_and(|own| is_writable(regions, own.as_ref())) {
                set(variables, name, self.inside(private));
            }
        }

        if let Some(path) = variables.get_mut(OsStr::new("PATH")) {
            // An environment in the project, which the caller has activated, stays in front.
            let mut folders: Vec<_> = std::env::split_paths(path).collect();
            let own = folders.iter().take_while(|folder| is_writable(regions, folder)).count();
            let uses_pyenv = folders.iter().any(|folder| is_pyenv(folder));
            folders.insert(own, self.inside(PREFIX).join("bin"));
            *path = std::env::join_paths(folders).unwrap_or_default();
            if uses_pyenv {
                // pyenv fails an install that it cannot make shims for, and none is needed.
                set(variables, "BASH_FUNC_pyenv-rehash%%", "() {  :\n}");
            }
        }
    }
}

fn is_pyenv(folder: &Path) -> bool {
    folder.ends_with("shims") && folder.to_string_lossy().contains("pyenv")
}

fn has(variables: &Variables, name: &str) -> bool {
    variables.contains_key(OsStr::new(name))
}

fn set(variables: &mut Variables, name: &str, value: impl Into<OsString>) {
    variables.insert(name.into(), value.into());
}

/// Appends to a variable that holds a program's options, where the last one counts.
pub fn add_options(variables: &mut Variables, name: &str, options: &str) {
    let value = variables.entry(name.into()).or_default();
    value.push(if value.is_empty() { "" } else { " " });
    value.push(options);
}
