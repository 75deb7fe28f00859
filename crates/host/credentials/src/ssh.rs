//! How the user runs ssh: the command, its settings files, and the keys that those name.

use std::io::Read;
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Config, Level, Variables, expand_path, read_file, variable};
use pari_grant::wildcard;
use pari_os::{CWD, Symlinks, open_regular};

use crate::real_file::{RedactedFile, real_file};
use crate::signing::{Signing, SigningFormat};

const SYSTEM_FOLDER: &str = "/etc/ssh";
const MAX_FILES: usize = 64;

/// The options that a repository's own `core.sshCommand` may set. None can name a program.
const PLAIN_OPTIONS: &[&str] =
    &["connecttimeout", "identitiesonly", "identityfile", "port", "serveraliveinterval", "user"];

/// The shell text with which the host's git would start ssh.
///
/// It gets the keys, and a git write can change a repository's settings. So there is none if those
/// name anything but `ssh` with a choice of key.
pub fn ssh_command(config: &Config, variables: &Variables) -> Option<String> {
    let entry = config.entries().iter().rfind(|entry| entry.setting.key == "core.sshcommand");
    match (variable(variables, "GIT_SSH_COMMAND"), entry) {
        (Some(command), _) => Some(command.to_owned()),
        (None, Some(entry)) => {
            let command = entry.setting.text();
            if entry.level == Level::Local && !is_plain(&words_of(command, config.home())) {
                return None;
            }
            Some(command.to_owned())
        }
        (None, None) => {
            Some(pari_bash::quote(variable(variables, "GIT_SSH").unwrap_or("ssh")).into())
        }
    }
}

/// Nothing, unless the command is literal words but for the home.
fn words_of(command: &str, home: &Utf8Path) -> Vec<String> {
    let literal = command.replace(" ~/", " '~'/").replace("$HOME/", "'~'/");
    let words = pari_bash::split(&literal).unwrap_or_default();
    words.iter().map(|word| expand_path(word, home).into_string()).collect()
}

fn is_plain(words: &[String]) -> bool {
    let is_plain_pair = |pair: &[String]| match pair {
        [flag, value] if flag == "-F" => matches!(value.as_str(), "/dev/null" | "none"),
        [flag, value] if flag == "-o" => value.split_once('=').is_some_and(|(name, _)| {
            PLAIN_OPTIONS.iter().any(|plain| plain.eq_ignore_ascii_case(name))
        }),
        [flag, _] => matches!(flag.as_str(), "-i" | "-l" | "-p"),
        _ => false,
    };
    words.split_first().is_some_and(|(ssh, rest)| ssh == "ssh" && rest.chunks(2).all(is_plain_pair))
}

/// The home in which ssh looks for its folder: the account's, whatever `$HOME` says.
pub fn ssh_home(home: &Utf8Path) -> Utf8PathBuf {
    let accounts = read_file("/etc/passwd".into()).unwrap_or_default();
    let own = rustix::process::getuid().as_raw();
    let listed = String::from_utf8_lossy(&accounts).lines().find_map(|account| {
        let mut fields = account.split(':');
        if fields.nth(2)?.parse() != Ok(own) {
            return None;
        }
        fields.nth(2).map(Utf8PathBuf::from)
    });
    listed.filter(|listed| listed.is_absolute()).unwrap_or_else(|| home.to_owned())
}

/// What ssh's settings lead to.
#[derive(Default)]
pub struct SshFiles {
    settings: Vec<Utf8PathBuf>,
    identities: Vec<Utf8PathBuf>,
}

impl SshFiles {
    /// The private keys outside `~/.ssh` that the user's ssh or git is set to use, and ssh's own
    /// folder if that is another.
    pub fn stray_keys(config: &Config, variables: &Variables) -> Vec<Utf8PathBuf> {
        let home = config.home();
        let mut found = Self::default();
        let folder = home.join(".ssh");
        let own_folder = found.read_users(home);

        let command = ssh_command(config, variables).filter(|command| command.contains(" -i"));
        let words = command.map(|command| words_of(&command, home)).unwrap_or_default();
        let chosen = words.windows(2).filter(|pair| pair[0] == "-i").map(|pair| (&pair[1]).into());
        let signing = Signing::of(config);
        let signs_with = signing.key.filter(|_| signing.format == SigningFormat::Ssh);
        let mut keys: Vec<_> =
            (found.identities.into_iter().chain(chosen).chain(signs_with.map(Into::into)))
                .filter(|key| key.is_absolute() && !key.starts_with(&folder))
                .map(|key| key.as_str().strip_suffix(".pub").map_or(key.clone(), Into::into))
                .filter_map(|key| key.canonicalize_utf8().ok())
                .filter(|key| is_private_key(key))
                .collect();
        if own_folder != folder {
            keys.extend(own_folder.canonicalize_utf8());
        }
        keys
    }

    /// Copies of the settings files that belong to root. In an ordinary user's user namespace
    /// they appear to be nobody's, and ssh refuses to start.
    pub fn owned_copies(home: &Utf8Path) -> Vec<RedactedFile> {
        let mut found = Self::default();
        let system = Utf8Path::new(SYSTEM_FOLDER);
        if rustix::process::geteuid().is_root() {
            return Vec::new();
        }
        found.read_users(home);
        found.read(&system.join("ssh_config"), system, home);
        // ssh checks the owner of all but this one.
        found.settings.retain(|file| *file != system.join("ssh_config"));
        let is_roots = |file: &&Utf8PathBuf| file.metadata().is_ok_and(|status| status.uid() == 0);
        let files = found.settings.iter().filter(is_roots).filter_map(|file| real_file(file));
        files.map(|(path, content)| RedactedFile { path, content }).collect()
    }

    /// Reads the user's settings, and returns their folder.
    fn read_users(&mut self, home: &Utf8Path) -> Utf8PathBuf {
        let home = ssh_home(home);
        let folder = home.join(".ssh");
        self.read(&folder.join("config"), &folder, &home);
        folder
    }

    fn read(&mut self, file: &Utf8Path, folder: &Utf8Path, home: &Utf8Path) {
        if self.settings.len() >= MAX_FILES {
            return;
        }
        let Ok(text) = read_file(file) else { return };
        self.settings.push(file.to_owned());
        for line in String::from_utf8_lossy(&text).lines() {
            let Some((keyword, rest)) = line.trim().split_once([' ', '\t', '=']) else { continue };
            let rest = rest.trim_start_matches([' ', '\t', '=']);
            let path = |text: &str| expand_path(&text.trim_matches('"').replace("%d", "~"), home);
            if keyword.eq_ignore_ascii_case("IdentityFile") {
                self.identities.push(path(rest));
            } else if keyword.eq_ignore_ascii_case("Include") {
                let patterns = rest.split_whitespace().map(|pattern| folder.join(path(pattern)));
                for file in patterns.flat_map(matching) {
                    self.read(&file, folder, home);
                }
            }
        }
    }
}

/// The files that a path stands for, whose last name may hold `*`.
fn matching(pattern: Utf8PathBuf) -> Vec<Utf8PathBuf> {
    let Some(name) = pattern.file_name().filter(|name| name.contains('*')) else {
        return vec![pattern];
    };
    let entries =
        pattern.parent().into_iter().flat_map(Utf8Path::read_dir_utf8).flatten().flatten();
    entries
        .filter(|entry| wildcard::matches(name, entry.file_name()))
        .map(|entry| entry.into_path())
        .collect()
}

fn is_private_key(file: &Utf8Path) -> bool {
    let mut start = String::new();
    let opened = open_regular(CWD, file, Symlinks::Follow);
    let _ = opened.and_then(|(file, _)| file.take(40).read_to_string(&mut start));
    start.starts_with("-----BEGIN") && start.contains("PRIVATE KEY")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_may_choose_a_key_but_no_program() {
        let is_plain = |command| is_plain(&words_of(command, "/home/ada".into()));
        for command in ["ssh", "ssh -i ~/.ssh/work -o IdentitiesOnly=yes -F /dev/null"] {
            assert!(is_plain(command), "{command}");
        }
        let others =
            ["./ssh", "ssh -F x", "ssh -o ProxyCommand=x", "ssh -i $(x)", "ssh; x", "ssh -i"];
        for command in others {
            assert!(!is_plain(command), "{command}");
        }
    }
}
