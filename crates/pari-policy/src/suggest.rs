//! The narrowest useful rule for a part. It is saved in a file that may be shared, so a word goes
//! into it only if it is plainly no message and no secret.

use pari_bash::Word;
use pari_grant::{Grant, Grants, HostPattern, PathPattern};
use pari_needs::{Unusual, profile};
use pari_parts::Part;
use pari_rules::{Pattern, Rule};

use crate::call::Form;
use crate::matching::{self, Fit, is_flag};
use crate::scales::Scales;
use crate::survey::{Spot, Survey, path_of, with_path};
use crate::{Access, Judged, Verdict};

const ANY_WORD: &str = "\0";

/// A rule with more words would fit this one command and no other.
const MOST_WORDS: usize = 12;

/// Options whose value says what the command does, and so belongs in its rule.
const TELLING: [&str; 2] = ["-X", "--method"];

impl Scales<'_> {
    /// A rule that gives `missing` to this part, if there is one.
    pub fn suggestion(&self, missing: &Grants) -> Option<Rule> {
        let Self { form, wants, .. } = self;
        let policy = self.survey.policy;
        let profile = &form.profile;
        let is_web_client = profile.uses_proxy && profile.known && profile.subcommand.is_empty();
        let hosts =
            wants.hosts.as_ref().filter(|_| is_web_client && wants.needs.contains(&Grant::Network));
        let hosts = hosts.and_then(|hosts| hosts.iter().map(host).collect::<Option<Vec<_>>>());

        let pattern = match profile.unusual {
            Some(unusual) => up_to_the_unusual(form, unusual)?,
            None if is_web_client => literal(&form.argv[..1])?.with_rest(),
            None if profile.subcommand.is_empty() => masked(form)?,
            None => literal(form.argv[..1].iter().chain(form.subcommand()))?,
        };
        let pattern = pattern.with_tilde(&policy.home);
        let is_valid = pattern.to_string().parse::<Pattern>().is_ok();
        if !is_valid || matching::allows(&pattern, form, &policy.home, || false) != Fit::Yes {
            return None;
        }
        if !self.requested
            && hosts.is_none()
            && self.missing(&self.gives(&pattern, None)).is_empty()
        {
            return Some(Rule::AllowCommand { pattern, grants: None });
        }

        let is_unsayable = |need: &Grant| match need {
            Grant::Settings => true,
            // In a rule, a star in a file's name would be a wildcard.
            _ => path_of(need).is_some_and(|it| it.is_glob()) && !wants.requested.contains(need),
        };
        if missing.iter().any(is_unsayable) {
            return None;
        }
        let shown = |need| with_path(need, |path| policy.shown(path.as_path()).into());
        let mut grants: Grants = wants.needs.iter().map(shown).collect();
        if profile.install {
            grants.remove(&Grant::PackageNetwork);
        }
        if let Some(hosts) = hosts {
            grants.remove(&Grant::Network);
            grants.extend(hosts.into_iter().map(Grant::Net));
        }
        // A rule that no file could hold, such as one for every port of localhost, is no help.
        let rule = Rule::AllowCommand { pattern, grants: Some(grants) };
        rule.to_string().parse().ok()
    }

    /// A refusal names a way forward even where no narrow rule can be written.
    pub fn last_resort(&self, spot: &Spot) -> Option<Rule> {
        if !self.survey.opens(&self.wants.owned, spot) {
            return self.survey.opening(spot);
        }
        Some(Rule::AllowCommand {
            pattern: literal(&self.form.argv[..1])?.with_rest(),
            grants: None,
        })
    }
}

impl Survey<'_> {
    /// Withdraws the suggestions that would hand a grant to a doubted part, which would then ask.
    pub(crate) fn withdraw_futile(&self, parts: &[Part], judged: &mut [Judged]) {
        // Past this many, the cost of a miss is one more question.
        const MOST_CHECKED: usize = 64;
        if judged.iter().all(|it| it.rule_to_save().is_none() || it.verdict != Verdict::Ask) {
            return;
        }
        let doubted = parts.iter().zip(&*judged).filter(|(part, judged)| {
            let program = part.argv[judged.command].shape();
            judged.known && judged.verdict == Verdict::Allow && self.doubt(part, program).is_some()
        });
        let forms = doubted.map(|(part, judged)| Form::new(&part.argv[judged.command..]));
        for form in forms.take(MOST_CHECKED).collect::<Vec<_>>() {
            let infers_some = !form.profile.needs.is_empty() || !form.profile.owns.is_empty();
            let reaches_it = |rule: &mut Rule| {
                let Rule::AllowCommand { pattern, grants } = rule else { return false };
                (grants.is_some() || infers_some)
                    && matching::allows(pattern, &form, &self.policy.home, || true) == Fit::Yes
            };
            for asking in judged.iter_mut().filter(|it| it.verdict == Verdict::Ask) {
                asking.suggestion.take_if(reaches_it);
            }
        }
    }

    /// The rule that opens a credential to every command.
    pub(crate) fn opening(&self, spot: &Spot) -> Option<Rule> {
        let path = PathPattern::from(self.policy.shown(&spot.written));
        let rule = if spot.access == Access::Read { Rule::AllowRead } else { Rule::AllowWrite };
        (!path.is_glob()).then(|| rule(path))
    }
}

/// A host as a rule names it: without the web's usual ports.
pub(crate) fn host(host: &HostPattern) -> Option<HostPattern> {
    match host.port().map(u16::from) {
        port if host.is_localhost() => port.map(|_| host.clone()),
        Some(80 | 443) => Some(host.with_port(None)),
        _ => Some(host.clone()),
    }
}

fn literal<'a>(words: impl IntoIterator<Item = &'a Word>) -> Option<Pattern> {
    let texts = words.into_iter().map(|word| word.literal().filter(|text| !is_secret(text)));
    Some(Pattern::literal(texts.collect::<Option<Vec<_>>>()?))
}

/// The words as far as the one that makes the command unusual, so that the rule names it.
fn up_to_the_unusual(form: &Form<'_>, unusual: Unusual) -> Option<Pattern> {
    let first = form.profile.subcommand.end.max(1);
    let is_unusual = |&end: &usize| profile(&form.argv[..end]).unusual == Some(unusual);
    let end = (first..=form.argv.len().min(MOST_WORDS)).find(is_unusual)?;
    // A wildcard in these places would let it run, write or force anything.
    let telling = match unusual {
        Unusual::NamesProgram => {
            let last = form.argv[end - 1].shape();
            let has_value_next = is_flag(last) && !last.contains('=') && end < form.argv.len();
            0..end + usize::from(has_value_next)
        }
        Unusual::ApiWrite => {
            form.profile.operands.iter().find(|&&at| at >= first).map(|&at| at..at + 1)?
        }
        Unusual::ForcedPush | Unusual::DeletingPush | Unusual::MirroringPush => end - 1..end,
        Unusual::HidesSubcommand => return None,
    };
    let words = masks(form, end.max(telling.end));
    let is_vague = words[telling].iter().any(|word| word.contains(ANY_WORD));
    (!is_vague).then(|| pattern(words, true))
}

/// The plain words of a command that has no subcommand, with wildcards for the others.
fn masked(form: &Form<'_>) -> Option<Pattern> {
    let length = form.argv.len();
    let splits = form.argv.iter().position(Word::splits).unwrap_or(length);
    let words = masks(form, splits.min(MOST_WORDS));
    let names_something = words.iter().skip(1).any(|word| !is_flag(word) && word != ANY_WORD);
    let hides_something = words.len() < length || words.iter().any(|word| word.contains(ANY_WORD));
    let is_the_projects_own = form.program().contains('/') && !form.program().starts_with('/');
    // `python -c *` is every program.
    let hides_code = words.windows(2).any(|it| matches!(&*it[0], "-c" | "-e") && it[1] == ANY_WORD);
    let is_vague = hides_code || (hides_something && !names_something);
    if is_vague && !form.profile.known && !is_the_projects_own {
        return None;
    }
    let rest = words.len() < length;
    Some(pattern(words, rest))
}

fn pattern(mut words: Vec<String>, mut rest: bool) -> Pattern {
    while words.pop_if(|word| word == ANY_WORD).is_some() {
        rest = true;
    }
    let pattern = Pattern::literal(words.iter().map(String::as_str));
    if rest { pattern.with_rest() } else { pattern }
}

/// The first `end` words, each as itself or as a wildcard.
fn masks(form: &Form<'_>, end: usize) -> Vec<String> {
    let mask = |at: usize| {
        let text = form.argv[at].literal().unwrap_or(ANY_WORD);
        let option = form.argv[at - 1].literal().filter(|it| is_flag(it) && !it.contains('='));
        let is_told = option.is_none_or(|it| TELLING.contains(&it))
            || (form.profile.known && form.profile.operands.contains(&at))
            || text.starts_with(['/', '.']);
        let is_plain = text.chars().all(|c| c.is_alphanumeric() || "-_./+:@{}".contains(c));
        match text.split_once('=') {
            Some((name, _)) if is_plain_flag(name) => {
                if TELLING.contains(&name) {
                    text.to_owned()
                } else {
                    format!("{name}={ANY_WORD}")
                }
            }
            _ if is_plain_flag(text) => text.to_owned(),
            _ if !is_flag(text) && is_told && is_plain && !is_secret(text) => text.to_owned(),
            _ => ANY_WORD.to_owned(),
        }
    };
    [form.program().to_owned()].into_iter().chain((1..end).map(mask)).collect()
}

/// `--force` or `-rf`, but not `-phunter2`.
fn is_plain_flag(text: &str) -> bool {
    let is_name = is_flag(text) && text.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
    is_name && (text.starts_with("--") || text.len() <= 4 || text.starts_with("-X"))
}

/// A URL, a `user:password@`, or a long run of letters and digits as in a token.
fn is_secret(text: &str) -> bool {
    let is_token = |run: &str| run.len() >= 16 && run.contains(|c: char| c.is_ascii_digit());
    text.contains("://")
        || text.split_once('@').is_some_and(|(user, _)| user.contains(':'))
        || text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_token)
}
