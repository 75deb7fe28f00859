//! A bounded record of a stream.

/// How many of the first bytes are kept. The first error is often the cause of the rest.
pub(super) const HEAD: usize = 32 << 10;

/// How many of the last bytes are kept.
pub(super) const TAIL: usize = 64 << 10;

/// The beginning and the end of a stream.
#[derive(Debug, Default)]
pub struct Excerpt {
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl Excerpt {
    /// Adds the stream's next bytes.
    pub fn push(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend_from_slice(first);
        self.tail.extend_from_slice(rest);
        // Trimming only at twice the size keeps the cost of each byte constant.
        if self.tail.len() > 2 * TAIL {
            self.tail.drain(..self.tail.len() - TAIL);
            self.tail[0] = b'\n';
        }
    }

    /// Returns what was kept, and starts afresh.
    pub fn take(&mut self) -> Vec<u8> {
        let Self { mut head, tail } = std::mem::take(self);
        head.extend(tail);
        head
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_stream_keeps_both_ends_within_a_bound() {
        let mut excerpt = Excerpt::default();
        excerpt.push(b"first\n");
        for _ in 0..1000 {
            excerpt.push(&[b'x'; 1000]);
        }
        excerpt.push(b"\nlast");
        let kept = excerpt.take();
        assert!(kept.starts_with(b"first\n") && kept.ends_with(b"\nlast"));
        assert!(kept.len() <= HEAD + 2 * TAIL);
    }
}
