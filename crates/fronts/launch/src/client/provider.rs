//! Which services a client talks to, and which variables hold its keys.
//!
//! Only the user's own variables, settings and arguments count. A project's never do.

use std::collections::BTreeSet;

use pari_clients::{Launch, Provider};
use pari_engine::Variables;
use pari_grant::{EnvName, HostPattern, Port, wildcard};
use serde_json::Value;

use super::keys;

/// What the user has told a client about its services.
pub(super) struct Configuration<'a> {
    pub(super) variables: &'a Variables,
    pub(super) arguments: &'a [String],
    /// The content of each of the user's settings files.
    pub(super) settings: &'a [Value],
    /// The content of each login file that has a login.
    pub(super) logins: &'a [Value],
}

/// What the client's sandbox gets for them.
#[derive(Debug, Default)]
pub(super) struct Services {
    /// The hosts that the user has named.
    pub(super) hosts: BTreeSet<HostPattern>,
    /// The hosts that its services have by default.
    pub(super) usual_hosts: BTreeSet<HostPattern>,
    /// The variables whose real values it gets.
    pub(super) variables: BTreeSet<EnvName>,
    /// Those of them that the settings name as a key, whatever they look like.
    pub(super) keys: BTreeSet<EnvName>,
    /// The ports to publish for a login in the browser.
    pub(super) login_ports: BTreeSet<Port>,
}

impl Services {
    pub(super) fn of(launch: &Launch, user: &Configuration<'_>) -> Self {
        let mut services = Self::default();
        for (key, value) in user.settings.iter().flat_map(all_leaves) {
            if let (Some(name), Some(text)) = (key.last(), value.as_str()) {
                services.add_setting(name, text, user.variables);
            }
        }
        for (name, text) in user.arguments.iter().filter_map(|word| word.split_once('=')) {
            services.add_setting(name, text.trim_matches(['"', '\'', ' ']), user.variables);
        }
        for pair in user.arguments.windows(2).filter(|pair| pair[0].starts_with("--")) {
            services.add_setting(&pair[0], &pair[1], user.variables);
        }

        let providers = || launch.own_providers.iter().chain(launch.other_providers);
        let mut in_use: Vec<&Provider> = launch.own_providers.to_vec();
        for provider in providers() {
            let has_login = |file: &Value| provider.names.iter().any(|it| file.get(it).is_some());
            if services.add_variables(provider, user.variables) || user.logins.iter().any(has_login)
            {
                in_use.push(provider);
            }
        }
        let has_none =
            user.logins.is_empty() && services.variables.is_empty() && services.hosts.is_empty();
        if has_none || user.arguments.iter().take(2).any(|word| word == "login") {
            // Which service the user will log in to is not known. A host that is not the client's
            // own stays a question, since any of them would take a conversation from anybody.
            let ports = providers().flat_map(|provider| provider.login_ports);
            services.login_ports.extend(ports.filter_map(|&port| Port::new(port)));
        }
        let hosts = in_use.iter().flat_map(|provider| provider.hosts);
        services.usual_hosts.extend(hosts.filter_map(|host| format!("{host}:443").parse().ok()));
        services
    }

    /// Returns whether any of the provider's variables is set.
    fn add_variables(&mut self, provider: &Provider, variables: &Variables) -> bool {
        let mut is_any_set = false;
        for (name, value) in variables {
            let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
            if !value.is_empty() && provider.variables.iter().any(|it| wildcard::matches(it, name))
            {
                is_any_set = true;
                self.variables.extend(name.parse::<EnvName>());
                self.hosts.extend(host_of(value));
            }
        }
        is_any_set
    }

    /// Clients spell these `base_url`, `baseURL` or `ANTHROPIC_BASE_URL`, and `env_key` or `apiKey`.
    fn add_setting(&mut self, name: &str, text: &str, variables: &Variables) {
        let name = name.to_ascii_lowercase().replace(['_', '-'], "");
        // A value may stand for a variable, as `NAME`, `$NAME`, `${NAME}` or `{env:NAME}`.
        let named = text.trim_start_matches("{env:").trim_matches(['$', '{', '}']);
        let value = pari_git::variable(variables, named);
        if name.ends_with("baseurl") {
            self.hosts.extend(host_of(value.unwrap_or(text)));
        } else if value.is_some() && (name.ends_with("envkey") || name.ends_with("apikey")) {
            self.variables.extend(named.parse::<EnvName>());
            self.keys.extend(named.parse::<EnvName>());
        }
    }
}

/// Also those of the tables in a list. A server's `env` names addresses that are not the client's.
fn all_leaves(settings: &Value) -> Vec<(Vec<String>, Value)> {
    let mut found = keys::leaves(settings);
    found.retain(|(key, _)| !key[0].starts_with("mcp"));
    let lists = found.iter().filter_map(|(_, value)| value.as_array());
    let inner: Vec<_> = lists.flatten().flat_map(all_leaves).collect();
    [found, inner].concat()
}

fn host_of(url: &str) -> Option<HostPattern> {
    let (scheme, rest) = url.trim().split_once("://")?;
    let usual_port = match &*scheme.to_ascii_lowercase() {
        "http" | "ws" => 80,
        "https" | "wss" => 443,
        _ => return None,
    };
    let authority = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let host: HostPattern = Some(authority).filter(|it| !it.contains('*'))?.parse().ok()?;
    Some(host.with_port(host.port().or(Port::new(usual_port))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn services(
        launch: &Launch,
        set: &[(&str, &str)],
        settings: Value,
        logins: &[Value],
    ) -> String {
        let variables = set.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let user =
            Configuration { variables: &variables, arguments: &[], settings: &[settings], logins };
        let found = Services::of(launch, &user);
        let mut words: Vec<_> =
            found.hosts.union(&found.usual_hosts).map(ToString::to_string).collect();
        words.extend(found.variables.iter().map(ToString::to_string));
        words.extend(found.login_ports.iter().map(ToString::to_string));
        words.join(" ")
    }

    #[test]
    fn a_client_of_many_services_gets_only_those_that_the_user_has() {
        let pi = pari_clients::PI.launch;
        assert_eq!(services(pi, &[], json!({}), &[]), "1455");
        let set = [("GROQ_API_KEY", "k"), ("AWS_SECRET_ACCESS_KEY", "k")];
        assert_eq!(services(pi, &set, json!({}), &[]), "api.groq.com:443 GROQ_API_KEY");
        assert_eq!(services(pi, &[], json!({}), &[json!({"xai": {"key": "k"}})]), "api.x.ai:443");
    }

    #[test]
    fn an_address_and_a_key_are_found_in_each_spelling() {
        let set = [("CORP", "k"), ("WHERE", "https://u:p@llm.example.com/v1")];
        for settings in [
            json!({"model_providers": {"a": {"base_url": "https://llm.example.com", "env_key": "CORP"}}}),
            json!({"provider": {"a": {"options": {"baseURL": "{env:WHERE}", "apiKey": "{env:CORP}"}}}}),
            json!({"modelProviders": {"a": [{"baseUrl": "HTTPS://llm.example.com?a", "envKey": "CORP"}]}}),
            json!({"env": {"X_BASE_URL": "$WHERE"}, "apiKey": "${CORP}", "mcp": {"baseUrl": "http://a.test"}}),
        ] {
            let found = services(pari_clients::PI.launch, &set, settings, &[]);
            assert_eq!(found, "llm.example.com:443 CORP");
        }
    }
}
