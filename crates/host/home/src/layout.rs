//! Putting a home into one sandbox's regions.

use std::io;
use std::path::{Path, PathBuf};

use pari_git::{Variables, variable};
use pari_os::is_within;
use pari_paths::{Access, Regions};

use crate::home::Home;
use crate::request::{Request, Role};
use crate::shown::{Shown, is_missing};
use crate::tools::TOOLS;

/// Where a sandbox has its home if the user has none, as under an arbitrary ID in a container.
const SPARE_HOME: &str = "/run/pari/home";

impl Home<'_> {
    /// Takes the user's files out of `regions`, and puts in the home that the request's role has.
    /// This comes last: `regions` must hold all that grants show and that rules hide.
    pub fn add_mounts(
        &self,
        request: &Request<'_>,
        regions: &mut Regions,
        variables: &mut Variables,
    ) -> io::Result<()> {
        self.create()?;
        let home = self.path().as_std_path();
        let has_home = home.parent().is_some() && home.is_dir();
        let inside = if has_home { home } else { Path::new(SPARE_HOME) };
        if !has_home {
            variables.insert("HOME".into(), SPARE_HOME.into());
        }
        self.conceal_other_folders(regions);
        self.mount_home(request, inside, regions);

        let mut wanted = self.repository_paths();
        wanted.links.extend(regions.symlinks.iter().map(Into::into));
        wanted.mount(regions);
        self.leave_out_credentials(regions);
        self.make_surroundings_read_only(regions);

        let tools = self.place_tools(request, inside, regions, variables)?;
        self.toolchains().mount(regions);
        self.links_to_roots().mount(regions);
        self.show_settings(request, regions);
        self.leave_out_credentials(regions);
        self.show_downloads(request, &tools, regions, variables)?;
        if request.writes_git || request.mentions(&["worktree"]) {
            self.mark_other_work_trees(regions);
        }
        self.link_old_paths(request, inside, regions);
        self.set_variables(request, inside, regions, variables);
        drop_needless_masks(regions);
        self.prepare_mount_points(request, regions)
    }

    /// Covers other users' homes and other disks with an empty tmpfs, unless they are empty anyway.
    fn conceal_other_folders(&self, regions: &mut Regions) {
        let home = self.path().as_std_path();
        for folder in self.concealed().iter().filter(|folder| !is_within(folder, home)) {
            let holds_something = || match folder.read_dir() {
                Ok(mut entries) => entries.any(|entry| !entry.is_ok_and(|it| it.path() == home)),
                // A folder that cannot be listed may still be entered.
                Err(_) => folder.join(".").exists(),
            };
            if regions.around(folder).is_none() && holds_something() {
                regions.at.insert(folder.clone(), Access::Empty);
            }
        }
    }

    fn mount_home(&self, request: &Request<'_>, inside: &Path, regions: &mut Regions) {
        let shows_all = match regions.around(inside) {
            // `allow write ~` asks for the real home, in which masks hide the deny set.
            Some((start, Access::Write(source))) if start == source => return,
            Some((start, Access::Read(source))) => start == source,
            _ => false,
        };
        let runs_package_manager = TOOLS.iter().any(|tool| request.mentions(tool.programs));
        let access = match request.role {
            Role::Project | Role::Install { .. } => Access::Write(self.private()),
            Role::Git => Access::Scratch,
            Role::Known | Role::Isolated if runs_package_manager => Access::Scratch,
            // What `curl -o ~/file` saved in a tmpfs would be lost without a word.
            Role::Known | Role::Isolated => Access::Empty,
        };
        log::debug!("the home of a sandbox for {:?} is {access:?}", request.role);
        if access == Access::Empty {
            for state in [".cache", ".local/state"] {
                regions.at.insert_if_absent(inside.join(state), Access::Scratch);
            }
        }
        regions.at.insert(inside.into(), access);
        if shows_all {
            self.show_entries(inside, regions);
        }
    }

    /// `$HOME` and the caller's folder may be named through symlinks that are concealed themselves.
    pub(crate) fn links_to_roots(&self) -> Shown {
        let named = ["HOME", "PWD"].into_iter().filter_map(|name| variable(self.variables, name));
        let named = named.filter(|named| named.starts_with('/') && *named != self.path());
        let links = named.flat_map(|named| self.paths.follow(named.as_ref()).links);
        Shown { paths: Vec::new(), links: links.map(Into::into).collect() }
    }

    /// Shows a folder that holds part of the deny set by its other entries. A mask would be dropped
    /// when the host replaces the file, and could not cover one that the host makes later.
    fn leave_out_credentials(&self, regions: &mut Regions) {
        let is_split = |path: &Path, access: &Access| {
            matches!(access, Access::Read(source) if source == path)
                && path.parent().is_some_and(|folder| is_missing(regions, folder))
                && holds_credential(regions, path)
        };
        let split = regions.at.iter().filter(|(path, access)| is_split(path, access));
        for folder in split.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            regions.at.remove(&folder);
            self.show_entries(&folder, regions);
        }
    }

    /// Mounts a folder's entries one by one. Tools' own folders stay private, and shared ones such
    /// as `~/.config` stay writable.
    fn show_entries(&self, folder: &Path, regions: &mut Regions) {
        let tools = self.tool_folders();
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            if regions.at.contains(&path) || regions.credentials.contains(&path) {
                continue;
            }
            let access = match entry.file_type() {
                _ if tools.contains(&path) => continue,
                Ok(kind) if kind.is_symlink() => {
                    let leads_to_mount = regions.at.has_any_within(&path);
                    let Some(target) = path.read_link().ok().filter(|_| !leads_to_mount) else {
                        continue;
                    };
                    Access::Link(target)
                }
                Ok(kind) if kind.is_dir() => {
                    let stays_writable = self.paths.roots().is_shared_folder(&path)
                        || tools.iter().any(|tool| is_within(tool, &path));
                    if stays_writable || holds_credential(regions, &path) {
                        self.show_entries(&path, regions);
                        continue;
                    }
                    Access::Read(path.clone())
                }
                Ok(kind) if kind.is_file() => Access::Read(path.clone()),
                _ => continue,
            };
            regions.at.insert(path, access);
        }
    }

    /// Makes the folders between the home and the project read-only, and those on the way to a
    /// granted path. A write to `../other` then fails, where it would go to the private home.
    fn make_surroundings_read_only(&self, regions: &mut Regions) {
        let home = self.path().as_std_path();
        let project = self.paths.roots().project.as_std_path();
        let tools = self.tool_folders();
        let is_for_state = |folder: &Path| {
            self.paths.roots().is_shared_folder(folder)
                || tools.iter().any(|tool| is_within(tool, folder))
        };
        let mut tops: Vec<PathBuf> = Vec::new();
        for (path, access) in regions.at.within(home) {
            let is_hosts = matches!(access, Access::Read(it) | Access::Write(it) if it == path);
            let Some(rest) = path.strip_prefix(home).ok().filter(|_| is_hosts) else { continue };
            // A folder whose name starts with a dot is some tool's, which keeps its state there.
            if is_within(project, path) || !rest.as_os_str().as_encoded_bytes().starts_with(b".") {
                let above = path.ancestors().skip(1).take_while(|folder| !is_for_state(folder));
                tops.extend(above.last().map(Into::into));
            }
        }
        for top in tops {
            if regions.around(&top).is_some_and(|(start, _)| start == home)
                && is_missing(regions, &top)
            {
                regions.at.insert(top, Access::Empty);
            }
        }
    }
}

/// Whether part of the deny set lies below `folder`, and not in another mount there.
fn holds_credential(regions: &Regions, folder: &Path) -> bool {
    let mut below = regions.credentials.iter().filter(|it| is_within(it, folder) && *it != folder);
    below.any(|credential| {
        let around = credential.parent().and_then(|parent| regions.around(parent));
        !matches!(around, Some((start, Access::Write(source))) if start == source)
    })
}

/// What is not in the sandbox needs no mask.
fn drop_needless_masks(regions: &mut Regions) {
    let masks = regions.at.iter().filter(|(path, access)| {
        matches!(access, Access::HiddenFile | Access::HiddenFolder)
            && !regions.unseen.contains(path)
    });
    for path in masks.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
        if path.parent().is_some_and(|folder| is_missing(regions, folder)) {
            regions.at.remove(&path);
        }
    }
}
