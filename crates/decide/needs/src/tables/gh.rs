//! GitHub's command line.

use pari_bash::Word;
use pari_options::Value;

use super::git::WORKS_IN;
use super::git::remote::{CREATES, CREATES_NAMESAKE};
use crate::builder::Mark::*;
use crate::builder::ProfileBuilder;
use crate::fact::Fact::{self, *};
use crate::fact::*;
use crate::profile::Unusual::{ApiWrite, ForcedPush};

pub(super) fn table(name: &str) -> Option<Facts> {
    (name == "gh").then_some(GH)
}

const CALLS: Facts = &[Network, Github, UsesProxy];
/// Each subcommand of this group calls GitHub. With none, the group prints its help.
const EACH_CALLS: Fact = Sub("*", CALLS);
/// It fetches from the repository's remote, or changes its branches.
const USES_GIT: Facts = &[GitWrite, DefaultRemote];

const GH: Facts = &[
    GreedyOptions,
    Opt("--help", INERT),
    Opt("-R= --repo= --hostname= --json= -q= --jq= --template= --body= --title= --search=", TEXT),
    Opt("--body-file= --notes-file= --env-file=", READS),
    Sub("pr", PR),
    Sub("api", API),
    Sub(
        "issue",
        &[HELP, Sub("develop", DEVELOP), Sub("create new comment edit", POSTS), EACH_CALLS],
    ),
    Sub("run", &[HELP, Sub("download", DOWNLOAD), EACH_CALLS]),
    Sub("repo", REPO),
    Sub("release", RELEASE),
    Sub("auth", AUTH),
    Sub("co", CHECKOUT),
    Sub("gist", &[HELP, Sub("clone", CLONE), Sub("create new", UPLOAD), EACH_CALLS]),
    Sub("workflow", &[HELP, Opt("-F= --field=", &[Parse(field_file)]), EACH_CALLS]),
    Sub("ssh-key gpg-key attestation at", &[HELP, Sub("*", UPLOAD)]),
    Sub("secret variable", &[HELP, Opt("-f=", READS), Opt("-b=", TEXT), EACH_CALLS]),
    Sub("extension extensions ext", &[HELP, Sub("list ls create", &[]), EACH_CALLS]),
    Sub("search label cache org project ruleset rs codespace cs agent-task", &[HELP, EACH_CALLS]),
    Sub("alias config", &[ANY]),
    Sub("help version completion actions environment exit-codes formatting reference", &[]),
    // `status`, `browse`, and extensions, which are there to call GitHub.
    Sub("*", &[HELP, Like(CALLS)]),
];

const POSTS: Facts = &[Like(CALLS), Opt("-F=", READS), Opt("-b= -t= -B= -H= -l= -A=", TEXT)];
const UPLOAD: Facts = &[Like(CALLS), Opt("-d= --desc= -f= --filename= -t=", TEXT), FILES];
const DOWNLOAD: Facts =
    &[Like(CALLS), Opt("-D= --dir= -O= --output=", WRITES), Opt("-n= -p=", TEXT)];
const CHECKOUT: Facts = &[HELP, Like(CALLS), Like(USES_GIT)];
const DEVELOP: Facts = &[Like(CALLS), Opt("-c --checkout", USES_GIT), Opt("-b= -n=", TEXT)];

const PR: Facts = &[
    HELP,
    Sub("checkout co", CHECKOUT),
    Sub(
        "merge close",
        &[Like(POSTS), Opt("-d --delete-branch", USES_GIT), Opt("-c= --comment=", TEXT)],
    ),
    Sub("create new comment edit review", POSTS),
    EACH_CALLS,
];

/// What follows `--` goes to `git clone`, whose options can name programs.
const GIT_FLAGS: Fact =
    Each(1, &[Where(|word| word.shape().starts_with('-') && !is_plain_clone_flag(word), PROGRAM)]);

fn is_plain_clone_flag(flag: Value<'_>) -> bool {
    let name = flag.split_once('=').map_or(flag.shape(), |(name, _)| name);
    matches!(
        name,
        "--depth" | "--filter" | "--branch" | "-b" | "--single-branch" | "--quiet" | "-q"
    )
}

const CLONE: Facts = &[
    Like(CALLS),
    Opt("-u= --upstream-remote-name=", TEXT),
    Nth(1, &[Where(|word| !word.shape().starts_with('-'), &[Set(Given), Like(CREATES)])]),
    Unless(Given, &[Nth(0, CREATES_NAMESAKE)]),
    GIT_FLAGS,
];

const REPO: Facts = &[
    HELP,
    Sub("clone", CLONE),
    Sub(
        "create new",
        &[
            Like(CALLS),
            Opt("-c --clone", CHANGES),
            Opt("-s= --source=", &[Like(WORKS_IN), GitWrite]),
            Opt("-d= --description= -h= --homepage= -g= -l= -p= -r= --remote= -t=", TEXT),
            If(Changes, &[Nth(0, CREATES_NAMESAKE)]),
        ],
    ),
    Sub(
        "fork",
        &[
            Like(CALLS),
            Opt("--clone", CHANGES),
            Opt("--remote", GIT_WRITE),
            Opt("--org= --fork-name= --remote-name=", TEXT),
            If(Changes, &[Nth(0, CREATES_NAMESAKE)]),
            GIT_FLAGS,
        ],
    ),
    Sub(
        "sync",
        &[
            Like(CALLS),
            Opt("--force", &[Is(ForcedPush)]),
            Opt("-b= --branch= -s= --source=", TEXT),
            Missing(0, USES_GIT),
        ],
    ),
    Sub("set-default", &[Like(CALLS), Opt("-v --view", LOOKS), Unless(Looks, GIT_WRITE)]),
    Sub("rename", &[Like(CALLS), GitWrite]),
    Sub("edit", &[Like(CALLS), Opt("-h= -d=", TEXT)]),
    Sub("deploy-key autolink gitignore license", &[Sub("*", UPLOAD)]),
    EACH_CALLS,
];

const RELEASE: Facts = &[
    HELP,
    Sub("download", DOWNLOAD),
    Sub("create new upload edit", &[Like(POSTS), Opt("-n= --notes=", TEXT), Each(1, READS)]),
    EACH_CALLS,
];

/// No subcommand owns gh's stored login, so none can print the real token: `token` gets nothing,
/// and `status` sees only the placeholder that the proxy replaces.
const AUTH: Facts =
    &[Opt("-h=", TEXT), Sub("status", CALLS), Sub("login refresh", &[Network, UsesProxy]), ANY];

const API: Facts = &[
    HELP,
    Like(CALLS),
    Opt("-X= --method=", &[Parse(method)]),
    Opt("-f= --raw-field=", &[Set(Body), Parse(query)]),
    Opt("-F= --field=", &[Set(Body), Parse(query), Parse(field_file)]),
    Opt("--input=", &[Set(Body), Set(Changes), Reads]),
    Opt("-H= --header=", &[Where(may_override_method, &[Is(ApiWrite)])]),
    Opt("-t= -p= --preview= --cache=", TEXT),
    Nth(0, &[Where(|path| matches!(path.shape(), "graphql" | "/graphql"), &[Set(Graphql)])]),
    Then(verdict),
];

fn method<'a>(builder: &mut ProfileBuilder<'a>, method: Value<'a>) {
    let is = |name| method.shape().eq_ignore_ascii_case(name);
    let facts: Facts = if is("GET") || is("HEAD") {
        &[Set(Looks)]
    } else if is("POST") {
        &[Set(Redirected)]
    } else {
        &[Is(ApiWrite)]
    };
    builder.apply(facts, None);
}

/// Fields turn a call into a POST, unless its method is named. GraphQL reads by POST.
fn verdict(builder: &mut ProfileBuilder<'_>) {
    let writes = if builder.has(Graphql) {
        builder.has(Changes)
    } else {
        builder.has(Redirected) || builder.has(Body) && !builder.has(Looks)
    };
    if writes {
        builder.unusual(ApiWrite);
    }
}

fn may_override_method(header: Value<'_>) -> bool {
    let name = header.split_once(':').map_or(header.shape(), |(name, _)| name);
    name.contains(Word::HOLE) || name.to_ascii_lowercase().contains("method")
}

/// Notes a GraphQL document that is not plainly a read. A mutation cannot be written without its
/// keyword, so the word counts wherever it stands.
fn query<'a>(builder: &mut ProfileBuilder<'a>, field: Value<'a>) {
    let may_mutate = match field.split_once('=') {
        Some(("query", document)) => document.literal().is_none_or(|text| {
            let mut names = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            // gh fills in a file for `@FILE`, and the branch's name for its placeholder.
            let is_filled_in =
                text.starts_with('@') || text.contains("{branch}") || text.contains(":branch");
            is_filled_in || names.any(|name| name == "mutation")
        }),
        Some((key, _)) => key.contains(Word::HOLE),
        None => true,
    };
    if may_mutate {
        builder.apply(CHANGES, None);
    }
}

fn field_file<'a>(builder: &mut ProfileBuilder<'a>, field: Value<'a>) {
    builder.apply(READS, field.split_once('=').and_then(|(_, value)| value.strip_prefix("@")));
}
