//! Words that parse, but would match nothing that their writer means. They are refused, as a deny
//! with one would silently never apply. Quotes say that a word is meant as it stands.

use pari_grant::EnvName;

use crate::error::LineError;
use crate::token::{STAR, Token, is_dash};

/// In front of a program's name, this says that the name is meant, however odd.
pub(crate) const LITERAL_PREFIX: &str = "''";

/// Checks the first word of a command. `rest` is the text after it.
pub(crate) fn check_program(word: &Token<'_>, rest: &str) -> Result<(), LineError> {
    if word.is_plain() || word.source.starts_with(LITERAL_PREFIX) {
        return Ok(());
    }
    if word.source.split_once('=').is_some_and(|(name, _)| name.parse::<EnvName>().is_ok()) {
        let cause = "an assignment is not part of the command that a rule matches";
        return Err(LineError::new(word.span(), cause, "remove it, and start with the program"));
    }
    if let Some(program) = word.source.strip_suffix(":*") {
        let advice = format!("for any arguments, write `{program} *`");
        return Err(LineError::new(word.span(), "`:*` is part of this program's name", advice));
    }
    let is_path = || word.shape.split(' ').next().is_some_and(|first| first.contains('/'));
    if word.source.len() != word.shape.len() && word.shape.contains(' ') && !is_path() {
        let words = word.shape.replace(STAR, "*");
        let advice = format!("leave the quotes out: `{words}{}`", rest.trim_end());
        return Err(LineError::new(
            word.span(),
            "the quotes make one word of this command",
            advice,
        ));
    }
    if word.unquoted().contains(',') { Err(list(word, "command")) } else { Ok(()) }
}

/// Checks any word of a command.
pub(crate) fn check_word(word: &Token<'_>) -> Result<(), LineError> {
    if word.is_plain() {
        return Ok(());
    }
    let bare = word.unquoted();
    let name = bare.trim_start_matches('-');
    if name.starts_with(is_dash) {
        let name = word.source.trim_start_matches(|c| c == '-' || is_dash(c));
        let dashes = if name.chars().count() == 1 { "-" } else { "--" };
        let advice = format!("write plain hyphens, as in `{dashes}{name}`, or quote the word");
        return Err(LineError::new(
            word.span(),
            "no option starts with a typographic dash",
            advice,
        ));
    }
    // `cut -d,`, `cut -d ,` and `cut --delimiter=,` mean their comma.
    let is_separator = name == "," || name.ends_with("=,") || name.len() + 1 == bare.len();
    let is_list = has_choices(&bare) || (bare.ends_with(',') && !is_separator);
    if is_list { Err(list(word, "command")) } else { Ok(()) }
}

/// Checks a path. A `*` in it is a wildcard even in quotes, so `{a,b}` beside one is refused even
/// in quotes: its writer would expect it to be a wildcard too.
pub(crate) fn check_path(word: &Token<'_>) -> Result<(), LineError> {
    if word.is_plain() {
        return Ok(());
    }
    let bare = word.unquoted();
    let text = word.text();
    if text.contains('*') && has_choices(&text) {
        let advice = "write a rule for each choice";
        return Err(LineError::new(
            word.span(),
            "a path's only wildcards are `*` and `**`",
            advice,
        ));
    }
    if bare.contains(',') {
        return Err(list(word, "path"));
    }
    let mut signs = bare.matches(['?', '[', '{']).chain(bare.starts_with('!').then_some("!"));
    let Some(sign) = signs.next() else { return Ok(()) };
    let cause = format!("`{sign}` is no wildcard here; a path has only `*` and `**`");
    let advice = "use those, or several rules; if it is part of a name, put the path in quotes";
    Err(LineError::new(word.span(), cause, advice))
}

/// Whether there is a `{a,b}` in it.
fn has_choices(text: &str) -> bool {
    let mut insides = text.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
    insides.any(|(inside, _)| inside.contains(','))
}

fn list(word: &Token<'_>, what: &str) -> LineError {
    let advice = format!("write a rule for each {what}, or quote a comma that is part of it");
    LineError::new(word.span(), format!("a rule names one {what}, not a list"), advice)
}
