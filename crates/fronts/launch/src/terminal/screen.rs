//! Taking the screen from an agent for a prompt, and giving it back as it was.

use std::num::NonZeroU16;

use super::modes::Modes;

const TO_ALTERNATE: &str = "\x1b[?1049h";
const TO_MAIN: &str = "\x1b[?1049l";

/// A terminal's rows and columns.
pub(super) type Size = (NonZeroU16, NonZeroU16);

/// A model of what the agent has drawn.
pub(super) struct Screen {
    cells: vt100::Parser,
    modes: Modes,
}

impl Screen {
    pub(super) fn new((rows, columns): Size) -> Self {
        Self { cells: vt100::Parser::new(rows, columns, 0), modes: Modes::default() }
    }

    /// Takes in output that was sent to a terminal of this size.
    pub(super) fn follow(&mut self, output: &[u8], size: Size) {
        if self.cells.screen().size() != size {
            self.cells.set_size(size.0, size.1);
        }
        self.cells.process(output);
        self.modes.follow(output);
    }

    /// What gives a prompt a plain alternate screen. The terminal itself keeps the main one.
    pub(super) fn take(&self) -> String {
        let switch = if self.cells.screen().alternate_screen() { "" } else { TO_ALTERNATE };
        [self.modes.interruption(), switch, &self.modes.reset()].concat()
    }

    /// What undoes [`Self::take`] and the prompt.
    pub(super) fn give_back(&self) -> Vec<u8> {
        let screen = self.cells.screen();
        let region = self.modes.restore_region();
        let mut text = self.modes.restore_keys().to_owned();
        if screen.alternate_screen() {
            // There is no third screen, so the agent's is drawn again from the model.
            let (row, column) = screen.cursor_position();
            text += &screen.contents_formatted();
            text += &region;
            text += &self.modes.restore_cursor(row, column);
        } else {
            text += TO_MAIN;
            if !region.is_empty() {
                text += &format!("\x1b7{region}\x1b8");
            }
        }
        text += &self.modes.restore_others();
        [text.as_bytes(), self.modes.unfinished()].concat()
    }

    /// What makes the terminal usable after an agent that did not do so itself.
    pub(super) fn clean_up(&self) -> String {
        let switch = if self.cells.screen().alternate_screen() { TO_MAIN } else { "" };
        self.modes.leftovers() + switch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: Size = (NonZeroU16::new(8).unwrap(), NonZeroU16::new(30).unwrap());

    #[test]
    fn a_prompt_at_any_byte_of_the_output_leaves_no_trace() {
        let drawing = "one\r\n\x1b[1;31mtwo ─ 漢\x1b]0;title\x07\x1b[?1003h\x1b[?1006h\x1b[?25l\
                       \x1b[2;5r\x1b[5;3Hthree\r\nfour\r\n\x1b[44mfive";
        for start in ["shell\r\n", "shell\r\n\x1b[?1049h"] {
            let output = [start, drawing].concat().into_bytes();
            let mut undisturbed = vt100::Parser::new(SIZE.0, SIZE.1, 0);
            undisturbed.process(&output);
            for cut in 0..=output.len() {
                // A terminal draws a replacement for half a character, which the whole then follows.
                if output.get(cut).is_some_and(|byte| byte & 0xc0 == 0x80) {
                    continue;
                }
                let mut screen = Screen::new(SIZE);
                screen.follow(&output[..cut], SIZE);
                let mut terminal = vt100::Parser::new(SIZE.0, SIZE.1, 0);
                terminal.process(&output[..cut]);

                terminal.process(format!("{}\x1b[H\x1b[2Jquestion", screen.take()).as_bytes());
                assert_eq!(terminal.screen().contents(), "question", "cut at {cut}");
                assert_eq!(terminal.screen().mouse_protocol_mode(), vt100::MouseProtocolMode::None);

                terminal.process(&screen.give_back());
                terminal.process(&output[cut..]);
                let wanted = undisturbed.screen().state_formatted();
                assert_eq!(terminal.screen().state_formatted(), wanted, "cut at {cut}");
            }
        }
    }
}
