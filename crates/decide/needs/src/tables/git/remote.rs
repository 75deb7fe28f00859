//! git's subcommands that reach other repositories, or make new ones.

use pari_bash::Word;
use pari_options::Value;

use super::config::LASTING_SETTING;
use super::local::{COMMITS, MERGES, STRATEGY, UNLESS_LOOKING, WRITER};
use crate::builder::Mark::*;
use crate::builder::ProfileBuilder;
use crate::fact::Fact::*;
use crate::fact::*;
use crate::git_settings::names_helper;
use crate::profile::Unusual::*;
use crate::profile::{RemoteName, Signing};

const ADDRESS: Facts = &[Where(|address| names_helper(address.shape()), PROGRAM)];
const REMOTE: Facts = &[Remote, Like(ADDRESS)];
const FIRST_IS_REMOTE: Facts = &[Nth(0, REMOTE), DefaultRemote];
const ALL: Facts = &[Then(|builder| builder.reach(RemoteName::All))];
const SUBMODULES: Facts = &[Then(|builder| builder.reach(RemoteName::Submodules))];
const IS_FETCH: Fact = Then(|builder| builder.git().fetches = true);
const PUSHES: Fact = Then(|builder| builder.git().pushes = true);

const REFSPEC: Facts = &[
    Where(|refspec| refspec.shape().starts_with('+'), &[Is(ForcedPush)]),
    // A lone `:` pushes the matching branches.
    Where(
        |refspec| refspec.shape().starts_with(':') && refspec.shape() != ":",
        &[Is(DeletingPush)],
    ),
];

const PUSH: Facts = &[
    HELP,
    Opt("-f --force --force-with-lease", &[Is(ForcedPush)]),
    Opt("-d --delete --prune", &[Is(DeletingPush)]),
    Opt("--mirror", &[Is(MirroringPush)]),
    Opt("--receive-pack= --exec=", PROGRAM),
    Opt("-n --dry-run", LOOKS),
    Opt("--repo=", REMOTE),
    Opt("--signed", &[Signs(Signing::Always)]),
    Opt(
        "--recurse-submodules=",
        &[Where(|how| !matches!(how.shape(), "no" | "check"), SUBMODULES)],
    ),
    Opt("-o= --push-option=", TEXT),
    Like(FIRST_IS_REMOTE),
    Each(1, REFSPEC),
    PUSHES,
    UNLESS_LOOKING,
];

const DOWNLOADS: Facts = &[
    Like(WRITER),
    Opt("--upload-pack=", PROGRAM),
    Opt("--recurse-submodules", SUBMODULES),
    Opt("--depth= --shallow-since= --shallow-exclude= --filter= -o= --server-option=", TEXT),
];

const FETCHES: Facts = &[
    Like(DOWNLOADS),
    Opt("--all", ALL),
    Opt("--deepen= --refmap= --negotiation-tip=", TEXT),
    Like(FIRST_IS_REMOTE),
];

const FETCH: Facts = &[
    Like(FETCHES),
    Opt("-m --multiple", &[Set(Many)]),
    Opt("-j= --jobs= --submodule-prefix= --recurse-submodules-default=", TEXT),
    If(Many, &[Each(1, REMOTE)]),
];

const PULL: Facts = &[Like(FETCHES), Like(MERGES), Opt("-s=", STRATEGY), Opt("-r? -j?", TEXT)];

/// The repository is made in the folder that the value names.
pub(crate) const CREATES: Facts =
    &[GitWrite, Writes, Parse(|builder, folder| builder.git().creates = Some(folder.to_word()))];

/// The repository is made in a folder that is named after the address in the value.
pub(crate) const CREATES_NAMESAKE: Facts = &[GitWrite, Parse(namesake)];

fn namesake<'a>(builder: &mut ProfileBuilder<'a>, address: Value<'a>) {
    let path = address.shape().trim_end_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/');
    let name = path.rsplit(['/', ':']).next().unwrap_or(path);
    let suffix = if builder.has(Redirected) { ".git" } else { "" };
    let folder = if name.contains(Word::HOLE) {
        Word::open(Word::HOLE.into(), &address.to_word().to_string(), false)
    } else {
        format!("{name}{suffix}").into()
    };
    builder.profile.writes.push(folder.clone());
    builder.git().creates = Some(folder);
}

const NEW_REPOSITORY: Facts = &[
    Like(WRITER),
    Opt("--template=", PROGRAM),
    Opt("--separate-git-dir=", WRITES),
    Opt("-b= --ref-format=", TEXT),
];

const CLONE: Facts = &[
    Like(NEW_REPOSITORY),
    Like(DOWNLOADS),
    Opt("-u=", PROGRAM),
    Opt("-c= --config=", LASTING_SETTING),
    Opt("--recursive", SUBMODULES),
    Opt("--bare --mirror", &[Set(Redirected)]),
    Opt("--reference= --reference-if-able=", READS),
    Opt("--branch= --origin= -j= --jobs= --bundle-uri= --revision=", TEXT),
    Nth(0, &[Like(REMOTE), Missing(1, CREATES_NAMESAKE)]),
    Nth(1, CREATES),
];

const INIT: Facts = &[
    Like(NEW_REPOSITORY),
    Opt("--initial-branch= --object-format=", TEXT),
    Nth(0, CREATES),
    Missing(0, &[Then(|builder| builder.git().creates = Some(".".into()))]),
];

const REMOTES: Facts = &[
    HELP,
    Sub("get-url", &[]),
    Sub("show", &[Opt("-n", LOOKS), Unless(Looks, &[Each(0, REMOTE)])]),
    Sub(
        "add",
        &[
            GitWrite,
            Opt("-f --fetch", CHANGES),
            Opt("-t= --track= -m= --master=", TEXT),
            // Every later push to such a remote mirrors.
            Opt("--mirror", &[Is(MirroringPush)]),
            Nth(1, &[Like(ADDRESS), If(Changes, &[Remote])]),
        ],
    ),
    Sub("update", &[GitWrite, Each(0, REMOTE), Missing(0, ALL)]),
    Sub("prune", &[Opt("-n --dry-run", LOOKS), UNLESS_LOOKING, Each(0, REMOTE)]),
    Sub("set-head", &[GitWrite, Opt("-a --auto", CHANGES), If(Changes, &[Nth(0, REMOTE)])]),
    Sub("*", &[GitWrite, Each(1, ADDRESS)]),
];

const ONLY_SUBMODULES: Fact = Then(|builder| builder.git().only_submodules = true);

const SUBMODULE: Facts = &[
    HELP,
    Opt("-b= --branch= --name= --reference= --depth= -j= --jobs= --filter=", TEXT),
    Sub("status summary", &[]),
    Sub("foreach", &[OptionsEndAfter(1), Then(super::lines::of_foreach)]),
    Sub("add", &[GitWrite, Nth(0, REMOTE), Nth(1, WRITES)]),
    Sub("update", &[GitWrite, Like(SUBMODULES), ONLY_SUBMODULES]),
    Sub("init sync", &[GitWrite, ONLY_SUBMODULES]),
    Sub("*", &[GitWrite, Each(1, ADDRESS)]),
];

const SUBTREE: Facts = &[
    Like(COMMITS),
    Opt("-P= --prefix= -m= --message= -b= --branch= --onto= --annotate=", TEXT),
    Sub("add pull", &[Nth(1, &[Nth(0, REMOTE)])]),
    Sub("push", &[Nth(0, REMOTE), Each(1, REFSPEC), PUSHES]),
    ANY,
];

pub(crate) const LFS: Facts = &[
    HELP,
    Then(|builder| builder.git().is_lfs = true),
    Opt("-I= --include= -X= --exclude=", TEXT),
    Sub("fetch pull", &[GitWrite, Like(FIRST_IS_REMOTE)]),
    Sub("push pre-push", &[GitWrite, Like(FIRST_IS_REMOTE), PUSHES]),
    Sub("clone", CLONE),
    Sub(
        "lock unlock locks",
        &[
            Opt("-r= --remote=", REMOTE),
            Opt("--local --cached", LOOKS),
            Unless(Looks, &[GitWrite, DefaultRemote]),
        ],
    ),
    Sub("install uninstall update", GIT_WRITE),
    Sub(
        "prune",
        &[Opt("-d --dry-run", LOOKS), Opt("-c --verify-remote", &[DefaultRemote]), UNLESS_LOOKING],
    ),
    // It fetches first, to learn what is not pushed yet.
    Sub(
        "migrate",
        &[
            Opt("--skip-fetch --everything --no-rewrite", LOOKS),
            Unless(Looks, &[GitWrite, DefaultRemote]),
            Sub("info", &[]),
            Sub("*", GIT_WRITE),
        ],
    ),
    // `status` starts by refreshing the index, and fails if it cannot.
    Sub("checkout dedup status", GIT_WRITE),
    ANY,
];

const ASKS_REMOTE: Facts = &[
    Opt("--help --get-url", INERT),
    Opt("--upload-pack= --exec=", PROGRAM),
    Opt("--sort= -o= --server-option=", TEXT),
    Like(FIRST_IS_REMOTE),
];

const ARCHIVE: Facts = &[
    Opt("--remote=", REMOTE),
    Opt("--exec=", PROGRAM),
    Opt("-o= --output=", WRITES),
    Opt("--add-file=", READS),
];

const SEND_EMAIL: Facts = &[
    HELP,
    Network,
    Opt("--sendmail-cmd= --smtp-server= --to-cmd= --cc-cmd= --header-cmd=", PROGRAM),
    Opt("--to= --cc=", TEXT),
    FILES,
];

pub(super) const SUBCOMMANDS: Facts = &[
    Sub("push", &[Like(PUSH), IgnoresFolder]),
    Sub("fetch", &[Like(FETCH), IS_FETCH, IgnoresFolder]),
    Sub("pull", &[Like(PULL), IS_FETCH]),
    Sub("remote", REMOTES),
    Sub("clone", CLONE),
    Sub("init init-db", INIT),
    Sub("ls-remote", ASKS_REMOTE),
    Sub("submodule", SUBMODULE),
    Sub("subtree", SUBTREE),
    Sub("lfs", LFS),
    Sub("send-pack http-push", PUSH),
    Sub("fetch-pack", FETCH),
    Sub("archive", ARCHIVE),
    Sub("request-pull", &[HELP, Nth(1, REMOTE)]),
    Sub("backfill", &[Like(WRITER), DefaultRemote]),
    Sub("send-email imap-send", SEND_EMAIL),
    Sub("svn p4 cvsimport archimport http-fetch", &[Like(WRITER), Network, ANY]),
    Sub("remote-ext remote-fd remote-ftp remote-ftps remote-http remote-https", PROGRAM),
];
