//! Each thing that a sandbox stops, and its sentence in the note.

use std::net::SocketAddr;

use pari_grant::{EnvName, Grant, Grants, HostPattern, PathPattern, Port, escaped};
use pari_rules::{Rule, Spelled};

use pari_project::add_rule_command;

/// Something that a command tried, and the sandbox stopped.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Blocked {
    Host(HostPattern),
    /// A host that one of the user's secrets is known to be for.
    SecretHost(HostPattern, EnvName),
    DeniedHost(HostPattern),
    InstallHost(HostPattern),
    /// A request that is no download, to a host that the command may only download from.
    Upload(HostPattern),
    /// Such a host has answered 401.
    RegistryLogin {
        host: HostPattern,
        with_credential: bool,
    },
    LocalAddress(HostPattern),
    /// The line's server, which a command on the host's network cannot see.
    Unpublished(Port),
    /// The line's server, which was not up when a granted command started.
    Late(Port),
    Lookup,
    /// A connection without the proxy, and its address if the error text names that.
    Direct(Option<SocketAddr>),
    DiskFull,
    /// A write to a repository's folder of this name.
    GitWrite(&'static str),
    /// A change to git's settings in a project that has husky, which makes one at every install.
    Husky,
    Settings(PathPattern),
    Hidden(PathPattern),
    /// An entry of the deny set. The line did not name it, or it would have been refused, so the
    /// note advises no way to open it.
    Credential(PathPattern),
    /// A change to settings of the user's that are in the deny set, such as `~/.npmrc`.
    CredentialWrite(PathPattern),
    /// A change to a file that is shown redacted, which the line did not name.
    Redacted(PathPattern),
    /// One of the user's own files, which the sandbox does not have.
    Missing(PathPattern),
    /// A hidden file that git tracks.
    Unseen(PathPattern),
    /// A redacted file that may be the project's own code, and that git passes over in silence.
    LeftOut(PathPattern),
    /// A hidden or redacted file that git was forced to take, and stopped at.
    Unstored(PathPattern),
    /// A protected or hidden file that git was to update.
    Stale(PathPattern),
    Move(PathPattern),
    RuledWrite(PathPattern),
    Write(PathPattern),
    /// Only what exists can be made writable.
    Create(PathPattern),
    /// A folder that many programs share, on the way to a program's own folder.
    SharedFolder(PathPattern),
}

impl Blocked {
    pub(super) fn sentence(&self, pari: &str) -> String {
        let need = |grant: Grant| {
            format!("`pari need {} -- COMMAND` asks for it", Spelled(&Grants::from([grant])))
        };
        let ways = |grant: Grant, rule: Rule| {
            format!("{}, or the user can run: {}", need(grant), add_rule_command(pari, &rule))
        };
        let shown = |path: &PathPattern| path.to_string().escape_debug().to_string();
        let typed = |path: &PathPattern| escaped(&pari_bash::quote(path.as_path().as_str()));
        match self {
            Self::Host(host) => {
                let named = if host.is_loopback() { host.clone() } else { host.with_port(None) };
                format!(
                    "blocked a connection to {host}; {}",
                    ways(Grant::Net(named.clone()), Rule::AllowNet(named))
                )
            }
            Self::SecretHost(host, name) => format!(
                "blocked a connection to {host}; to allow it and have {name} sent there, the user can run: {}",
                add_rule_command(pari, &Rule::AllowSecret(name.clone(), host.with_port(None)))
            ),
            Self::DeniedHost(host) => {
                format!("blocked a connection to {host}, which a `deny net` rule forbids")
            }
            Self::InstallHost(host) => format!(
                "blocked a connection to {host}, which a `package-network` rule forbids; what is cached can be installed offline"
            ),
            Self::Upload(host) => format!(
                "blocked an upload to {host}, from which commands may only download; {}",
                need(Grant::Net(host.clone()))
            ),
            Self::RegistryLogin { host, with_credential: true } => {
                format!("{host} refused the login that the user's own settings have for it")
            }
            Self::RegistryLogin { host, with_credential: false } => format!(
                "{host} wants a login, and the user's own settings have none for that URL; `pari doctor` lists the registries and their logins"
            ),
            Self::LocalAddress(host) => format!(
                "blocked a connection to {host}, which leads to a local address; {}",
                need(Grant::Network)
            ),
            Self::Unpublished(port) => format!(
                "a command with `network` has the host's localhost, and missed the sandbox's server on port {port}; give it `net HOST` instead, or the user can run: {}",
                add_rule_command(pari, &Rule::AllowPublish(*port))
            ),
            Self::Late(port) => format!(
                "a granted command missed the server on port {port}, which came up after it; wait for the server first"
            ),
            Self::Lookup => format!(
                "blocked a name lookup by a program that does not use the proxy; {}",
                need(Grant::Network)
            ),
            Self::DiskFull => format!(
                "the disk is full; remove files from /tmp, or the user can empty pari's folders: {pari} clean"
            ),
            Self::Direct(address) => format!(
                "blocked a connection{} by a program that does not use the proxy; {}",
                address.map(|address| format!(" to {address}")).unwrap_or_default(),
                need(Grant::Network)
            ),
            Self::GitWrite(folder) => format!(
                "blocked a write to {folder}; {}, as does a git write on the line itself",
                need(Grant::GitWrite)
            ),
            Self::Husky => format!(
                "blocked a write to .git; to set up husky's hooks, run `npx husky` by itself, or with nobody to ask the user can run `{pari} run --yes 'npx husky'`; for anything else {}",
                need(Grant::GitWrite)
            ),
            Self::Settings(path) => format!(
                "blocked a change to {}, which holds settings; name it in a redirect, `cp` or `sed -i`, and the user is asked",
                shown(path)
            ),
            Self::Redacted(path) => format!(
                "blocked a change to {}, which may hold secrets; name it in a redirect, `cp`, `rm` or `sed -i` without a backup, and the user is asked",
                shown(path)
            ),
            Self::Credential(path) => format!(
                "a program tried to read {}, which is hidden: it is in the sandbox's deny set",
                shown(path)
            ),
            Self::CredentialWrite(path) => format!(
                "blocked a change to {}, which is in the sandbox's deny set; put the setting in the project's own file, or the user can change it outside pari",
                shown(path)
            ),
            Self::Hidden(path) => format!(
                "{} is hidden, because it may hold secrets; {}",
                shown(path),
                ways(Grant::Read(path.clone()), Rule::AllowRead(path.clone()))
            ),
            Self::Missing(path) => format!(
                "{} is outside the project, and not in the sandbox; {}",
                shown(path),
                ways(Grant::Read(path.clone()), Rule::AllowRead(path.clone()))
            ),
            Self::Unseen(path) => format!(
                "git tracks {} but cannot read it, as it is hidden; name the other files, or the user can commit or restore it, or run: git update-index --skip-worktree {}",
                shown(path),
                typed(path)
            ),
            Self::LeftOut(path) => format!(
                "git leaves out {}, which may hold secrets; the user can ignore it, or if they are made up, run: git add {}",
                shown(path),
                typed(path)
            ),
            Self::Unstored(path) => format!(
                "git cannot store {}, which may hold secrets; leave it out with {}, or if they are made up, the user can run: git add -f {}",
                shown(path),
                escaped(&pari_bash::quote(&format!(":!{}", path.as_path()))),
                typed(path)
            ),
            Self::Stale(path) => format!(
                "git could not update {}, which is hidden or protected, and a commit would undo that update; the user can run: git checkout -- {}",
                shown(path),
                typed(path)
            ),
            Self::Move(path) => format!(
                "blocked a move of {}, which is or holds a hidden or protected path; move the other files in it, or the user can move it",
                shown(path)
            ),
            Self::RuledWrite(path) => format!(
                "blocked a write to {}, which a `read-only` or `deny` rule forbids; /tmp is writable",
                shown(path)
            ),
            Self::Create(path) => format!(
                "blocked the making of {}, outside the project; use /tmp, or the user can make it and run: {}",
                shown(path),
                add_rule_command(pari, &Rule::AllowWrite(path.clone()))
            ),
            Self::SharedFolder(path) => format!(
                "blocked a write to {}, which many programs share; use /tmp, or the user can make the program's own folder in it, and allow a write to that",
                shown(path)
            ),
            Self::Write(path) => format!(
                "blocked a write in {}, outside the project; use /tmp, or {}",
                shown(path),
                ways(Grant::Write(path.clone()), Rule::AllowWrite(path.clone()))
            ),
        }
    }
}
