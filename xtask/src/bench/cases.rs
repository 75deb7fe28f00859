//! What is timed, against what, and with which goal.

use anyhow::Result;

use super::scene::{Project, Scene};

/// Bubblewrap with nothing of pari's: the unit of most figures.
const BARE: &str = "bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-all \
                    --die-with-parent --new-session bash -c true";

const COMMIT: &str = "git commit --allow-empty -qm x";
const GIGABYTE: &str = "head -c 1000000000 /dev/zero";
const COPY: &str = "cp -r package1 package0/module0/copy";
const BUILD: &str = "cargo build --quiet --offline --package pari-rules";

type Step = fn(&Scene) -> Result<()>;

/// One command to time.
pub struct Work {
    pub project: Project,
    pub words: Vec<String>,
    /// The file that is its stdin.
    pub input: Option<&'static str>,
    /// Runs before it each time, untimed.
    pub reset: Step,
}

pub struct Case {
    pub name: &'static str,
    pub goal: Option<f64>,
    pub work: Work,
    pub base: Work,
    /// Work whose time is taken off, where the figure is for what something adds.
    pub less: Vec<Work>,
    pub rounds: usize,
    pub prepare: Step,
}

pub fn plain(project: Project, words: &str) -> Work {
    Work {
        project,
        words: words.split(' ').map(Into::into).collect(),
        input: None,
        reset: |_| Ok(()),
    }
}

pub fn bare() -> Work {
    plain(Project::Small, BARE)
}

/// `words`, then `line` as one more.
pub fn with_line(project: Project, words: &str, line: &str) -> Work {
    let mut work = plain(project, words);
    work.words.push(line.into());
    work
}

pub fn quick(name: &'static str, goal: impl Into<Option<f64>>, work: Work) -> Case {
    let prepare = work.project.preparation();
    Case { name, goal: goal.into(), work, base: bare(), less: Vec::new(), rounds: 101, prepare }
}

/// The same line with pari and without.
fn long(
    name: &'static str,
    goal: impl Into<Option<f64>>,
    rounds: usize,
    project: Project,
    line: &str,
    reset: Step,
) -> Case {
    let (work, base) = (with_line(project, "pari run", line), with_line(project, "bash -c", line));
    Case { base: Work { reset, ..base }, rounds, ..quick(name, goal, Work { reset, ..work }) }
}

pub fn all(scene: &Scene) -> Vec<Case> {
    use Project::{Cargo, Fresh, Large, Ruled, Served, Small};
    let in_session = |project, line| with_line(project, "pari run --session s", line);
    let check = |project| with_line(project, "pari check", "git status | head");
    let against = |name, goal, rounds, work, base| Case { base, rounds, ..quick(name, goal, work) };
    let download =
        format!("curl -sSo /dev/null --proxytunnel --noproxy '' localhost:{}", scene.port);
    let mut cases = vec![
        quick("pari run --session s true", 0.5, in_session(Small, "true")),
        quick(
            "pari run --session s 'true; true' (with bash)",
            None,
            in_session(Small, "true; true"),
        ),
        quick("pari run true", 0.6, plain(Small, "pari run true")),
        quick(
            "pari run true, after another line had other limits",
            None,
            Work {
                reset: |scene| scene.run(Small, "nice pari run true"),
                ..plain(Small, "pari run true")
            },
        ),
        Case {
            rounds: 21,
            ..quick(
                "pari run true, the first in a project",
                3.0,
                Work { reset: Scene::forget_fresh, ..plain(Fresh, "pari run true") },
            )
        },
        quick("pari run --session s true, 100,000 files", 0.5, in_session(Large, "true")),
        quick("pari run true, 100,000 files", 0.6, plain(Large, "pari run true")),
        Case {
            less: vec![in_session(Small, "true"), plain(Small, COMMIT)],
            ..quick(
                "one granted part, added to a session's command",
                1.5,
                in_session(Small, COMMIT),
            )
        },
        quick("pari check 'git status | head'", 0.25, check(Small)),
        quick("pari check 'git status | head', 10,000 rules", 0.5, check(Ruled)),
        long("1 GB through stdout, against no sandbox", 1.02, 21, Small, GIGABYTE, |_| Ok(())),
        long("cargo build, against no sandbox", 1.02, 3, Cargo, BUILD, Scene::remove_build),
        long(
            "copying 5,000 small files, against no sandbox",
            1.1,
            11,
            Large,
            COPY,
            Scene::remove_copy,
        ),
        long("git status, 100,000 files, against no sandbox", 1.1, 21, Large, "git status", |_| {
            Ok(())
        }),
        long("1 GiB through the proxy, against no proxy", None, 7, Served, &download, |_| Ok(())),
        quick(
            "pari hook claude",
            0.4,
            Work {
                input: Some("event.json"),
                reset: Scene::spend_tickets,
                ..plain(Small, "pari hook claude")
            },
        ),
        against(
            "pari file read, against pari check",
            1.0,
            101,
            plain(Small, "pari file read README"),
            check(Small),
        ),
        against(
            "pari file search, 100,000 files, against ripgrep",
            1.2,
            11,
            plain(Large, "pari file search number.777"),
            plain(Large, "rg number.777 ."),
        ),
    ];
    let peers = [
        quick("codex sandbox true", None, plain(Small, "codex sandbox -- true")),
        quick(
            "codex execpolicy check",
            None,
            plain(Small, "codex execpolicy check --rules ../codex.rules git status"),
        ),
        quick("srt true", None, plain(Small, "srt true")),
        quick("nono wrap true", None, plain(Small, "nono wrap --silent --allow . -- true")),
    ];
    cases.extend(peers.into_iter().filter(|peer| scene.has(&peer.work.words[0])));
    cases
}
