//! gh has GitHub's whole API, and git runs what a project chooses: hooks, filters, a monitor. So
//! gh's git is a gate, and runs as it would on the line, with those of gh's grants that it needs.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use pari_bash::Word;
use pari_grant::Grant;
use pari_init::GIT;
use pari_init::gate::{Answer, Subject};
use pari_policy::PartDecision;

use super::{Scene, lfs};
use crate::Error;
use crate::outfit::{Order, Start};
use crate::shared::{Shared, alone};
use crate::stage::{Knock, Service};
use crate::variables::Changes;

/// Leads gh to the gate, and returns what answers it.
pub(super) fn offer_git(scene: &Scene<'_>, order: &mut Order<'_>) -> Service {
    let (shared, gh, changes) = (scene.shared.clone(), scene.judged.clone(), order.changes.clone());
    order.grants.retain(|grant| !matches!(grant, Grant::GitWrite | Grant::SshKey));
    order.git.is_gate = true;
    // What else gh starts, such as a browser or a pager, is the host's.
    let mut path = OsString::from(Path::new(GIT).with_file_name(":"));
    path.push(shared.engine.host_path());
    order.export("PATH", path);
    Arc::new(move |knock| answer(&shared, &gh, changes.clone(), knock))
}

fn answer(
    shared: &Arc<Shared>,
    gh: &PartDecision,
    changes: Changes,
    knock: Knock<'_>,
) -> Result<Answer, Error> {
    if knock.call.subject != Subject::Git {
        return Err(Error::Forged("gh's gate serves only its git"));
    }
    let (engine, folder) = (&shared.engine, knock.folder()?);
    let words = ["git".to_owned()].into_iter().chain(knock.words());
    let words: Vec<Word> = words.map(Word::from).collect();
    let git = engine.policy.decide_below(&words, &folder, gh, engine);
    shared.settle(&git.subject, &alone(git.clone()))?;

    let program = engine.trusted_program("git");
    let start = Start {
        program: Some(program.ok_or(Error::Unsafe("gh may start only a git that the host has"))?),
        argv: ["git".into()].into_iter().chain(knock.call.argv).collect(),
        folder,
        umask: knock.call.umask,
        descriptors: knock.descriptors,
        service: None,
    };
    let (answer, unfinished) = shared.run_granted(&git, changes, start, knock.gate)?;
    Ok(unfinished.map_or(answer, |lfs::Pull(line)| {
        Answer::RunInPlace(["sh", "-c", &line].map(Into::into).into())
    }))
}
