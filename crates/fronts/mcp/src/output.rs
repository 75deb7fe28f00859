//! Output of any length, in bounded memory.

use std::collections::VecDeque;

/// How much is kept of the start, and of the end.
const KEPT: usize = 32 << 10;

/// How much is kept whole.
pub(crate) const MOST_BYTES: usize = 2 * KEPT;

/// The start and the end of a stream, where commands say what matters.
#[derive(Default)]
pub(crate) struct Output {
    start: Vec<u8>,
    end: VecDeque<u8>,
    left_out: usize,
}

impl Output {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let (start, rest) = bytes.split_at(bytes.len().min(KEPT - self.start.len()));
        self.start.extend(start);
        self.end.extend(rest);
        self.left_out += self.end.drain(..self.end.len().saturating_sub(KEPT)).len();
    }

    pub(crate) fn into_text(mut self) -> String {
        if self.left_out > 0 {
            self.start
                .extend(format!("\npari: {} bytes are left out here\n", self.left_out).bytes());
        }
        self.start.extend(self.end);
        String::from_utf8_lossy(&self.start).into_owned()
    }
}

pub(crate) fn bounded(bytes: &[u8]) -> String {
    let mut output = Output::default();
    output.push(bytes);
    output.into_text()
}
