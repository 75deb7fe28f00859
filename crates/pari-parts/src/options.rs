//! Reads a wrapper's options as `getopt_long` does.

use crate::site::Arg;

/// The options of a program, separated by spaces. Each is its spellings, separated by commas, and
/// then `=` if it takes a value, or `?` if it may have one attached: `i,ignore u,unset= signal?`.
#[derive(Clone, Copy)]
pub(crate) struct Options(pub &'static str);

/// An option that was given.
pub(crate) struct Given<'a> {
    /// Its first spelling.
    pub name: &'static str,
    pub value: Option<Arg<'a>>,
}

#[derive(Clone, Copy)]
struct Entry(&'static str);

impl Entry {
    fn spellings(self) -> impl Iterator<Item = &'static str> {
        self.0.trim_end_matches(['=', '?']).split(',')
    }

    fn has_value(self) -> bool {
        self.0.ends_with(['=', '?'])
    }
}

impl Options {
    /// Takes the options in the first of `args`, which starts with `-`, and the value after it if
    /// there is one. `None` if one of them is not in the table, or lacks its value.
    pub fn take<'a>(self, args: &mut &[Arg<'a>]) -> Option<Vec<Given<'a>>> {
        let arg = args.split_off_first()?;
        let mut give = |entry: Entry, attached: Option<usize>| {
            let value = match attached {
                Some(offset) => Some(arg.after(offset)),
                None if entry.0.ends_with('=') => Some(args.split_off_first()?.clone()),
                None => None,
            };
            Some(Given { name: entry.spellings().next()?, value })
        };
        if let Some(long) = arg.shape().strip_prefix("--") {
            let name = long.split('=').next()?;
            let attached = (name.len() < long.len()).then_some("--=".len() + name.len());
            return Some(vec![give(self.long(name)?, attached)?]);
        }
        let mut given = Vec::new();
        for (at, letter) in arg.shape().char_indices().skip(1) {
            let end = at + letter.len_utf8();
            let entry = self.exact(&arg.shape()[at..end])?;
            given.push(give(entry, (entry.has_value() && end < arg.shape().len()).then_some(end))?);
            if entry.has_value() {
                break;
            }
        }
        Some(given)
    }

    fn entries(self) -> impl Iterator<Item = Entry> {
        self.0.split_ascii_whitespace().chain(["help", "version"]).map(Entry)
    }

    fn exact(self, name: &str) -> Option<Entry> {
        self.entries().find(|entry| entry.spellings().any(|spelling| spelling == name))
    }

    /// A long option may be cut short, if only one starts that way.
    fn long(self, name: &str) -> Option<Entry> {
        self.exact(name).filter(|_| name.len() > 1).or_else(|| {
            let starts = |spelling: &str| spelling.len() > 1 && spelling.starts_with(name);
            let mut candidates = self.entries().filter(|entry| entry.spellings().any(starts));
            candidates.next().filter(|_| candidates.next().is_none())
        })
    }
}
