//! One line's secrets: the placeholders that its sandboxes get, the real values that the proxy swaps
//! in, and its edits of redacted files.

pub(crate) mod authorship;
mod notes;
mod removal;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pari_grant::{EnvName, Grant, Grants, HostPattern, Place, Tier};
use pari_paths::{Access, ProjectScan};
use pari_policy::{Decision, PartDecision};
use pari_project::{Context, Error, RedactedCopy, RedactedVariables, variables};
use pari_proxy::{Credential, Swap};
use pari_sandbox::SandboxSpec;
use pari_secrets::{Secret, usual_secrets};

use self::notes::SecretNotes;
use crate::note::{Report, Summary};

/// Where a sandbox that is lent a secret has the script that leads an older Node to the proxy.
const FETCH_PROXY: &str = "/run/pari/fetch-proxy.cjs";

/// What all of a line's sandboxes share of the user's secrets.
pub(crate) struct LineSecrets {
    context: Arc<Context>,
    scan: Arc<ProjectScan>,
    variables: RedactedVariables,
    /// The copies that the line may edit, by the path of the real file. All of its sandboxes mount
    /// the same one, so that `sed -i ... .env && npm test` runs the tests with the change.
    copies: Mutex<BTreeMap<PathBuf, RedactedCopy>>,
    /// The `secret` grants that a person has given while the line ran.
    approved: Mutex<Grants>,
    /// The hosts that answered 401 to a request that did not get their secret.
    refusals: Mutex<BTreeSet<(HostPattern, EnvName)>>,
}

impl LineSecrets {
    pub(crate) fn new(context: Arc<Context>, scan: Arc<ProjectScan>) -> Self {
        let variables = match context.policy.tier() {
            Tier::Full => RedactedVariables::default(),
            _ => RedactedVariables::of(&context, &scan),
        };
        Self {
            context,
            scan,
            variables,
            copies: Mutex::default(),
            approved: Mutex::default(),
            refusals: Mutex::default(),
        }
    }

    /// The secrets of this name, unless a `deny env` rule names it.
    fn named<'a>(&'a self, name: &'a EnvName) -> impl Iterator<Item = &'a Secret> {
        let is_denied = self.context.policy.limits().variables.contains(name);
        let secrets = self.variables.with_files(&self.scan, |clue| clue.name == name.as_str());
        secrets.filter(move |secret| !is_denied && secret.name == name.as_str())
    }

    /// Whether one of `grants` sends a secret that the user has.
    pub(crate) fn lends_any(&self, grants: &Grants) -> bool {
        grants
            .iter()
            .any(|it| matches!(it, Grant::Secret(name, _) if self.named(name).next().is_some()))
    }

    /// What the proxy swaps in a sandbox's requests to `host`.
    pub(crate) fn swaps(&self, grants: &Grants, host: &HostPattern) -> Vec<Credential> {
        let mut swaps = BTreeMap::new();
        for name in self.lent_names(grants, host) {
            for secret in self.named(&name) {
                let Some(value) = secret.expose() else { continue };
                let placeholder = secret.placeholder.clone();
                let swap = Swap { name: name.to_string(), placeholder, value: value.into() };
                swaps.insert(swap.placeholder.clone(), Credential::Swap(swap));
            }
        }
        swaps.into_values().collect()
    }

    fn lent_names(&self, grants: &Grants, host: &HostPattern) -> BTreeSet<EnvName> {
        let approved = lock(&self.approved);
        let names = grants.union(&approved).filter_map(|grant| match grant {
            Grant::Secret(name, lent_to) if lent_to.covers(host) => Some(name.clone()),
            _ => None,
        });
        names.collect()
    }

    /// The user's secret that `host` is known to take.
    pub(crate) fn usual_for(&self, host: &HostPattern) -> Option<EnvName> {
        let mut names = usual_secrets(host.host()).iter().filter_map(|name| name.parse().ok());
        names.find(|name| self.named(name).next().is_some())
    }

    /// Keeps the grants that came with the answer about a host, for the rest of the line.
    pub(crate) fn approve<'a>(&self, grants: impl Iterator<Item = &'a Grant>) {
        lock(&self.approved).extend(grants.cloned());
    }

    /// Notes that `host` answered 401 to a request into which nothing was swapped.
    pub(crate) fn note_refusal(&self, grants: &Grants, host: &HostPattern) {
        let names = self.lent_names(grants, host);
        lock(&self.refusals).extend(names.into_iter().map(|name| (host.with_port(None), name)));
    }

    /// Adds the notes on the placeholders that the line used.
    pub(crate) fn add_notes(
        &self,
        text: &str,
        common_grants: &Grants,
        summary: &Summary,
        report: &Report,
    ) {
        for (host, name) in &*lock(&self.refusals) {
            report.tell(format!(
                "{host} refused a request that did not get {name}; the secret goes only where its \
                 placeholder is, in a header or the query, over HTTPS"
            ));
        }
        let notes =
            SecretNotes { context: &self.context, scan: &self.scan, text, common_grants, summary };
        for sentence in notes.sentences(self.variables.secrets()) {
            report.tell(sentence);
        }
    }

    /// Makes the copies that a line's parts will edit, before its first sandbox starts.
    pub(crate) fn prepare_edits(&self, decision: &Decision) -> Result<(), Error> {
        self.add_copies(decision.parts.iter().flat_map(PartDecision::grants))
    }

    /// Gives a sandbox its placeholders, and the copies that the line edits. `program` is the host's
    /// file that it runs, if that is a program that pari knows.
    pub(crate) fn add_to(
        &self,
        spec: &mut SandboxSpec,
        program: Option<&Path>,
    ) -> Result<(), Error> {
        // aws, cargo and twine would prefer a variable's placeholder to the login in their own file.
        let has_login_file =
            program.is_some() && spec.grants.iter().any(|it| self.opens_credential(it));
        for (name, redacted) in &self.variables.0 {
            let is_lent =
                |grant: &Grant| matches!(grant, Grant::Secret(it, _) if it.as_str() == name);
            let would_mislead = has_login_file && !spec.grants.iter().any(is_lent);
            if !variables::is_granted(name, &spec.grants) && !would_mislead {
                spec.variables.insert(name.clone(), OsString::from_vec(redacted.text.clone()));
            }
        }

        if self.lends_any(&spec.grants) {
            spec.add_file(FETCH_PROXY, include_str!("secrets/fetch_proxy.cjs"));
            let options = spec.variables.entry("NODE_OPTIONS".into()).or_default();
            options.push(format!(" --require {FETCH_PROXY}"));
        }

        self.add_copies(spec.grants.iter())?;
        let edited: Vec<&Path> = spec.grants.iter().filter_map(edited_file).collect();
        for (path, copy) in &*lock(&self.copies) {
            if !spec.regions.redacted.contains(path) {
                continue;
            }
            let source = copy.path().to_owned();
            let may_edit = edited.contains(&path.as_path());
            let access = if may_edit { Access::Write(source) } else { Access::Read(source) };
            spec.regions.at.insert(path.clone(), access);
        }
        removal::allow_removals(spec, &self.context, &self.scan, program);
        Ok(())
    }

    /// Carries the line's edits over to the real files, and returns whether all were saved.
    pub(crate) fn save_edits(&self, report: &Report) -> bool {
        let mut all_saved = true;
        for copy in lock(&self.copies).values() {
            if let Err(error) = copy.save(&self.context, &self.scan) {
                report.tell(error.to_string());
                all_saved = false;
            }
        }
        all_saved
    }

    fn opens_credential(&self, grant: &Grant) -> bool {
        let (Grant::Read(path) | Grant::Write(path)) = grant else { return false };
        matches!(self.context.paths.place(path.root().as_ref()), Place::Credential(_))
    }

    fn add_copies<'a>(&self, grants: impl Iterator<Item = &'a Grant>) -> Result<(), Error> {
        let mut copies = lock(&self.copies);
        for file in grants.filter_map(edited_file).filter_map(|path| self.scan.secret_file(path)) {
            if let Entry::Vacant(entry) = copies.entry(file.path().into())
                && let Some(mut copy) = RedactedCopy::new(&self.context, file)?
            {
                // The edit may take a placeholder from another file, which the line then removes.
                for other in self.scan.secret_files() {
                    other.content();
                }
                if self.context.options.session.is_some() {
                    copy.keep();
                }
                entry.insert(copy);
            }
        }
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn edited_file(grant: &Grant) -> Option<&Path> {
    match grant {
        Grant::Edit(path) => Some(path.as_path().as_std_path()),
        _ => None,
    }
}
