//! Collects a command's requirements from its profile, and from what a `pari need` requests.

use camino::Utf8Path;
use pari_grant::{Grant, Grants, PathPattern, Place};

use crate::fact_cache::FactCache;
use crate::form::Form;
use crate::git;
use crate::requirements::Requirements;
use crate::resolved_path::{Access, ResolvedPath};

/// Stands for a folder that `mktemp -d` has yet to make.
const SCRATCH_FOLDER: &str = "/tmp/tmp.XXXXXXXXXX";

impl Requirements {
    /// What `form` needs when it runs in `folder`.
    pub fn of(form: &Form<'_>, folder: Option<&Utf8Path>, cache: &FactCache<'_>) -> Self {
        let profile = &form.profile;
        let mut required =
            Self { hosts: profile.hosts.clone(), undecided: profile.undecided, ..Self::default() };
        let mut git_folder = profile.git.as_ref().map(|call| git::folder(call, folder, cache));
        if cache.makes_scratch_folder && git_folder == Some(None) {
            // If the folder turns out to be another, the gate asks.
            git_folder = Some(Some(SCRATCH_FOLDER.into()));
            required.undecided = true;
        }
        let folder = git_folder.as_ref().map_or(folder, Option::as_deref);
        let base = folder.unwrap_or(&cache.policy.project);

        required.owned = profile.owns.iter().map(|grant| cache.anchored(grant, base)).collect();
        for need in &profile.needs {
            match cache.anchored(need, base) {
                Grant::GitWrite if profile.git.is_some() => {}
                Grant::Socket(path) => required.add_socket(path, form),
                Grant::Read(path) => {
                    required.add_access(cache.resolve(path.as_path(), Access::Read), cache)
                }
                Grant::Write(path) => {
                    required.add_write(cache.resolve(path.as_path(), Access::Write), cache)
                }
                need @ Grant::Env(_) => {
                    required.needs.insert(need);
                }
                need => required.add_inferred(need),
            }
        }
        if let Some(call) = &profile.git {
            required.add_git(call, form, folder, cache);
        }
        if let Some(removal) = &profile.removal {
            required.add_removal(removal, folder, cache);
        }
        for word in &profile.writes {
            let Some(resolved) = cache.resolve_word(word, folder, Access::Write) else { continue };
            match resolved.place {
                Place::Outside if word.literal().is_none() => {
                    required.undecided |= profile.git.is_some()
                }
                _ if profile.git.is_some() && word.literal().is_some() => {
                    required.add_write(resolved, cache)
                }
                _ => required.add_named(resolved, cache),
            }
        }
        required.note_git_places();
        if profile.git.is_some() {
            required.add_repository_read(base, cache);
        } else if !required.needs.is_empty() {
            // It gets a sandbox of its own, which has to have the folder that it starts in.
            required.add_named(cache.resolve(base, Access::Read), cache);
        }
        required.add_reads(&profile.mentions, folder, cache);
        if form.program().contains('/') && !profile.known {
            required.add_reads(&form.argv[..1], folder, cache);
        }
        for host in profile.hosts.iter().flatten() {
            required.refuse_if_host_denied(host, cache);
        }
        required
    }

    /// Adds the grants that a `pari need` asks for. No rule gives one just because it is wanted.
    pub fn add_request(
        &mut self,
        grants: &Grants,
        folder: Option<&Utf8Path>,
        cache: &FactCache<'_>,
    ) {
        let mut asked = Self::default();
        for grant in grants {
            match cache.anchored(grant, folder.unwrap_or(&cache.policy.project)) {
                Grant::Read(path) => asked.request_path(&path, Access::Read, cache),
                Grant::Write(path) => asked.request_path(&path, Access::Write, cache),
                grant => {
                    asked.needs.insert(grant);
                }
            }
            match grant {
                Grant::Net(host) => asked.refuse_if_host_denied(host, cache),
                Grant::GitWrite => asked.refuse_if_read_only(cache),
                Grant::Secret(name, host) => {
                    asked.refuse_if_host_denied(host, cache);
                    let denial = cache.policy.variable_denial(name.as_str());
                    asked.refuse_under(denial, || format!("needs {name}"));
                }
                Grant::Network => self.hosts = None,
                Grant::Env(name) => {
                    let denial = cache.policy.variable_denial(name.as_str());
                    asked.refuse_under(denial, || format!("needs {name}"));
                }
                _ => {}
            }
        }
        // The write that is asked for brings its file's edit along, so no question or rule names that.
        let edits = asked.edits().cloned().collect();
        asked.needs = &asked.needs - &edits;
        self.requested_edits = edits;
        if self.hosts_are_within(&[&asked.needs]) {
            self.needs.remove(&Grant::Network);
        }
        self.requested = &asked.needs - &self.needs;
        self.needs.append(&mut asked.needs);
        self.credentials.append(&mut asked.credentials);
        self.settings = self.settings.take().or(asked.settings);
        self.refusal = self.refusal.take().or(asked.refusal);
    }

    /// Requests the real path, so that the question never names a symlink in its place.
    fn request_path(&mut self, path: &PathPattern, access: Access, cache: &FactCache<'_>) {
        let resolved = ResolvedPath { access, ..cache.resolve_exactly(path.root()) };
        let has_its_own_need = match resolved.place {
            Place::Credential(_) => true,
            Place::Settings | Place::Git => access == Access::Write,
            _ => false,
        };
        if !has_its_own_need {
            let mut real = resolved.real.clone();
            real.extend(path.as_path().iter().skip(path.root().iter().count()));
            self.needs.insert(resolved.grant(&real));
        }
        self.add_access(resolved, cache);
    }

    /// Needs a socket. A rule that names the program opens its usual socket, but not one that the
    /// line names.
    fn add_socket(&mut self, path: PathPattern, form: &Form<'_>) {
        let name = path.as_path().file_name().unwrap_or_default();
        if !form.argv.iter().any(|word| word.shape().contains(name)) {
            self.owned.insert(Grant::Socket(path.clone()));
        }
        self.needs.insert(Grant::Socket(path));
    }
}
