//! Giving each tool a folder that it can write, with the host's downloads in it.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use pari_git::{Variables, variable};
use pari_os::{create_private_folder, is_within};
use pari_paths::{Access, Regions};

use crate::home::{HOME, Home};
use crate::mount_points::ensure_folder;
use crate::request::{Request, Role};
use crate::seed::Seed;
use crate::shown::{follow_hosts, is_missing, usual_place};
use crate::tools::{Due, GRADLE, PNPM_STORE, PREFIX, Store, TOOLS, Tool};

/// Where a sandbox has the host's downloads, read-only. Symlinks in the private home lead there.
const HOST: &str = "/run/pari/host";

/// One tool's folder, on both sides.
pub(crate) struct Placed {
    tool: &'static Tool,
    /// The one that the host's tool uses.
    host: PathBuf,
    /// The one that the sandbox's tool uses.
    inside: PathBuf,
}

impl Home<'_> {
    /// The folder that the host's tool uses.
    pub(crate) fn folder_of(&self, tool: &Tool) -> PathBuf {
        let mut ways = tool.variables.iter().map(|name| (*name, "")).chain(tool.within);
        let named = ways.find_map(|(name, rest)| {
            let folder = variable(self.variables, name).filter(|folder| !folder.is_empty())?;
            // `GOPATH` is a list.
            Some(Path::new(folder.split(':').next()?).join(rest).components().collect())
        });
        named.unwrap_or_else(|| usual_place(self.path().as_ref(), self.variables, tool.usual))
    }

    /// Every folder that tools expect to write.
    pub(crate) fn tool_folders(&self) -> Vec<PathBuf> {
        let folders = TOOLS.iter().map(|tool| self.folder_of(tool));
        folders.chain([self.path().join(PREFIX).into()]).collect()
    }

    /// Finds each tool a writable folder. One that commands can write anyway is left as it is.
    pub(crate) fn place_tools(
        &self,
        request: &Request<'_>,
        home: &Path,
        regions: &mut Regions,
        variables: &mut Variables,
    ) -> io::Result<Vec<Placed>> {
        let mut placed = Vec::new();
        for tool in TOOLS {
            let host = self.folder_of(tool);
            let is_hosts =
                matches!(regions.around(&host), Some((at, Access::Write(it))) if at == it);
            if host.is_relative() || (is_hosts && request.role != Role::Isolated) {
                continue;
            }
            let is_in_home = is_within(&host, home) && is_missing(regions, &host);
            let inside = if is_in_home {
                host.clone()
            } else if tool.keeps_its_path && self.cover(request, tool, &host, regions)? {
                self.paths.follow(&host).real
            } else {
                // Without its variables, the tool uses its usual folder.
                for name in tool.variables {
                    variables.remove(OsStr::new(name));
                }
                usual_place(home, variables, tool.usual)
            };
            placed.push(Placed { tool, host, inside });
        }
        if !request.role.has_private_home() {
            self.lend_private_folders(request, home, &placed, regions)?;
        }
        Ok(placed)
    }

    /// Mounts a private folder over a read-only one of the host's, and says whether there was one.
    fn cover(
        &self,
        request: &Request<'_>,
        tool: &Tool,
        host: &Path,
        regions: &mut Regions,
    ) -> io::Result<bool> {
        let Some(chain) = follow_hosts(self.paths, host) else { return Ok(false) };
        let real = chain.real;
        if self.paths.roots().is_shared_folder(&real)
            || self.paths.is_writable(&real)
            || regions.is_hidden(&real)
        {
            return Ok(false);
        }
        let mut access = Access::Scratch;
        if request.role.has_private_home() {
            let private: PathBuf = self.state.folder.join("cache").join(tool.name).into();
            create_private_folder(&private)?;
            ensure_folder(&private, "".as_ref())?;
            access = Access::Write(private);
        }
        let programs = real.join("bin");
        if programs.is_dir() && !programs.is_symlink() && !regions.is_hidden(&programs) {
            regions.at.insert(programs.clone(), Access::Read(programs));
        }
        regions.at.insert(real, access);
        Ok(true)
    }

    /// Mounts parts of the private home in a tmpfs home: all caches for git's hooks, and for a
    /// package manager its own. No program reads its settings from these.
    fn lend_private_folders(
        &self,
        request: &Request<'_>,
        home: &Path,
        placed: &[Placed],
        regions: &mut Regions,
    ) -> io::Result<()> {
        if request.role == Role::Isolated || regions.at.get(home) != Some(&Access::Scratch) {
            return Ok(());
        }
        let private = self.private();
        let mut wanted = vec![(home.join(PREFIX), true)];
        for Placed { tool, inside, .. } in placed {
            let is_used = request.mentions(tool.programs) || tool.usual == ".cache";
            if !is_used && request.role != Role::Git {
                continue;
            } else if tool.has_settings {
                wanted.extend(tool.stores.iter().map(|store| (inside.join(store.path), is_used)));
            } else {
                wanted.push((inside.clone(), is_used));
            }
        }
        for (folder, is_used) in wanted {
            let Ok(rest) = folder.strip_prefix(home) else { continue };
            let is_in_tmpfs = matches!(regions.around(&folder), Some((_, Access::Scratch)));
            if is_in_tmpfs && (is_used || private.join(rest).is_dir()) {
                ensure_folder(&private, rest)?;
                regions.at.insert(folder.clone(), Access::Write(private.join(rest)));
            }
        }
        Ok(())
    }

    /// Mounts the host's downloads, and brings the symlinks to them up to date.
    pub(crate) fn show_downloads(
        &self,
        request: &Request<'_>,
        placed: &[Placed],
        regions: &mut Regions,
        variables: &mut Variables,
    ) -> io::Result<()> {
        for place in placed {
            let Placed { tool, host, inside } = place;
            // A toolchain that is shown whole may hold the folder, as pnpm's home holds its store.
            let is_read_only = matches!(regions.around(inside), Some((_, Access::Read(_))));
            if is_read_only && tool.keeps_its_path {
                self.cover(request, tool, host, regions)?;
            }
            if tool.name == PNPM_STORE {
                // pnpm would move its store into the project, which is another mount than the home.
                variables.insert("pnpm_config_store_dir".into(), inside.into());
            }
            if request.role == Role::Isolated || tool.stores.is_empty() {
                continue;
            }
            let is_due = match tool.due {
                Due::Always => true,
                Due::InUse(files) => {
                    request.mentions(tool.programs)
                        || request.has_file(&self.paths.roots().project, files)
                }
                Due::Installing => {
                    matches!(request.role, Role::Install { .. }) && request.mentions(tool.programs)
                }
            };
            for store in tool.stores {
                let seen_at = self.show_store(request, place, store, is_due, regions)?;
                if tool.name == GRADLE
                    && let Some(caches) = seen_at.filter(|_| store.takes.is_empty())
                {
                    let folder = caches.parent().unwrap_or(&caches).into();
                    variables.entry("GRADLE_RO_DEP_CACHE".into()).or_insert(folder);
                }
            }
        }
        Ok(())
    }

    /// Returns where the sandbox has the host's store, if it has.
    fn show_store(
        &self,
        request: &Request<'_>,
        place: &Placed,
        store: &Store,
        is_due: bool,
        regions: &mut Regions,
    ) -> io::Result<Option<PathBuf>> {
        let inside: PathBuf = place.inside.join(store.path).components().collect();
        let Some((root, way)) = self.private_store(place.tool, &inside, is_due, regions)? else {
            return Ok(None);
        };
        let seen_at: PathBuf = [HOST, place.tool.name, store.path].iter().collect();
        let seen_at: PathBuf = seen_at.components().collect();
        // A second view of a folder would have none of the masks of the first.
        let source = Some(place.host.join(store.path))
            .filter(|store| !self.paths.home_lacks(store))
            .and_then(|store| follow_hosts(self.paths, &store))
            .map(|chain| chain.real)
            .filter(|real| real.is_dir() && !self.paths.is_writable(real))
            .filter(|real| {
                !regions.hidden.iter().any(|it| is_within(it, real) || is_within(real, it))
            });
        let seed = Seed {
            store,
            host: source.as_deref().unwrap_or(Path::new("")),
            seen_at: &seen_at,
            private: (&root, &way),
            is_online: matches!(place.tool.due, Due::Installing)
                && request.role == (Role::Install { is_online: true })
                && !request.mentions(&["offline"]),
        };
        if is_due && !store.takes.is_empty() {
            // A command may have spoilt its own cache. That stops no other command.
            let _ = seed.refresh(self.state.downloads.as_ref());
        }
        // Another part of the line, or a later line of a session, may seed the store meanwhile.
        let may_get_links = is_due || request.is_session || request.mentions(place.tool.programs);
        let Some(real) = source.as_ref().filter(|_| may_get_links || seed.has_links()) else {
            return Ok(None);
        };
        regions.optional.push(seen_at.clone());
        regions.at.insert(seen_at.clone(), Access::Read(real.clone()));
        Ok(Some(seen_at))
    }

    /// Where the host keeps the store that commands know as `inside`: a folder that they cannot
    /// replace, and the way from there. A linked work tree gets the main work tree's.
    fn private_store(
        &self,
        tool: &Tool,
        inside: &Path,
        is_due: bool,
        regions: &mut Regions,
    ) -> io::Result<Option<(PathBuf, PathBuf)>> {
        let Some((start, Access::Write(source))) = regions.around(inside) else { return Ok(None) };
        let Some(rest) = inside.strip_prefix(start).ok().filter(|_| start != source) else {
            return Ok(None);
        };
        let kept_at: PathBuf = source.join(rest).components().collect();
        let private = self.private();
        let Ok(way) = kept_at.strip_prefix(&private) else {
            return Ok(Some((source.clone(), rest.into())));
        };
        // The other tools' stores are only symlinks, which are not worth a mount.
        let is_large = !matches!(tool.due, Due::Always);
        let shared: PathBuf = self.state.downloads.join(HOME).into();
        if shared == private || !is_large || !(is_due || shared.join(way).is_dir()) {
            return Ok(Some((private.clone(), way.into())));
        }
        create_private_folder(&shared)?;
        ensure_folder(&shared, way)?;
        regions.optional.push(inside.into());
        regions.at.insert(inside.into(), Access::Write(shared.join(way)));
        Ok(Some((shared, way.into())))
    }
}
