//! Files that a sandbox shows cleaned, in place of the real ones.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{
    Config, Repository, Variables, config_home, open_regular, read_bounded, read_file, variable,
};
use pari_secrets::strip_settings;
use rustix::fs::{Mode, OFlags, ResolveFlags};

use crate::{Hidden, git_files};

/// What to show in place of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StandIn {
    /// The real file, with links followed.
    pub path: Utf8PathBuf,
    /// Its harmless settings.
    pub content: Vec<u8>,
}

/// The stand-ins so far.
#[derive(Default)]
pub(crate) struct StandIns {
    files: Vec<StandIn>,
    /// The paths that were looked at, present or not.
    consulted: Vec<Utf8PathBuf>,
}

#[derive(Clone, Copy)]
enum Root {
    Home,
    Config,
    /// The folder that a variable names, else this one in the home.
    Tool(&'static str, &'static str),
}

const FILES: &[(Root, &str)] = &[
    (Root::Config, "pip/pip.conf"),
    (Root::Config, "uv/uv.toml"),
    (Root::Home, ".m2/settings.xml"),
    (Root::Home, ".pip/pip.conf"),
    (Root::Home, ".yarnrc"),
    (Root::Home, ".yarnrc.yml"),
    (Root::Tool("CARGO_HOME", ".cargo"), "config"),
    (Root::Tool("CARGO_HOME", ".cargo"), "config.toml"),
    (Root::Tool("GRADLE_USER_HOME", ".gradle"), "gradle.properties"),
    // Where the secret variables that commands lose were set.
    (Root::Config, "fish/config.fish"),
    (Root::Config, "fish/fish_variables"),
    (Root::Home, ".bash_aliases"),
    (Root::Home, ".bash_login"),
    (Root::Home, ".bash_profile"),
    (Root::Home, ".bashrc"),
    (Root::Home, ".env"),
    (Root::Home, ".envrc"),
    (Root::Home, ".profile"),
    (Root::Home, ".secrets"),
    (Root::Home, ".zshenv"),
    (Root::Tool("ZDOTDIR", ""), ".zprofile"),
    (Root::Tool("ZDOTDIR", ""), ".zshrc"),
    // Agents keep their servers' keys among their settings.
    (Root::Config, "opencode/opencode.json"),
    (Root::Config, "opencode/opencode.jsonc"),
    (Root::Home, ".cursor/mcp.json"),
    (Root::Home, ".gemini/settings.json"),
    (Root::Tool("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"),
    (Root::Tool("CODEX_HOME", ".codex"), "config.toml"),
];

/// Variables that name one more such file.
const NAMED_FILES: &[&str] =
    &["NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE", "UV_CONFIG_FILE", "npm_config_userconfig"];

/// The stand-ins for `~/.npmrc`, and for each other settings file that holds a credential.
///
/// The user's git settings that lie in a `hidden` place are copied, cleaned, into the file that
/// includes them. `config` is that of `repository`, which is given as the host sees it.
pub fn stand_ins(
    config: &Config,
    variables: &Variables,
    repository: Option<&Repository>,
    hidden: Hidden<'_>,
) -> Vec<StandIn> {
    let (mut found, home) = (StandIns::default(), config.home());
    if let Some((path, text)) = found.consult(&home.join(".npmrc")).and_then(real_text) {
        found
            .files
            .push(StandIn { path, content: strip_settings(".npmrc", &text).as_bytes().into() });
    }
    for &(root, name) in FILES {
        let folder = match root {
            Root::Home => home.to_owned(),
            Root::Config => config_home(home, variables),
            Root::Tool(name, usual) => home.join(variable(variables, name).unwrap_or(usual)),
        };
        found.clean(&folder.join(name), hidden);
    }
    for file in NAMED_FILES.iter().filter_map(|name| variable(variables, name)) {
        found.clean(&home.join(file), hidden);
    }
    git_files::clean(&mut found, config, variables, repository, hidden);
    found.files
}

impl StandIns {
    /// Notes `path`, and returns it unless it was noted before.
    pub(crate) fn consult<'a>(&mut self, path: &'a Utf8Path) -> Option<&'a Utf8Path> {
        let is_new = !self.consulted.iter().any(|known| known.as_str() == path.as_str());
        is_new.then(|| self.consulted.push(path.to_owned())).map(|()| path)
    }

    pub(crate) fn add(&mut self, path: Utf8PathBuf, content: String) {
        if self.files.iter().all(|known| known.path != path) {
            self.files.push(StandIn { path, content: content.into_bytes() });
        }
    }

    fn clean(&mut self, path: &Utf8Path, hidden: Hidden<'_>) {
        let Some(path) = self.consult(path) else { return };
        let name = path.file_name().unwrap_or_default();
        let needs_cleaning = match read_file(path) {
            Ok(text) => {
                let text = String::from_utf8_lossy(&text);
                strip_settings(name, &text) != text
            }
            Err(error) => error.kind() == io::ErrorKind::FileTooLarge,
        };
        if needs_cleaning
            && let Some((path, text)) = real_text(path).filter(|(path, _)| !hidden(path))
        {
            self.add(path, strip_settings(name, &text).into_owned());
        }
    }
}

/// A file's real path, with the content of the file at exactly that path: a link that is swapped
/// in meanwhile cannot pass off a hidden file as another. One too large to read is empty.
pub(crate) fn real_file(path: &Utf8Path) -> Option<(Utf8PathBuf, Vec<u8>)> {
    path.is_file().then_some(())?;
    let real = path.canonicalize_utf8().ok()?;
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let (cwd, parent) = (rustix::fs::CWD, real.parent()?.as_str());
    let folder = rustix::fs::openat2(cwd, parent, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS);
    let opened = folder.map_err(io::Error::from).and_then(|folder| {
        open_regular(folder, real.file_name().unwrap_or_default(), OFlags::NOFOLLOW)
    });
    let content = opened.and_then(read_bounded).unwrap_or_default();
    Some((real, content))
}

fn real_text(path: &Utf8Path) -> Option<(Utf8PathBuf, String)> {
    real_file(path).map(|(real, content)| (real, String::from_utf8_lossy(&content).into_owned()))
}
