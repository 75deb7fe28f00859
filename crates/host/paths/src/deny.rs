//! The deny set: where credentials are kept, and where those places really are.

use std::fs;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_clients::HomePath;
use pari_git::{Variables, variable};
use pari_os::is_within;

use crate::follow::is_virtual;
use crate::paths::Paths;

/// A folder below the home, the variable that can move it, and the credentials in it. Agents'
/// logins are not listed here: they come from `pari_clients`.
type PathGroup = (&'static str, Option<&'static str>, &'static [&'static str]);

#[rustfmt::skip]
const GROUPS: &[PathGroup] = &[
    ("", None, &[
        ".ssh", ".gnupg", ".password-store", ".pki", ".Xauthority",
        ".aws", ".azure", ".boto", ".kube", ".oci", ".s3cfg", ".vault-token", ".databrickscfg",
        ".netrc", ".git-credentials", ".git-credential-cache", ".npmrc", ".pypirc",
        ".pgpass", ".my.cnf", ".mylogin.cnf", ".authinfo",
        ".mozilla", ".thunderbird", ".librewolf",
        ".bash_history", ".zsh_history", ".zhistory", ".sh_history", ".history", ".histfile",
        ".python_history", ".node_repl_history", ".psql_history", ".mysql_history",
        ".rediscli_history", ".sqlite_history",
    ]),
    (".config", Some("XDG_CONFIG_HOME"), &[
        "gcloud", "gh", "hub", "glab-cli", "git/credentials",
        "op", "sops/age", "rclone", "doctl", "hcloud", "configstore", "containers/auth.json",
        "helm/registry", "pypoetry/auth.toml", "composer/auth.json", "pnpm/auth.ini",
        "google-chrome", "google-chrome-beta", "chromium", "BraveSoftware", "microsoft-edge",
        "vivaldi", "opera", "mozilla",
    ]),
    (".local/share", Some("XDG_DATA_HOME"), &[
        "keyrings", "kwalletd", "python_keyring", "fish/fish_history", "atuin", "uv/credentials",
        "com.vercel.cli",
    ]),
    (".local/state", Some("XDG_STATE_HOME"), &["bash/history", "zsh/history"]),
    (".cache", Some("XDG_CACHE_HOME"), &["huggingface/token", "huggingface/stored_tokens"]),
    (".cargo", Some("CARGO_HOME"), &["credentials.toml", "credentials"]),
    (".docker", Some("DOCKER_CONFIG"), &["config.json"]),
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

/// One place of the deny set.
#[derive(Debug)]
pub(crate) struct Denied {
    /// The entry as a rule would name it.
    pub(crate) name: PathBuf,
    /// Where it, or something that it links to, really is.
    pub(crate) real: PathBuf,
    pub(crate) exists: bool,
}

/// Those of `variables` that say where a credential or an agent's settings are.
pub(crate) fn location_variables(variables: &Variables) -> Variables {
    let agents = pari_clients::logins().chain(pari_clients::hook_settings());
    let names = (GROUPS.iter().filter_map(|(_, moved_by, _)| *moved_by))
        .chain(agents.filter_map(|path| path.base.variable))
        .chain(POINTERS.iter().copied());
    names.filter_map(|name| Some((name.into(), variable(variables, name)?.into()))).collect()
}

/// An agent's file at its usual place, and where a variable has moved it.
pub(crate) fn places(path: &HomePath, home: &Utf8Path, variables: &Variables) -> Vec<PathBuf> {
    let lookup = |name: &str| variable(variables, name).map(str::to_owned);
    path.places(home.as_str(), &lookup).into_iter().map(PathBuf::from).collect()
}

/// Finds every place of the deny set.
pub(crate) fn resolve(paths: &Paths) -> Vec<Denied> {
    let (roots, variables) = (&paths.roots, &paths.location_variables);
    let mut set = DenySet { paths, denied: Vec::with_capacity(160) };
    for (folder, moved_by, names) in GROUPS {
        let usual = roots.home.as_std_path().join(folder);
        let moved = moved_by.and_then(|name| variable(variables, name)).map(Path::new);
        if let Some(moved) = moved.filter(|moved| moved.is_absolute() && *moved != usual) {
            set.add_group(moved, names);
        }
        set.add_group(&usual, names);
    }
    let logins = pari_clients::logins().flat_map(|login| places(login, &roots.home, variables));
    let pointed = POINTERS.iter().filter_map(|name| variable(variables, name));
    for name in logins.chain(pointed.flat_map(std::env::split_paths)) {
        if name.is_absolute() {
            set.add(&name, set.real(&name));
        }
    }
    set.denied
}

struct DenySet<'a> {
    paths: &'a Paths,
    denied: Vec<Denied>,
}

impl DenySet<'_> {
    fn real(&self, path: &Path) -> PathBuf {
        if self.paths.home_lacks(path) { path.into() } else { self.paths.follow(path).real }
    }

    fn add_group(&mut self, folder: &Path, names: &[&str]) {
        let real_folder = self.real(folder);
        let is_there = !self.paths.home_lacks(&real_folder) && real_folder.is_dir();
        for name in names {
            let real = joined(&real_folder, name);
            // Most entries are not there, and one call at most is enough to learn that.
            let may_exist = is_there
                && !self.paths.home_lacks(&real)
                && (name.contains('/') || real.symlink_metadata().is_ok());
            if may_exist {
                self.add(
                    &folder.join(name),
                    self.paths.follow_from(&real_folder, name.as_ref()).real,
                );
            } else {
                self.denied.push(Denied { name: joined(folder, name), real, exists: false });
            }
        }
    }

    fn add(&mut self, name: &Path, real: PathBuf) {
        if !self.push(name, real.clone()) || self.denied.last().is_some_and(|it| !it.exists) {
            return;
        }
        for entry in fs::read_dir(&real).into_iter().flatten().flatten() {
            // Dotfile managers symlink the files of a folder one by one.
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                let target = self.paths.follow_from(&real, entry.file_name().as_ref()).real;
                // The project cannot be hidden from itself.
                if target.exists() && !self.paths.roots.project.as_std_path().starts_with(&target) {
                    self.push(name, target);
                }
            }
        }
    }

    /// Adds one place, and says whether it could. A history that is a symlink to `/dev/null` holds
    /// nothing, and the home cannot be hidden whole.
    fn push(&mut self, name: &Path, real: PathBuf) -> bool {
        let can_hide = !is_virtual(&real)
            && !is_within(self.paths.roots.home.as_ref(), &real)
            && !self.paths.is_private(&real);
        if can_hide {
            let exists = !self.paths.home_lacks(&real) && real.exists();
            self.denied.push(Denied { name: name.to_owned(), real, exists });
        }
        can_hide
    }
}

/// [`Path::join`], in one allocation.
fn joined(folder: &Path, name: &str) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + name.len() + 1);
    path.extend([folder, name.as_ref()]);
    path
}
