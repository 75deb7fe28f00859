//! Variables that cannot steer a program that holds a grant.

mod rebase_editor;

use pari_bash::Word;
use pari_options::is_listed;

use self::rebase_editor::only_rearranges;

/// Variables that name no program, path or address, whatever their value.
const VARIABLES: &str = "CI NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE COLORTERM COLUMNS LINES \
    SOURCE_DATE_EPOCH DO_NOT_TRACK DEBIAN_FRONTEND EMAIL \
    GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE \
    GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GIT_COMMITTER_DATE \
    GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_MERGE_AUTOEDIT GIT_MERGE_VERBOSITY GIT_FLUSH \
    GIT_REFLOG_ACTION GIT_PROGRESS_DELAY GIT_ADVICE GIT_LITERAL_PATHSPECS GIT_LFS_SKIP_SMUDGE \
    GIT_HTTP_LOW_SPEED_LIMIT GIT_HTTP_LOW_SPEED_TIME FILTER_BRANCH_SQUELCH_WARNING \
    GH_PROMPT_DISABLED GH_NO_UPDATE_NOTIFIER GH_NO_EXTENSION_UPDATE_NOTIFIER GH_FORCE_TTY \
    GH_SPINNER_DISABLED DOCKER_BUILDKIT BUILDKIT_PROGRESS PGPASSWORD PGUSER PGDATABASE \
    PGCONNECT_TIMEOUT MYSQL_PWD REDISCLI_AUTH HOMEBREW_NO_AUTO_UPDATE HUSKY LEFTHOOK SKIP";

/// Variables whose value is a name that gets looked up, and so must not be a path.
const NAMES: &str = "TERM TZ LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES LC_NUMERIC \
    LC_TIME AWS_REGION AWS_DEFAULT_REGION AWS_DEFAULT_OUTPUT AWS_PROFILE GH_REPO";

/// Variables that name an editor.
const EDITORS: &str = "GIT_EDITOR GIT_SEQUENCE_EDITOR EDITOR VISUAL GH_EDITOR";

/// Variables that name another program.
const PROGRAMS: &str = "GIT_PAGER PAGER GH_PAGER AWS_PAGER MANPAGER GIT_ASKPASS";

/// Variables that trace to a file if they name one.
const TRACES: &str = "GIT_TRACE GIT_TRACE_PACKET GIT_TRACE_PERFORMANCE GIT_TRACE_SETUP";

/// Whether a known program may keep its grant when the line sets this variable.
pub fn is_harmless(name: &str, value: &Word) -> bool {
    let is_name = |text: &str| !text.starts_with(['/', ':']) && !text.contains("..");
    is_listed(name, VARIABLES)
        || value.literal().is_some_and(|text| {
            is_listed(name, NAMES) && is_name(text)
                || (names_editor(name) || is_listed(name, PROGRAMS)) && does_nothing(text)
                || name == "GIT_SEQUENCE_EDITOR" && only_rearranges(text)
                || is_listed(name, TRACES) && is_listed(text, "0 1 2 true false")
        })
}

/// Whether this variable names an editor. Setting one is how a script answers `git rebase -i`.
pub fn names_editor(name: &str) -> bool {
    is_listed(name, EDITORS)
}

/// Whether this editor or pager is only a way to have none.
pub(crate) fn does_nothing(program: &str) -> bool {
    program.is_empty() || is_listed(program, "true false : cat /bin/true /usr/bin/true /bin/cat")
}
