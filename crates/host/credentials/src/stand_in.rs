//! Files that a sandbox shows cleaned, in place of the real ones.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Config, Repository, Variables, config_home, read_file, variable};
use pari_secrets::strip_settings;

use crate::git_files;
use crate::real_file::{Hidden, StandIn, StandIns, real_file};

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
    let mut found = StandIns::default();
    let home = config.home();
    if let Some((path, text)) = real_text(&home.join(".npmrc")) {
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
        add_if_it_holds_a_secret(&mut found, &folder.join(name), hidden);
    }
    for file in NAMED_FILES.iter().filter_map(|name| variable(variables, name)) {
        add_if_it_holds_a_secret(&mut found, &home.join(file), hidden);
    }
    git_files::add_redacted(&mut found, config, variables, repository, hidden);
    found.files
}

fn add_if_it_holds_a_secret(found: &mut StandIns, path: &Utf8Path, hidden: Hidden<'_>) {
    let name = path.file_name().unwrap_or_default();
    let holds_secret = match read_file(path) {
        Ok(text) => {
            let text = String::from_utf8_lossy(&text);
            strip_settings(name, &text) != text
        }
        Err(error) => error.kind() == io::ErrorKind::FileTooLarge,
    };
    if holds_secret && let Some((path, text)) = real_text(path).filter(|(path, _)| !hidden(path)) {
        found.add(path, strip_settings(name, &text).into_owned());
    }
}

fn real_text(path: &Utf8Path) -> Option<(Utf8PathBuf, String)> {
    real_file(path).map(|(real, content)| (real, String::from_utf8_lossy(&content).into_owned()))
}
