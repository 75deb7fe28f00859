//! ANSI-C quoting: `$'...'`, with the escapes of C.

use winnow::Parser as _;
use winnow::combinator::{alt, preceded};
use winnow::error::EmptyError;
use winnow::token::{any, take_while};

use crate::parser::{Input, Parsed, Parser, unclosed};
use crate::token::{Quoting, TokenBuilder};

impl Parser<'_> {
    /// The rest of a `$'` that began at `start`.
    pub fn ansi_quoted(&mut self, builder: &mut TokenBuilder, start: usize) -> Parsed {
        let mut discarded = None;
        loop {
            let builder = discarded.as_mut().unwrap_or(&mut *builder);
            let at = self.offset();
            builder.text(self.take_while(|c| c != '\'' && c != '\\'), at, Quoting::Weak);
            let at = self.offset();
            match self.next_char() {
                None => return Err(unclosed(start, "$'", "'")),
                Some('\'') => return Ok(()),
                Some(_) => {}
            }
            match self.lex(escape).map(u8::try_from) {
                None => builder.char('\\', at, Quoting::Weak),
                // A NUL ends the value, though not the quotes.
                Some(Ok(0)) => discarded = Some(TokenBuilder::default()),
                Some(Ok(byte)) if byte.is_ascii() => builder.char(byte.into(), at, Quoting::Weak),
                // A code beyond ASCII may be half a character, or depend on the locale.
                Some(_) => builder.hole(at, Quoting::Weak, false),
            }
        }
    }
}

/// The code that follows a backslash.
fn escape(input: &mut Input<'_>) -> Result<u32, EmptyError> {
    let number = |radix: u32, digits: usize| {
        take_while(1..=digits, move |c: char| c.is_digit(radix))
            .verify_map(move |text| u32::from_str_radix(text, radix).ok())
    };
    let control = alt((r"\\".value('\\'), any.verify(|&c| c != '\'' && c != '\\')))
        .map(|c| if c == '?' { 0x7f } else { u32::from(c) & 0x1f });
    alt((
        number(8, 3).map(|code| code & 0xff),
        preceded("x{", (number(16, 8), '}')).map(|(code, _)| code & 0xff),
        preceded('x', number(16, 2)),
        preceded('u', number(16, 4)),
        preceded('U', number(16, 8)),
        preceded('c', control),
        any.verify_map(named).map(u32::from),
    ))
    .parse_next(input)
}

fn named(letter: char) -> Option<char> {
    Some(match letter {
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        '\\' | '\'' | '"' | '?' => letter,
        _ => return None,
    })
}
