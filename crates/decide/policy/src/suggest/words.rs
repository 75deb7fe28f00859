//! The words of an offered rule. It is saved in a file that may be shared, so a word goes into it
//! only if it is plainly no message and no secret. Where a wildcard in a word's place would let in
//! other code, another host or another danger, there is no rule to offer.

use pari_bash::Word;
use pari_grant::HostPattern;
use pari_needs::Unusual;
use pari_rules::Pattern;

use crate::form::{Form, is_flag};

const ANY_WORD: &str = "\0";

/// A rule with more words would fit this one command and no other.
const MOST_WORDS: usize = 12;

/// Options whose value says what the command does, and so belongs in its rule.
const METHOD_OPTIONS: [&str; 2] = ["-X", "--method"];

/// After an operand with one of these endings, the others may be the secret.
const SECRET_NAMES: [&str; 7] = ["auth", "key", "pass", "passwd", "password", "secret", "token"];

/// A word with one of these endings is a script, even where it could be an option's value.
const SCRIPT_ENDINGS: [&str; 7] = [".js", ".mjs", ".php", ".py", ".rb", ".sh", ".ts"];

pub(super) fn literal<'a>(words: impl IntoIterator<Item = &'a Word>) -> Option<Pattern> {
    let texts = words.into_iter().map(|word| word.literal().filter(|text| !may_be_secret(text)));
    Some(Pattern::literal(texts.collect::<Option<Vec<_>>>()?))
}

/// The subcommand, where that says what runs. Else the plain words, with wildcards for the others.
pub(super) fn of_ordinary(form: &Form<'_>) -> Option<Pattern> {
    let interpreter = pari_needs::runs_any_code(&form.argv, &form.profile);
    if interpreter.is_none() && !form.profile.subcommand.is_empty() {
        return literal(form.argv[..1].iter().chain(form.subcommand()));
    }
    // What stands behind a runner is read as the command that it is.
    let start = Some(interpreter.unwrap_or(0)).filter(|&start| start < MOST_WORDS)?;
    let splits = form.argv.iter().position(Word::splits).unwrap_or(form.argv.len());
    let end = splits.min(start + MOST_WORDS).max(start + 1);
    let mut own = masks(&Form::new(&form.argv[start..]), end - start);

    let is_name = |word: &String| !word.starts_with('-') && word != ANY_WORD;
    let is_cut = end < form.argv.len();
    let hides_something = is_cut || own.iter().any(|word| word.contains(ANY_WORD));
    // `python -c *` is every program, and so is a `python` that reads its input.
    let hides_code = own.windows(2).any(|it| matches!(&*it[0], "-c" | "-e") && it[1] == ANY_WORD);
    let is_vague =
        hides_code || ((hides_something || interpreter.is_some()) && !own[1..].iter().any(is_name));
    let is_the_projects_own = form.program().contains('/') && !form.program().starts_with('/');
    let names = |host: &HostPattern| own.iter().any(|word| word.contains(host.host()));
    let hides_host = form.profile.hosts.iter().flatten().any(|it| !it.is_localhost() && !names(it));
    if hides_host || (is_vague && !form.profile.known && (start > 0 || !is_the_projects_own)) {
        return None;
    }

    // A known option's value stays one word, or a second host could follow it.
    let mut rest = is_cut;
    while own.last().is_some_and(|word| word == ANY_WORD)
        && form.value_start(start + own.len() - 1).is_none()
    {
        own.pop();
        rest = true;
    }
    let pattern = Pattern::literal(masks(form, start).iter().chain(&own).map(String::as_str));
    Some(if rest { pattern.with_rest() } else { pattern })
}

/// Every word, and no trailing `*`, which would take in whatever else is unusual. Only what an API
/// call sends is left open.
pub(super) fn of_unusual(form: &Form<'_>, unusual: Unusual) -> Option<Pattern> {
    if unusual == Unusual::HidesSubcommand || form.argv.len() > 2 * MOST_WORDS {
        return None;
    }
    // In GraphQL, the text that is sent decides what the call does.
    let sends = unusual == Unusual::ApiWrite
        && !form.argv.iter().any(|word| word.shape().trim_start_matches('/') == "graphql");
    let mut words = masks(form, form.argv.len());
    for (at, word) in words.iter_mut().enumerate() {
        if word.contains(ANY_WORD) {
            if !sends {
                return None;
            }
            *word = sent(form, at)?;
        }
    }
    Some(Pattern::literal(words.iter().map(String::as_str)))
}

/// The value of an option, down to the name of its field or header: `body=*`, `Accept:*`.
fn sent(form: &Form<'_>, at: usize) -> Option<String> {
    let (option, value) = form.argv[at].shape().split_at(form.value_start(at)?);
    let name = if option.is_empty() { form.argv[at - 1].shape() } else { option };
    let key = value.split_inclusive(['=', ':']).next().filter(|key| {
        let is_name = |it: &str| it.chars().all(|c| c.is_alphanumeric() || "-_[]".contains(c));
        key.strip_suffix(['=', ':']).is_some_and(is_name) && !may_be_secret(key)
    });
    if METHOD_OPTIONS.contains(&name.trim_end_matches('=')) {
        return None;
    }
    Some(format!("{option}{}{ANY_WORD}", key.unwrap_or_default()))
}

/// The first `end` words, each as itself or with a wildcard.
fn masks(form: &Form<'_>, end: usize) -> Vec<String> {
    let announces = |&at: &usize| {
        let word = form.argv[at].shape().to_ascii_lowercase();
        !word.contains(['/', '.']) && SECRET_NAMES.iter().any(|ending| word.ends_with(ending))
    };
    let mut operands = form.profile.operands.iter().copied();
    let announced = operands.find(|at| !is_flag(form.argv[at - 1].shape()) && announces(at));
    let mask = |at: usize| match form.argv[at].literal() {
        _ if at == 0 => form.program().to_owned(),
        Some(text) if announced.is_none_or(|it| at <= it) || text.starts_with(['/', '.', '-']) => {
            address(form, at, text).unwrap_or_else(|| mask(form, at, text))
        }
        _ => ANY_WORD.to_owned(),
    };
    (0..end).map(mask).collect()
}

fn mask(form: &Form<'_>, at: usize, text: &str) -> String {
    let profile = &form.profile;
    let option = form.argv[at - 1].literal().filter(|it| is_flag(it) && !it.contains('='));
    let is_told = option.is_none_or(|it| METHOD_OPTIONS.contains(&it))
        || ((profile.known || at < profile.subcommand.end) && profile.operands.contains(&at))
        || text.starts_with(['/', '.'])
        || SCRIPT_ENDINGS.iter().any(|ending| text.ends_with(ending));
    let attached = form.value_start(at).filter(|&start| start > 0).map(|at| &text[..at]);
    let named = text.split_inclusive('=').next().filter(|name| name.ends_with('='));
    match attached.or(named).map(|option| (option, option.trim_end_matches('='))) {
        Some((_, name)) if METHOD_OPTIONS.contains(&name) => text.to_owned(),
        Some((option, name)) if is_plain_flag(name) => format!("{option}{ANY_WORD}"),
        _ if is_plain_flag(text) => text.to_owned(),
        _ if !is_flag(text) && is_told && is_plain(text) => text.to_owned(),
        _ => ANY_WORD.to_owned(),
    }
}

/// A word that says where the command connects, with a wildcard for a URL's login.
fn address(form: &Form<'_>, at: usize, text: &str) -> Option<String> {
    let hosts = form.profile.hosts.as_ref()?;
    let value = &text[form.value_start(at).unwrap_or(0)..];
    let Some((scheme, rest)) = value.split_once("://") else {
        let is_port = |host: &HostPattern| host.port().is_some_and(|it| it.to_string() == value);
        let is_host = |host: &HostPattern| value.split([':', '@']).any(|it| it == host.host());
        let is_address = is_plain(value) && hosts.iter().any(|it| is_host(it) || is_port(it));
        return if is_address { Some(text.to_owned()) } else { None };
    };
    let (login, place) = rest.rsplit_once('@').map_or(("", rest), |(_, place)| ("\0@", place));
    let option = &text[..text.len() - value.len()];
    let is_reached = hosts.iter().any(|host| place.starts_with(host.host()));
    if !is_reached || !is_plain(scheme) || !is_plain(place) {
        return None;
    }
    Some(format!("{option}{scheme}://{login}{place}"))
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || "-_./+:@{}".contains(c)) && !may_be_secret(text)
}

/// `--force` or `-rf`, but not `-phunter2`.
fn is_plain_flag(text: &str) -> bool {
    let is_name = is_flag(text) && text.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
    is_name && (text.starts_with("--") || text.len() <= 4 || text.starts_with("-X"))
}

/// Whether a word must stay out of a rule. A saved rule may be committed, so this is stricter than
/// the log's masking: it also takes any URL, `user:password@` or long run of letters and digits.
fn may_be_secret(text: &str) -> bool {
    let is_token = |run: &str| run.len() >= 16 && run.contains(|c: char| c.is_ascii_digit());
    pari_secrets::contains_secret(text)
        || text.contains("://")
        || text.split_once('@').is_some_and(|(user, _)| user.contains(':'))
        || text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_token)
}
