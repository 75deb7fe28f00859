//! A file tool's access to one file.

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{Grant, PathPattern, Place, Tier};
use pari_rules::Rule;

use crate::decision::{PartDecision, Question};
use crate::plan::RunPlan;
use crate::policy::Policy;
use crate::reason::{Reason, Secret};
use crate::requirements::covers;
use crate::resolved_path::{Access, ResolvedPath};

/// The files that make git run a program, or look for its repository elsewhere.
const STEERS_GIT: &[&str] = &[".git", "commondir", "config", "config.worktree"];

/// The file that a tool would open.
#[derive(Clone, Debug)]
pub struct File {
    /// The path with its symlinks followed.
    pub real: Utf8PathBuf,
    /// The other absolute paths by which a rule might know it.
    pub names: Vec<Utf8PathBuf>,
    /// What kind of place it is.
    pub place: Place,
    /// Whether it is in the project, in `/tmp` or in a read-only root.
    pub is_readable: bool,
    /// Whether each sandbox has its own version of it, as of `/proc`.
    pub is_virtual: bool,
    /// Why it is hidden, though it is not in the deny set.
    pub secret: Option<Secret>,
}

impl Policy {
    /// Judges a file tool by the file that it opens.
    pub fn decide_file(&self, access: Access, file: &File) -> PartDecision {
        let File { real, place, .. } = file;
        let verb = if access == Access::Read { "read" } else { "write" };
        let shown = self.shown(real);
        let decision =
            PartDecision::new(vec![verb.to_owned(), real.to_string()], "the file tool".to_owned());
        let refusal = file.names.iter().chain([real]).find_map(|name| {
            self.path_refusal(&ResolvedPath {
                access,
                written: name.clone(),
                real: real.clone(),
                place: place.clone(),
            })
        });
        // In a rule a `*` is a wildcard, and would open more than this file.
        let fits_a_rule = !shown.as_str().contains('*') && !file.is_virtual;
        let opening = fits_a_rule.then_some(Rule::AllowRead(shown.clone().into()));
        let decision = match (refusal, place, file.secret) {
            (Some(reason), ..) => decision.refused(reason),
            (_, Place::Credential(_), _) => decision.refused(Reason::Credential(shown)),
            (_, Place::Outside, _) if access == Access::Write => {
                decision.refused(Reason::Outside(shown))
            }
            (.., Some(secret)) if secret != Secret::Placeholders => {
                let suggestion = opening.filter(|_| secret != Secret::InSettings);
                decision.refused_with(Reason::Hidden(shown, secret), suggestion)
            }
            _ if !file.is_readable => decision.refused_with(Reason::Outside(shown), opening),
            _ if access == Access::Read || self.tier() == Tier::Full => decision,
            (_, Place::Settings, _) => asking(decision, Grant::Settings, Some(shown)),
            (.., Some(_)) => self.decide_edit(decision, real),
            (_, Place::Git, _) => {
                asking(decision, Grant::GitWrite, steers_git(real).then_some(shown))
            }
            _ => decision,
        };
        decision.under(self.approval)
    }

    fn decide_edit(&self, decision: PartDecision, real: &Utf8Path) -> PartDecision {
        let file = PathPattern::from(real.to_owned());
        if covers(self.everywhere(), &Grant::Edit(file.clone())) {
            return decision;
        }
        let mut decision = asking(decision, Grant::Edit(self.shown(real).into()), None);
        if let Some(question) = decision.make_question() {
            question.suggestion = self.rule_to_write(&file);
        }
        decision
    }
}

fn asking(decision: PartDecision, need: Grant, settings: Option<Utf8PathBuf>) -> PartDecision {
    let question = Question { missing: [need].into(), ..Question::default() };
    decision.asking(question, RunPlan::default(), settings)
}

/// Whether `path` can make git run a program. A command's change to such a file is checked
/// afterwards, but a file tool's is left to a person.
fn steers_git(path: &Utf8Path) -> bool {
    path.file_name().is_some_and(|name| STEERS_GIT.contains(&name))
        || path.parent().is_some_and(|folder| folder.ends_with("hooks"))
}
