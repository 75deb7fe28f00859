//! A command line in which `*` is any text, as most clients write their rules.

use pari_rules::Pattern;

use super::command::command;
use super::skipped::{Outcome, Skipped};
use crate::client_rule::Effect;

/// These stand for a wildcard and for the home while a command is split into words.
const STAR: &str = "\u{e000}";
const HOME: &str = "\u{e001}";

/// Alone they print the variables, and with arguments they are part of ordinary lines.
const LIST_VARIABLES: [&str; 4] = ["declare", "env", "export", "set"];

pub(super) fn translate(effect: Effect, line: &str) -> Vec<Outcome> {
    let narrows = effect != Effect::Allow;
    let is_exact = !line.ends_with('*');
    if narrows && LIST_VARIABLES.contains(&line) {
        return vec![Err(Skipped::HookOnly)];
    }
    let homes = ["\"$HOME\"", "\"${HOME}\"", "${HOME}", "$HOME"];
    let text = format!(" {line}").replace('*', STAR).replace(" ~", &format!(" {HOME}"));
    let text = homes.iter().fold(text, |text, home| text.replace(home, HOME));
    // `~*` is the home, and all that is in it.
    let mut texts = [HOME.to_owned(), format!("{HOME}/{STAR}")]
        .map(|place| text.replace(&format!("{HOME}{STAR}"), &place))
        .to_vec();
    texts.dedup();
    let mut outcomes: Vec<_> = texts.iter().map(|text| rule(effect, text)).collect();
    if narrows && is_exact && outcomes.iter().any(Result::is_ok) {
        outcomes.push(Err(Skipped::Stricter));
    }
    outcomes
}

fn rule(effect: Effect, text: &str) -> Outcome {
    let unfit = if effect == Effect::Allow { Skipped::Needless } else { Skipped::HookOnly };
    let mut words = pari_bash::split(text).ok_or(unfit)?;
    let mut takes_rest = words.pop_if(|last| last == STAR).is_some();
    if effect != Effect::Allow {
        // In the middle, a `*` spans any words. A deny finds its flags in any position anyway.
        let before_flag = |index: usize| words.get(index + 1).is_some_and(|it| it.starts_with('-'));
        let keep =
            |&(index, word): &(usize, &String)| word != STAR || index == 0 || !before_flag(index);
        words = words.iter().enumerate().filter(keep).map(|(_, word)| word.clone()).collect();
        takes_rest = true;
    }
    let spans = |word: &String| word == STAR;
    if words.iter().any(spans) || words.first().is_some_and(|it| it.starts_with(STAR)) {
        return Err(unfit);
    }
    let is_literal =
        !words.is_empty() && !words.iter().any(|it| it.contains(STAR) || it.contains(HOME));
    let mut spelled: Vec<_> =
        words.iter().map(|word| spell(word)).collect::<Option<_>>().ok_or(unfit)?;
    if takes_rest {
        spelled.push("*".into());
    }
    let pattern: Pattern = spelled.join(" ").parse().map_err(|_| unfit)?;
    command(effect, pattern, if is_literal { Some(&words) } else { None })
}

/// A rule can have the home only as a path's start.
fn spell(word: &str) -> Option<String> {
    let (start, rest) = match word.strip_prefix(HOME) {
        Some("") => ("~", ""),
        Some(below) => ("~/", below.strip_prefix('/')?),
        None => ("", word),
    };
    if rest.contains(HOME) {
        return None;
    }
    let quoted = |text: &str| match text {
        "" => String::new(),
        _ => Pattern::literal([text]).to_string(),
    };
    let pieces: Vec<_> = rest.split(STAR).map(quoted).collect();
    Some(format!("{start}{}", pieces.join("*")))
}
