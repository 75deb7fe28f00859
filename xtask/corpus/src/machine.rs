//! An ordinary machine, in memory: one project, with its repository on GitHub.

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{Place, normalize};
use pari_parts::{Line, Start};
use pari_policy::{Facts, Remote, RemoteName, Repository};

pub struct Machine;

pub fn parse(line: &str) -> Result<Line, pari_bash::Error> {
    Line::parse(line, Start { home: Machine.home(), folder: Machine.project() })
}

impl Facts for Machine {
    fn home(&self) -> &Utf8Path {
        "/home/me".into()
    }

    fn project(&self) -> &Utf8Path {
        "/home/me/project".into()
    }

    fn locate(&self, path: &Utf8Path) -> (Utf8PathBuf, Place) {
        let path = normalize(path);
        let place = match path.strip_prefix(self.project()) {
            Ok(inside) if inside.starts_with(".git") => Place::Git,
            Ok(inside) if inside.starts_with(".pari") => Place::Settings,
            Ok(_) => Place::Project,
            Err(_) if path.starts_with("/tmp") => Place::Scratch,
            Err(_) => Place::Outside,
        };
        (path, place)
    }

    fn is_trusted(&self, program: &str, _: &Utf8Path) -> bool {
        !program.contains('/') || program.starts_with("/usr/") || program.starts_with("/bin/")
    }

    fn repository(&self, folder: &Utf8Path) -> Option<Repository> {
        let is_projects = folder.starts_with(self.project());
        let work_tree = if is_projects { self.project() } else { folder };
        Some(Repository { git: work_tree.join(".git"), work_tree: work_tree.into(), is_projects })
    }

    fn git_alias(&self, _: &Utf8Path, _: &str) -> Option<String> {
        None
    }

    fn git_remotes(&self, _: &Utf8Path, _: &RemoteName, _: bool) -> Vec<Remote> {
        vec![Remote::Github]
    }
}
