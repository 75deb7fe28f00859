//! Whether a rule's words match a command's.
//!
//! An allow has to be sure, and reads the words where they stand. A deny or an ask reaches wider.

use std::borrow::Cow;

use camino::Utf8Path;
use pari_bash::Word;
use pari_rules::{Pattern, WordPattern};

use crate::call::Form;

/// Programs whose `-name` is one option, not four.
const NEVER_BUNDLE: [&str; 8] =
    ["ffmpeg", "find", "gcc", "go", "java", "openssl", "terraform", "tofu"];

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

fn any(fits: impl Iterator<Item = Fit>) -> Fit {
    fits.max().unwrap_or(Fit::No)
}

fn all(mut fits: impl Iterator<Item = Fit>) -> Fit {
    let worst = |worst: Fit, fit: Fit| (fit != Fit::No).then_some(worst.min(fit));
    fits.try_fold(Fit::Yes, worst).unwrap_or(Fit::No)
}

pub(crate) fn base_name(program: &str) -> &str {
    program.bytes().rposition(|byte| byte == b'/').map_or(program, |slash| &program[slash + 1..])
}

pub(crate) fn is_flag(text: &str) -> bool {
    text.len() > 1 && text.starts_with('-')
}

fn shapes<'a>(pattern: &'a Pattern, home: &Utf8Path) -> impl Iterator<Item = Cow<'a, str>> + Clone {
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

/// How a deny or ask rule fits.
pub(crate) fn reaches(pattern: &Pattern, form: &Form<'_>, home: &Utf8Path) -> Fit {
    let mut shapes = shapes(pattern, home);
    let Some(program) = shapes.next() else { return Fit::Yes };
    if !names_in_any_folder(&program, form.program()) {
        return Fit::No;
    }
    let arguments = &form.argv[1..];
    let past_options = &form.argv[form.profile.subcommand.start.max(1)..];
    let operands = in_order(shapes.clone().take_while(|shape| !is_flag(shape)), past_options);
    let from_first_flag = shapes.clone().skip_while(|shape| !is_flag(shape));
    let floating = from_first_flag.map(|shape| match is_flag(&shape) {
        true => has_flag(&shape, form),
        false => any(arguments.iter().map(|word| as_value(&shape, word))),
    });
    let loosely = all([operands].into_iter().chain(floating));
    let as_an_allow = [
        in_place(shapes.clone(), true, arguments),
        in_place(shapes.clone(), true, past_options),
        in_place(shapes, true, form.subcommand()),
    ];
    loosely.max(any(as_an_allow.into_iter()))
}

fn names_in_any_folder(shape: &str, written: &str) -> bool {
    let [shape_here, written_here] = [shape, written].map(|it| it.trim_start_matches("./"));
    // `scripts/*` without its folder would be every program.
    let name = if shape.contains(WordPattern::STAR) { shape } else { base_name(shape) };
    glob(shape, written) || glob(shape_here, written_here) || glob(name, base_name(written))
}

/// Word for word, and then the end unless `rest`.
fn in_place<'a>(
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

/// Operands in their order, stepping over options and whatever may be an option's value.
fn in_order<'a>(shapes: impl Iterator<Item = Cow<'a, str>>, words: &[Word]) -> Fit {
    let mut words = words.iter();
    for shape in shapes {
        let mut after_option = false;
        loop {
            let Some(word) = words.next() else { return Fit::No };
            let is_option = is_flag(word.known_start());
            match one_word(&shape, word) {
                Fit::Yes if !is_option => break,
                Fit::Maybe => return Fit::Maybe,
                _ if is_option || after_option => {}
                _ if one_word("-\0", word) == Fit::Maybe => return Fit::Maybe,
                _ => return Fit::No,
            }
            after_option = is_option && !word.shape().contains('=');
        }
    }
    Fit::Yes
}

/// A word of its own, or the value in `--option=VALUE` or `-oVALUE`.
fn as_value(shape: &str, word: &Word) -> Fit {
    let attached = word.literal().filter(|text| is_flag(text)).and_then(|text| {
        if text.starts_with("--") { text.split_once('=').map(|it| it.1) } else { text.get(2..) }
    });
    let may_be_attached = word.literal().is_none() && word.known_start().starts_with('-');
    match attached {
        Some(value) if !value.is_empty() && glob(shape, value) => Fit::Yes,
        _ if may_be_attached => Fit::Maybe,
        _ => one_word(shape, word),
    }
}

/// A flag in any position and any spelling. A bundle such as `-rf` is each of its letters.
fn has_flag(flag: &str, form: &Form<'_>) -> Fit {
    if let Some((name, value)) = flag.split_once('=') {
        let value = any(form.argv[1..].iter().map(|word| as_value(value, word)));
        return has_flag(name, form).min(value);
    }
    let program = base_name(form.program());
    let bundles = !NEVER_BUNDLE.contains(&program);
    let options = || form.argv[1..].iter().take_while(|word| word.literal() != Some("--"));
    let spelt = |flag: &str| any(options().map(|word| is_spelling(flag, word, bundles)));
    let subcommand: Vec<_> = form.subcommand().map(Word::shape).collect();
    let in_any_spelling = |flag: &str| {
        spelt(flag).max(any(pari_needs::spellings(program, &subcommand, flag).map(spelt)))
    };
    let as_letters = match letters(flag).filter(|_| bundles) {
        Some(letters) => all(letters.chars().map(|letter| in_any_spelling(&format!("-{letter}")))),
        None => Fit::No,
    };
    let as_operands = pari_needs::operand_marks(program, &subcommand, flag).map(|mark| {
        let shape = format!("{mark}{}", WordPattern::STAR);
        let operands = form.argv[1..].iter().filter(|word| word.shape() != mark);
        any(operands.map(|word| one_word(&shape, word)))
    });
    in_any_spelling(flag).max(as_letters).max(any(as_operands))
}

fn letters(flag: &str) -> Option<&str> {
    flag.strip_prefix('-')
        .filter(|it| it.len() > 1 && it.bytes().all(|b| b.is_ascii_alphanumeric()))
}

fn is_spelling(flag: &str, word: &Word, bundles: bool) -> Fit {
    let text = word.known_start();
    let name = text.split('=').next().unwrap_or(text);
    let is_whole = word.literal().is_some() || name.len() < text.len();
    let in_bundle = bundles
        && flag.len() == 2
        && (text.starts_with(flag) || letters(name).is_some_and(|it| it.contains(&flag[1..])));
    // git and GNU programs take `--mirr` for `--mirror`, but `--all` is no `--allow-empty`.
    let shortened = name.len() > 3
        && name.starts_with("--")
        && flag.strip_prefix(name).is_some_and(|cut| !cut.contains('-'));
    if in_bundle || (is_whole && (glob(flag, name) || shortened)) {
        Fit::Yes
    } else if !is_whole && (text.is_empty() || text.starts_with('-')) {
        Fit::Maybe
    } else {
        one_word(flag, word)
    }
}

fn one_word(shape: &str, word: &Word) -> Fit {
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

/// Only a star can take in a hole, as no text of a rule holds one.
fn glob(shape: &str, text: &str) -> bool {
    let Some((start, later)) = shape.split_once(WordPattern::STAR) else { return shape == text };
    let mut pieces = later.split(WordPattern::STAR);
    let end = pieces.next_back().unwrap_or_default();
    let between = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    between
        .and_then(|text| pieces.try_fold(text, |text, it| Some(text.split_once(it)?.1)))
        .is_some()
}
