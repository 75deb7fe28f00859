//! With no rules, ordinary work must just run, and be judged quickly.

use pari_grant::{Approval, Tier};
use pari_parts::{Line, Part};
use pari_policy::{Facts, Policy, Verdict};

use crate::machine::{Machine, parse};
use crate::{DECISION_TIME, list, median, verdict};

/// Programs that stay on the machine and, but for `sed -i` and `find -delete`, change nothing.
const READERS: &str = "[ awk basename cat cd cmp column comm cut date df diff dirname du echo egrep \
    false fgrep file find grep head jq ls md5sum nl od paste printf pwd readlink realpath rev rg sed \
    seq sha256sum sleep sort stat tac tail test tr tree true uname uniq wc which whoami xargs";

const GIT_READERS: &str = "blame cat-file describe diff diff-tree for-each-ref grep log ls-files \
    ls-tree merge-base rev-list rev-parse shortlog show show-ref status";

pub fn report(lines: &[String], lists_asks: bool) -> bool {
    let policy =
        Policy::new(vec![], Tier::Guarded, Approval::OnAsk, Machine.home(), Machine.project());
    let (mut readers, mut stopped, mut stopped_readers) = (0, Vec::new(), Vec::new());
    for text in lines {
        let Ok(line) = parse(text) else { continue };
        let (decision, is_reader) = (policy.decide(&line, &Machine), only_reads(&line));
        readers += usize::from(is_reader);
        if decision.verdict != Verdict::Allow {
            let remark = format!("{:?}: {}", decision.verdict, decision.message());
            if is_reader { &mut stopped_readers } else { &mut stopped }
                .push((text.clone(), remark));
        }
    }
    let claim =
        format!("{} of {readers} read-only lines ask or are refused", stopped_readers.len());
    let readers_run = verdict(stopped_readers.is_empty(), &claim);
    list(&stopped_readers);
    println!("        {} other lines ask or are refused", stopped.len());
    if lists_asks {
        list(&stopped);
    }
    let time = median(lines, |text| parse(text).map(|line| policy.decide(&line, &Machine)));
    let claim = format!("median decision {time:.1?}, of {DECISION_TIME:?} allowed");
    verdict(time < DECISION_TIME, &claim) && readers_run
}

fn only_reads(line: &Line) -> bool {
    let mut writes = line.redirects.iter().filter(|redirect| redirect.writes);
    line.parts.iter().all(is_reader) && writes.all(|it| it.target.literal() == Some("/dev/null"))
}

fn is_reader(part: &Part) -> bool {
    let word = |index: usize| part.argv.get(index).and_then(|word| word.literal());
    let is_in = |list: &str, index| list.split(' ').any(|name| Some(name) == word(index));
    let has = |option: &str| part.argv.iter().any(|word| word.shape().starts_with(option));
    match word(0) {
        Some("git") => is_in(GIT_READERS, 1),
        Some("sed") => !has("-i") && !has("--in-place"),
        Some("find") => !has("-delete"),
        _ => is_in(READERS, 0),
    }
}
