//! Whether a rule's words match a command's.
//!
//! An allow has to be sure, and reads the words where they stand. A deny or an ask
//! [reaches](crate::reach) wider.

use std::borrow::Cow;

use camino::Utf8Path;
use pari_bash::Word;
use pari_grant::wildcard;
use pari_rules::{Pattern, WordPattern};

use crate::form::{Form, base_name};

/// How well words match, where some are known only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Fit {
    fn from(fits: bool) -> Self {
        if fits { Self::Yes } else { Self::No }
    }
}

pub(crate) fn any(fits: impl Iterator<Item = Fit>) -> Fit {
    fits.max().unwrap_or(Fit::No)
}

pub(crate) fn all(fits: impl Iterator<Item = Fit>) -> Fit {
    let mut worst = Fit::Yes;
    for fit in fits {
        if fit == Fit::No {
            return fit;
        }
        worst = worst.min(fit);
    }
    worst
}

pub(crate) fn shapes<'a>(
    pattern: &'a Pattern,
    home: &Utf8Path,
) -> impl Iterator<Item = Cow<'a, str>> + Clone {
    pattern.words().map(move |word| word.shape(home))
}

/// How an allow rule fits. Its bare program name covers a path only if `by_name` says so.
pub(crate) fn allows(
    pattern: &Pattern,
    form: &Form<'_>,
    home: &Utf8Path,
    by_name: impl Fn() -> bool,
) -> Fit {
    let mut shapes = shapes(pattern, home);
    let Some(program) = shapes.next() else { return Fit::Yes };
    let written = form.program();
    if !(glob(&program, written) || (program == base_name(written) && by_name())) {
        return Fit::No;
    }
    let rest = pattern.takes_rest();
    let as_written = in_place(shapes.clone(), rest, &form.argv[1..]);
    let subcommand = &form.profile.subcommand;
    if as_written == Fit::Yes || subcommand.is_empty() {
        return as_written;
    }
    let ends_at_subcommand = in_place(shapes.clone(), false, form.subcommand()).max(in_place(
        shapes.clone(),
        false,
        &form.argv[1..subcommand.end],
    ));
    if ends_at_subcommand == Fit::Yes && form.profile.unusual.is_none() {
        return Fit::Yes;
    }
    let past_options = in_place(shapes, rest, &form.argv[subcommand.start..]);
    if past_options > as_written && form.has_ordinary_options() { past_options } else { as_written }
}

/// Matches word for word. Unless the rule takes the `rest`, the command must end with it.
pub(crate) fn in_place<'a>(
    shapes: impl Iterator<Item = Cow<'a, str>>,
    rest: bool,
    words: impl IntoIterator<Item = &'a Word>,
) -> Fit {
    let mut words = words.into_iter();
    let mut fit = Fit::Yes;
    for shape in shapes {
        match words.next() {
            Some(word) if word.splits() => return one_word(&shape, word),
            Some(word) => fit = fit.min(one_word(&shape, word)),
            None => fit = Fit::No,
        }
        if fit == Fit::No {
            return fit;
        }
    }
    let may_vanish = |word: &Word| if word.splits() { Fit::Maybe } else { Fit::No };
    if rest { fit } else { fit.min(all(words.map(may_vanish))) }
}

pub(crate) fn one_word(shape: &str, word: &Word) -> Fit {
    if let Some(text) = word.literal() {
        return glob(shape, text).into();
    }
    if !word.splits() && glob(shape, word.shape()) {
        return Fit::Yes;
    }
    // Every word that `*.o` becomes ends in `.o`. Of `$x.o` only the last one does.
    let becomes_anything = word.splits() && word.to_string().contains(['$', '`']);
    let (start, end) = ends(shape, WordPattern::STAR);
    let (known_start, known_end) = ends(word.shape(), Word::HOLE);
    let agree = (start.starts_with(known_start) || known_start.starts_with(start))
        && (end.ends_with(known_end) || known_end.ends_with(end));
    if agree || becomes_anything { Fit::Maybe } else { Fit::No }
}

/// The text before the first `gap`, and after the last.
fn ends(shape: &str, gap: char) -> (&str, &str) {
    (shape.split(gap).next().unwrap_or(shape), shape.rsplit(gap).next().unwrap_or(shape))
}

/// Whether a rule's word matches `text`. Only a star matches a hole, as a rule's text has none.
pub(crate) fn glob(shape: &str, text: &str) -> bool {
    wildcard::matches_with(WordPattern::STAR, shape, text)
}
