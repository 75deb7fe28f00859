//! What is known of one command before it runs.

use std::fmt;
use std::ops::Range;

use pari_bash::Word;
use pari_grant::{Grants, HostPattern};

/// What a command's words say about it.
///
/// A hole is read as the ordinary value that it nearly always is, so a command with holes has to
/// be profiled again, with its real words, before it is given anything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// Whether `needs` is all that it needs. Not so for what runs project code, such as
    /// `npm test` or `bundle install`: that also depends on the line's environment.
    pub known: bool,
    /// Whether it is a package install, or a hook manager that fetches hooks. It then needs the
    /// package network alone, which adds downloads from GitHub to the registries.
    pub install: bool,
    /// Whether a hole hides its subcommand or an address, so that it may need more than it seems.
    pub undecided: bool,
    /// From the first subcommand word to the last: `push`, `pr view`, `run build`. Options that
    /// stand between them are in the range too.
    pub subcommand: Range<usize>,
    /// The indices of the words that are neither an option nor its value, subcommand included.
    pub operands: Vec<usize>,
    /// What it cannot work without. A path may start with `~`, or be relative to its folder.
    pub needs: Grants,
    /// Every host that it will reach, if the words tell. A host has no port if that is a hole, or
    /// if the protocol has none.
    pub hosts: Option<Vec<HostPattern>>,
    /// Whether it heeds the proxy variables, so that a grant of `hosts` alone serves it.
    pub uses_proxy: bool,
    /// Why a rule that only names its subcommand does not cover it.
    pub unusual: Option<Unusual>,
    /// Paths that it is known to change.
    pub writes: Vec<Word>,
    /// What it is known to remove.
    pub removal: Option<Removal>,
    /// Words that may be paths that it opens, `writes` included.
    pub mentions: Vec<Word>,
    /// Its own credentials, which a rule that names the program opens. Those that are not in
    /// `needs` too are optional.
    pub owns: Grants,
    /// How it uses git, for git and for what writes through git.
    pub git: Option<GitCall>,
    /// Which program it is, among those that pari runs in a way of their own.
    pub tool: Tool,
    /// For a runner such as `npx`, the indices at which the command that it runs may start.
    pub command_starts: Vec<usize>,
    /// A line that it hands to a shell, as `npx -c` does.
    pub shell_line: Option<Word>,
    /// The variable that can name another daemon for it, such as `DOCKER_HOST`.
    pub address_variable: Option<&'static str>,
}

/// What a command removes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Removal {
    /// The paths that it names.
    pub paths: Vec<Word>,
    /// What goes of a folder among them.
    pub scope: RemovalScope,
    /// Patterns, as in `.gitignore`, for what it leaves.
    pub spared: Vec<Word>,
}

/// What a removal takes of a folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RemovalScope {
    /// None of its files.
    #[default]
    Nothing,
    /// All that is in it.
    Everything,
    /// The files that git ignores, less those in other repositories.
    Ignored,
}

/// The programs that pari runs in a way of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    /// `git` or `git-lfs`.
    Git,
    /// GitHub's `gh`.
    Gh,
    /// Maven or Gradle, or a project's wrapper for one.
    JavaBuild,
    /// `corepack` itself.
    Corepack,
    /// `pnpm`, which may be Corepack's shim.
    Pnpm,
    /// `yarn`, which may be Corepack's shim.
    Yarn,
    /// Any other.
    #[default]
    Other,
}

/// What makes a command more than an ordinary use of its subcommand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unusual {
    /// A push that may overwrite history.
    ForcedPush,
    /// A push that removes refs.
    DeletingPush,
    /// A push that makes the remote a copy of this repository.
    MirroringPush,
    /// A `gh api` call that is not a plain read.
    ApiWrite,
    /// An option, setting or address that names a program to run.
    NamesProgram,
    /// A [`GitLine`], which shares git's grants unless a gate takes its place.
    NamesLine,
    /// An option that pari does not know stands before the subcommand, and may hide the real one.
    HidesSubcommand,
}

/// Reads after "it": "it is a forced push".
impl fmt::Display for Unusual {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ForcedPush => "is a forced push",
            Self::DeletingPush => "is a deleting push",
            Self::MirroringPush => "is a mirroring push",
            Self::ApiWrite => "writes through the API",
            Self::NamesProgram => "can name a program to run",
            Self::NamesLine => "names a command for git to run",
            Self::HidesSubcommand => "has an unknown option before its subcommand",
        })
    }
}

/// Where git works, and what it does there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GitCall {
    /// Each `-C`, in order; one is relative to the one before. The profile's relative paths are
    /// relative to the last.
    pub folders: Vec<Word>,
    /// `--git-dir`.
    pub git_dir: Option<Word>,
    /// `--work-tree`.
    pub work_tree: Option<Word>,
    /// The subcommand, if git has none of that name: an alias, or a `git-NAME` program.
    pub alias: Option<String>,
    /// The remotes that it reaches.
    pub remotes: Vec<RemoteName>,
    /// Whether it pushes to them, so that their push URLs count.
    pub pushes: bool,
    /// The folder that it makes a repository in, for `init` and `clone`.
    pub creates: Option<Word>,
    /// Whether it signs.
    pub signs: Signing,
    /// What it is for, where that is more than writing history.
    pub purpose: Option<GitPurpose>,
    /// What it does with the work tree's files.
    pub work_tree_use: WorkTreeUse,
    /// Whether it does the same from any folder of the work tree, unless an option names a file.
    pub ignores_folder: bool,
    /// Whether it is a command of LFS.
    pub is_lfs: bool,
    /// Whether it is a fetch or a pull. Unlike a clone, these do not start without a login.
    pub fetches: bool,
    /// The aliases that `-c alias.NAME=TEXT` defines, in order. The names are in lower case.
    pub inline_aliases: Vec<(String, Word)>,
    /// The commands that it is told to run, in the order of its words.
    pub lines: Vec<GitLine>,
    /// Whether it has nothing to do in a repository without submodules.
    pub only_submodules: bool,
    /// Whether it goes on with a rebase, whose remaining steps may run commands.
    pub resumes_rebase: bool,
}

/// A command that git is told to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitLine {
    /// The subcommand that runs it.
    pub owner: LineOwner,
    /// The indices of git's words that spell it.
    pub words: Range<usize>,
    /// Where it starts in the first of those, as it does after `--exec=`.
    pub offset: usize,
    /// The command as shell text. `None` if its words have a hole.
    pub text: Option<String>,
}

/// The subcommands of git that run a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineOwner {
    /// `rebase --exec`, which saves the command among its steps.
    Rebase,
    /// `bisect run`.
    Bisect,
    /// `submodule foreach`.
    Foreach,
}

/// What a git subcommand does with the work tree's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WorkTreeUse {
    /// None of the things below.
    #[default]
    Other,
    /// It only reads, and reports how the work tree differs from the index.
    Compares,
    /// It brings in another commit's files, and stops before it would overwrite an untracked one.
    ChecksOut,
    /// It brings in another commit's files, and may overwrite untracked ones.
    Resets,
}

/// What a git write is for, where that changes how it has to be run or watched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GitPurpose {
    /// It adds untracked files, and can be told to add ignored ones.
    Sweep,
    /// It takes changed files, and perhaps untracked ones, out of the work tree.
    Stash,
    /// It installs or removes hooks.
    Hooks,
    /// It sets these keys in the repository's settings.
    Keys(Vec<String>),
    /// It changes the user's own settings.
    UserSettings,
    /// It makes a linked work tree.
    AddWorkTree,
    /// It removes one.
    RemoveWorkTree,
}

/// A remote, as a command line names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemoteName {
    /// None is named, so git chooses.
    Default,
    /// A remote's name, a URL or a path.
    Named(Word),
    /// Every remote of the repository.
    All,
    /// The remotes of the submodules.
    Submodules,
}

/// Whether a git command signs what it makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Signing {
    /// It makes nothing to sign, or is told not to.
    #[default]
    Never,
    /// If git's settings say so.
    IfConfigured,
    /// An option says so.
    Always,
}
