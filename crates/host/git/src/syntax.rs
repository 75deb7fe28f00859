//! The syntax of git's settings files, read and written.

use std::fmt::{self, Write};
use std::ops::Range;

/// One `name = value` of a settings file.
#[derive(Clone, PartialEq, Eq)]
pub struct Setting {
    /// `section.name` or `section.Subsection.name`. Only the subsection keeps its capitals.
    pub key: String,
    /// None for a name that stands alone, which means true.
    pub value: Option<String>,
    /// From the name to the end of its last line, without the newline.
    pub span: Range<usize>,
}

impl Setting {
    /// A setting that comes from no file, and so has an empty span.
    pub fn new(key: &str, value: Option<&str>) -> Self {
        let mut setting = Self { key: key.to_owned(), value: value.map(str::to_owned), span: 0..0 };
        let (section, _, name) = setting.parts();
        let section_end = section.len();
        let name_start = key.len() - name.len();
        setting.key[..section_end].make_ascii_lowercase();
        setting.key[name_start..].make_ascii_lowercase();
        setting
    }

    /// The key's section, subsection and name.
    pub fn parts(&self) -> (&str, Option<&str>, &str) {
        let (section, rest) = self.key.split_once('.').unwrap_or((&self.key, ""));
        match rest.rsplit_once('.') {
            Some((subsection, name)) => (section, Some(subsection), name),
            None => (section, None, rest),
        }
    }

    /// The value, or nothing for a name that stands alone.
    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }

    /// The value as a boolean, if git would take it for one.
    pub fn as_bool(&self) -> Option<bool> {
        match self.value.as_deref().map(str::to_ascii_lowercase).as_deref() {
            None | Some("true" | "yes" | "on") => Some(true),
            Some("" | "false" | "no" | "off") => Some(false),
            Some(number) => number.parse().ok().map(|number: i32| number != 0),
        }
    }

    /// Whether this makes git read another file.
    pub fn is_include(&self) -> bool {
        matches!(self.parts(), ("include", None, "path") | ("includeif", Some(_), "path"))
    }

    /// `name = "value"`, to stand under the section's header.
    pub fn assignment(&self) -> String {
        let name = self.parts().2;
        match &self.value {
            Some(value) => format!("{name} = \"{}\"", escape(value).replace('\n', "\\n")),
            None => name.to_owned(),
        }
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}

/// The header and the assignment, as whole lines of a file.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (section, subsection, _) = self.parts();
        write!(f, "[{section}")?;
        if let Some(subsection) = subsection {
            write!(f, " \"{}\"", escape(subsection))?;
        }
        write!(f, "]\n\t{}", self.assignment())?;
        f.write_char('\n')
    }
}

/// Leaves out the subsection and the value: either may hold a credential.
impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (section, _, name) = self.parts();
        write!(f, "Setting({section}.{name})")
    }
}

/// A line that git would refuse, or that holds a NUL byte, at which git would cut a key short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not a git setting")]
pub struct SyntaxError {
    /// Counted from 1.
    pub line: usize,
}

/// The settings in a file's text, up to its first error.
pub struct Settings<'a> {
    text: &'a [u8],
    at: usize,
    /// Where the byte that was taken last begins.
    last: usize,
    section: String,
}

impl<'a> Settings<'a> {
    /// Starts after any byte-order mark.
    pub fn new(text: &'a [u8]) -> Self {
        let at = if text.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
        Self { text, at, last: at, section: String::new() }
    }

    /// The next byte. CRLF and the end of the text read as a newline, and NUL is an error.
    fn take_byte(&mut self) -> Option<u8> {
        self.last = self.at;
        let (byte, length) = match self.text[self.at..] {
            [] => (b'\n', 0),
            [b'\r', b'\n', ..] => (b'\n', 2),
            [byte, ..] => (byte, 1),
        };
        self.at += length;
        (byte != 0).then_some(byte)
    }

    fn skip_line(&mut self) -> Option<()> {
        while self.take_byte()? != b'\n' {}
        Some(())
    }

    /// Adds a name's bytes to `name` in lower case, and returns the byte after them.
    fn name(&mut self, name: &mut String, dots: bool) -> Option<u8> {
        loop {
            match self.take_byte()? {
                byte if byte.is_ascii_alphanumeric() || byte == b'-' || (dots && byte == b'.') => {
                    name.push(byte.to_ascii_lowercase().into());
                }
                byte => return Some(byte),
            }
        }
    }

    fn header(&mut self) -> Option<String> {
        let mut section = String::new();
        let mut byte = self.name(&mut section, true)?;
        if byte == b']' {
            return (!section.is_empty()).then_some(section);
        }
        if !is_blank(byte) {
            return None;
        }
        while is_blank(byte) {
            byte = self.take_byte()?;
        }
        if byte != b'"' {
            return None;
        }
        let mut subsection = Vec::new();
        loop {
            let byte = match self.take_byte()? {
                b'"' => break,
                b'\\' => self.take_byte()?,
                byte => byte,
            };
            if byte == b'\n' {
                return None;
            }
            subsection.push(byte);
        }
        if self.take_byte()? != b']' {
            return None;
        }
        Some(format!("{section}.{}", String::from_utf8_lossy(&subsection)))
    }

    fn setting(&mut self) -> Option<Setting> {
        let start = self.at;
        let mut key = format!("{}.", self.section);
        let mut byte = self.name(&mut key, false)?;
        while matches!(byte, b' ' | b'\t') {
            byte = self.take_byte()?;
        }
        let value = match byte {
            b'\n' => None,
            b'=' => Some(self.value()?),
            _ => return None,
        };
        Some(Setting { key, value, span: start..self.last })
    }

    fn value(&mut self) -> Option<String> {
        let mut value = Vec::new();
        let mut without_blanks = 0;
        let mut quoted = false;
        loop {
            match self.take_byte()? {
                b'\n' if quoted => return None,
                b'\n' => break,
                b'#' | b';' if !quoted => break self.skip_line()?,
                byte if is_blank(byte) && !quoted => {
                    if !value.is_empty() {
                        value.push(byte);
                    }
                    continue;
                }
                b'"' => quoted = !quoted,
                b'\\' => match self.take_byte()? {
                    b'\n' => {}
                    b'n' => value.push(b'\n'),
                    b't' => value.push(b'\t'),
                    b'b' => value.push(8),
                    byte @ (b'\\' | b'"') => value.push(byte),
                    _ => return None,
                },
                byte => value.push(byte),
            }
            without_blanks = value.len();
        }
        Some(String::from_utf8_lossy(&value[..without_blanks]).into_owned())
    }

    /// None at an error; `Some(None)` at the end.
    fn next_setting(&mut self) -> Option<Option<Setting>> {
        while self.at < self.text.len() {
            match self.take_byte()? {
                byte if byte == b'\n' || is_blank(byte) => {}
                b'#' | b';' => self.skip_line()?,
                b'[' => self.section = self.header()?,
                byte if byte.is_ascii_alphabetic() && !self.section.is_empty() => {
                    self.at = self.last;
                    return self.setting().map(Some);
                }
                _ => return None,
            }
        }
        Some(None)
    }
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}

impl Iterator for Settings<'_> {
    type Item = Result<Setting, SyntaxError>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_setting().ok_or_else(|| {
            self.at = self.text.len();
            SyntaxError { line: self.text[..self.last].split(|&byte| byte == b'\n').count() }
        });
        next.transpose()
    }
}
