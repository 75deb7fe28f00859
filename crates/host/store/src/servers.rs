//! The servers of a project's `.mcp.json`, and which of them the user has accepted.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::Error;
use crate::folder::{Folder, Owner};
use crate::status::Trust;
use crate::store::Store;

/// Where a project lists its servers.
pub const SERVERS: &str = ".mcp.json";

/// One server, as its file has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Server {
    /// The program of a local server.
    pub command: Option<String>,
    /// Its arguments.
    pub args: Vec<String>,
    /// The variables to set for it.
    pub env: BTreeMap<String, String>,
    /// The folder to start it in.
    pub cwd: Option<String>,
    /// The address of a remote server.
    pub url: Option<String>,
}

impl Server {
    /// What is saved when it is accepted.
    pub(crate) fn digest(&self) -> String {
        format!("{:x}", Sha256::digest(serde_json::to_vec(self).unwrap_or_default()))
    }
}

/// All that decides what runs, for a person to review, with secrets masked. It is the project's
/// text: escape it.
impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelt = |word: &String| {
            let is_plain = !word.is_empty() && !word.contains([' ', '"']);
            if is_plain { word.clone() } else { format!("{word:?}") }
        };
        let folder = self.cwd.iter().map(|folder| format!("(in {folder:?})"));
        let variables = self.env.iter().map(|(name, value)| masked(name, &format!("={value:?}")));
        let command = self.command.iter().map(|program| {
            let arguments = self.args.iter().map(|word| format!(" {}", spelt(word)));
            masked(&spelt(program), &arguments.collect::<String>())
        });
        let url = self.url.iter().map(|url| masked("", &spelt(url)));
        f.write_str(
            &folder.chain(variables).chain(command).chain(url).collect::<Vec<_>>().join(" "),
        )
    }
}

/// A project could dress code up as a secret, so a mask may hide neither `name` nor more than a word.
fn masked(name: &str, rest: &str) -> String {
    let marks =
        |text: &str| text.matches(|c: char| c.is_whitespace() || "`(;|&<>".contains(c)).count();
    let whole = format!("{name}{rest}");
    let masked = pari_secrets::mask(&whole).into_owned();
    if masked.starts_with(name) && marks(&masked) == marks(&whole) { masked } else { whole }
}

/// A server, and whether it may be started.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offered {
    /// Its name in the file.
    pub name: String,
    /// Its entry.
    pub server: Server,
    /// Whether the project is trusted, and the user has accepted this very entry.
    pub is_accepted: bool,
}

impl Store {
    /// The project's servers, by name. `Some(true)` accepts them all, and `Some(false)` none.
    pub fn servers(&self, trust_flag: Option<bool>) -> Result<Vec<Offered>, Error> {
        #[derive(Deserialize)]
        struct File {
            #[serde(default, rename = "mcpServers")]
            servers: BTreeMap<String, Server>,
        }
        let Some(folder) = Folder::open(&self.locations.project, Owner::Project)? else {
            return Ok(Vec::new());
        };
        let text = folder.read(SERVERS)?;
        let text = text.trim_start_matches('\u{feff}');
        if text.trim().is_empty() {
            return Ok(Vec::new());
        }
        let file: File = serde_json::from_str(text).map_err(|error| {
            let (line, column, whole) = (error.line(), error.column(), error.to_string());
            let cause = whole.rsplit_once(" at line ").map_or(&*whole, |(cause, _)| cause);
            Error::Text { path: folder.join(SERVERS), line, column, cause: cause.to_owned() }
        })?;
        let record = self.record_in_force()?;
        let offered = file.servers.into_iter().map(|(name, server)| {
            let is_saved = record.servers.get(&name) == Some(&server.digest());
            let is_accepted = trust_flag.unwrap_or(is_saved && record.trust == Trust::Trusted);
            Offered { name, server, is_accepted }
        });
        Ok(offered.collect())
    }
}
