//! Text that bash reads one way when it parses a line, and another when it runs it. pari cannot
//! be sure to find every command in such text, so it refuses it.

use crate::error::{Cause, Error};
use crate::parser::{Parsed, Parser, is_name};

/// Each check looks at the text from `start` to the parser's position.
impl Parser<'_> {
    /// The subscript in `a=([…]=1)` is expanded, and the result is expanded again.
    pub fn check_element_subscript(&self, start: usize) -> Parsed {
        self.refuse(start, "an escaped substitution in a subscript", |text| {
            let may_substitute = text.contains('`') || text.contains('$') && text.contains('(');
            text.contains("$'") || may_substitute && (text.contains('\\') || text.contains("$\""))
        })
    }

    /// Where extended patterns are off, one in an array is a syntax error after which bash goes on
    /// at the next line, even if that is inside a quote.
    pub fn check_pattern_in_array(&self, start: usize) -> Parsed {
        let look = || self.source.trim_end().contains('\n') && !self.source.contains("extglob");
        self.refuse(start, "an extended pattern in an array", |_| {
            *self.may_resume.get_or_init(look)
        })
    }

    /// `${a[…}` ends at its brace when it is parsed, and runs on to a `]` when it is expanded.
    pub fn check_variable(&self, start: usize) -> Parsed {
        self.refuse(start, "a subscript without its `]`", |text| {
            let after = text.trim_start_matches(|c| is_name(c) || "${#!\\\n".contains(c));
            after.starts_with('[') && depths(after, '[', ']').all(|depth| depth > 0)
        })
    }

    /// To find the end of `$((…))` or `$[…]`, bash may count the brackets in a backtick or a `${…}`.
    pub fn check_nested(&self, start: usize, closer: &str) -> Parsed {
        let (open, close) = match closer {
            ")" => ('(', ')'),
            "]" => ('[', ']'),
            _ => return Ok(()),
        };
        self.refuse(start, "this unmatched bracket", |text| {
            let depths = || depths(text, open, close);
            (text.starts_with('`') || text.starts_with("${"))
                && (depths().any(|depth| depth < 0) || depths().last() != Some(0))
        })
    }

    fn refuse(&self, start: usize, what: &'static str, test: impl Fn(&str) -> bool) -> Parsed {
        if test(&self.source[start..self.offset()]) {
            Err(Error::new(start..self.offset(), Cause::Ambiguous(what)))
        } else {
            Ok(())
        }
    }
}

/// How many brackets are open after each character.
fn depths(text: &str, open: char, close: char) -> impl Iterator<Item = isize> {
    text.chars().scan(0, move |depth, c| {
        *depth += isize::from(c == open) - isize::from(c == close);
        Some(*depth)
    })
}
