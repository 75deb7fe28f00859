//! The plans, notes and saved outputs that a client keeps for itself.

use std::path::Path;

use camino::Utf8Path;
use pari_engine::Access::{self, Read, Write};
use pari_engine::Surroundings;

use crate::Client;
use crate::client::named_folder;

/// Paths below a folder, in which a `*` ends a name. Whatever may be written may be read.
type Places = &'static [(&'static str, Access)];

const CLAUDE: Places = &[
    ("plans", Write),
    ("projects/*/memory", Write),
    ("agent-memory", Write),
    ("projects/*/*/tool-results", Read),
    ("projects/*/*/workflows", Read),
    ("CLAUDE.md", Read),
    ("plugins/cache", Read),
    ("skills", Read),
];

/// The output of background commands, in the host's temporary folder.
const CLAUDE_TMP: Places = &[("claude-*/*/*/tasks", Read), ("claude-*/bundled-skills", Read)];

/// Its tools cannot use `/tmp`, and are held to the one folder in `tmp` that is this project's.
const GEMINI: Places = &[("tmp/*", Write), ("GEMINI.md", Write), ("skills", Read)];

const OPENCODE: Places = &[("skill", Read), ("skills", Read)];
const OPENCODE_DATA: Places = &[("plans", Write), ("tool-output", Read)];
const OPENCODE_PLANS: &str = ".opencode/plans";

/// Whether `path`, which has no `..`, is the client's own business.
pub(super) fn is_own(
    client: Client,
    surroundings: &Surroundings,
    access: Access,
    path: &Utf8Path,
) -> bool {
    let named = |name| named_folder(surroundings, name);
    let is_in = |base: Option<&Utf8Path>, places: Places| {
        let Some((base, rest)) = base.and_then(|base| Some((base, path.strip_prefix(base).ok()?)))
        else {
            return false;
        };
        // A link there may have come with someone else's plugin or skill.
        let has_link = || path.ancestors().take_while(|it| *it != base).any(Utf8Path::is_symlink);
        places.iter().any(|(place, most)| (access == Read || *most == Write) && fits(place, rest))
            && !has_link()
    };
    let user = client.user_folder(surroundings).ok();
    match client {
        Client::Claude => {
            let tmp = named("CLAUDE_CODE_TMPDIR").or(named("TMPDIR")).unwrap_or("/tmp".into());
            is_in(user.as_deref(), CLAUDE) || is_in(Some(&tmp), CLAUDE_TMP)
        }
        Client::Codex => false,
        // It runs the programs that it has downloaded there.
        Client::Gemini => {
            is_in(user.as_deref(), GEMINI) && !is_in(user.as_deref(), &[("tmp/bin", Write)])
        }
        Client::OpenCode => {
            let data = named("XDG_DATA_HOME").or(named("HOME").map(|it| it.join(".local/share")));
            let data = data.map(|data| data.join("opencode"));
            // In a repository, its plans are beside its settings.
            let is_plan = path.extension() == Some("md")
                && path.parent().is_some_and(|folder| folder.ends_with(OPENCODE_PLANS));
            let work_tree = || surroundings.folder.ancestors().find(|it| it.join(".git").exists());
            is_in(user.as_deref(), OPENCODE)
                || is_in(data.as_deref(), OPENCODE_DATA)
                || (is_plan && is_in(work_tree(), &[(OPENCODE_PLANS, Write)]))
        }
    }
}

/// Whether a search of `folder` could be led out of it.
pub(super) fn holds_link(folder: &Path) -> bool {
    folder.read_dir().into_iter().flatten().flatten().any(|entry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => holds_link(&entry.path()),
        kind => !kind.is_ok_and(|kind| kind.is_file()),
    })
}

fn fits(place: &str, path: &Utf8Path) -> bool {
    let mut names = path.iter();
    place.split('/').all(|wanted| {
        names.next().is_some_and(|name| match wanted.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name == wanted,
        })
    })
}
