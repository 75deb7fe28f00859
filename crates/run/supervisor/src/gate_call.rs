//! One request of a gate, as the supervisor receives it.

use std::sync::Arc;

use camino::Utf8PathBuf;
use pari_init::Channel;
use pari_init::gate::{self, Answer, GateRequest, Subject};
use pari_init::message::Variables;
use pari_project::Error;
use pari_sandbox::Command;

/// A gate's request. Any process of the line can forge one, so nothing in it is believed.
pub(crate) struct GateCall<'a> {
    /// What the gate is in place of.
    pub(crate) subject: Subject,
    /// The real words, folder and descriptors.
    pub(crate) command: Command,
    /// The gate's environment.
    pub(crate) variables: Variables,
    /// The connection to the gate, which passes on its signals.
    pub(crate) channel: &'a Channel,
}

/// What answers the gates of one command.
pub(crate) type GateHandler = Arc<dyn Fn(GateCall<'_>) -> Result<Answer, Error> + Send + Sync>;

/// Receives one gate's request, and sends `handler`'s answer.
pub(crate) fn serve(channel: &Channel, handler: &GateHandler) {
    let Ok((request, received)) = channel.receive::<GateRequest>() else { return };
    let mut descriptors: Vec<_> = request.descriptors.into_iter().zip(received).collect();
    descriptors.retain(|(number, _)| (0..1024).contains(number) && *number != gate::GATE_FD);

    let answer = match request.folder.to_str().map(Utf8PathBuf::from) {
        Some(folder) if folder.is_absolute() => handler(GateCall {
            subject: request.subject,
            command: Command {
                program: None,
                argv: request.argv,
                folder,
                umask: request.umask,
                descriptors,
            },
            variables: request.variables,
            channel,
        }),
        _ => Err(Error::BadPath("the folder of a granted command")),
    };
    let answer = answer.unwrap_or_else(|error| Answer::NotRun(error.exit(), error.to_string()));
    // A gate that has gone needs no answer.
    let _ = channel.send(&answer, &[]);
}
