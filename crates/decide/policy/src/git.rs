//! What git needs, once it is known which repository it works in and where its remotes lead.

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_grant::{Grant, HostPattern, Place, Port};
use pari_needs::{GitCall, RemoteName};

use crate::fact_cache::FactCache;
use crate::facts::Remote;
use crate::form::Form;
use crate::plan::GitTarget;
use crate::requirements::Requirements;
use crate::resolved_path::Access;

/// The folder that git works in, if that is known.
pub(crate) fn folder(
    call: &GitCall,
    start: Option<&Utf8Path>,
    cache: &FactCache<'_>,
) -> Option<Utf8PathBuf> {
    let mut folder = start.map(Utf8Path::to_owned);
    for word in &call.folders {
        folder = resolve(word, folder.as_deref(), cache);
    }
    folder
}

/// The path that `word` names. One with holes is unknown,
/// unless its start already puts it in the private `/tmp`.
fn resolve(word: &Word, from: Option<&Utf8Path>, cache: &FactCache<'_>) -> Option<Utf8PathBuf> {
    match word.literal() {
        Some(text) if text.starts_with('/') => Some(text.into()),
        Some("" | ".") => from.map(Utf8Path::to_owned),
        Some(text) => Some(from?.join(text)),
        None => {
            let resolved = cache.resolve_word(word, from, Access::Read)?;
            (resolved.place == Place::Scratch).then_some(resolved.real)
        }
    }
}

impl Requirements {
    pub fn add_git(
        &mut self,
        call: &GitCall,
        form: &Form<'_>,
        folder: Option<&Utf8Path>,
        cache: &FactCache<'_>,
    ) {
        let mut target = GitTarget {
            folder: folder.unwrap_or(&cache.policy.project).to_owned(),
            call: call.clone(),
            repository: None,
            creates: None,
            places: Vec::new(),
            remotes: Vec::new(),
            token_optional: !form.profile.needs.contains(&Grant::Github)
                && !call.pushes
                && !call.fetches,
        };
        if call.only_submodules && folder.is_some_and(|it| !cache.facts.may_have_submodules(it)) {
            self.remove(&Grant::Network);
            // An earlier part may yet bring some.
            self.undecided = true;
            self.git = Some(target);
            return;
        }
        let writes = form.profile.needs.contains(&Grant::GitWrite);
        if writes {
            self.write_repository(&mut target, folder, cache);
        }
        if !call.remotes.is_empty() {
            self.reach_remotes(&mut target, form, cache);
        }
        let acts = writes || !call.remotes.is_empty();
        self.undecided |= (acts || call.alias.is_some()) && form.has_holes();
        self.undecided |= (acts || call.alias.is_some()) && folder.is_none();
        self.git = Some(target);
    }

    /// Tells the git target which places outside the project the words have named.
    pub fn note_git_places(&mut self) {
        let places = self.needs.iter().filter_map(|need| match need {
            Grant::Write(place) if !place.is_glob() => Some(place.as_path().to_owned()),
            _ => None,
        });
        if let Some(target) = &mut self.git {
            target.places = places.collect();
        }
    }

    fn write_repository(
        &mut self,
        target: &mut GitTarget,
        folder: Option<&Utf8Path>,
        cache: &FactCache<'_>,
    ) {
        let named = |word: &Word| {
            resolve(word, folder, cache).unwrap_or_else(|| cache.policy.project.clone())
        };
        let call = &target.call;
        let (git, work_tree) = match call.creates.as_ref().or(call.git_dir.as_ref()) {
            Some(word) => (call.git_dir.as_ref().map_or_else(|| named(word), named), named(word)),
            None => {
                target.repository = cache.repository(&target.folder);
                // An earlier part may yet make one here, perhaps as a work tree of the project.
                self.undecided |= target.repository.is_none();
                match &target.repository {
                    Some(found) => (found.git.clone(), found.work_tree.clone()),
                    None => (target.folder.clone(), target.folder.clone()),
                }
            }
        };
        let work_tree = cache.resolve_exactly(&call.work_tree.as_ref().map_or(work_tree, named));
        let git = cache.resolve_exactly(&git);
        target.creates = call.creates.as_ref().map(|_| work_tree.real.clone());

        let is_projects = target.repository.as_ref().is_some_and(|found| found.is_projects);
        if is_projects || matches!(git.place, Place::Project | Place::Git | Place::Settings) {
            self.refuse_if_read_only(cache);
        }
        if is_projects || git.place != Place::Scratch {
            self.add_inferred(Grant::GitWrite);
        }
        self.refuse_if_closed(&git, cache);
        if !is_projects && !git.real.starts_with(&work_tree.real) {
            self.add_write(git, cache);
        }
        // A git write may update a work tree's tracked settings, and the sandbox reviews those.
        let holds_project = is_projects && cache.policy.project.starts_with(&work_tree.real);
        if !holds_project && !matches!(work_tree.place, Place::Project | Place::Settings) {
            self.add_write(work_tree, cache);
        }
    }

    fn reach_remotes(&mut self, target: &mut GitTarget, form: &Form<'_>, cache: &FactCache<'_>) {
        // `gh` reaches GitHub's API whatever the remotes are.
        let mut all_known = !form.profile.needs.contains(&Grant::Github);
        for remote in &target.call.remotes {
            let found = cache.facts.git_remotes(&target.folder, remote, target.call.pushes);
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
                    self.add_inferred(Grant::Github);
                }
                Remote::Ssh(host) => {
                    hosts.push(host.clone());
                    self.add_inferred(Grant::SshKey);
                }
                Remote::Forge(host) => {
                    hosts.push(host.clone());
                    self.add_inferred(Grant::Login(host.clone()));
                }
                Remote::Web(host) => hosts.push(host.clone()),
                Remote::Local(path) if target.call.pushes => {
                    let resolved = cache.resolve_exactly(&target.folder.join(path));
                    if resolved.place != Place::Scratch {
                        self.add_inferred(Grant::GitWrite);
                    }
                    self.add_write(resolved, cache);
                }
                Remote::Local(path) => self.add_repository_read(&target.folder.join(path), cache),
            }
        }
        for host in &hosts {
            self.refuse_if_host_denied(host, cache);
        }
        if all_known && hosts.is_empty() {
            self.remove(&Grant::Network);
        }
        self.hosts = (all_known && !hosts.is_empty()).then_some(hosts);
    }
}
