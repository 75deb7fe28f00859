//! A tool call in progress: its questions, its cancellation and its result.
//!
//! A tool simply waits for its answer in either style. Under a stateless revision the question goes
//! out as the request's result, and the repeated request takes the waiting call over. So the state
//! that travels through the client is only a random name, good for one answer.

use std::collections::HashMap;
use std::io;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use pari_engine::{Answer, Asker, Question, Token};
use pari_init::Channel;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::wire::{Fault, Outlet, locked};

/// A stateless client that drops a question never says so.
const PATIENCE: Duration = Duration::from_secs(3600);

/// The calls of one client.
pub(crate) struct Calls {
    pub(crate) outlet: Outlet,
    pub(crate) open: Mutex<HashMap<Token, Open>>,
}

/// The server's side of a [`Call`].
pub(crate) struct Open {
    /// The request that awaits its result. There is none between rounds, or once it is cancelled.
    request: Option<Value>,
    /// The name of the question that awaits an answer.
    question: Option<Value>,
    /// Gone once nobody can answer any more.
    answers: Option<Sender<Value>>,
    signals: Channel,
}

impl Calls {
    pub(crate) fn begin(
        &self,
        id: &Value,
        is_stateless: bool,
        can_ask: bool,
    ) -> io::Result<Call<'_>> {
        let (name, (sender, answers)) = (Token::random()?, mpsc::channel());
        let (signals, caller) = Channel::pair()?;
        let open =
            Open { request: Some(id.clone()), question: None, answers: Some(sender), signals };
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
        self.hand_over(&params["requestState"], answer, Some(id)).ok_or_else(|| {
            Fault::invalid("this question is not open any more: its call has ended or timed out")
        })
    }

    fn hand_over(&self, question: &Value, answer: Value, request: Option<&Value>) -> Option<()> {
        let mut calls = locked(&self.open);
        let open = calls.values_mut().find(|open| open.question.as_ref() == Some(question))?;
        open.question = None;
        open.request = open.request.take().or(request.cloned());
        open.answers.as_ref()?.send(answer).ok()
    }

    pub(crate) fn cancel(&self, request: &Value) {
        let mut calls = locked(&self.open);
        if let Some(open) = calls.values_mut().find(|open| open.request.as_ref() == Some(request)) {
            open.request = None;
            open.stop(Signal::KILL);
        }
    }

    pub(crate) fn stop_asking(&self) {
        locked(&self.open).values_mut().for_each(|open| open.answers = None);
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
        let (calls, name) = (self.calls, self.name);
        move |signal| {
            locked(&calls.open).get_mut(&name).into_iter().for_each(|open| open.stop(signal))
        }
    }

    pub(crate) fn finish(self, outcome: Result<Value, Fault>) {
        let open = locked(&self.calls.open).remove(&self.name);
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
        let answer = self.answers.recv_timeout(PATIENCE).ok();
        if answer.is_none() && !self.is_stateless {
            let params = json!({"requestId": name});
            self.calls.outlet.send(json!({"method": "notifications/cancelled", "params": params}));
        }
        answer
    }
}

impl Asker for &Call<'_> {
    fn ask(&mut self, question: &Question) -> Answer {
        let choices = question.choices();
        let labels: Vec<_> = choices.iter().map(|(label, _)| label).collect();
        let form = json!({
            "mode": "form",
            "message": question.to_string(),
            "requestedSchema": {
                "type": "object",
                "required": ["choice"],
                "properties": {"choice": {"type": "string", "title": "Allow", "enum": labels}},
            },
        });
        let reply = self.can_ask.then(|| self.elicit(form)).flatten().unwrap_or_default();
        let chosen = choices.iter().find(|(label, _)| reply["content"]["choice"] == *label);
        match reply["action"].as_str() {
            Some("accept") => chosen.map_or(Answer::No, |(_, answer)| *answer),
            Some("decline") => Answer::No,
            // A client without a screen cancels.
            _ => Answer::Nobody,
        }
    }

    fn is_present(&self) -> bool {
        self.can_ask
    }
}
