//! What a developer's home adds to a cold start.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use anyhow::Result;

use super::cases::{Case, Work, bare};
use super::scene::{Project, Scene};

const FILES: &[&str] = &[
    ".cargo/bin/cargo",
    ".cargo/config.toml",
    ".config/git/ignore",
    ".gitconfig",
    ".npmrc",
    ".nvm/versions/node/v24/bin/node",
    ".rustup/settings.toml",
    ".local/share/uv/python/cpython/bin/python",
    ".local/share/uv/tools/ruff/bin/ruff",
    ".local/share/uv/tools/ruff/pyvenv.cfg",
    "Documents/notes",
];

const ON_PATH: &[&str] = &[".cargo/bin", ".local/bin", ".nvm/versions/node/v24/bin"];

pub fn cases(scene: &Scene) -> Vec<Case> {
    let home = scene.path("developer");
    let folders = ON_PATH.iter().map(|folder| format!("{}:", home.join(folder).display()));
    let path = format!("PATH={}/usr/bin:/bin", folders.collect::<String>());
    let in_home = |words: Vec<String>| {
        let start = ["env".to_owned(), format!("HOME={}", home.display()), path.clone()];
        Work { words: start.into_iter().chain(words).collect(), ..bare() }
    };
    let pari = scene.path("bin/pari").display().to_string();
    vec![Case {
        name: "pari run true, with Rust, Node and uv in the home",
        goal: None,
        work: Work { project: Project::Small, ..in_home(vec![pari, "run".into(), "true".into()]) },
        base: in_home(bare().words),
        less: Vec::new(),
        rounds: 101,
        prepare: make_home,
    }]
}

fn make_home(scene: &Scene) -> Result<()> {
    let home = scene.path("developer");
    for file in FILES.iter().map(|file| home.join(file)) {
        fs::create_dir_all(file.parent().unwrap_or(&home))?;
        fs::write(&file, "")?;
        fs::set_permissions(&file, PermissionsExt::from_mode(0o755))?;
    }
    fs::create_dir_all(home.join(".local/bin"))?;
    Ok(symlink("../share/uv/tools/ruff/bin/ruff", home.join(".local/bin/ruff"))?)
}
