//! The user's settings that commands are shown: whole, but for their secrets.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use pari_git::{Config, Level, Repository, global_files, variable};
use pari_grant::Place;
use pari_os::{CWD, Symlinks, read_regular};
use pari_paths::{Access, Regions, SymlinkChain, lossy};

use crate::home::Home;
use crate::request::Request;
use crate::shown::{Shown, follow_hosts, is_missing, usual_place};

/// Settings that decide what a build does. A command that lacks one would go on without a word.
#[rustfmt::skip]
const FILES: &[&str] = &[
    // JavaScript
    ".bunfig.toml", ".config/pnpm/config.yaml", ".config/pnpm/rc", ".node-version", ".nvmrc",
    ".yarnrc", ".yarnrc.yml",
    // Python
    ".condarc", ".config/matplotlib/matplotlibrc", ".config/pdm/config.toml", ".config/pip/pip.conf",
    ".config/pypoetry/config.toml", ".config/ruff/ruff.toml", ".config/uv/.python-version",
    ".config/uv/uv.toml", ".mambarc", ".pip/pip.conf", ".python-version",
    // Other languages
    ".bazelrc", ".config/go/env", ".gemrc", ".m2/settings.xml", ".m2/toolchains.xml",
    ".nuget/NuGet/NuGet.Config", ".ruby-version",
    // Version control other than git
    ".config/hg/hgrc", ".config/jj/config.toml", ".hgrc", ".jjconfig.toml",
    // Version managers and editors
    ".asdfrc", ".config/mise/config.toml", ".editorconfig", ".tool-versions",
];

/// Those that are in the deny set, because they are where a login is saved.
const LOGIN_FILES: &[&str] = &[".config/pnpm/auth.ini", ".npmrc"];

/// Those in a folder that a variable can move: the variable, the usual folder and the file.
const IN_TOOL_FOLDERS: &[(&str, &str, &str)] = &[
    ("CARGO_HOME", ".cargo", "config"),
    ("CARGO_HOME", ".cargo", "config.toml"),
    ("CARGO_HOME", ".cargo", "env"),
    ("GRADLE_USER_HOME", ".gradle", "gradle.properties"),
    ("GRADLE_USER_HOME", ".gradle", "init.gradle"),
    ("GRADLE_USER_HOME", ".gradle", "init.gradle.kts"),
];

/// Variables that name one more such file.
#[rustfmt::skip]
const NAMED_BY: &[&str] = &[
    "CONDARC", "GOENV", "NPM_CONFIG_GLOBALCONFIG", "NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE",
    "PIP_CONSTRAINT", "RIPGREP_CONFIG_PATH", "UV_CONFIG_FILE", "npm_config_userconfig",
];

/// git's settings that name a file or a folder for it to read.
#[rustfmt::skip]
const GIT_PATHS: &[&str] = &[
    "commit.template", "core.attributesFile", "core.excludesFile", "core.hooksPath",
    "gpg.ssh.allowedSignersFile", "http.sslCAInfo", "init.templateDir",
];

/// A larger settings file is shown empty.
const MAX_BYTES: u64 = 4 << 20;

/// One settings file of the user's.
pub(crate) struct SettingsFile {
    pub(crate) chain: SymlinkChain,
    /// Its content without the secrets.
    content: Vec<u8>,
    has_secrets: bool,
}

impl Home<'_> {
    /// The real paths of the settings files that commands see only without their secrets.
    pub fn settings_with_secrets(&self) -> Vec<PathBuf> {
        let files = self.settings_files().into_iter().filter(|file| file.has_secrets);
        files.map(|file| file.chain.real).collect()
    }

    /// Every file of the tables that exists.
    pub(crate) fn settings_files(&self) -> Vec<SettingsFile> {
        let home = self.path().as_std_path();
        let usual = |name: &&str| usual_place(home, self.variables, name);
        let mut names: Vec<PathBuf> = FILES.iter().map(usual).collect();
        for (moved_by, folder, file) in IN_TOOL_FOLDERS {
            names.push(home.join(variable(self.variables, moved_by).unwrap_or(folder)).join(file));
        }
        names.extend(NAMED_BY.iter().filter_map(|it| variable(self.variables, it)).map(Into::into));
        let scripts = home.join(variable(self.variables, "GRADLE_USER_HOME").unwrap_or(".gradle"));
        let scripts = scripts.join("init.d").read_dir().into_iter().flatten().flatten();
        names.extend(scripts.map(|entry| entry.path()));

        let logins: Vec<PathBuf> = LOGIN_FILES.iter().map(usual).collect();
        let read = |name: &PathBuf| {
            let chain = follow_hosts(self.paths, name).filter(|chain| chain.real.is_file())?;
            match self.paths.place(&chain.real) {
                Place::Credential(entry) if logins.iter().all(|login| *login != entry) => None,
                Place::State => None,
                _ => Some(without_secrets(name, chain)),
            }
        };
        logins.iter().chain(&names).filter_map(read).collect()
    }

    /// Mounts a copy of each settings file. git's files that hold a secret have theirs already.
    pub(crate) fn show_settings(&self, request: &Request<'_>, regions: &mut Regions) {
        let mut shown = self.git_paths(request.git_config);
        for file in self.settings_files().into_iter().chain(self.git_files(request.git_config)) {
            let SymlinkChain { real, links } = file.chain;
            let text = lossy(real.clone());
            // Only `source ~/.cargo/env` reads that file, so it is not worth a mount otherwise.
            let is_unused = real.ends_with(".cargo/env") && !request.mentions(&["env"]);
            if is_unused || request.limits.unreadable.iter().any(|denied| denied.covers(&text)) {
                continue;
            }
            shown.links.extend(links.into_iter().map(Into::into));
            let is_settled = matches!(
                regions.at.get(&real),
                Some(Access::Read(_) | Access::Write(_) | Access::StandIn(_))
            );
            let is_needed =
                file.has_secrets || is_missing(regions, &real) || regions.is_hidden(&real);
            if is_needed && !is_settled && !self.is_tracked(&real) {
                if !file.has_secrets {
                    regions.optional.push(real.clone());
                }
                regions.stand_in(real, file.content);
            }
        }
        shown.mount(regions);
    }

    /// The user's own git settings, and the files that they include.
    fn git_files(&self, config: &Config) -> Vec<SettingsFile> {
        let mut names = global_files(self.path(), self.variables);
        // A command can make a repository whose settings include any file at all.
        let mut entries = config.entries().iter();
        let repository_includes =
            entries.any(|entry| entry.level == Level::Local && entry.setting.is_include());
        let is_for_git = |name: &str| name.contains("gitconfig") || name.contains("/.config/git/");
        let included = config.files().iter();
        names
            .extend(included.filter(|it| !repository_includes || is_for_git(it.as_str())).cloned());
        if repository_includes {
            let users = Config::load(self.path(), self.variables, None, &self.paths.view());
            names.extend_from_slice(users.files());
        }
        names.sort();
        names.dedup();
        let chains = names.iter().filter_map(|name| follow_hosts(self.paths, name.as_ref()));
        let is_users = |chain: &SymlinkChain| self.paths.place(&chain.real) == Place::Outside;
        chains
            .filter(|chain| chain.links.iter().chain([&chain.real]).any(|it| self.is_concealed(it)))
            .map(|chain| SettingsFile {
                content: if is_users(&chain) { read(&chain.real) } else { None }
                    .unwrap_or_default(),
                has_secrets: false,
                chain,
            })
            .filter(|file| !self.paths.is_in_deny_set(&file.chain.real))
            .collect()
    }

    /// The ignore files, hooks and templates that the user's own git settings name.
    fn git_paths(&self, config: &Config) -> Shown {
        let users = config.without_local();
        let named = GIT_PATHS.iter().filter_map(|key| users.get_path(key)).map(PathBuf::from);
        let usual = [".config/git/attributes", ".config/git/ignore"]
            .map(|name| usual_place(self.path().as_ref(), self.variables, name));
        let mut shown = Shown::default();
        for path in named.chain(usual) {
            shown.add(self.paths, &path);
        }
        shown
    }

    /// Whether the project tracks a file, as one of dotfiles does. git would commit its copy.
    fn is_tracked(&self, real: &Path) -> bool {
        let view = self.paths.view();
        matches!(self.paths.place(real), Place::Project | Place::Settings)
            && Repository::discover(&self.paths.roots().project, &view).is_some_and(|repository| {
                pari_git::tracked(&repository, &lossy(real.into()), &view).is_some()
            })
    }
}

/// No symlink is followed, so one that is swapped in meanwhile cannot pass off another file.
fn read(real: &Path) -> Option<Vec<u8>> {
    read_regular(CWD, real, Symlinks::Refuse, MAX_BYTES).ok()
}

fn without_secrets(name: &Path, chain: SymlinkChain) -> SettingsFile {
    let Some(bytes) = read(&chain.real) else {
        return SettingsFile { chain, content: Vec::new(), has_secrets: true };
    };
    let name = name.file_name().unwrap_or_default().to_string_lossy();
    let stripped = match pari_secrets::strip_settings(&name, &String::from_utf8_lossy(&bytes)) {
        Cow::Owned(text) => Some(text.into_bytes()),
        Cow::Borrowed(_) => None,
    };
    SettingsFile { chain, has_secrets: stripped.is_some(), content: stripped.unwrap_or(bytes) }
}
