//! Learning the managers' defaults, with a runner that only pretends to start them.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use pari_proxy::HostPolicy;
use pari_registries::{Defaults, ProbeRunner, ProbeScript};

use crate::Home;

/// A machine whose only manager is pip. Nothing is connected to.
#[derive(Default)]
struct OnlyPip {
    is_offline: AtomicBool,
    /// The mirror of each run.
    runs: Mutex<Vec<String>>,
}

impl ProbeRunner for OnlyPip {
    fn has_program(&self, name: &str) -> bool {
        name == "pip3"
    }

    fn run(&self, script: &ProbeScript, policy: Arc<dyn HostPolicy>) -> io::Result<bool> {
        let (_, mirror) = script.variables.iter().find(|(name, _)| *name == "MIRROR").unwrap();
        self.runs.lock().unwrap().push(mirror.clone());
        let hosts = match mirror.as_str() {
            "" => ["index.internal:443", "files.internal:443"],
            _ => ["localhost:8080", "cdn.test:443"],
        };
        let is_offline = self.is_offline.load(Ordering::Relaxed);
        for host in hosts.iter().take(if is_offline { 1 } else { 2 }) {
            policy.admit(&host.parse().unwrap());
        }
        Ok(!is_offline)
    }
}

/// Whether a new line takes `host` for a registry. It returns once every probe has ended.
fn learns(home: &Home, pip: &Arc<OnlyPip>, host: &str) -> bool {
    let defaults = Defaults::load(&home.folder.path().join("learned"), Arc::new(home.read()));
    let runner: Arc<dyn ProbeRunner> = pip.clone();
    let found = defaults.learn(&host.parse().unwrap(), &runner).is_some();
    while Arc::strong_count(&defaults) > 1 {
        std::thread::yield_now();
    }
    found
}

#[test]
fn a_default_is_learned_once_and_a_failure_is_not_kept() {
    let home = Home::new();
    let pip = Arc::new(OnlyPip { is_offline: true.into(), ..OnlyPip::default() });
    assert!(!learns(&home, &pip, "files.internal:443"));
    pip.is_offline.store(false, Ordering::Relaxed);
    assert!(learns(&home, &pip, "files.internal:443"));
    assert!(learns(&home, &pip, "index.internal:443"));
    assert!(!learns(&home, &pip, "other.internal:443"));
    assert!(!learns(&home, &pip, "index.internal:8443"));
    assert_eq!(pip.runs.lock().unwrap().len(), 2);
}

#[test]
fn a_mirrors_file_host_is_learned_and_goes_with_the_mirror() {
    let mut home = Home::new();
    let pip = Arc::default();
    assert!(!learns(&home, &pip, "cdn.test:443"));
    home.set("PIP_INDEX_URL", "https://me:made-up@mirror.test/simple");
    assert!(learns(&home, &pip, "cdn.test:443"));
    assert!(!learns(&home, &pip, "localhost:8080"));
    home.variables.clear();
    assert!(!learns(&home, &pip, "cdn.test:443"));
    assert_eq!(*pip.runs.lock().unwrap(), ["https://mirror.test/simple/"]);
}
