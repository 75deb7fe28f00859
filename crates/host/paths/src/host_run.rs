//! The ordinary-looking files of a project that the host runs without the user meaning to.
//!
//! They are git's hooks wherever its settings or symlinks put them, the files that those settings
//! include, and the scripts that an agent's settings name as hooks. Each is protected like a setting.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use pari_clients::Kind;
use pari_git::{Config, Repository};
use pari_os::{CWD, Symlinks, read_regular};

use crate::deny;
use crate::hook_facts::{GitHooks, is_installed};
use crate::paths::Paths;
use crate::text::lossy;

/// The keys under which agents' settings name a command, as JSON and TOML spell them.
const COMMAND_KEYS: [&str; 4] = ["\"command\"", "\"bash\"", "\ncommand", " command"];

const SCRIPT_ENDINGS: [&str; 9] = ["sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "pl"];

const MAX_SETTINGS_BYTES: u64 = 1 << 20;

impl Paths {
    /// Where the files really are that the host runs for the work tree or folder `top`. Some may not
    /// exist, and all are in the project.
    pub fn host_run_files(&self, top: &Path) -> Vec<PathBuf> {
        let mut files = self.run_by_git(top);
        let mut settings = settings_files(top, "");
        if top == self.roots.project {
            for users in pari_clients::hook_settings() {
                let places = deny::places(users, &self.roots.home, &self.location_variables);
                settings.extend(places.into_iter().filter(|file| !self.home_lacks(file)));
            }
        }
        for file in settings {
            files.extend(self.run_by_agent(&file, top));
        }
        files
    }

    /// git's share of [`Self::host_run_files`].
    pub(crate) fn run_by_git(&self, top: &Path) -> Vec<PathBuf> {
        // A project can have hundreds of linked work trees, and most projects have no such hooks.
        if self.own_hooks.get().is_some_and(|hooks| hooks.folder.is_none())
            && self.is_linked_work_tree(top)
        {
            return Vec::new();
        }
        let Some(repository) = Repository::discover(&lossy(top.into()), &self.view()) else {
            return Vec::new();
        };
        let other;
        let hooks = if self.roots.git.contains(&repository.common_dir) {
            self.own_hooks.get_or_init(|| self.hooks_of(&repository))
        } else {
            other = self.hooks_of(&repository);
            &other
        };
        let mut files = hooks.files.clone();
        if let Some(folder) = &hooks.folder {
            let folder = repository.work_tree.as_ref().map_or(top, AsRef::as_ref).join(folder);
            files.extend(symlinks_in(&folder));
            // husky's hooks are in `.husky/_`, and each runs the script of its name one folder up.
            let is_dispatcher = folder.ends_with("_");
            files.push(folder.parent().filter(|_| is_dispatcher).unwrap_or(&folder).into());
        }
        self.in_project(files)
    }

    /// Whether the `.git` file in `top` names a work tree of the project's own repository.
    fn is_linked_work_tree(&self, top: &Path) -> bool {
        let pointer = read_regular(CWD, top.join(".git"), Symlinks::RefuseLast, 4096);
        let pointer =
            pointer.ok().and_then(|text| String::from_utf8(text).ok()).unwrap_or_default();
        let git_dir = Path::new(pointer.trim_end().strip_prefix("gitdir: ").unwrap_or_default());
        self.roots.git.iter().any(|own| git_dir.parent() == Some(own.join("worktrees").as_ref()))
    }

    fn hooks_of(&self, repository: &Repository) -> GitHooks {
        let config =
            Config::load(&self.roots.home, &self.git_variables, Some(repository), &self.view());
        let mut files = symlinks_in(repository.common_dir.join("hooks").as_ref());
        files.extend(config.files().iter().map(Into::into));
        GitHooks {
            folder: config.get_path("core.hookspath").map(Into::into),
            files: self.in_project(files),
        }
    }

    /// The scripts that the agent's settings `file` names as commands, when it is started in `top`.
    pub(crate) fn run_by_agent(&self, file: &Path, top: &Path) -> Vec<PathBuf> {
        let text =
            read_regular(CWD, file, Symlinks::Follow, MAX_SETTINGS_BYTES).unwrap_or_default();
        let mut scripts = Vec::new();
        for command in commands_in(&String::from_utf8_lossy(&text)) {
            // The first script of each simple command is what runs. Later ones are its arguments.
            for simple in command.split([';', '&', '|', '\n']) {
                let mut paths = simple.split_whitespace().map(|word| top.join(relative_path(word)));
                scripts.extend(paths.find(|path| is_script(path)));
            }
        }
        self.in_project(scripts)
    }

    /// The real places of those `paths` that lie in the project. A root itself cannot be protected.
    fn in_project(&self, paths: Vec<PathBuf>) -> Vec<PathBuf> {
        let mut real: Vec<_> = paths.iter().map(|path| self.follow(path).real).collect();
        real.retain(|path| {
            let inner = self.project_roots().find_map(|root| path.strip_prefix(root).ok());
            inner.is_some_and(|inner| {
                inner.file_name().is_some()
                    && !is_installed(inner)
                    && !inner.iter().any(|name| name == ".git")
            })
        });
        real
    }
}

/// The settings files of agents in `top` whose path there begins with `prefix`.
pub(crate) fn settings_files(top: &Path, prefix: &str) -> Vec<PathBuf> {
    let known = pari_clients::project_paths().filter(|it| matches!(it.kind, Kind::Settings(_)));
    known.filter(|it| it.path.starts_with(prefix)).map(|it| top.join(it.path)).collect()
}

fn symlinks_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let symlinks = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    symlinks.map(|entry| entry.path()).collect()
}

/// The string after each key for a command. It needs no valid file, which an agent may not either.
fn commands_in(settings: &str) -> Vec<String> {
    let mut commands = Vec::new();
    for key in COMMAND_KEYS {
        for (start, _) in settings.match_indices(key) {
            let rest = settings[start + key.len()..].trim_start();
            let Some(value) = rest.strip_prefix([':', '=']).map(str::trim_start) else { continue };
            match value.strip_prefix('\'') {
                Some(literal) => commands.extend(literal.split('\'').next().map(str::to_owned)),
                None => {
                    let mut strings = serde_json::Deserializer::from_str(value).into_iter();
                    commands.extend(strings.next().and_then(Result::<String, _>::ok));
                }
            }
        }
    }
    commands
}

/// A word without its quotes, and without a leading expansion that stands for the project's folder,
/// such as `$AGENT_PROJECT_DIR/` or the end of `$(git rev-parse --show-toplevel)/`.
fn relative_path(word: &str) -> String {
    let word = word.replace(['"', '\''], "");
    match word.split_once('/') {
        Some((first, rest)) if first.starts_with('$') || first.ends_with(')') => rest.to_owned(),
        _ => word,
    }
}

fn is_script(path: &Path) -> bool {
    let has_ending = path.extension().is_some_and(|it| SCRIPT_ENDINGS.iter().any(|end| it == *end));
    path.metadata()
        .is_ok_and(|file| file.is_file() && (has_ending || file.permissions().mode() & 0o111 != 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_found_in_json_and_in_toml_but_not_in_rules() {
        let json = r#"{"allow": ["Bash(python manage.py test)"],
            "hooks": [{"type": "command", "command" : "\"$DIR\"/a.sh --fix"}]}"#;
        assert_eq!(commands_in(json), [r#""$DIR"/a.sh --fix"#]);
        assert_eq!(commands_in("[[hooks]]\r\ncommand = 'python b.py'\r\n"), ["python b.py"]);
    }

    #[test]
    fn each_spelling_of_the_projects_folder_is_taken_off() {
        for word in [r#""$DIR"/x/a.sh"#, "${DIR}/x/a.sh", r#"--show-toplevel)/x/a.sh""#, "x/a.sh"] {
            assert_eq!(relative_path(word), "x/a.sh");
        }
    }
}
