//! What each of git's settings can do. The same list judges `git config` and `git -c` on a line,
//! and what a git write has left in a repository's settings.
//!
//! The safe settings are the ones listed, because each release of git adds more that run a program.

use pari_options::is_listed;

use crate::harmless::does_nothing;

/// The most that a setting can do. A later kind can do more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GitSetting {
    /// It names no program, path or address, and so may be set anywhere.
    Harmless,
    /// It describes one repository, as its remotes and branches do. Given with `-c`, or for all
    /// repositories, it could send a push elsewhere unseen.
    Repository,
    /// It names no program, but changes what an ordinary push, merge or signature does. git itself
    /// writes some of these, as for `clone --mirror` and `remote rename`.
    Steers,
    /// It may make git run a program. Every setting that is not listed is of this kind.
    MayRunProgram,
}

/// For each section, the harmless names in it. `*` is every name that [`git_setting`] does not
/// single out.
const HARMLESS: &[(&str, &str)] = &[
    ("advice am apply author checkout clean color column committer feature grep i18n", "*"),
    ("index log notes pack pull push rerere sparse stash status tag", "*"),
    ("branch", "sort autosetupmerge autosetuprebase"),
    ("commit", "gpgsign cleanup status verbose"),
    (
        "core",
        "abbrev autocrlf commentchar commitgraph compression eol filemode ignorecase longpaths \
         multipackindex precomposeunicode preloadindex quotepath safecrlf sparsecheckout \
         sparsecheckoutcone splitindex symlinks untrackedcache whitespace",
    ),
    ("diff", "algorithm colormoved context mnemonicprefix noprefix renamelimit renames submodule"),
    ("fetch", "parallel prune prunetags"),
    ("gc", "auto autodetach autopacklimit pruneexpire writecommitgraph"),
    ("http", "lowspeedlimit lowspeedtime postbuffer version"),
    ("init", "defaultbranch"),
    ("maintenance", "auto"),
    ("merge", "autostash conflictstyle ff log renamelimit renames"),
    ("protocol", "version"),
    ("rebase", "autosquash autostash updaterefs"),
    ("user", "email name useconfigonly"),
];

/// For each section, the names of the kind [`GitSetting::Repository`].
const REPOSITORY: &[(&str, &str)] = &[
    ("blame commit extensions fetch maintenance worktree", "*"),
    ("branch", "description merge rebase"),
    ("core", "bare logallrefupdates repositoryformatversion sharedrepository"),
    ("lfs", "access fetchexclude fetchinclude locksverify repositoryformatversion"),
    ("receive", "denynonfastforwards"),
    (
        "remote",
        "fetch followremotehead gh-resolved partialclonefilter promisor prune prunetags \
         skipfetchall tagopt",
    ),
    ("submodule", "active branch fetchrecursesubmodules ignore recurse shallow"),
];

/// For each section, the names of the kind [`GitSetting::Steers`].
const STEERS: &[(&str, &str)] =
    &[("branch gitflow remotes user", "*"), ("gpg", "format"), ("remote", "mirror push")];

/// The filters that `git lfs install` writes.
const LFS_FILTERS: &[&str] = &[
    "git-lfs clean -- %f",
    "git-lfs filter-process",
    "git-lfs filter-process --skip",
    "git-lfs smudge -- %f",
    "git-lfs smudge --skip -- %f",
];

/// The subcommands that a harmless alias may stand for. None of their options names a program.
const PLAIN_COMMANDS: &str = "add branch checkout commit diff log restore show status switch";

/// What setting `key` to `value` can do.
pub fn git_setting(key: &str, value: &str) -> GitSetting {
    use GitSetting::{Harmless, MayRunProgram, Repository, Steers};

    let Some((section, rest)) = key.split_once('.') else { return MayRunProgram };
    let (subsection, name) = rest.rsplit_once('.').unwrap_or(("", rest));
    let section = section.to_ascii_lowercase();
    let name = name.to_ascii_lowercase();
    let (kind, has_safe_value) = match (section.as_str(), name.as_str()) {
        ("core", "editor" | "pager") | ("sequence", "editor") | ("pager", _) => {
            (Harmless, does_nothing(value))
        }
        ("core", "fsmonitor") => {
            let switch = value.to_ascii_lowercase();
            (Harmless, switch.is_empty() || is_listed(&switch, "true false yes no on off 1 0"))
        }
        ("credential", "helper") => (Harmless, value.is_empty()),
        ("alias", _) => (Harmless, subsection.is_empty() && is_plain_alias(value)),
        ("filter", _) => {
            (Harmless, subsection == "lfs" && (name == "required" || LFS_FILTERS.contains(&value)))
        }
        // A URL may stand where a remote's name does.
        ("remote" | "submodule", "url" | "pushurl")
        | ("remote", "pushdefault")
        | ("branch", "remote" | "pushremote") => (Repository, is_plain_address(value)),
        ("submodule", "update") => (Repository, is_listed(value, "checkout merge none rebase")),
        ("url", "insteadof" | "pushinsteadof") => (Steers, is_plain_url_base(subsection)),
        ("push", "default") if !is_listed(value, "simple current") => return Steers,
        ("push", "recursesubmodules") => return Steers,
        // These choose a merge strategy, which is the program `git-merge-NAME`.
        ("pull", "twohead" | "octopus") => return MayRunProgram,
        _ if lists(HARMLESS, &section, &name) => return Harmless,
        _ if lists(REPOSITORY, &section, &name) => return Repository,
        _ if lists(STEERS, &section, &name) => return Steers,
        _ => return MayRunProgram,
    };
    if has_safe_value { kind } else { MayRunProgram }
}

fn lists(table: &[(&str, &str)], section: &str, name: &str) -> bool {
    table.iter().any(|(sections, names)| {
        is_listed(section, sections) && (*names == "*" || is_listed(name, names))
    })
}

fn is_plain_alias(text: &str) -> bool {
    is_listed(text.split(' ').next().unwrap_or_default(), PLAIN_COMMANDS)
        && !text.contains(['\\', '"', '\'', '\0'])
        && !text.contains("--ou")
}

fn is_plain_address(address: &str) -> bool {
    !address.starts_with('-') && !names_helper(address)
}

/// Whether no address that starts with `base` names a helper. `ext:` does once a `:` follows.
fn is_plain_url_base(base: &str) -> bool {
    base.contains([':', '/']) && is_plain_address(base) && !base.ends_with("ext:")
}

/// Whether git hands this address to a helper program: `ext::COMMAND`, or a scheme that git lacks.
pub(crate) fn names_helper(address: &str) -> bool {
    address.split_once(':').is_some_and(|(scheme, rest)| {
        let built_in = is_listed(scheme, "https http ssh git file git+ssh ssh+git ftp ftps");
        !scheme.contains(['/', '[', '@'])
            && (rest.starts_with(':') || rest.starts_with("//") && !built_in)
    })
}
