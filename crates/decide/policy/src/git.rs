//! What git needs, once it is known which repository it works in and where its remotes lead.

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_grant::{Grant, HostPattern, Place, Port};
use pari_needs::{GitCall, RemoteName};

use crate::call::Form;
use crate::survey::FactCache;
use crate::wants::Requirements;
use crate::{Access, Remote, Repository};

/// Where git works, and what it does there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitTarget {
    /// The folder that it works in, after each `-C`. The project, if that is not known yet.
    pub folder: Utf8PathBuf,
    /// What its words say: the remotes by name, and whether it pushes, signs or sets up hooks.
    pub call: GitCall,
    /// The repository that it writes to, if there is one already.
    pub repository: Option<Repository>,
    /// The real place of the repository that it makes.
    pub creates: Option<Utf8PathBuf>,
    /// The real places outside the project that it needs to write.
    pub places: Vec<Utf8PathBuf>,
    /// Where its remotes lead.
    pub remotes: Vec<Remote>,
    /// Whether it goes ahead without a GitHub token if there is none, as a clone does.
    pub token_optional: bool,
}

/// The folder that git works in, if that is known.
pub(crate) fn folder(
    call: &GitCall,
    start: Option<&Utf8Path>,
    survey: &FactCache<'_>,
) -> Option<Utf8PathBuf> {
    let step = |from: Option<Utf8PathBuf>, word| resolve(word, from.as_deref(), survey);
    call.folders.iter().fold(start.map(Utf8Path::to_owned), step)
}

/// A path with holes is unknown, unless its start already puts it in the private `/tmp`.
fn resolve(word: &Word, from: Option<&Utf8Path>, survey: &FactCache<'_>) -> Option<Utf8PathBuf> {
    match word.literal() {
        Some(text) if text.starts_with('/') => Some(text.into()),
        Some("" | ".") => from.map(Utf8Path::to_owned),
        Some(text) => Some(from?.join(text)),
        None => {
            let spot = survey.named(word, from, Access::Read)?;
            (spot.place == Place::Scratch).then_some(spot.real)
        }
    }
}

impl Requirements {
    pub fn add_git(
        &mut self,
        call: &GitCall,
        form: &Form<'_>,
        folder: Option<&Utf8Path>,
        survey: &FactCache<'_>,
    ) {
        let first = form.subcommand().next().map(Word::shape);
        let mut target = GitTarget {
            folder: folder.unwrap_or(&survey.policy.project).to_owned(),
            call: call.clone(),
            repository: None,
            creates: None,
            places: Vec::new(),
            remotes: Vec::new(),
            token_optional: !form.profile.needs.contains(&Grant::Github)
                && !call.pushes
                && !matches!(first, Some("fetch" | "pull")),
        };
        let writes = form.profile.needs.contains(&Grant::GitWrite);
        if writes {
            self.write_repository(&mut target, folder, survey);
        }
        if !call.remotes.is_empty() {
            self.reach_remotes(&mut target, form, survey);
        }
        let acts = writes || !call.remotes.is_empty();
        self.undecided |= acts && form.has_holes();
        self.undecided |= (acts || call.alias.is_some()) && folder.is_none();
        self.git = Some(target);
    }

    /// Tells the git target which places outside the project the words have named.
    pub fn note_git_places(&mut self) {
        let places = self.needs.iter().filter_map(|need| match need {
            Grant::Write(place) if !place.is_glob() => Some(place.as_path().to_owned()),
            _ => None,
        });
        self.git.iter_mut().for_each(|target| target.places = places.clone().collect());
    }

    fn write_repository(
        &mut self,
        target: &mut GitTarget,
        folder: Option<&Utf8Path>,
        survey: &FactCache<'_>,
    ) {
        let named = |word: &Word| {
            resolve(word, folder, survey).unwrap_or_else(|| survey.policy.project.clone())
        };
        let call = &target.call;
        let (git, work_tree) = match call.creates.as_ref().or(call.git_dir.as_ref()) {
            Some(word) => (call.git_dir.as_ref().map_or_else(|| named(word), named), named(word)),
            None => {
                target.repository = survey.repository(&target.folder);
                // An earlier part may yet make one here, perhaps as a work tree of the project.
                self.undecided |= target.repository.is_none();
                match &target.repository {
                    Some(found) => (found.git.clone(), found.work_tree.clone()),
                    None => (target.folder.clone(), target.folder.clone()),
                }
            }
        };
        let work_tree = survey.located(&call.work_tree.as_ref().map_or(work_tree, named));
        let git = survey.located(&git);
        target.creates = call.creates.as_ref().map(|_| work_tree.real.clone());

        let is_projects = target.repository.as_ref().is_some_and(|found| found.is_projects);
        if is_projects || matches!(git.place, Place::Project | Place::Git | Place::Settings) {
            self.write_project(survey);
        }
        if is_projects || git.place != Place::Scratch {
            self.infer(Grant::GitWrite);
        }
        self.refuse_if_closed(&git, survey);
        if !is_projects && !git.real.starts_with(&work_tree.real) {
            self.change(git, survey);
        }
        // A git write may update a work tree's tracked settings, and the sandbox reviews those.
        let holds_project = is_projects && survey.policy.project.starts_with(&work_tree.real);
        if !holds_project && !matches!(work_tree.place, Place::Project | Place::Settings) {
            self.change(work_tree, survey);
        }
    }

    fn reach_remotes(&mut self, target: &mut GitTarget, form: &Form<'_>, survey: &FactCache<'_>) {
        // `gh` reaches GitHub's API whatever the remotes are.
        let mut all_known = !form.profile.needs.contains(&Grant::Github);
        for remote in &target.call.remotes {
            let found = survey.facts.git_remotes(&target.folder, remote, target.call.pushes);
            // Submodules may have submodules, and a hole may be any remote.
            all_known &= !found.is_empty()
                && match remote {
                    RemoteName::Named(word) => word.literal().is_some(),
                    RemoteName::Default => true,
                    RemoteName::All | RemoteName::Submodules => false,
                };
            target.remotes.extend(found);
        }
        let mut hosts = Vec::new();
        for remote in &target.remotes {
            match remote {
                Remote::Github => {
                    let host = "github.com".parse::<HostPattern>();
                    hosts.extend(host.map(|host| host.with_port(Port::new(443))));
                    self.infer(Grant::Github);
                }
                Remote::Ssh(host) => {
                    hosts.push(host.clone());
                    self.infer(Grant::SshKey);
                }
                Remote::Web(host) => hosts.push(host.clone()),
                Remote::Local(path) if target.call.pushes => {
                    let spot = survey.located(&target.folder.join(path));
                    if spot.place != Place::Scratch {
                        self.infer(Grant::GitWrite);
                    }
                    self.change(spot, survey);
                }
                Remote::Local(_) => {}
            }
        }
        for host in &hosts {
            self.reach(host, survey);
        }
        if all_known && hosts.is_empty() {
            self.forget(&Grant::Network);
        }
        self.hosts = (all_known && !hosts.is_empty()).then_some(hosts);
    }
}
