//! A file tool's access to one file.

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{Grant, Place, Tier};
use pari_rules::Rule;

use crate::survey::ResolvedPath;
use crate::{Access, PartDecision, Policy, Reason};

/// What makes git run a program, or look for its repository elsewhere.
const STEERS_GIT: &[&str] = &[".git", "commondir", "config", "config.worktree"];

/// The file that a tool would open.
#[derive(Clone, Debug)]
pub struct File {
    /// With its links followed.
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

/// A secret outside the deny set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secret {
    /// An untracked `.env` file.
    Dotenv,
    /// A credential in a settings file, which commands see without it.
    InSettings,
}

impl Policy {
    /// Judges a file tool by the file that it opens.
    pub fn decide_file(&self, access: Access, file: &File) -> PartDecision {
        let File { real, place, .. } = file;
        let (verb, shown) =
            (if access == Access::Read { "read" } else { "write" }, self.shown(real));
        let judged =
            PartDecision::new(vec![verb.to_owned(), real.to_string()], "the file tool".to_owned());
        let refusal = file.names.iter().chain([real]).find_map(|name| {
            let (written, real, place) = (name.clone(), real.clone(), place.clone());
            self.path_refusal(&ResolvedPath { access, written, real, place })
        });
        // In a rule a `*` is a wildcard, and would open more than this file.
        let opening = (!shown.as_str().contains('*') && !file.is_virtual)
            .then(|| Rule::AllowRead(shown.clone().into()));
        let judged = match (refusal, place, file.secret) {
            (Some(reason), ..) => judged.refused(reason),
            (_, Place::Credential(_), _) => judged.refused(Reason::Credential(shown)),
            (_, Place::Outside, _) if access == Access::Write => {
                judged.refused(Reason::Outside(shown))
            }
            (.., Some(secret)) => PartDecision {
                suggestion: opening.filter(|_| secret == Secret::Dotenv),
                ..judged.refused(Reason::Hidden(shown, secret))
            },
            _ if !file.is_readable => {
                PartDecision { suggestion: opening, ..judged.refused(Reason::Outside(shown)) }
            }
            _ if access == Access::Read || self.tier() == Tier::Full => judged,
            (_, Place::Settings, _) => judged.asking([Grant::Settings].into(), Some(shown)),
            (_, Place::Git, _) => {
                judged.asking([Grant::GitWrite].into(), steers_git(real).then_some(shown))
            }
            _ => judged,
        };
        self.ask_always(self.answer(judged))
    }
}

/// A command's change to one of these is checked afterwards. A file tool's is left to a person.
fn steers_git(path: &Utf8Path) -> bool {
    path.file_name().is_some_and(|name| STEERS_GIT.contains(&name))
        || path.parent().is_some_and(|folder| folder.ends_with("hooks"))
}
