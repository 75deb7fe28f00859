//! The modes that an agent has put the terminal in, as far as its output shows.
//!
//! Output may stop anywhere, so this also keeps the escape sequence or character that is half sent.

use std::fmt::Write;

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CANCEL: u8 = 0x18;
const SUBSTITUTE: u8 = 0x1a;
const SHIFT_OUT: u8 = 0x0e;
const SHIFT_IN: u8 = 0x0f;

/// An image can be one sequence of any length. A longer one is not sent again after a prompt.
const LONGEST_KEPT: usize = 1 << 20;

const ORIGIN: u16 = 6;

/// The DEC private modes that a prompt needs off: origin and side margins, reports of the mouse,
/// focus, theme and size, synchronized output, and Windows' key events.
const OFF_FOR_PROMPT: [u16; 16] =
    [ORIGIN, 69, 9, 1000, 1001, 1002, 1003, 1004, 1005, 1006, 1015, 1016, 2026, 2031, 2048, 9001];

/// The DEC private modes that a terminal starts with: wrapping, and a visible cursor.
const ON_AT_START: [u16; 2] = [7, 25];

/// The DEC private modes for cursor keys and bracketed paste, which do not disturb a prompt.
const FOR_KEYS: [u16; 2] = [1, 2004];

/// What has to be undone for a prompt, and done again after it.
#[derive(Default)]
pub(super) struct Modes {
    /// The last setting of each DEC private mode, oldest first: one mouse mode replaces another.
    private: Vec<(u16, bool)>,
    /// The first and last row of the scroll region, as sent.
    region: Option<(u16, String)>,
    /// The sequences that chose the character sets G0 and G1.
    charsets: [String; 2],
    is_shifted: bool,
    inserts: bool,
    uses_kitty_keys: bool,
    /// The level of xterm's `modifyOtherKeys`.
    other_keys: u16,
    /// The start of a sequence or of a UTF-8 character.
    unfinished: Vec<u8>,
}

impl Modes {
    pub(super) fn follow(&mut self, output: &[u8]) {
        for &byte in output {
            self.follow_byte(byte);
        }
    }

    fn follow_byte(&mut self, byte: u8) {
        match (&self.unfinished[..], byte) {
            (_, CANCEL | SUBSTITUTE) => self.unfinished.clear(),
            // This also ends a string, whose terminator `ESC \` is then a sequence of its own.
            (_, ESC) => self.unfinished = vec![ESC],
            ([ESC, b']', ..], BEL) => self.unfinished.clear(),
            ([ESC, b']' | b'P' | b'X' | b'^' | b'_', ..], _) => self.keep(byte),
            (_, SHIFT_OUT | SHIFT_IN) => self.is_shifted = byte == SHIFT_OUT,
            ([ESC, ..], ..b' ') => {}
            ([ESC], b'[' | b']' | b'P' | b'X' | b'^' | b'_')
            | ([ESC, b'[', ..], ..b'@')
            | ([ESC, ..], ..b'0') => self.keep(byte),
            ([ESC, ..], _) => {
                let sequence = std::mem::take(&mut self.unfinished);
                self.apply(&String::from_utf8_lossy(&sequence[1..]), byte);
            }
            (_, ..0x80) => self.unfinished.clear(),
            _ => {
                self.unfinished.push(byte);
                if !str::from_utf8(&self.unfinished).is_err_and(|error| error.error_len().is_none())
                {
                    self.unfinished.clear();
                }
            }
        }
    }

    fn keep(&mut self, byte: u8) {
        if self.unfinished.len() < LONGEST_KEPT {
            self.unfinished.push(byte);
        }
    }

    /// Acts on a whole sequence: `body` is what lies between its ESC and its `last` byte.
    fn apply(&mut self, body: &str, last: u8) {
        let rest = body.get(2..).unwrap_or_default();
        match (body.as_bytes(), last) {
            (b"", b'c') => *self = Self::default(),
            (b"(" | b")", _) => {
                self.charsets[usize::from(body == ")")] = format!("\x1b{body}{}", char::from(last));
            }
            ([b'[', b'?', ..], b'h' | b'l') => {
                for mode in rest.split(';').filter_map(|number| number.parse().ok()) {
                    self.private.retain(|(known, _)| *known != mode);
                    self.private.push((mode, last == b'h'));
                }
            }
            (b"[4", b'h' | b'l') => self.inserts = last == b'h',
            ([b'[', b'>' | b'=', ..], b'u') => self.uses_kitty_keys = true,
            ([b'[', b'>', b'4', ..], b'm') => {
                self.other_keys =
                    rest.strip_prefix("4;").and_then(|it| it.parse().ok()).unwrap_or(0);
            }
            (b"[", b'r') => self.region = None,
            ([b'[', rows @ ..], b'r')
                if rows.iter().all(|it| it.is_ascii_digit() || *it == b';') =>
            {
                let (top, bottom) = body[1..].split_once(';').unwrap_or((&body[1..], ""));
                self.region = Some((top.parse().unwrap_or(1), bottom.to_owned()));
            }
            _ => {}
        }
    }

    /// Ends a half-sent sequence, which would swallow what is written next.
    pub(super) fn interruption(&self) -> &'static str {
        if self.unfinished.is_empty() { "" } else { "\x18\x1b\\" }
    }

    /// What starts that sequence again, for the agent's next output to finish.
    pub(super) fn unfinished(&self) -> &[u8] {
        &self.unfinished
    }

    /// Makes the terminal plain. It relies on what was seen only where a terminal that lacks a
    /// feature could misread the sequence.
    pub(super) fn reset(&self) -> String {
        let mut text: String = OFF_FOR_PROMPT.map(|mode| format!("\x1b[?{mode}l")).concat();
        text += "\x1b[?7h\x1b[?25l\x1b[4l\x1b[r\x1b(B\x0f\x1b[0m";
        if self.uses_kitty_keys {
            text += "\x1b[>0u";
        }
        if self.other_keys != 0 {
            text += "\x1b[>4;0m";
        }
        text
    }

    /// Undoes the part of [`Self::reset`] that belongs to one screen, and has to come before a switch.
    pub(super) fn restore_keys(&self) -> &'static str {
        if self.uses_kitty_keys { "\x1b[<u" } else { "" }
    }

    /// Sets the scroll region again, which moves the cursor.
    pub(super) fn restore_region(&self) -> String {
        match &self.region {
            Some((top, bottom)) => format!("\x1b[{top};{bottom}r"),
            None => String::new(),
        }
    }

    /// Moves the cursor to a place that is counted from zero and from the screen's corner.
    pub(super) fn restore_cursor(&self, row: u16, column: u16) -> String {
        let mut text = String::new();
        let mut row = row + 1;
        if self.private.contains(&(ORIGIN, true)) {
            text += "\x1b[?6h";
            row = (row + 1).saturating_sub(self.region.as_ref().map_or(1, |(top, _)| *top));
        }
        text + &format!("\x1b[{row};{}H", column + 1)
    }

    /// Undoes the rest of [`Self::reset`].
    pub(super) fn restore_others(&self) -> String {
        let mut text = String::new();
        for mode in ON_AT_START {
            let is_off = self.private.contains(&(mode, false));
            let _ = write!(text, "\x1b[?{mode}{}", if is_off { 'l' } else { 'h' });
        }
        for &(mode, is_on) in &self.private {
            if is_on && mode != ORIGIN && OFF_FOR_PROMPT.contains(&mode) {
                let _ = write!(text, "\x1b[?{mode}h");
            }
        }
        if self.inserts {
            text += "\x1b[4h";
        }
        if self.other_keys != 0 {
            let _ = write!(text, "\x1b[>4;{}m", self.other_keys);
        }
        text += &self.charsets.concat();
        if self.is_shifted {
            text.push(char::from(SHIFT_OUT));
        }
        text
    }

    /// Undoes the modes that an agent which was killed has left on. It is empty after a clean end.
    pub(super) fn leftovers(&self) -> String {
        let mut text = self.interruption().to_owned();
        for &(mode, is_on) in &self.private {
            if is_on && (OFF_FOR_PROMPT.contains(&mode) || FOR_KEYS.contains(&mode)) {
                let _ = write!(text, "\x1b[?{mode}l");
            } else if !is_on && ON_AT_START.contains(&mode) {
                let _ = write!(text, "\x1b[?{mode}h");
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(output: &[u8]) -> Modes {
        let mut modes = Modes::default();
        modes.follow(output);
        modes
    }

    #[test]
    fn what_is_half_sent_is_kept_and_what_is_whole_is_not() {
        let starts: [&[u8]; 5] = [b"\x1b", b"\x1b[38;5", b"\x1b]0;ti", b"\x1bPq\x07", b"\xe2\x94"];
        for start in starts {
            assert_eq!(after(&[b"text\x1b[1m", start].concat()).unfinished(), start);
        }
        for whole in
            ["\x1b[38;5;1m", "\x1b]0;title\x07", "\x1bPq\x1b\\", "\x1b(0", "─", "\x1b[1\x18"]
        {
            assert_eq!(after(whole.as_bytes()).interruption(), "", "{whole:?}");
        }
    }

    #[test]
    fn only_the_modes_that_are_still_on_come_back() {
        let modes =
            after(b"\x1b[?1003;1006h\x1b[?1004h\x1b[?25l\x1b[?1004l\x1b[>4;2m\x1b[>1u\x1b[3;9r");
        assert_eq!(modes.restore_others(), "\x1b[?7h\x1b[?25l\x1b[?1003h\x1b[?1006h\x1b[>4;2m");
        assert_eq!(modes.restore_region(), "\x1b[3;9r");
        assert!(modes.reset().contains("\x1b[>0u") && modes.restore_keys() == "\x1b[<u");
        assert_eq!(modes.leftovers(), "\x1b[?1003l\x1b[?1006l\x1b[?25h");
        assert_eq!(after(b"\x1b[?1003h\x1b[?25l\x1bc").leftovers(), "");
    }
}
