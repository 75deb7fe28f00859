//! A tool call in progress: its questions, its cancellation and its result.
//!
//! A tool simply waits for its answer in either style. Under a stateless revision the question goes
//! out as the request's result, and the repeated request takes the waiting call over. So the state
//! that travels through the client is only a random name, good for one answer.

use std::collections::HashMap;
use std::io;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pari_engine::{Answer, Asker, Question, Token};
use pari_grant::escaped;
use pari_init::Channel;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::wire::{Fault, Outlet, locked};

/// A stateless client that drops a question never says so.
const TIMEOUT: Duration = Duration::from_secs(3600);

/// The calls of one client.
pub(crate) struct Calls {
    pub(crate) outlet: Outlet,
    open: Mutex<HashMap<Token, Open>>,
    /// Notified whenever a call leaves `open`.
    finished: Condvar,
}

/// The server's side of a [`Call`].
struct Open {
    /// The request that awaits its result. There is none between rounds, or once it is cancelled.
    request: Option<Value>,
    /// The name of the question that awaits an answer.
    question: Option<Value>,
    /// Gone once nobody can answer any more.
    answers: Option<Sender<Value>>,
    signals: Channel,
    /// The name under which the client wants to hear of progress. Null if it does not.
    progress_token: Value,
    began: Instant,
}

impl Calls {
    pub(crate) fn new(outlet: Outlet) -> Self {
        Self { outlet, open: Mutex::default(), finished: Condvar::new() }
    }

    pub(crate) fn begin(
        &self,
        id: &Value,
        params: &Value,
        is_stateless: bool,
        can_ask: bool,
    ) -> io::Result<Call<'_>> {
        let name = Token::random()?;
        let (sender, answers) = mpsc::channel();
        let (signals, caller) = Channel::pair()?;
        let open = Open {
            request: Some(id.clone()),
            question: None,
            answers: Some(sender),
            signals,
            progress_token: params["_meta"]["progressToken"].clone(),
            began: Instant::now(),
        };
        locked(&self.open).insert(name, open);
        Ok(Call { calls: self, name, is_stateless, can_ask, answers, caller })
    }

    /// Takes the response to a question that went out as a request.
    pub(crate) fn answer(&self, question: &Value, answer: Value) {
        self.hand_over(question, answer, None);
    }

    /// Takes a request that is repeated with an answer.
    pub(crate) fn resume(&self, id: &Value, params: &Value) -> Result<(), Fault> {
        let answer = params["inputResponses"]["approval"].clone();
        self.hand_over(&params["requestState"], answer, Some((id, params))).ok_or_else(|| {
            Fault::invalid("this question is not open any more: its call has ended or timed out")
        })
    }

    fn hand_over(
        &self,
        question: &Value,
        answer: Value,
        repeated: Option<(&Value, &Value)>,
    ) -> Option<()> {
        let mut calls = locked(&self.open);
        let open = calls.values_mut().find(|open| open.question.as_ref() == Some(question))?;
        open.question = None;
        if let Some((id, params)) = repeated.filter(|_| open.request.is_none()) {
            open.request = Some(id.clone());
            open.progress_token = params["_meta"]["progressToken"].clone();
        }
        open.answers.as_ref()?.send(answer).ok()
    }

    pub(crate) fn cancel(&self, request: &Value) {
        let mut calls = locked(&self.open);
        if let Some(open) = calls.values_mut().find(|open| open.request.as_ref() == Some(request)) {
            open.request = None;
            open.stop(Signal::KILL);
            self.outlet.conclude(request, None);
        }
    }

    pub(crate) fn stop_asking(&self) {
        for open in locked(&self.open).values_mut() {
            open.answers = None;
        }
    }

    /// Tells the client that its calls are still running, so that it can put off their timeouts.
    pub(crate) fn report_progress(&self) {
        for open in locked(&self.open).values() {
            if open.request.is_some() && !open.progress_token.is_null() {
                let seconds = open.began.elapsed().as_secs();
                let params = json!({"progressToken": open.progress_token, "progress": seconds});
                self.outlet.send(json!({"method": "notifications/progress", "params": params}));
            }
        }
    }

    /// Waits for the calls to finish, and sends `signal` to the commands of those that do not.
    pub(crate) fn signal_those_left_after(&self, time: Duration, signal: Signal) {
        let waited =
            self.finished.wait_timeout_while(locked(&self.open), time, |it| !it.is_empty());
        for open in waited.unwrap_or_else(PoisonError::into_inner).0.values_mut() {
            open.stop(signal);
        }
    }
}

impl Open {
    /// While a question waits, the command's signals do too.
    fn stop(&mut self, signal: Signal) {
        self.answers = None;
        // The command may have ended already.
        let _ = self.signals.send(&signal.as_raw(), &[]);
    }
}

/// One tool call. A reference to it is the [`Asker`] that reaches the client's user.
pub struct Call<'a> {
    calls: &'a Calls,
    name: Token,
    is_stateless: bool,
    can_ask: bool,
    answers: Receiver<Value>,
    /// The source of its command's signals.
    pub(crate) caller: Channel,
}

impl Call<'_> {
    /// What ends its questions and signals its command, from any thread.
    pub(crate) fn stopper(&self) -> impl Fn(Signal) + Send {
        let calls = self.calls;
        let name = self.name;
        move |signal| {
            if let Some(open) = locked(&calls.open).get_mut(&name) {
                open.stop(signal);
            }
        }
    }

    pub(crate) fn finish(self, outcome: Result<Value, Fault>) {
        let open = locked(&self.calls.open).remove(&self.name);
        self.calls.finished.notify_all();
        if let Some(request) = open.and_then(|open| open.request) {
            self.calls.outlet.respond(&request, self.is_stateless, outcome);
        }
    }

    fn elicit(&self, form: Value) -> Option<Value> {
        let name = Value::from(Token::random().ok()?.to_string());
        let mut elicitation = json!({"method": "elicitation/create", "params": form});
        let mut calls = locked(&self.calls.open);
        let open = calls.get_mut(&self.name).filter(|open| open.answers.is_some())?;
        open.question = Some(name.clone());
        let request = if self.is_stateless { Some(open.request.take()?) } else { None };
        drop(calls);
        match request {
            Some(request) => {
                let result = json!({
                    "resultType": "input_required",
                    "requestState": name,
                    "inputRequests": {"approval": elicitation},
                });
                self.calls.outlet.respond(&request, true, Ok(result));
            }
            None => {
                elicitation["id"] = name.clone();
                self.calls.outlet.send(elicitation);
            }
        }
        let answer = self.answers.recv_timeout(TIMEOUT).ok();
        if answer.is_none() && !self.is_stateless {
            let params = json!({"requestId": name});
            self.calls.outlet.send(json!({"method": "notifications/cancelled", "params": params}));
        }
        answer
    }

    /// Puts a question to the client's user. `dismissed` is the answer if the client closes the
    /// form without one: a person does that with Esc, and a client without a screen at once.
    pub fn ask_user(&self, question: &Question, dismissed: Answer) -> Answer {
        let reply = if self.can_ask { self.elicit(form(question)) } else { None };
        let Some(reply) = reply else { return Answer::Nobody };
        let choices = question.choices();
        let chosen = choices.iter().find(|(label, _)| reply["content"]["choice"] == *label);
        match reply["action"].as_str() {
            Some("accept") => chosen.map_or(Answer::No, |(_, answer)| *answer),
            Some("decline") => Answer::No,
            Some("cancel") => dismissed,
            _ => Answer::Nobody,
        }
    }
}

/// The elicitation for a question. A client may cut the message to its first lines, so the field's
/// description repeats what a choice would save.
fn form(question: &Question) -> Value {
    let labels: Vec<_> = question.choices().iter().map(|(label, _)| *label).collect();
    let mut field = json!({"type": "string", "title": "Allow", "enum": labels, "default": "once"});
    let mut effects = Vec::new();
    if let Some(rules) = &question.rules {
        let rules: Vec<_> = rules.iter().map(ToString::to_string).collect();
        effects.push(format!("\"this repo\" saves: {}", rules.join("; ")));
    }
    if !question.changes.is_empty() {
        effects.push(format!("\"trust\" accepts: {}", question.changes.join("; ")));
    }
    if !effects.is_empty() {
        field["description"] = escaped(&effects.join(". ")).into();
    }
    json!({
        "mode": "form",
        "message": question.to_string(),
        "requestedSchema": {"type": "object", "required": ["choice"], "properties": {"choice": field}},
    })
}

impl Asker for &Call<'_> {
    fn ask(&mut self, question: &Question) -> Answer {
        self.ask_user(question, Answer::Nobody)
    }

    fn is_present(&self) -> bool {
        self.can_ask
    }
}
