//! Words that mean the same, so that a rule against one stops the others.

use std::ops::Range;

use pari_install::is_versioned;
use pari_options::is_listed;

/// Programs, their first subcommand word (`*` for any), and what holds there.
type Table = &'static [(&'static str, &'static str, &'static str)];

/// Groups of equal flags, between commas.
const FLAGS: Table = &[
    ("git", "push", "--delete -d,--set-upstream -u,--dry-run -n,--all --branches,--push-option -o"),
    ("git", "commit", "--no-verify -n,--all -a,--message -m,--file -F,--gpg-sign -S,--signoff -s"),
    ("git", "add stage", "--all -A,--update -u,--patch -p,--dry-run -n"),
    ("git", "branch", "--delete -d,--move -m,--copy -c,--all -a,--remotes -r"),
    ("git", "tag", "--delete -d,--annotate -a,--sign -s,--message -m"),
    ("git", "rebase", "--interactive -i,--exec -x"),
    ("git", "fetch pull", "--prune -p,--tags -t"),
    ("git", "pull", "--rebase -r"),
    ("git", "restore", "--staged -S,--worktree -W,--source -s"),
    ("git", "switch", "--create -c,--force-create -C,--force -f --discard-changes"),
    ("git", "stash", "--include-untracked -u,--all -a"),
    (
        "git",
        "push add stage branch tag checkout clean fetch pull rm mv worktree submodule",
        "--force -f",
    ),
    ("gh", "api", "--method -X,--field -F,--raw-field -f,--header -H"),
    ("gh", "pr", "--delete-branch -d,--squash -s,--rebase -r,--merge -m,--approve -a"),
    ("gh", "*", "--repo -R,--yes -y"),
    ("rm cp", "*", "--recursive -r -R"),
    ("rm cp mv ln", "*", "--force -f"),
    ("chmod chown chgrp", "*", "--recursive -R"),
    ("ln", "*", "--symbolic -s"),
    ("sed", "*", "--in-place -i"),
    ("kill pkill killall", "*", "-9 -KILL -SIGKILL"),
    ("curl", "*", "--request -X,--data -d,--form -F,--upload-file -T,--insecure -k,--output -o"),
    ("curl", "*", "--user -u,--header -H,--location -L,--proxy -x,--config -K,--remote-name -O"),
    ("wget", "*", "--output-document -O,--recursive -r"),
    ("rsync", "*", "--recursive -r,--archive -a,--rsh -e,--delete --del"),
    ("npm pnpm bun", "*", "--global -g,--force -f"),
    ("pip uv", "*", "--upgrade -U,--editable -e,--requirement -r,--index-url -i"),
    ("docker podman", "rm rmi system image container volume network", "--force -f,--all -a"),
    ("docker podman", "run create", "--volume -v,--publish -p,--env -e,--user -u,--network --net"),
    ("docker podman", "compose", "--volumes -v"),
    ("docker-compose", "*", "--volumes -v"),
    ("kubectl helm", "*", "--namespace -n,--all-namespaces -A"),
    ("kubectl", "apply create delete replace", "--filename -f"),
    ("terraform tofu", "*", "-auto-approve --auto-approve,-destroy --destroy"),
    ("apt apt-get", "*", "--yes -y --assume-yes"),
];

/// A flag, and the flags that it is short for.
const SHORTHANDS: Table = &[("git", "branch", "-D -d -f,-M -m -f,-C -c -f")];

/// What an operand can start with, and the flags that this stands for, as in `+main`.
const MARKS: Table = &[("git", "push", "+ --force -f,: --delete -d")];

/// Equal subcommands. `npm ci` is not among them, as it is what some want in place of `install`.
const SUBCOMMANDS: &[(&str, &str)] = &[
    ("git", "add stage"),
    (
        "npm",
        "install i add in ins inst insta instal isnt isnta isntal isntall,run run-script rum urn,\
         ci clean-install ic install-clean,uninstall remove rm r un unlink,update up upgrade,\
         exec x,test t tst,init create,login adduser",
    ),
    ("pnpm", "install i,remove rm uninstall un,update up upgrade,run run-script,test t"),
    ("bun", "install i,add a,remove rm"),
    ("cargo", "build b,check c,run r,test t,remove rm"),
    ("composer", "install i,update u upgrade,require r,run run-script"),
];

/// Programs and subcommands whose operands are a list, in which no item changes what another means.
const LISTS: &[(&str, &str)] = &[
    ("git", "push fetch pull add stage rm checkout restore reset clean"),
    ("make gmake ninja just task rake gradle gradlew mvn mvnw", "*"),
    ("rm rmdir unlink shred truncate touch mkdir tee chmod chown chgrp cat head tail less", "*"),
    ("kill killall curl wget", "*"),
    ("docker podman", "rm rmi stop kill restart"),
    ("npm pnpm yarn pip cargo poetry uv", "uninstall remove rm"),
    ("apt apt-get dnf yum brew gem", "install remove purge uninstall"),
];

/// Programs whose `-name` is one option, not four.
const NEVER_BUNDLE: &str = "ffmpeg find gcc go java openssl terraform tofu";

/// How one program, under one subcommand, lets a thing be said.
#[derive(Clone, Copy, Debug)]
pub struct Dialect<'a> {
    program: &'a str,
    subcommand: &'a str,
}

impl<'a> Dialect<'a> {
    /// For a program's name without its folder, and its first subcommand word or none.
    pub fn new(program: &'a str, subcommand: &'a str) -> Self {
        Self { program: family(program), subcommand }
    }

    /// Every known flag that gives `flag`: its spellings, and what is short for it and more.
    pub fn flags(self, flag: &str) -> impl Iterator<Item = &'static str> {
        let equal = self.groups(FLAGS).filter(move |group| is_listed(flag, group));
        let spellings = equal.flat_map(|group| group.split(' '));
        spellings.flat_map(move |flag| self.standing_for(SHORTHANDS, flag).chain([flag]))
    }

    /// The flags that `flag` is short for, if it is.
    pub fn parts(self, flag: &str) -> Option<impl Iterator<Item = &'static str>> {
        let mut groups = self.groups(SHORTHANDS).map(|group| group.split(' '));
        groups.find_map(|mut flags| (flags.next() == Some(flag)).then_some(flags))
    }

    /// What an operand can start with in place of `flag`.
    pub fn marks(self, flag: &str) -> impl Iterator<Item = &'static str> {
        self.standing_for(MARKS, flag)
    }

    /// Every name of the subcommand, if it has several.
    pub fn subcommands(self) -> impl Iterator<Item = &'static str> {
        let rows = SUBCOMMANDS.iter().filter(move |(program, _)| *program == self.program);
        rows.flat_map(|(_, groups)| groups.split(','))
            .filter(move |group| is_listed(self.subcommand, group))
            .flat_map(|group| group.split(' '))
    }

    /// Whether the operands after the subcommand are a list, as the targets of `make` are.
    pub fn takes_list(self) -> bool {
        LISTS.iter().any(|(programs, subcommands)| self.is(programs, subcommands))
    }

    /// Whether `-abc` is three options.
    pub fn bundles(self) -> bool {
        !is_listed(self.program, NEVER_BUNDLE)
    }

    /// Where an operand names its object: `src` in `./src/`, and for a push `main` in `HEAD:main`.
    pub fn named_by(self, operand: &str) -> Range<usize> {
        if !self.is("git", "push") {
            return plain_path(operand);
        }
        let target = operand.split_once(':').map_or(operand, |(_, target)| target);
        let branch = target.trim_start_matches('+').trim_start_matches("refs/heads/");
        operand.len() - branch.len()..operand.len()
    }

    fn is(self, programs: &str, subcommands: &str) -> bool {
        is_listed(self.program, programs)
            && (subcommands == "*" || is_listed(self.subcommand, subcommands))
    }

    fn groups(self, table: Table) -> impl Iterator<Item = &'static str> {
        let rows = table.iter().filter(move |(programs, first, _)| self.is(programs, first));
        rows.flat_map(|(.., groups)| groups.split(','))
    }

    /// The first word of each group that has `flag` among its others.
    fn standing_for(self, table: Table, flag: &str) -> impl Iterator<Item = &'static str> {
        let groups = self.groups(table).filter_map(|group| group.split_once(' '));
        groups.filter(move |(_, flags)| is_listed(flag, flags)).map(|(first, _)| first)
    }
}

/// Where a path is left without a `./` before it or a `/` after it.
pub fn plain_path(path: &str) -> Range<usize> {
    let end = path.trim_end_matches('/').len().max(path.len().min(1));
    end - path[..end].trim_start_matches("./").len()..end
}

/// A program's name without the version that Python's programs carry: `pip` for `pip3.12`.
pub fn family(program: &str) -> &str {
    ["pip", "python"].into_iter().find(|stem| is_versioned(program, stem)).unwrap_or(program)
}

/// Whether `named` takes in `program`: `pip` and `pip3` any pip, but `python2` only itself.
pub fn is_same_program(named: &str, program: &str) -> bool {
    let stem = family(program);
    match named.strip_prefix(stem).filter(|_| family(named) == stem) {
        Some("") => true,
        Some("3") => !program[stem.len()..].starts_with('2'),
        _ => named == program,
    }
}
