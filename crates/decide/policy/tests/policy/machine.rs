//! A made-up machine, and short ways to judge a line on it.

use std::cell::Cell;

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{Approval, Place, Tier, normalize};
use pari_parts::{Line, Start};
use pari_policy::RemoteName;
use pari_policy::{Decision, Facts, PartDecision, Policy, Remote, Repository, RunPlan};

const HOME: &str = "/home/me";
const PROJECT: &str = "/code/app";

const LINKS: [(&str, &str); 4] = [
    ("/code/app/keys", "/home/me/.ssh"),
    ("/code/app/shortcut", "/code/app/secrets"),
    ("/code/app/sibling", "/code/other"),
    ("/home/me/.aws", "/mnt/c/aws"),
];

const CREDENTIALS: [&str; 6] = [
    "/home/me/.ssh",
    "/mnt/c/aws",
    "/home/me/.npmrc",
    "/home/me/.gnupg",
    "/home/me/.kube",
    "/home/me/.pgpass",
];

/// Work trees, and their git folders.
const REPOSITORIES: [(&str, &str); 4] = [
    (PROJECT, "/code/app/.git"),
    ("/tmp/linked", "/code/app/.git"),
    ("/tmp/clone", "/tmp/clone/.git"),
    ("/code/other", "/code/other/.git"),
];

#[derive(Default)]
pub struct Machine {
    pub lookups: Cell<usize>,
}

impl Facts for Machine {
    fn home(&self) -> &Utf8Path {
        HOME.into()
    }

    fn project(&self) -> &Utf8Path {
        PROJECT.into()
    }

    fn locate(&self, path: &Utf8Path) -> (Utf8PathBuf, Place) {
        self.lookups.set(self.lookups.get() + 1);
        let path = normalize(path);
        let linked = |(link, to): &(&str, &str)| {
            Some(normalize(&Utf8Path::new(to).join(path.strip_prefix(link).ok()?)))
        };
        let real = LINKS.iter().find_map(linked).unwrap_or(path);
        let place = match real.strip_prefix(PROJECT) {
            Ok(inside) if pari_clients::protected().any(|it| inside.starts_with(it)) => {
                Place::Settings
            }
            Ok(inside) if inside.iter().any(|name| name == ".git") => Place::Git,
            Ok(_) => Place::Project,
            _ if real.starts_with("/tmp") => Place::Scratch,
            _ if real.starts_with("/home/me/.pari/trust") => Place::State,
            _ => (CREDENTIALS.iter().find(|entry| real.starts_with(entry)))
                .map_or(Place::Outside, |entry| Place::Credential(entry.into())),
        };
        (real, place)
    }

    fn is_trusted(&self, program: &str, _: &Utf8Path) -> bool {
        !program.contains('/') || program.starts_with("/usr/")
    }

    fn is_redacted(&self, path: &Utf8Path) -> bool {
        path.ends_with("prod.env")
    }

    fn repository(&self, folder: &Utf8Path) -> Option<Repository> {
        let (folder, _) = self.locate(folder);
        let (work_tree, git) = REPOSITORIES.into_iter().find(|it| folder.starts_with(it.0))?;
        let is_projects = git.starts_with(PROJECT);
        Some(Repository { git: git.into(), work_tree: work_tree.into(), is_projects })
    }

    fn git_alias(&self, _: &Utf8Path, name: &str) -> Option<String> {
        let aliases = [
            ("ci", "commit -v"),
            ("st", "status"),
            ("pf", "push --force"),
            ("shove", "pf"),
            ("sync", "!git pull && git push"),
            ("loop", "loop"),
            ("nuke", "!git reset --hard"),
            ("save", "!git add -A && git commit"),
            ("again", "!echo saving; git save"),
            ("ship", "!git commit && ./deploy.sh"),
            ("wip", "!f() { git commit -m \"$1\"; }; f"),
            ("elsewhere", "!git -C ../other commit"),
            ("endless", "!git endless; git endless"),
        ];
        aliases.iter().find(|alias| alias.0 == name).map(|alias| alias.1.to_owned())
    }

    fn git_remotes(&self, folder: &Utf8Path, remote: &RemoteName, _: bool) -> Vec<Remote> {
        let name = if let RemoteName::Named(name) = remote { name.literal() } else { None };
        vec![match name.unwrap_or("origin") {
            "origin" if folder.starts_with("/tmp/clone") => Remote::Local(PROJECT.into()),
            "origin" => Remote::Web("git.example.com:443".parse().unwrap()),
            "lab" => Remote::Forge("lab.example.com:443".parse().unwrap()),
            "keyed" => Remote::Ssh("git.example.com:22".parse().unwrap()),
            name if name == "hub" || name.contains("github.com") => Remote::Github,
            url if url.contains("://") => Remote::Web("example.com:443".parse().unwrap()),
            path => Remote::Local(path.into()),
        }]
    }
}

pub fn policy_under(rules: &str, tier: Tier, approval: Approval) -> Policy {
    let rules = pari_rules::parse(rules, "rules".into()).unwrap();
    Policy::new(rules, tier, approval, HOME.into(), PROJECT.into())
}

pub fn policy(rules: &str) -> Policy {
    policy_under(rules, Tier::Guarded, Approval::OnAsk)
}

/// A file that is reached through no link, and is no secret of another kind.
pub fn file(real: &str, place: pari_grant::Place) -> pari_policy::File {
    let (real, names) = (real.into(), Vec::new());
    pari_policy::File { real, names, place, is_readable: true, is_virtual: false, secret: None }
}

pub fn parse(line: &str) -> Line {
    Line::parse(line, Start { home: HOME.into(), folder: PROJECT.into() }).unwrap()
}

pub fn decide(rules: &str, line: &str) -> Decision {
    policy(rules).decide(&parse(line), &Machine::default())
}

/// A part's plan, which is empty if it is refused.
pub fn plan(part: &PartDecision) -> RunPlan {
    part.plan().cloned().unwrap_or_default()
}

/// `rules`, and what "this repo" would add to them.
pub fn with_saved(rules: &str, decision: &Decision) -> Option<String> {
    Some(decision.rules_to_save()?.iter().fold(rules.to_owned(), |all, it| format!("{all}\n{it}")))
}
