//! Passing a question from a worker thread to the main thread, which owns the terminal.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use pari_project::{Answer, Asker, Question};

struct PromptRequest {
    question: Question,
    reply: Sender<Answer>,
}

/// The end that gates and the proxy ask through.
#[derive(Clone)]
pub struct PromptSender {
    requests: Sender<PromptRequest>,
    wake: Arc<PipeWriter>,
}

/// The main thread's end. Its pipe is readable while a question waits, so it works with `poll`.
pub struct PromptReceiver {
    requests: Receiver<PromptRequest>,
    wake: PipeReader,
}

/// Both ends of a new channel.
pub fn prompt_channel() -> io::Result<(PromptSender, PromptReceiver)> {
    let (sender, receiver) = mpsc::channel();
    let (wake_reader, wake_writer) = io::pipe()?;
    Ok((
        PromptSender { requests: sender, wake: wake_writer.into() },
        PromptReceiver { requests: receiver, wake: wake_reader },
    ))
}

impl PromptSender {
    /// Waits for the answer. Once the receiver has been dropped, there is nobody to ask.
    pub fn ask(&self, question: Question) -> Answer {
        let (reply, answer) = mpsc::channel();
        if self.requests.send(PromptRequest { question, reply }).is_err()
            || (&*self.wake).write_all(&[0]).is_err()
        {
            return Answer::Nobody;
        }
        answer.recv().unwrap_or(Answer::Nobody)
    }
}

impl PromptReceiver {
    /// Puts the waiting question to `asker`.
    pub(crate) fn answer_one(&self, asker: &mut dyn Asker) {
        if (&self.wake).read_exact(&mut [0]).is_ok()
            && let Ok(request) = self.requests.try_recv()
        {
            // The thread that asked may have ended meanwhile.
            let _ = request.reply.send(asker.ask(&request.question));
        }
    }
}

impl AsFd for PromptReceiver {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.wake.as_fd()
    }
}
