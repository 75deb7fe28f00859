//! Answering one request.

use std::ffi::OsString;
use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;

use pari_undo::{Options, Timeline};
use rustix::process::Pid;

use crate::landmarks;
use crate::protocol::{Reply, Request, Settings};
use crate::server::place::Place;

/// The store's folder, in the project's state folder.
const STORE: &str = "undo";

/// The project's timeline. It is opened by the first request, which brings the settings.
pub(super) struct Follower {
    place: Place,
    open: Option<(Settings, Timeline)>,
}

impl Follower {
    pub(super) fn new(place: Place) -> Self {
        Self { place, open: None }
    }

    pub(super) fn timeline(&mut self) -> Option<&mut Timeline> {
        self.open.as_mut().map(|(_, timeline)| timeline)
    }

    pub(super) fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.open.as_ref()?.1.descriptor()
    }

    pub(super) fn answer(
        &mut self,
        settings: Settings,
        request: Request,
        caller: Option<Pid>,
    ) -> Reply {
        let roots = settings.roots.clone();
        let timeline = match self.timeline_for(settings) {
            Ok(timeline) => timeline,
            Err(error) => return Reply::Failed(error.to_string()),
        };
        timeline.follow(&roots);
        let is_ours = |path: &&Path| roots.iter().any(|root| path.starts_with(root));
        let landmarks = |timeline: &Timeline| texts(timeline.landmarks().filter(is_ours));
        match request {
            Request::Landmarks => {
                timeline.checkpoint();
                Reply::Landmarks { paths: landmarks(timeline), trouble: None }
            }
            Request::Begin(line) => {
                timeline.begin(line, caller.map(Pid::as_raw_pid));
                Reply::Landmarks { paths: landmarks(timeline), trouble: trouble(timeline) }
            }
            Request::AllowGit { id, pushes } => {
                timeline.allow_git(id, pushes);
                Reply::Done
            }
            Request::Touched(id) => {
                timeline.checkpoint();
                Reply::Touched(texts(timeline.touched(id)))
            }
            Request::End { id, leaves_processes, has_inspected } => {
                match timeline.end_unless(id, leaves_processes, |touched| {
                    !has_inspected && !touched.is_empty()
                }) {
                    Some(summary) => Reply::Ended { summary, trouble: trouble(timeline) },
                    None => Reply::Touched(texts(timeline.touched(id))),
                }
            }
            Request::Began(id) => Reply::Began(timeline.began(id)),
            Request::Plan(selection) => Reply::Plan(timeline.plan(&selection)),
            Request::Read(content) => Reply::Content(timeline.read(content)),
            Request::Undo { id, command, plan, mode } => {
                match timeline.undo(id, &command, &plan, mode) {
                    Ok(report) => Reply::Undone(report),
                    Err(error) => Reply::Failed(error.to_string()),
                }
            }
        }
    }

    /// Opens the timeline again if the settings need that. Its journal carries the open lines over.
    fn timeline_for(&mut self, mut settings: Settings) -> io::Result<&mut Timeline> {
        if let Some((known, timeline)) = self.open.take() {
            // Calls with different rules may take turns, so what any of them needs stays.
            let is_enough = known.bounds == settings.bounds
                && settings.patterns.iter().all(|it| known.patterns.contains(it))
                && settings.excluded.iter().all(|it| known.excluded.contains(it));
            if is_enough {
                return Ok(&mut self.open.insert((known, timeline)).1);
            }
            settings.patterns.retain(|it| !known.patterns.contains(it));
            settings.patterns.extend(known.patterns);
            settings.excluded.extend(known.excluded);
        }
        let timeline = Timeline::open(Options {
            store: self.place.state.join(STORE).into(),
            project: self.place.project.clone(),
            excluded: settings.excluded.clone(),
            bounds: settings.bounds,
            git_converts: self.place.git_converts,
            is_landmark: landmarks::picker(settings.patterns.clone()),
            max_watches: max_watches(),
        })?;
        Ok(&mut self.open.insert((settings, timeline)).1)
    }
}

/// The user's editors and dev servers need inotify watches too, so half are left to them.
fn max_watches() -> usize {
    let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
    limit.ok().and_then(|text| text.trim().parse::<usize>().ok()).unwrap_or(8192) / 2
}

fn trouble(timeline: &mut Timeline) -> Option<String> {
    timeline.take_error().map(|error| error.to_string())
}

fn texts(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<OsString> {
    paths.into_iter().map(|path| path.as_ref().into()).collect()
}
