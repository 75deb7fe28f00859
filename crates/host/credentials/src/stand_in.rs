//! git's settings files that a sandbox shows cleaned, in place of the real ones.

use pari_git::{Config, Repository, Variables};

use crate::git_files;
use crate::real_file::{Hidden, StandIn, StandIns};

/// A copy without its credentials of each of git's settings files that holds one.
///
/// The user's git settings that lie in a `hidden` place are copied, cleaned, into the file that
/// includes them. `config` is that of `repository`, which is given as the host sees it.
pub fn stand_ins(
    config: &Config,
    variables: &Variables,
    repository: Option<&Repository>,
    hidden: Hidden<'_>,
) -> Vec<StandIn> {
    let mut found = StandIns::default();
    git_files::add_redacted(&mut found, config, variables, repository, hidden);
    found.files
}
