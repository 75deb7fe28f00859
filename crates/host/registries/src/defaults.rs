//! Learning the hosts that the managers use by default, by watching them download a tiny package.
//!
//! Each probe's answer is one file. A probe runs only when a command asks for a host that nothing
//! else explains, and then at most once for each line.

use std::net::IpAddr;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use log::debug;
use pari_grant::HostPattern;
use pari_proxy::{HostDecision, HostPolicy, Outcome};

use crate::probes::{self, PROBES, Purpose, Way};
use crate::registries::Registries;
use crate::task::{LearnedHost, Progress, Task};

/// How long one probe may run.
const TIMEOUT: Duration = Duration::from_secs(20);

/// After this time, an unknown host makes a probe run again. Its old answer counts meanwhile.
const ANSWER_LIFETIME: Duration = Duration::from_hours(30 * 24);

/// A failure is not kept, unless it was slow: behind a firewall that drops packets, every line with
/// an unknown host would wait for it.
const SLOW_FAILURE: Duration = Duration::from_secs(10);
const PAUSE_AFTER_SLOW_FAILURE: Duration = Duration::from_mins(10);

/// The names that RFC 2606 reserves. No manager's default is among them.
const RESERVED: [&str; 6] =
    ["test", "example", "invalid", "example.com", "example.net", "example.org"];

/// Runs probes. The caller implements it, because it can start sandboxes.
pub trait ProbeRunner: Send + Sync {
    /// Whether the host has this program, in a place that no command can write.
    fn has_program(&self, name: &str) -> bool;

    /// Runs the script with `sh` in `/dev/shm`, in a sandbox that sees nothing that a command
    /// can write, with a proxy that follows `policy`. Returns whether it ended with status 0.
    fn run(&self, script: &ProbeScript, policy: Arc<dyn HostPolicy>) -> io::Result<bool>;
}

/// One command for a [`ProbeRunner`].
pub struct ProbeScript {
    /// The line for `sh -c`.
    pub text: &'static str,
    /// The variables to set.
    pub variables: Vec<(&'static str, String)>,
    /// The time after which it is killed.
    pub timeout: Duration,
}

impl ProbeScript {
    /// Whether one of the user's variables may be passed on. Version managers need theirs.
    pub fn keeps_variable(name: &str) -> bool {
        let name = name.to_ascii_uppercase();
        !probes::DROPPED_VARIABLES.iter().any(|start| name.starts_with(start))
    }
}

/// The managers' default hosts, as far as they have been learned.
pub struct Defaults {
    registries: Arc<Registries>,
    tasks: Mutex<Vec<Task>>,
    /// Signalled when a task finds a host, or ends.
    changed: Condvar,
}

impl Defaults {
    /// Reads the answers in `folder`, which no command may be able to write.
    pub fn load(folder: &Path, registries: Arc<Registries>) -> Arc<Self> {
        let mut tasks = Vec::new();
        for probe in &PROBES {
            tasks.push(Task::load(probe, None, folder));
            if probe.purpose == Purpose::Registry {
                for mirror in registries.mirrors(probe.ecosystem) {
                    tasks.push(Task::load(probe, Some(mirror.to_string()), folder));
                }
            }
        }
        Arc::new(Self { registries, tasks: Mutex::new(tasks), changed: Condvar::new() })
    }

    /// Every host that is known so far.
    pub fn known(&self) -> Vec<LearnedHost> {
        self.tasks().iter().flat_map(Task::learned).collect()
    }

    /// What is known about `host`, without running anything.
    pub fn find(&self, host: &HostPattern) -> Option<LearnedHost> {
        find(&self.tasks(), host)
    }

    /// Runs the probes that are due, until one of them names `host` or all have ended.
    pub fn learn(
        self: &Arc<Self>,
        host: &HostPattern,
        runner: &Arc<dyn ProbeRunner>,
    ) -> Option<LearnedHost> {
        let may_be_default = is_public_name(host);
        let mut tasks = self.tasks();
        for wave in [&[Purpose::Registry][..], &[Purpose::Further, Purpose::Releases]] {
            let is_relevant = |task: &Task| {
                wave.contains(&task.probe.purpose) && (may_be_default || task.mirror.is_some())
            };
            loop {
                if let Some(found) = find(&tasks, host) {
                    return Some(found);
                }
                for task in tasks.iter_mut() {
                    if is_relevant(task) && task.progress == Progress::Due {
                        task.progress = match self.start(task.clone(), Arc::clone(runner)) {
                            Ok(()) => Progress::Running,
                            Err(_) => Progress::Done,
                        };
                    }
                }
                if !tasks.iter().any(|it| is_relevant(it) && it.progress == Progress::Running) {
                    break;
                }
                tasks = self.changed.wait(tasks).unwrap_or_else(PoisonError::into_inner);
            }
        }
        None
    }

    fn start(self: &Arc<Self>, task: Task, runner: Arc<dyn ProbeRunner>) -> io::Result<()> {
        let defaults = Arc::clone(self);
        thread::Builder::new().name("probe".to_owned()).spawn(move || {
            defaults.run(&task, &*runner);
            defaults.update(&task, |task| task.progress = Progress::Done);
        })?;
        Ok(())
    }

    /// Tries the probe's ways in turn, until one of them asks for a host.
    fn run(self: &Arc<Self>, task: &Task, runner: &dyn ProbeRunner) {
        let mut variables =
            probes::VARIABLES.map(|(name, value)| (name, value.to_owned())).to_vec();
        variables.push(("MIRROR", task.mirror.clone().unwrap_or_default()));
        let started = Instant::now();
        for way in task.probe.ways.iter().filter(|way| runner.has_program(way.program)) {
            let defaults = Arc::clone(self);
            let hosts = Mutex::default();
            let observer = Arc::new(Observer { defaults, task: task.clone(), way, hosts });
            let script =
                ProbeScript { text: way.script, variables: variables.clone(), timeout: TIMEOUT };
            let ended = runner.run(&script, observer.clone());
            let hosts = observer.hosts.lock().unwrap_or_else(PoisonError::into_inner).clone();
            debug!("the probe with {} asked for {hosts:?}, and ended with {ended:?}", way.program);
            if hosts.is_empty() {
                continue;
            }
            if !way.downloads || matches!(ended, Ok(true)) {
                return task.save(hosts, ANSWER_LIFETIME);
            }
            break;
        }
        if started.elapsed() > SLOW_FAILURE {
            task.save(task.hosts.clone(), PAUSE_AFTER_SLOW_FAILURE);
        }
    }

    fn update(&self, task: &Task, change: impl FnOnce(&mut Task)) {
        if let Some(current) = self.tasks().iter_mut().find(|it| it.file == task.file) {
            change(current);
        }
        self.changed.notify_all();
    }

    fn tasks(&self) -> MutexGuard<'_, Vec<Task>> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The policy of a probe's proxy, which notes each host that the manager asks for.
struct Observer {
    defaults: Arc<Defaults>,
    task: Task,
    way: &'static Way,
    hosts: Mutex<Vec<HostPattern>>,
}

impl HostPolicy for Observer {
    fn admit(&self, host: &HostPattern) -> HostDecision {
        let registries = &self.defaults.registries;
        let is_named = registries.hosts().any(|named| named == host);
        // A redirect must not make one of this machine's own servers a registry.
        if host.is_loopback() && !is_named {
            return HostDecision::Refuse;
        }
        add_once(&mut self.hosts.lock().unwrap_or_else(PoisonError::into_inner), host);
        self.defaults.update(&self.task, |task| add_once(&mut task.hosts, host));
        if !self.way.downloads {
            return HostDecision::Refuse;
        }
        HostDecision::Allow(registries.route(host, Some(self.task.probe.ecosystem)))
    }

    fn report(&self, _host: &HostPattern, _outcome: Outcome) {}
}

fn add_once(hosts: &mut Vec<HostPattern>, host: &HostPattern) {
    if !hosts.contains(host) {
        hosts.push(host.clone());
    }
}

fn find(tasks: &[Task], host: &HostPattern) -> Option<LearnedHost> {
    tasks.iter().flat_map(Task::learned).find(|learned| learned.host == *host)
}

/// Whether `host` could be a public registry's: a name with a dot, and not a reserved one.
fn is_public_name(host: &HostPattern) -> bool {
    let name = format!(".{}", host.host());
    host.host().contains('.')
        && host.host().parse::<IpAddr>().is_err()
        && !RESERVED.iter().any(|reserved| name.ends_with(&format!(".{reserved}")))
}
