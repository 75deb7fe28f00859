//! Flags that mean the same, so that a rule against one stops the others.

use pari_options::is_listed;

/// Programs, their first subcommand word (`*` for any), and groups of equal flags between commas.
const EQUAL: &[(&str, &str, &str)] = &[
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
    ("pip pip3 uv", "*", "--upgrade -U,--editable -e,--requirement -r,--index-url -i"),
    ("docker podman", "rm rmi system image container volume network", "--force -f,--all -a"),
    ("docker podman", "run create", "--volume -v,--publish -p,--env -e,--user -u,--network --net"),
    ("docker podman", "compose", "--volumes -v"),
    ("docker-compose", "*", "--volumes -v"),
    ("kubectl helm", "*", "--namespace -n,--all-namespaces -A"),
    ("kubectl", "apply create delete replace", "--filename -f"),
    ("terraform tofu", "*", "-auto-approve --auto-approve,-destroy --destroy"),
    ("apt apt-get", "*", "--yes -y --assume-yes"),
];

/// A program, its subcommand, equal flags, and the mark that says the same of one operand.
const MARKS: &[(&str, &str, &str, &str)] =
    &[("git", "push", "--force -f", "+"), ("git", "push", "--delete -d", ":")];

/// What an operand can start with in place of `flag`, as `+main` does for a forced push.
pub fn operand_marks(
    program: &str,
    subcommand: &[&str],
    flag: &str,
) -> impl Iterator<Item = &'static str> {
    let command = (program, subcommand.first().copied().unwrap_or_default());
    MARKS
        .iter()
        .filter(move |(program, first, flags, _)| {
            (*program, *first) == command && is_listed(flag, flags)
        })
        .map(|(.., mark)| *mark)
}

/// Every known spelling of `flag` for this program and subcommand, itself included; or none.
pub fn spellings(
    program: &str,
    subcommand: &[&str],
    flag: &str,
) -> impl Iterator<Item = &'static str> {
    let first = subcommand.first().copied().unwrap_or_default();
    EQUAL
        .iter()
        .filter(move |(programs, subcommands, _)| {
            is_listed(program, programs) && (*subcommands == "*" || is_listed(first, subcommands))
        })
        .flat_map(|(.., groups)| groups.split(','))
        .filter(move |group| is_listed(flag, group))
        .flat_map(|group| group.split(' '))
}
