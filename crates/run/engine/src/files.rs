//! The file tools: each judges its path, asks if it has to, does its work and is logged.

use std::io::Read;
use std::path::{Path, PathBuf};

use pari_files::{
    Content, Edit, Edited, Found, Lines, Listing, Query, ResolvedPath, Scope, Written,
};
use pari_init::message::Exit;
use pari_paths::{FileView, SecretFile};
use pari_policy::Access;
use pari_project::{Asker, Error, RedactedCopy};

use crate::engine::Engine;
use crate::file_check::{FileCheck, Tool};
use crate::record;

/// A path is relative to the project, absolute, or starts with `~`.
impl Engine {
    /// Reads some lines of a file.
    pub fn read_file(
        &self,
        path: &Path,
        lines: Lines,
        asker: &mut dyn Asker,
    ) -> Result<Content, Error> {
        self.perform("read", Access::Read, path, asker, |resolved, _| resolved.read(lines))
    }

    /// Makes or replaces a file in one step. `content` is read only once that is allowed.
    pub fn write_file(
        &self,
        path: &Path,
        content: impl Read,
        asker: &mut dyn Asker,
    ) -> Result<Written, Error> {
        if matches!(path.as_os_str().as_encoded_bytes(), [.., b'/'] | [.., b'/', b'.']) {
            return Err(Error::NotAFile(path.into()));
        }
        let write = |resolved: &ResolvedPath, _: &FileView<'_>| {
            resolved.write(content, &self.staging_folder())
        };
        self.perform("write", Access::Write, path, asker, write)
    }

    /// Replaces a piece of a file.
    pub fn edit_file(
        &self,
        path: &Path,
        edit: Edit<'_>,
        asker: &mut dyn Asker,
    ) -> Result<Edited, Error> {
        self.perform("edit", Access::Write, path, asker, |resolved, _| {
            resolved.edit(edit, &self.staging_folder())
        })
    }

    /// Lists a folder, less what is hidden.
    pub fn list_files(&self, path: &Path, asker: &mut dyn Asker) -> Result<Listing, Error> {
        self.perform("list", Access::Read, path, asker, |resolved, view| {
            let hides = self.hides(view, resolved);
            // A file that can be read with placeholders is listed like any other.
            resolved.list(&|path| {
                hides(path)
                    && (view.redacted_file(path).is_none()
                        || self.judge_file(view, Access::Read, path, Tool::Own).is_secret())
            })
        })
    }

    /// Searches a file or a folder, less what is hidden or ignored.
    pub fn search_files(
        &self,
        path: &Path,
        query: Query<'_>,
        asker: &mut dyn Asker,
    ) -> Result<Found, Error> {
        self.perform("search", Access::Read, path, asker, |resolved, view| {
            self.in_scope(view, resolved, |scope| resolved.search(query, scope))
        })
    }

    /// The hidden files and folders that another tool's search of `folder` would reach. With
    /// `ignored`, that search also goes where ignore files say not to. Whether the folder itself
    /// may be read is for [`Self::check_file`] to say.
    pub fn hidden_below(&self, folder: &Path, ignored: bool) -> Result<Vec<PathBuf>, Error> {
        let view = self.context.file_view()?;
        let resolved = self.resolve(view.locate(&self.absolute(folder)).0);
        if !resolved.host.is_dir() {
            return Ok(Vec::new());
        }
        Ok(self.in_scope(&view, &resolved, |scope| resolved.hidden_below(scope, ignored))?)
    }

    fn perform<T>(
        &self,
        tool: &str,
        access: Access,
        path: &Path,
        asker: &mut dyn Asker,
        work: impl FnOnce(&ResolvedPath, &FileView<'_>) -> Result<T, pari_files::Error>,
    ) -> Result<T, Error> {
        let view = self.context.file_view()?;
        let check = self.judge_file(&view, access, path, Tool::Own);
        let command = pari_bash::join(&["pari", "file", tool, &path.to_string_lossy()]);
        let answer = check.ask(&command, asker);
        let FileCheck { spot: resolved, decision, .. } = check;
        record::settle(&self.context, &command, &decision, answer)?;
        let mut entry = record::entry(&self.context, &command, &decision, answer);

        let mut checkpoint = None;
        if access == Access::Write {
            checkpoint = Some(record::checkpoint(&self.context, &mut entry, Some(&resolved.real))?);
        }
        let absolute = self.absolute(path);
        let is_own = access == Access::Write && view.secret_file(&absolute).is_none();
        let done = match view.redacted_file(&absolute) {
            Some(file) => self.work_on_copy(&file, &resolved, &view, work),
            None => work(&resolved, &view).map_err(Error::from),
        };
        if is_own && done.is_ok() {
            view.credit(&resolved.real, &self.context.project.state_dir);
        }
        entry.changed = checkpoint.and_then(|it| it.end(false, |_| {}).ok()?.changed);
        entry.grants = decision.parts[0].grants().map(ToString::to_string).collect();
        entry.exit = Some(if done.is_ok() { 0 } else { Exit::FAILED.code() });
        // The work is done, whatever becomes of the log.
        let _ = self.context.project.store().log().append(entry);
        done
    }

    /// Does a tool's work on a redacted file's copy, and carries any change over to the real file.
    fn work_on_copy<T>(
        &self,
        file: &SecretFile,
        resolved: &ResolvedPath,
        view: &FileView<'_>,
        work: impl FnOnce(&ResolvedPath, &FileView<'_>) -> Result<T, pari_files::Error>,
    ) -> Result<T, Error> {
        let copy = RedactedCopy::new(&self.context, file)?;
        let copy = copy.ok_or(Error::Unsafe("the file is now hidden whole"))?;
        let result =
            work(&ResolvedPath { host: copy.path().canonicalize()?, ..resolved.clone() }, view)?;
        copy.save(&self.context, view.scan())?;
        Ok(result)
    }

    fn hides(&self, view: &FileView<'_>, folder: &ResolvedPath) -> impl Fn(&Path) -> bool + Sync {
        view.filter(&folder.real, self.files_with_credentials())
    }

    fn in_scope<T>(
        &self,
        view: &FileView<'_>,
        resolved: &ResolvedPath,
        work: impl FnOnce(Scope<'_>) -> T,
    ) -> T {
        let repository = self.context.project.repository.as_ref();
        let top = repository
            .and_then(|it| it.work_tree.as_deref())
            .unwrap_or(self.context.project.root());
        let is_hidden = |path: &camino::Utf8Path| {
            self.judge_file(view, Access::Read, path.as_ref(), Tool::Foreign).is_secret()
        };
        let (config, variables) =
            (self.context.git_config(repository), &self.context.project.surroundings.variables);
        let mut excludes = pari_credentials::excludes(&config, variables, top, &[], &is_hidden);
        if let Some(repository) = repository {
            let file = self.resolve(repository.common_dir.join("info/exclude").into());
            excludes.extend(file.read(Lines::default()).into_iter().flat_map(|it| it.bytes));
        }
        work(Scope { hides: &self.hides(view, resolved), top: top.as_ref(), excludes: &excludes })
    }

    /// Where a file is written before it is renamed into place.
    fn staging_folder(&self) -> PathBuf {
        self.context.project.state_dir.join("workshop").into()
    }
}
