//! Which repositories a git write opens, and what it may leave in them.

use camino::Utf8PathBuf;
use pari_git::{Link, Repository};
use pari_guard::{Purpose, Watch};
use pari_needs::{GitPurpose, Unusual};
use pari_paths::lossy;
use pari_policy::{GitTarget, PartDecision, Remote};

use crate::shared::Shared;

/// What an approved command's words say that it is for.
pub(super) fn purpose_of(judged: &PartDecision) -> Purpose {
    let errand = judged.git.as_ref().and_then(|target| target.call.errand.as_ref());
    Purpose {
        hooks: errand == Some(&GitPurpose::Hooks),
        keys: if let Some(GitPurpose::Keys(keys)) = errand { keys.clone() } else { Vec::new() },
        rebase_exec: judged.unusual == Some(Unusual::NamesProgram),
        template: None,
    }
}

impl Shared {
    /// Its own repository, the local ones that it pushes to, and the one that it makes.
    pub(super) fn written_by(
        &self,
        target: &GitTarget,
        own: Option<&Repository>,
    ) -> Vec<Repository> {
        let pushed_to = target.remotes.iter().filter_map(|remote| match remote {
            Remote::Local(folder) if target.call.pushes => self.engine.repository_at(folder),
            _ => None,
        });
        let made = target.creates.iter().map(|top| Repository {
            work_tree: Some(top.clone()),
            git_dir: top.join(".git"),
            common_dir: top.join(".git"),
            link: Link::Direct,
        });
        own.cloned().into_iter().chain(pushed_to).chain(made).collect()
    }

    /// The watch for a git write that names no repository, and so has all of the project's.
    pub(crate) fn watch_all_repositories(&self) -> Watch {
        let (project, view) = (&self.engine.project, self.engine.paths.view());
        let nested = self
            .survey
            .repositories(project.root())
            .filter_map(|top| Repository::at(&lossy(top), &view));
        let all: Vec<_> = project.repository.iter().cloned().chain(nested).collect();
        self.watch(&all, self.purpose(Purpose::default()))
    }

    /// The watch for a git write to these repositories.
    pub(super) fn watch(&self, repositories: &[Repository], purpose: Purpose) -> Watch {
        let view = self.engine.paths.view();
        let relatives = repositories
            .iter()
            .flat_map(|own| [own.submodules(&view), own.linked_work_trees(&view)].concat());
        let trees = repositories
            .iter()
            .cloned()
            .chain(relatives)
            .filter_map(|repository| repository.work_tree);
        // The host never runs what is in the private /tmp.
        let on_host = |folder: &Utf8PathBuf| view(folder) == *folder;
        let mut git_dirs: Vec<_> =
            repositories.iter().map(|own| own.common_dir.clone()).filter(on_host).collect();
        let mut work_trees: Vec<_> = trees.filter(on_host).collect();
        for folders in [&mut git_dirs, &mut work_trees] {
            folders.sort();
            folders.dedup();
        }
        Watch::Git { git_dirs, work_trees, purpose }
    }

    /// Adds that the hooks of the user's own template are welcome in a new repository.
    pub(super) fn purpose(&self, purpose: Purpose) -> Purpose {
        Purpose { template: self.engine.git_config(None).get_path("init.templateDir"), ..purpose }
    }
}
