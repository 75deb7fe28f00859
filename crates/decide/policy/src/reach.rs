//! Whether a deny or an ask reaches a command, in whatever order and spelling it has its words.

use std::borrow::Cow;

use camino::Utf8Path;
use pari_bash::Word;
use pari_needs::{is_same_program, plain_path, value_starts};
use pari_rules::{Pattern, WordPattern};

use crate::form::{Form, base_name, is_flag};
use crate::matching::{Fit, all, any, glob, in_place, one_word, shapes};

/// How a deny or ask rule fits.
pub(crate) fn reaches(pattern: &Pattern, form: &Form<'_>, home: &Utf8Path) -> Fit {
    let mut shapes = shapes(pattern, home);
    let Some(program) = shapes.next() else { return Fit::Yes };
    if !names_in_any_folder(&program, form.program()) {
        return Fit::No;
    }
    let start = form.profile.subcommand.start.max(1);
    let operands = in_order(shapes.clone().take_while(|shape| !is_flag(shape)), form, start);
    let from_first_flag = shapes.clone().skip_while(|shape| !is_flag(shape));
    let floating = from_first_flag.map(|shape| {
        if is_flag(&shape) { has_flag(&shape, form) } else { has_value(&shape, form) }
    });
    let loosely = all([operands].into_iter().chain(floating));
    let as_an_allow = [
        in_place(shapes.clone(), true, &form.argv[1..]),
        in_place(shapes.clone(), true, &form.argv[start..]),
        in_place(shapes, true, form.subcommand()),
    ];
    loosely.max(any(as_an_allow.into_iter()))
}

fn names_in_any_folder(shape: &str, written: &str) -> bool {
    let [shape_here, written_here] = [shape, written].map(|it| it.trim_start_matches("./"));
    // `scripts/*` without its folder would be every program.
    let name = if shape.contains(WordPattern::STAR) { shape } else { base_name(shape) };
    glob(shape, written)
        || glob(shape_here, written_here)
        || glob(name, base_name(written))
        || is_same_program(name, base_name(written))
}

/// Operands in their order, stepping over options and whatever may be an option's value. Another
/// operand is stepped over only in a list: elsewhere it may change what the next one means, as in
/// `tool help delete`.
fn in_order<'a>(shapes: impl Iterator<Item = Cow<'a, str>>, form: &Form<'_>, start: usize) -> Fit {
    let is_in_list = |at| {
        at >= form.profile.subcommand.end && (form.profile.install || form.dialect().takes_list())
    };
    let mut words = form.argv.iter().enumerate().skip(start);
    for shape in shapes {
        let mut after_option = false;
        loop {
            let Some((at, word)) = words.next() else { return Fit::No };
            let is_option = is_flag(word.known_start());
            match as_operand(&shape, form, at) {
                Fit::Yes if !is_option => break,
                Fit::Maybe => return Fit::Maybe,
                _ if is_option || after_option || is_in_list(at) => {}
                _ if one_word("-\0", word) == Fit::Maybe => return Fit::Maybe,
                _ => return Fit::No,
            }
            after_option = is_option && !word.shape().contains('=');
        }
    }
    Fit::Yes
}

/// The word itself, or another way to say it: `i` for `install`, `./src/` for `src`.
fn as_operand(shape: &str, form: &Form<'_>, at: usize) -> Fit {
    let (word, dialect) = (&form.argv[at], form.dialect());
    if at == form.profile.subcommand.start && dialect.subcommands().any(|name| name == shape) {
        return Fit::Yes;
    }
    // `./*` without its folder would be every word.
    let plain = if shape.contains(WordPattern::STAR) { shape } else { &shape[plain_path(shape)] };
    let named = match dialect.named_by(word.shape()) {
        whole if whole.len() == word.shape().len() => one_word(plain, word),
        part => one_word(plain, &word.slice(part)),
    };
    one_word(shape, word).max(named)
}

/// A word of its own, or the value in `--option=VALUE`, `-oVALUE` or `-abcoVALUE`.
fn has_value(shape: &str, form: &Form<'_>) -> Fit {
    any(form.argv.iter().enumerate().skip(1).map(|(at, word)| {
        let attached = word.literal().filter(|text| is_flag(text)).and_then(|text| {
            match form.value_start(at) {
                Some(start) => text.get(start..),
                None if text.starts_with("--") => text.split_once('=').map(|it| it.1),
                None => text.get(2..),
            }
        });
        let may_be_attached = word.literal().is_none() && word.known_start().starts_with('-');
        match attached {
            Some(value) if !value.is_empty() && glob(shape, value) => Fit::Yes,
            _ if may_be_attached => Fit::Maybe,
            _ => as_operand(shape, form, at),
        }
    }))
}

/// A flag in any position and any spelling.
fn has_flag(flag: &str, form: &Form<'_>) -> Fit {
    if let Some((name, value)) = flag.split_once('=') {
        return has_flag(name, form).min(has_value(value, form));
    }
    let dialect = form.dialect();
    let as_parts = dialect.parts(flag).map(|parts| all(parts.map(|it| in_any_spelling(it, form))));
    let as_operands = dialect.marks(flag).map(|mark| {
        let shape = format!("{mark}{}", WordPattern::STAR);
        let operands = form.argv[1..].iter().filter(|word| word.shape() != mark);
        any(operands.map(|word| one_word(&shape, word)))
    });
    let others = as_operands.chain(as_parts).chain([as_bundle(flag, form)]);
    in_any_spelling(flag, form).max(any(others))
}

/// A rule's `-rf` is each of its letters, and its `-XPOST` a letter and a value.
fn as_bundle(flag: &str, form: &Form<'_>) -> Fit {
    if flag.len() < "-rf".len() || flag.starts_with("--") || !form.dialect().bundles() {
        return Fit::No;
    }
    // The program's table tells where the value starts, as it would in a command.
    let at = form.profile.subcommand.end.max(1);
    let start = value_starts(&[&form.argv[..at], &[flag.into()]].concat())[at];
    let (letters, value) = flag.split_at(start.filter(|&it| it > 0).unwrap_or(flag.len()));
    if !letters[1..].chars().all(|letter| letter.is_ascii_alphanumeric()) {
        return Fit::No;
    }
    let fit = all(letters[1..].chars().map(|letter| in_any_spelling(&format!("-{letter}"), form)));
    if value.is_empty() { fit } else { fit.min(has_value(value, form)) }
}

fn in_any_spelling(flag: &str, form: &Form<'_>) -> Fit {
    let bundles = form.dialect().bundles();
    // A value that is not yet known may turn out to be several words.
    let words = form.argv.iter().enumerate().skip(1).filter_map(|(at, word)| {
        let start = form.value_start(at).filter(|_| !word.splits());
        (start != Some(0)).then_some((word, start))
    });
    let options = words.take_while(|(word, _)| word.literal() != Some("--"));
    let spelt = |flag: &str| {
        any(options.clone().map(|(word, value)| is_spelling(flag, word, value, bundles)))
    };
    spelt(flag).max(any(form.dialect().flags(flag).map(spelt)))
}

/// Whether `word` gives `flag`. What it holds from `value` on is no flag.
fn is_spelling(flag: &str, word: &Word, value: Option<usize>, bundles: bool) -> Fit {
    let text = word.known_start();
    let name = text.split('=').next().unwrap_or(text);
    let name = value.and_then(|start| name.get(..start)).unwrap_or(name);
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

/// The letters of a bundle, up to what can only be a value: `sd` in `-sd@file`, none in `-no-pie`.
fn letters(word: &str) -> Option<&str> {
    let mut runs = word.strip_prefix('-')?.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    runs.next().filter(|letters| !letters.contains('-'))
}
