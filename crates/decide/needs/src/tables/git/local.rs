//! git's subcommands for the work tree, the index and history.

use pari_options::Value;

use super::lines;
use crate::builder::Mark::*;
use crate::builder::ProfileBuilder;
use crate::fact::Fact::*;
use crate::fact::*;
use crate::profile::{GitPurpose, RemovalScope, Signing, WorkTreeUse};

const COMPARES: Fact = WorkTree(WorkTreeUse::Compares);
const CHECKS_OUT: Fact = WorkTree(WorkTreeUse::ChecksOut);

/// Writes `.git` whatever its arguments: even a dry run takes the index's lock.
pub(super) const WRITER: Facts = &[HELP, GitWrite];
const PATH_WRITER: Facts = &[Like(WRITER), Opt("--pathspec-from-file=", READS), FILES];
pub(super) const UNLESS_LOOKING: Fact = Unless(Looks, GIT_WRITE);
const UNLESS_DRY: Facts = &[HELP, Opt("-n --dry-run", LOOKS), UNLESS_LOOKING];

pub(super) const COMMITS: Facts = &[
    Like(WRITER),
    Opt("-S? --gpg-sign", &[Signs(Signing::Always)]),
    Opt("--no-gpg-sign", &[Signs(Signing::Never)]),
    Signs(Signing::IfConfigured),
];

pub(super) const MESSAGE: Facts = &[Opt("-m= --message=", TEXT), Opt("-F= --file=", READS)];

/// Any other strategy is a program, `git-merge-NAME`.
pub(super) const STRATEGY: Facts = &[Where(
    |name| {
        !matches!(name.shape(), "ort" | "recursive" | "resolve" | "octopus" | "ours" | "subtree")
    },
    PROGRAM,
)];

pub(super) const MERGES: Facts = &[
    Like(COMMITS),
    CHECKS_OUT,
    IgnoresFolder,
    Opt("--strategy=", STRATEGY),
    Opt("-X= --strategy-option= --cleanup=", TEXT),
];

const HISTORY: Facts = &[
    Opt("-n= -S= -G= -L= -I= --grep= --author= --committer= --since= --until=", TEXT),
    Opt("--output=", WRITES),
    // To show a merge this way, git makes it again in a temporary folder inside `.git`.
    Opt("--remerge-diff", GIT_WRITE),
    Opt("--diff-merges=", &[Where(|how| matches!(how.shape(), "r" | "remerge"), GIT_WRITE)]),
    FILES,
];

const COMMIT: Facts = &[
    Like(MESSAGE),
    Like(COMMITS),
    Opt("-t= --template= --pathspec-from-file=", READS),
    Opt("-C= -c= -u? --reuse-message= --reedit-message= --fixup= --squash=", TEXT),
    Opt("--author= --date= --trailer= --cleanup=", TEXT),
    FILES,
    Missing(0, &[IgnoresFolder]),
];

const SWITCH: Facts =
    &[Like(WRITER), CHECKS_OUT, Opt("-b= -B= -c= -C= --orphan= --conflict=", TEXT)];

const REBASE: Facts = &[
    Like(MERGES),
    Opt("-x= --exec=", &[Parse(lines::of_rebase)]),
    Opt("--continue --skip", &[Then(|builder| builder.git().resumes_rebase = true)]),
    Opt("-s=", STRATEGY),
    Opt("--onto= -C= -r? --whitespace= --empty=", TEXT),
    Opt("--show-current-patch", INERT),
];

const SWEEPS: Facts = &[GitWrite, For(&GitPurpose::Sweep)];
const STASHES: Facts = &[GitWrite, For(&GitPurpose::Stash)];

const STASH: Facts = &[
    HELP,
    Opt("-m= --message=", TEXT),
    Sub("list show", &[]),
    Sub("push save", STASHES),
    Sub("pop apply drop clear branch create store export import", GIT_WRITE),
    Else(STASHES),
];

const APPLY: Facts = &[
    HELP,
    Opt("--cached --index -3 --3way -N --intent-to-add", CHANGES),
    Opt("--check --stat --numstat --summary", LOOKS),
    Opt("--apply", GIVEN),
    Opt("-p= -C= --exclude= --include= --directory= --whitespace=", TEXT),
    If(Changes, &[UNLESS_LOOKING, If(Given, GIT_WRITE)]),
    FILES,
];

const GREP: Facts = &[
    Opt("-e=", GIVEN),
    Opt("-f=", &[Set(Given), Reads]),
    Opt("-O? --open-files-in-pager", PROGRAM),
    Opt("-A= -B= -C= -m= --max-depth= --max-count= --threads= --context=", TEXT),
    If(Given, &[Nth(0, READS)]),
    Each(1, READS),
];

const BISECT: Facts = &[
    HELP,
    CHECKS_OUT,
    Sub("log terms view visualize help", &[]),
    Sub("run", &[OptionsEndAfter(0), GitWrite, Then(lines::of_bisect)]),
    Sub("*", GIT_WRITE),
];

/// The usual ones, which are looked for first.
pub(super) const SUBCOMMANDS: Facts = &[
    Sub("status ls-files describe", &[FILES, COMPARES]),
    Sub("rev-parse blame merge-base ls-tree cat-file", &[FILES]),
    Sub("diff", &[Like(HISTORY), COMPARES]),
    Sub("log show rev-list shortlog", HISTORY),
    Sub("add stage", &[Like(PATH_WRITER), For(&GitPurpose::Sweep)]),
    Sub("rm", PATH_WRITER),
    Sub("reset", &[Like(PATH_WRITER), WorkTree(WorkTreeUse::Resets)]),
    Sub("commit", COMMIT),
    Sub("checkout", &[Like(SWITCH), Missing(0, &[IgnoresFolder])]),
    Sub("switch", &[Like(SWITCH), IgnoresFolder]),
    Sub("restore", &[Like(PATH_WRITER), Opt("-s= --source= --conflict=", TEXT)]),
    Sub("mv", PATH_WRITER),
    Sub("stash", STASH),
    Sub("grep", GREP),
    Sub("rebase", REBASE),
    Sub("merge", &[Like(MERGES), Like(MESSAGE), Opt("-s=", STRATEGY), Opt("--into-name=", TEXT)]),
    Sub("cherry-pick revert", &[Like(MERGES), Opt("-m= --mainline=", TEXT)]),
    Sub("apply", APPLY),
    Sub("clean", CLEAN),
];

/// Files that hold secrets are ignored, so only `-x` and `-X` reach them.
const CLEAN: Facts = &[
    Opt("-n --dry-run", LOOKS),
    Opt("-x -X", CHANGES),
    Opt("-e= --exclude=", &[Parse(spare)]),
    FILES,
    Unless(
        Looks,
        &[If(
            Changes,
            &[Takes(RemovalScope::Ignored), Each(0, &[Removes]), Missing(0, &[Then(remove_here)])],
        )],
    ),
];

fn spare<'a>(builder: &mut ProfileBuilder<'a>, pattern: Value<'a>) {
    builder.removal().spared.push(pattern.to_word());
}

fn remove_here(builder: &mut ProfileBuilder<'_>) {
    builder.removal().paths.push(".".into());
}

pub(super) const RARE: Facts = &[
    Sub("am", &[Like(COMMITS), CHECKS_OUT, Opt("--show-current-patch", INERT), FILES]),
    Sub("commit-tree", &[Like(COMMITS), Like(MESSAGE), Opt("-p=", TEXT)]),
    Sub("bisect", BISECT),
    Sub("history", &[Like(COMMITS), CHECKS_OUT, Opt("--update-refs= --empty=", TEXT), ANY]),
    Sub("diff-files diff-index", &[Like(HISTORY), COMPARES]),
    Sub("whatchanged diff-tree diff-pairs range-diff", HISTORY),
    Sub("format-patch", &[Opt("-o= --output-directory=", WRITES), Like(HISTORY)]),
    Sub("hash-object", &[HELP, Opt("-w", GIT_WRITE), Opt("-t= --path=", TEXT), FILES]),
    Sub("update-index", &[HELP, Like(SWEEPS)]),
    Sub("checkout-index", &[HELP, Opt("-u --index", GIT_WRITE)]),
    Sub("fsck fsck-objects", &[HELP, Opt("--lost-found", GIT_WRITE)]),
    Sub("prune prune-packed", UNLESS_DRY),
    Sub(
        "merge-tree",
        &[
            HELP,
            Opt("--trivial-merge", LOOKS),
            Opt("-X= --merge-base=", TEXT),
            Missing(2, &[UNLESS_LOOKING]),
        ],
    ),
    Sub("pack-objects", &[HELP, Opt("--stdout", LOOKS), UNLESS_LOOKING]),
    Sub("index-pack", &[HELP, Opt("--stdin", GIT_WRITE), FILES]),
    Sub(
        "bundle",
        &[HELP, Sub("create", &[Nth(0, WRITES)]), Sub("unbundle", GIT_WRITE), ANY, FILES],
    ),
    Sub("sparse-checkout", &[HELP, Sub("list check-rules", &[]), Sub("*", GIT_WRITE)]),
    Sub("rerere", &[HELP, Sub("status diff remaining", &[]), Sub("*", GIT_WRITE), Else(GIT_WRITE)]),
    Sub(
        "commit-graph multi-pack-index refs",
        &[HELP, Opt("--object-dir=", READS), Sub("verify list exists", &[]), Sub("*", GIT_WRITE)],
    ),
    Sub("maintenance", &[HELP, Sub("*", GIT_WRITE)]),
    Sub("difftool", &[Opt("-x= --extcmd= -t= --tool=", PROGRAM), FILES]),
    Sub("mergetool", &[Like(WRITER), Opt("-t= --tool=", PROGRAM), Opt("--tool-help", INERT)]),
    Sub("filter-branch filter-repo merge-index for-each-repo", &[Like(WRITER), Like(PROGRAM)]),
    Sub(
        "gc repack pack-refs read-tree write-tree update-ref update-server-info mktag \
         mktree unpack-objects fast-import replay quiltimport receive-pack merge-octopus \
         merge-one-file merge-ours merge-recursive merge-recursive-ours merge-recursive-theirs \
         merge-resolve merge-subtree citool gui",
        WRITER,
    ),
    Sub(
        "annotate bugreport check-attr check-ignore check-mailmap check-ref-format cherry column \
         count-objects credential credential-cache credential-store cvsexportcommit cvsserver \
         daemon diagnose fast-export fmt-merge-msg for-each-ref get-tar-commit-id help hook \
         http-backend instaweb interpret-trailers last-modified mailinfo mailsplit merge-file \
         name-rev pack-redundant patch-id pickaxe repo shell show-branch show-index show-ref \
         stripspace unpack-file upload-archive upload-pack var verify-commit verify-pack \
         verify-tag version format-rev url-parse",
        &[FILES],
    ),
];
