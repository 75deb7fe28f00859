//! Running a granted command in a sandbox of its own, and seeing to what it leaves there.

use std::sync::Arc;

use pari_grant::{Grant, HostPattern};
use pari_init::Channel;
use pari_init::gate::Answer;
use pari_policy::PartDecision;

use crate::Error;
use crate::git::{GitRun, Pull};
use crate::note::MOST_NAMED;
use crate::outfit::{Order, Start};
use crate::shared::Shared;
use crate::stage::Stage;
use crate::variables::Changes;

/// Programs that others start for their own use, and start again when they are gone.
const HELPERS: &[&str] =
    &["dirmngr", "git", "gpg-agent", "keyboxd", "pari", "sccache", "scdaemon", "ssh-agent"];

/// A later `kill $(cat pid)` would hit whichever process of the session has that number.
const OWN_NUMBERS: &str = "what a granted command left running has process numbers of its own, so \
                           `kill PID` would miss it; `pkill -f` with that command's words ends it";

impl Order<'_> {
    /// Whether its processes may go on after it. pari has work to do when a git write, a change of
    /// settings or a token's use is over, and an install has its network without anyone's approval.
    fn may_linger(&self) -> bool {
        let is_brief = |grant: &Grant| {
            matches!(
                grant,
                Grant::GitWrite | Grant::Settings | Grant::Github | Grant::PackageNetwork
            )
        };
        !self.known && !self.confined && !self.grants.iter().any(is_brief)
    }
}

impl Shared {
    /// Runs a judged command with its grants, under guard. A checkout may leave something to do.
    pub(crate) fn run_granted(
        self: &Arc<Self>,
        judged: &PartDecision,
        changes: Changes,
        mut start: Start,
        gate: &Channel,
    ) -> Result<(Answer, Option<Pull>), Error> {
        let mut order = Order {
            grants: judged.grants.clone(),
            confined: judged.confined,
            known: judged.known,
            changes,
            ..Order::default()
        };
        if order.grants.contains(&Grant::Network) {
            let local = judged.local_ports.iter().flatten();
            order.grants.extend(local.map(|&port| Grant::Net(HostPattern::localhost(Some(port)))));
        }
        let mut git = GitRun::prepare(self, judged, &mut start, &mut order)?;
        let guards = self.guard(&order.grants, git.watch.take())?;
        let ended = self.run_beside(order, Start { service: git.service.take(), ..start }, gate);
        let finished = ended.and_then(|answer| git.finish(self, answer));
        self.finish_guards(guards);
        finished
    }

    /// Runs a command for a gate, in a sandbox of its own.
    pub(crate) fn run_beside(
        self: &Arc<Self>,
        order: Order<'_>,
        start: Start,
        gate: &Channel,
    ) -> Result<Answer, Error> {
        let may_linger = order.may_linger();
        let mut stage = self.launch(order, start)?;
        let is_on_host = stage.egress.network().is_none();
        let (exit, mut seen) = match stage.attend(Some(gate), None) {
            Ok(ended) => ended,
            Err(error) => {
                stage.close();
                return Err(error);
            }
        };
        self.note_missed_servers(&mut seen, is_on_host);
        if !seen.left_processes {
            self.see_off(Some(stage.release()));
        } else if may_linger {
            self.take_in(std::mem::take(&mut seen));
            if self.engine.options.session.is_some() {
                self.report().tell(OWN_NUMBERS.to_owned());
            }
            if gate.send(&Answer::Lingers(exit), &[]).is_ok() {
                // It returns when those processes have gone, or the gate has.
                let _ = stage.attend(Some(gate), None);
            }
            self.note_killed(stage, "`--session NAME` keeps such processes");
        } else {
            self.note_killed(
                stage,
                "to keep a process, start it on the line itself with `&`, in a session",
            );
        }
        self.take_in(seen);
        Ok(Answer::Ended(exit))
    }

    fn note_killed(&self, stage: Stage, advice: &str) {
        let killed = stage.finish();
        let worth_naming = killed.iter().filter(|name| !HELPERS.contains(&name.as_str()));
        let names: Vec<_> = worth_naming.take(MOST_NAMED).map(|name| format!("{name:?}")).collect();
        if !names.is_empty() {
            let names = names.join(", ");
            self.report()
                .tell(format!("ended {names}, which a granted command left running; {advice}"));
        }
    }
}
