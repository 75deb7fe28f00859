//! From an accepted entry of `.mcp.json` to the line that starts it.

use std::ffi::OsStr;

use pari_bash::quote;
use pari_grant::{EnvName, Grant};
use pari_init::message::Variables;
use pari_project::{Error, Refusal, add_rule_command, variables};
use pari_rules::Rule;
use pari_store::{SERVERS, Server};

use crate::engine::Engine;

impl Engine {
    /// The line that starts a trusted project's server from the project's root. It is to be
    /// judged and run like any other.
    pub fn server_line(&self, name: &str) -> Result<String, Error> {
        let refusal = |why: &str| {
            let pari = self.context.project.pari();
            let message = format!("server {name:?} is not started, because {why}: {pari} trust on");
            let refusal = Refusal {
                message,
                answer: None,
                rules: Vec::new(),
                needs_answer: false,
                has_pending: false,
                pari,
            };
            Err(Error::Refused(Box::new(refusal)))
        };
        if !self.is_trusted() {
            return refusal("this project is not trusted; the user can trust it");
        }
        let fault = |why| Error::Server(name.to_owned(), why);
        let offered = self.context.project.store().servers(self.context.options.trust)?;
        match offered.iter().find(|offered| offered.name == name) {
            Some(offered) if offered.is_accepted => {
                let everywhere = self.context.policy.everywhere();
                let mut variables = match self.tier() {
                    pari_grant::Tier::Full => variables::unsandboxed(&self.context),
                    _ => variables::sandboxed(&self.context, everywhere),
                };
                // A server can work with the placeholder of a secret that the proxy swaps in.
                let is_lent = |name: &OsStr| {
                    everywhere
                        .iter()
                        .any(|it| matches!(it, Grant::Secret(lent, _) if lent.as_str() == name))
                };
                variables.extend(
                    variables::unsandboxed(&self.context)
                        .into_iter()
                        .filter(|(name, _)| is_lent(name)),
                );
                line(&offered.server, &variables).map_err(fault)
            }
            Some(_) => refusal(&format!(
                "its entry in {SERVERS} has changed since the project was trusted; `pari trust status` shows it, and the user can accept it"
            )),
            None => {
                Err(fault(format!("it is not in {SERVERS}; `pari resources` lists those that are")))
            }
        }
    }
}

fn line(server: &Server, variables: &Variables) -> Result<String, String> {
    let command = server.command.as_ref().filter(|command| !command.is_empty());
    let command = command.ok_or("it has no `command`; a client connects to a `url` by itself")?;
    let mut words = Vec::new();
    if let Some(folder) = &server.cwd {
        words.push(format!("cd -- {} &&", word(folder, variables)?));
    }
    for (name, value) in &server.env {
        let name: EnvName = name.parse().map_err(|fault| format!("in its `env`, {fault}"))?;
        words.push(format!("{name}={}", word(value, variables)?));
    }
    for text in [command].into_iter().chain(&server.args) {
        words.push(word(text, variables)?);
    }
    Ok(words.join(" "))
}

/// One shell word. A `${NAME}` or `${NAME:-default}` is left for the shell to fill in, so that no
/// value reaches the prompt or the log. All else is quoted.
fn word(mut text: &str, variables: &Variables) -> Result<String, String> {
    let mut word = String::new();
    let mut literal = String::new();
    while let Some((before, inside, after)) = next_expansion(text) {
        let (name, default) =
            inside.split_once(":-").map_or((inside, None), |it| (it.0, Some(it.1)));
        let value = variables.get(OsStr::new(name));
        literal += before;
        match (name.parse::<EnvName>(), default) {
            (Err(_), _) => literal.extend(["${", inside, "}"]),
            (Ok(_), Some(default)) if value.is_none_or(|it| it.is_empty()) => literal += default,
            (Ok(name), _) if value.is_none() => {
                let rule = add_rule_command("pari", &Rule::AllowEnv(name.clone()));
                return Err(format!(
                    "it needs ${name}; set that, and if it is a secret run: {rule}"
                ));
            }
            (Ok(name), _) => {
                word += &format!("{}\"${{{name}}}\"", quote(&std::mem::take(&mut literal)));
            }
        }
        text = after;
    }
    Ok(word + &quote(&(literal + text)))
}

fn next_expansion(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    rest.split_once('}').map(|(inside, after)| (before, inside, after))
}
