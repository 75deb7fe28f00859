//! The deny set: where credentials are kept, and where those places really are.

use std::fs;
use std::path::{Path, PathBuf};

use pari_git::{Variables, variable};
use rustix::fs::{AtFlags, Mode, OFlags, open, statat};

use crate::follow::is_virtual;
use crate::{Paths, is_within};

/// A folder below the home, the variable that can move it, and the credentials in it.
type PathGroup = (&'static str, Option<&'static str>, &'static [&'static str]);

#[rustfmt::skip]
const SHELVES: &[PathGroup] = &[
    ("", None, &[
        ".ssh", ".gnupg", ".password-store", ".pki", ".Xauthority",
        ".aws", ".azure", ".boto", ".kube", ".oci", ".s3cfg", ".vault-token", ".databrickscfg",
        ".netrc", ".git-credentials", ".git-credential-cache", ".npmrc", ".pypirc",
        ".pgpass", ".my.cnf", ".mylogin.cnf", ".authinfo",
        ".mozilla", ".thunderbird", ".librewolf", ".claude.json", ".claude.json.backup",
        ".bash_history", ".zsh_history", ".zhistory", ".sh_history", ".history", ".histfile",
        ".python_history", ".node_repl_history", ".psql_history", ".mysql_history",
        ".rediscli_history", ".sqlite_history",
    ]),
    (".config", Some("XDG_CONFIG_HOME"), &[
        "gcloud", "gh", "hub", "glab-cli", "git/credentials", "github-copilot", "cursor/auth.json",
        "op", "sops/age", "rclone", "doctl", "hcloud", "configstore", "containers/auth.json",
        "helm/registry", "pypoetry/auth.toml", "composer/auth.json", "pnpm/auth.ini",
        "google-chrome", "google-chrome-beta", "chromium", "BraveSoftware", "microsoft-edge",
        "vivaldi", "opera", "mozilla",
    ]),
    (".local/share", Some("XDG_DATA_HOME"), &[
        "keyrings", "kwalletd", "python_keyring", "fish/fish_history", "atuin", "uv/credentials",
        "opencode/auth.json", "opencode/mcp-auth.json", "com.vercel.cli",
    ]),
    (".local/state", Some("XDG_STATE_HOME"), &["bash/history", "zsh/history"]),
    (".cache", Some("XDG_CACHE_HOME"), &["huggingface/token", "huggingface/stored_tokens"]),
    (".cargo", Some("CARGO_HOME"), &["credentials.toml", "credentials"]),
    (".docker", Some("DOCKER_CONFIG"), &["config.json"]),
    (".claude", Some("CLAUDE_CONFIG_DIR"), &[".credentials.json", ".claude.json", "backups"]),
    (".codex", Some("CODEX_HOME"), &["auth.json", ".credentials.json"]),
    (".gemini", None, &["oauth_creds.json", "mcp-oauth-tokens.json", ".env"]),
    (".copilot", None, &["config.json"]),
    (".fly", None, &["config.yml"]),
    (".kaggle", None, &["kaggle.json"]),
    (".gem", None, &["credentials"]),
    (".m2", None, &["settings-security.xml"]),
    (".terraform.d", None, &["credentials.tfrc.json"]),
    (".pulumi", None, &["credentials.json"]),
    ("snap", None, &["firefox", "chromium", "brave", "thunderbird"]),
    (".var/app", None, &["org.mozilla.firefox", "com.google.Chrome", "org.chromium.Chromium", "com.brave.Browser"]),
    ("Library", None, &[
        "Application Support/Google/Chrome", "Application Support/Firefox", "Safari", "Cookies",
        "Keychains",
    ]),
];

/// Variables that name a credential's place, or a list of such places.
const POINTERS: &[&str] = &[
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AZURE_CONFIG_DIR",
    "CLOUDSDK_CONFIG",
    "GH_CONFIG_DIR",
    "GNUPGHOME",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "HISTFILE",
    "KUBECONFIG",
    "NETRC",
    "PASSWORD_STORE_DIR",
    "PGPASSFILE",
    "XAUTHORITY",
];

/// The files that a program opens when it wants the credential in a folder.
const KEYS: &[&str] = &[
    "application_default_credentials.json",
    "config",
    "credentials",
    "credentials.db",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
    "msal_token_cache.json",
];

/// One place of the deny set.
#[derive(Debug)]
pub(crate) struct Denied {
    /// The entry as a rule would name it.
    pub(crate) name: PathBuf,
    /// Where it, or something that it links to, really is.
    pub(crate) real: PathBuf,
    pub(crate) exists: bool,
    /// Those of [`KEYS`] that it holds.
    pub(crate) keys: Vec<PathBuf>,
}

/// Those of `variables` that [`resolve`] reads.
pub(crate) fn movers(variables: &Variables) -> Variables {
    let names =
        SHELVES.iter().filter_map(|(_, moved_by, _)| *moved_by).chain(POINTERS.iter().copied());
    names.filter_map(|name| Some((name.into(), variable(variables, name)?.into()))).collect()
}

pub(crate) fn resolve(paths: &Paths, variables: &Variables) -> Vec<Denied> {
    let home = paths.roots.home.as_std_path();
    let mut set = Set { paths, denied: Vec::with_capacity(128) };
    for (folder, moved_by, names) in SHELVES {
        let moved = moved_by.and_then(|name| variable(variables, name)).map(PathBuf::from);
        let usual = home.join(folder);
        for folder in
            moved.filter(|moved| moved.is_absolute() && *moved != usual).into_iter().chain([usual])
        {
            set.add_shelf(&folder, names);
        }
    }
    let pointed = POINTERS
        .iter()
        .filter_map(|name| variable(variables, name))
        .flat_map(std::env::split_paths);
    for name in pointed.filter(|path| path.is_absolute()) {
        set.add(&name, paths.follow(&name).real);
    }
    set.denied
}

struct Set<'a> {
    paths: &'a Paths,
    denied: Vec<Denied>,
}

impl Set<'_> {
    fn add_shelf(&mut self, folder: &Path, names: &[&str]) {
        let real_folder = self.paths.follow(folder).real;
        let shelf =
            open(&real_folder, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
        for name in names {
            // Most entries are not there, and one call is enough to learn that.
            let is_there = |shelf| {
                name.contains('/') || statat(shelf, *name, AtFlags::SYMLINK_NOFOLLOW).is_ok()
            };
            if shelf.as_ref().is_ok_and(is_there) {
                self.add(
                    &folder.join(name),
                    self.paths.follow_from(&real_folder, name.as_ref()).real,
                );
            } else {
                let (name, real) = (joined(folder, name), joined(&real_folder, name));
                self.denied.push(Denied { name, real, exists: false, keys: Vec::new() });
            }
        }
    }

    fn add(&mut self, name: &Path, real: PathBuf) {
        if !self.push(name, real.clone()) {
            return;
        }
        let folder = self.denied.len() - 1;
        for entry in fs::read_dir(&real).into_iter().flatten().flatten() {
            if KEYS.iter().any(|key| entry.file_name() == *key) {
                self.denied[folder].keys.push(entry.path());
            }
            // Dotfile managers link the files of a folder one by one.
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                let target = self.paths.follow_from(&real, entry.file_name().as_ref()).real;
                // The project cannot be hidden from itself.
                if target.exists() && !self.paths.roots.project.as_std_path().starts_with(&target) {
                    self.push(name, target);
                }
            }
        }
    }

    /// A history that is linked to `/dev/null` holds nothing, and the home cannot be hidden whole.
    fn push(&mut self, name: &Path, real: PathBuf) -> bool {
        let hideable = !is_virtual(&real)
            && !is_within(self.paths.roots.home.as_ref(), &real)
            && !self.paths.is_private(&real);
        if hideable {
            self.denied.push(Denied {
                name: name.to_owned(),
                exists: real.exists(),
                real,
                keys: Vec::new(),
            });
        }
        hideable
    }
}

/// [`Path::join`], in one allocation.
fn joined(folder: &Path, name: &str) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + name.len() + 1);
    path.extend([folder, name.as_ref()]);
    path
}
