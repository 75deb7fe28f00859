//! Each feature by itself, on an empty spec, against the snapshots in `fixtures/spec`.

use std::fs;

use camino::Utf8PathBuf;
use pari_project::{Options, Project, Surroundings};
use tempfile::TempDir;

use super::*;

const SECRET: &str = "made-up-8f3a91c07be2d455";

/// A scratch home with a repository in it, and what a line there is built from.
struct Scratch {
    root: Utf8PathBuf,
    inputs: SpecInputs,
    _folder: TempDir,
}

impl Scratch {
    fn new(rules: &[&str]) -> Self {
        // Not in /tmp, which sandboxes replace. Where pari runs these tests, /var/tmp is read-only.
        let in_home = |_| tempfile::tempdir_in(std::env::home_dir().unwrap());
        let folder = tempfile::tempdir_in("/var/tmp").or_else(in_home).unwrap();
        let root = Utf8PathBuf::try_from(folder.path().canonicalize().unwrap()).unwrap();
        let remote = format!("[remote \"origin\"]\nurl = https://me:{SECRET}@example.com/app\n");
        for (name, text) in [
            (".gitconfig", "[user]\nname = Ada\n[commit]\ngpgSign = true\n"),
            (".ssh/id_ed25519", SECRET),
            ("notes/private.txt", SECRET),
            ("tool/bin/tool", ""),
            ("app/.claude/settings.json", "{}"),
            ("app/.env", &format!("PORT=3000\nAPI_KEY={SECRET}\n")),
            ("app/.git/HEAD", "ref: refs/heads/main\n"),
            ("app/.git/config", &remote),
            ("app/.git/objects/keep", ""),
            ("app/.git/refs/keep", ""),
            ("app/private/key", SECRET),
        ] {
            let path = root.join("home").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }

        let app = root.join("home/app");
        let variables = [
            ("HOME", format!("{root}/home")),
            ("PATH", format!("{root}/home/tool/bin")),
            ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
        ];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        let surroundings = Surroundings {
            variables,
            folder: app.clone(),
            umask: 0o022,
            binary: "/usr/bin/pari".into(),
        };
        let project = Project::find(surroundings, None, None).unwrap();
        project.make_state_dir().unwrap();
        let rules = rules.iter().map(|rule| rule.parse().unwrap()).collect();
        let context =
            Context::load(project.into(), Options { rules, ..Options::default() }).unwrap();
        let notable_paths =
            [".claude", ".env", ".git"].map(|name| app.as_std_path().join(name).into());
        let inputs = SpecInputs::gather(context.into(), "make".to_owned(), notable_paths.into());
        Self { root, inputs, _folder: folder }
    }

    fn context(&self) -> &Context {
        &self.inputs.context
    }

    fn git_config(&self) -> pari_git::Config {
        self.context().git_config(self.context().project.repository.as_ref())
    }

    /// Compares a printed spec with its snapshot. Mounts outside the scratch folder differ between
    /// machines, and are left out.
    fn assert_snapshot(&self, name: &str, printed: &str) {
        let state = &self.context().project.state_dir;
        let printed =
            printed.replace(state.as_str(), "STATE").replace(&format!("{}/home", self.root), "~");
        let is_stable = |line: &&str| {
            !line.contains(" /") || line.contains(['~', '=']) || line.contains("STATE")
        };
        let stable: Vec<_> = printed.lines().filter(is_stable).collect();
        assert!(!printed.contains(SECRET), "{printed}");
        insta::with_settings!({ snapshot_path => "../../../../../fixtures/spec", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, stable.join("\n"));
        });
    }
}

fn with_grants(text: &str) -> SandboxRequest {
    SandboxRequest { grants: pari_rules::parse_grants(text).unwrap(), ..SandboxRequest::default() }
}

#[test]
fn grants_open_what_they_name_and_limits_close_it() {
    let scratch = Scratch::new(&["deny read private"]);
    let base = from_grants(&scratch.inputs, &SandboxRequest::default()).unwrap();
    scratch.assert_snapshot("no-grant", &base.to_string());
    let push = from_grants(&scratch.inputs, &with_grants("network, git-write")).unwrap();
    scratch.assert_snapshot("git-write-and-network", &push.to_string());
}

#[test]
fn a_denied_host_keeps_a_network_grant_behind_the_proxy() {
    let scratch = Scratch::new(&["deny net example.com"]);
    let spec = from_grants(&scratch.inputs, &with_grants("network")).unwrap();
    assert_eq!(spec.network, NetworkMode::Proxy);
}

#[test]
fn git_settings_with_a_credential_are_replaced() {
    let scratch = Scratch::new(&[]);
    let mut spec = SandboxSpec::default();
    redacted::add_redacted_files(&mut spec, scratch.context(), &scratch.git_config());
    scratch.assert_snapshot("redacted-git-settings", &spec.to_string());
}

#[test]
fn git_without_a_write_takes_no_lock_and_signs_nothing() {
    let scratch = Scratch::new(&[]);
    let mut spec = SandboxSpec::default();
    let setup = pari_git_run::GitSetup::default();
    let scan = ProjectScan::default();
    let git = pari_git_run::add_to_spec(
        &mut spec,
        scratch.context(),
        &scan,
        scratch.git_config(),
        &setup,
    );
    git.unwrap().add_to(&mut spec);
    scratch.assert_snapshot("git", &format!("{spec:#}"));
}

#[test]
fn the_private_home_shows_toolchains_and_settings_alone() {
    let scratch = Scratch::new(&[]);
    let context = scratch.context();
    let mut spec =
        SandboxSpec { variables: variables::unsandboxed(context), ..SandboxSpec::default() };
    let folder = context.project.root().into();
    let command =
        Command { program: None, argv: Vec::new(), folder, umask: 0, descriptors: Vec::new() };
    let request = SandboxRequest::default();
    home::add_home(&mut spec, context, "make", &scratch.git_config(), &request, &command).unwrap();
    scratch.assert_snapshot("home", &spec.to_string());
}

#[test]
fn programs_are_pointed_at_the_proxy() {
    let scratch = Scratch::new(&[]);
    let mut spec = SandboxSpec::default();
    spec.set("ALL_PROXY", "socks5://proxy.example.com");
    let address = proxy::ProxyAddress { socket: ([127, 0, 0, 1], 3128).into(), password: None };
    proxy::add_proxy(&mut spec, &address, &[], CommandKind::ProjectCode, false);
    scratch.assert_snapshot("proxy", &format!("{spec:#}"));
}
