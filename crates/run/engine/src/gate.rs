//! Answering a line's gates: each request is judged again, and runs with its own grant alone.

use std::ffi::OsString;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::Grant;
use pari_init::gate::{Answer, Subject};
use pari_parts::{Kind, Line, Part};
use pari_policy::{Decision, PartDecision, Verdict};

use crate::git::Pull;
use crate::outfit::Start;
use crate::shared::{Shared, alone};
use crate::stage::{Knock, Service};
use crate::variables;
use crate::{Engine, Error};

/// The parts that a line's gates may ask for.
pub(crate) struct Gates {
    shared: Arc<Shared>,
    /// By the number in the gate. A part that can run only once is gone when it has.
    parts: Mutex<Vec<Option<(Part, PartDecision)>>>,
}

impl Gates {
    pub(crate) fn new(shared: &Arc<Shared>) -> Self {
        Self { shared: shared.clone(), parts: Mutex::default() }
    }

    /// Takes on the parts of an approved line that need a gate. If there are any, this is the line
    /// with their gates in.
    pub(crate) fn add(&self, text: &str, line: &Line, decision: &Decision) -> Option<String> {
        let mut parts = self.parts();
        let mut numbers = Vec::new();
        for (part, judged) in line.parts.iter().zip(&decision.parts) {
            let gated = (judged.gated || self.shared.misleads_git(judged)) && part.can_be_gated();
            numbers.push(gated.then_some(parts.len()));
            parts.extend(gated.then(|| Some((part.clone(), judged.clone()))));
        }
        let gate =
            |index: usize| numbers[index].map(|number| self.shared.gate(&number.to_string()));
        numbers.iter().any(Option::is_some).then(|| line.with_gates(text, gate))
    }

    pub(crate) fn into_service(self) -> Service {
        Arc::new(move |knock| self.answer(knock))
    }

    fn parts(&self) -> MutexGuard<'_, Vec<Option<(Part, PartDecision)>>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, knock: Knock<'_>) -> Result<Answer, Error> {
        let (words, folder) = (knock.words(), knock.folder()?);
        if words.is_empty() {
            return Ok(Answer::RunInPlace(Vec::new()));
        }
        let (part, earlier, was_unknown) = self.claim(knock.call.subject, &words, &folder)?;
        let command = pari_bash::join(&words);
        if was_unknown {
            return self.answer_unknown(&command, &folder, Some(knock.call.argv));
        }

        let decision = self
            .judge_afresh(|engine| alone(engine.policy.decide_at_gate(&part, &earlier, engine)))?;
        self.shared.settle(&command, &decision)?;
        self.run(&part, &decision.parts[0], folder, knock)
    }

    /// Before a question is put, the rules are read again: an earlier answer may have saved one.
    fn judge_afresh(&self, judge: impl Fn(&Engine) -> Decision) -> Result<Decision, Error> {
        let engine = &self.shared.engine;
        Ok(match judge(engine) {
            asks if asks.verdict == Verdict::Ask => {
                judge(&Engine::new(engine.project.clone(), engine.options.clone())?)
            }
            settled => settled,
        })
    }

    /// The part that a request is for, with its real words, if the line has such a part to spare.
    fn claim(
        &self,
        subject: Subject,
        words: &[String],
        folder: &Utf8Path,
    ) -> Result<(Part, PartDecision, bool), Error> {
        let forged = || {
            Error::Forged(
                "the gate serves only the line's own commands, as often as the line runs them",
            )
        };
        let Subject::Part(number) = subject else { return Err(forged()) };
        let mut parts = self.parts();
        let slot = parts.get_mut(number).ok_or_else(forged)?;
        let (part, earlier) = slot.as_ref().ok_or_else(forged)?;
        let claimed =
            (part.as_run(words, folder).ok_or_else(forged)?, earlier.clone(), part.is_unknown());
        slot.take_if(|(part, _)| !part.repeats);
        Ok(claimed)
    }

    /// A command whose very name or script was unknown is a new line, with gates of its own. `argv`
    /// are its words, if it is one simple command.
    fn answer_unknown(
        &self,
        command: &str,
        folder: &Utf8Path,
        argv: Option<Vec<OsString>>,
    ) -> Result<Answer, Error> {
        let line = self.shared.engine.parse(command, folder)?;
        let decision = self.judge_afresh(|engine| engine.policy.decide(&line, engine))?;
        self.shared.settle(command, &decision)?;
        let is_builtin = line.parts.first().is_some_and(|part| part.kind == Kind::Shell);
        Ok(Answer::RunInPlace(match (self.add(command, &line, &decision), argv) {
            (None, Some(argv)) if !is_builtin => argv,
            (gated, _) => ["bash", "--norc", "-c", "--", gated.as_deref().unwrap_or(command)]
                .map(Into::into)
                .into(),
        }))
    }

    fn run(
        &self,
        part: &Part,
        judged: &PartDecision,
        folder: Utf8PathBuf,
        knock: Knock<'_>,
    ) -> Result<Answer, Error> {
        let (shared, Knock { call, descriptors, gate }) = (&self.shared, knock);
        let argv = call.argv.get(judged.command..).unwrap_or_default().to_vec();
        let name = argv.first().map(|name| name.to_string_lossy()).unwrap_or_default();
        let program = judged.known.then(|| shared.engine.programs(&name, &folder).next());
        let Some((base_variables, base_network)) = shared.base.get() else {
            return Err(Error::Forged("the line has not started"));
        };
        let is_served = |ports: &Vec<_>| {
            base_network.as_ref().is_some_and(|base| ports.iter().all(|&port| base.serves(port)))
        };
        let only_network =
            judged.grants.iter().all(|grant| matches!(grant, Grant::Network | Grant::Net(_)));
        let in_place = shared.tools.is_none()
            || (judged.grants.is_empty() && !judged.confined && !shared.misleads_git(judged))
            || (only_network && judged.local_ports.as_ref().is_some_and(is_served))
            // Whatever the line finds by this name is not the program that the grant is for.
            || program == Some(None);
        if in_place {
            return Ok(Answer::RunInPlace(argv));
        }

        let mut changes = variables::changes(base_variables, call.variables);
        if judged.known {
            changes = variables::declared(part, judged, changes)?;
        }
        let start = Start {
            program: program.flatten(),
            argv,
            folder: folder.clone(),
            umask: call.umask,
            descriptors,
            service: None,
        };
        let (answer, unfinished) = shared.run_granted(judged, changes, start, gate)?;
        let Some(Pull(line)) = unfinished else { return Ok(answer) };
        self.answer_unknown(&line, &folder, None).or_else(|error| {
            shared.report().tell(format!("LFS files were left as pointers: {error}"));
            Ok(answer)
        })
    }
}

impl Knock<'_> {
    /// Its words as text, to judge by. What runs is the bytes.
    pub(crate) fn words(&self) -> Vec<String> {
        self.call.argv.iter().map(|word| word.to_string_lossy().into_owned()).collect()
    }

    pub(crate) fn folder(&self) -> Result<Utf8PathBuf, Error> {
        let folder = self.call.folder.to_str().map(Utf8PathBuf::from);
        folder
            .filter(|it| it.is_absolute())
            .ok_or(Error::BadPath("the folder of a granted command"))
    }
}
