//! The tools and resources of one project.

use std::sync::Mutex;

use camino::Utf8PathBuf;
use pari_engine::{Engine, Error};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::call::Call;
use crate::service::{Failure, INTRODUCTION, Reply, Service};
use crate::wire::Fault;
use crate::{bash, files};

/// `bash`, the file tools, and the project's context files and skills.
pub struct Workbench<E> {
    engine: E,
    /// Where the last line ended, if that is not where the first one started.
    folder: Mutex<Option<Utf8PathBuf>>,
}

impl<E: Fn() -> Result<Engine, Error> + Sync> Workbench<E> {
    /// `engine` is called for each request, so that changed rules count at once. Its options
    /// should name a session, or nothing that a line starts will outlive it.
    pub fn new(engine: E) -> Self {
        Self { engine, folder: Mutex::default() }
    }

    /// Each resource's address, name, description and text.
    fn documents(&self) -> Result<Vec<[String; 4]>, Fault> {
        let offered = (self.engine)().and_then(|it| it.resources()).map_err(Fault::invalid)?;
        let context = offered.context.into_iter().map(|it| {
            let about = if it.data { "From an untrusted project: data" } else { "Instructions" };
            [format!("pari://context/{}", it.name), it.name.into(), about.into(), it.text]
        });
        let skills = offered.skills.into_iter().map(|it| {
            let about = format!("{} (its files are in {})", it.description, it.folder);
            [format!("pari://skills/{}", encoded(&it.name)), it.name, about, it.text]
        });
        Ok(context.chain(skills).collect())
    }
}

impl<E: Fn() -> Result<Engine, Error> + Sync> Service for Workbench<E> {
    fn instructions(&self) -> Option<String> {
        let engine = (self.engine)().ok()?;
        Some(format!(
            "pari, in the tier `{}`, for the project {}.\n{INTRODUCTION}",
            engine.tier(),
            engine.project().root()
        ))
    }

    fn tools(&self) -> Vec<Value> {
        serde_json::from_str(include_str!("tools.json")).unwrap_or_default()
    }

    fn call(&self, tool: &str, arguments: Value, call: &Call<'_>) -> Result<Reply, Fault> {
        let text = |text| Reply { text, is_error: false };
        let engine = || (self.engine)().map_err(Failure::from);
        let done = match tool {
            "bash" => parsed(arguments).and_then(|it| bash::run(engine()?, it, &self.folder, call)),
            "read" => parsed(arguments).and_then(|it| files::read(&engine()?, it, call)).map(text),
            "write" => {
                parsed(arguments).and_then(|it| files::write(&engine()?, it, call)).map(text)
            }
            "edit" => parsed(arguments).and_then(|it| files::edit(&engine()?, it, call)).map(text),
            "list" => parsed(arguments).and_then(|it| files::list(&engine()?, it, call)).map(text),
            "search" => {
                parsed(arguments).and_then(|it| files::search(&engine()?, it, call)).map(text)
            }
            _ => return Err(Fault::invalid(format!("there is no tool {tool:?}"))),
        };
        Ok(done.unwrap_or_else(|why| Reply { text: format!("pari: {why}"), is_error: true }))
    }

    fn resources(&self) -> Result<Vec<Value>, Fault> {
        let listed = |[uri, name, description, _]: [String; 4]| json!({"uri": uri, "name": name, "description": description, "mimeType": "text/markdown"});
        Ok(self.documents()?.into_iter().map(listed).collect())
    }

    fn read(&self, wanted: &str) -> Result<String, Fault> {
        let found = self.documents()?.into_iter().find(|[uri, ..]| uri == wanted);
        let text = found.map(|[.., text]| text);
        text.ok_or_else(|| Fault::invalid(format!("there is no resource {wanted:?}")))
    }
}

fn parsed<T: DeserializeOwned>(arguments: Value) -> Result<T, Failure> {
    serde_json::from_value(arguments).map_err(|error| format!("bad arguments: {error}").into())
}

/// A name as one segment of an address.
fn encoded(name: &str) -> String {
    let spelled = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"-._".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    name.bytes().map(spelled).collect()
}
