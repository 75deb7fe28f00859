//! The services that agents send their conversations to.

/// One service: how the user names a key or an address for it, and where it is by default.
#[derive(Debug)]
pub struct Provider {
    /// Its names in the login files of agents that support many services.
    pub names: &'static [&'static str],
    /// The variables with its keys and addresses. A `*` stands for any text.
    pub variables: &'static [&'static str],
    /// The hosts of its models and of its login.
    pub hosts: &'static [&'static str],
    /// The ports on localhost to which a browser returns after a login.
    pub login_ports: &'static [u16],
}

impl Provider {
    pub(crate) const fn new(
        names: &'static [&'static str],
        variables: &'static [&'static str],
        hosts: &'static [&'static str],
    ) -> Self {
        Self { names, variables, hosts, login_ports: &[] }
    }
}

pub(crate) const ANTHROPIC: Provider = Provider::new(
    &["anthropic"],
    &["ANTHROPIC_*"],
    &["api.anthropic.com", "claude.ai", "console.anthropic.com", "platform.claude.com"],
);

pub(crate) const OPENAI: Provider = Provider {
    login_ports: &[1455],
    ..Provider::new(
        &["openai", "openai-codex"],
        &["OPENAI_API_KEY", "OPENAI_BASE_URL"],
        &["api.openai.com", "auth.openai.com", "chatgpt.com"],
    )
};

pub(crate) const GOOGLE: Provider = Provider::new(
    &["google"],
    &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_*_BASE_URL"],
    &["generativelanguage.googleapis.com"],
);

/// `GH_TOKEN` is not among its variables: that token can also push, and is the proxy's to add.
pub(crate) const GITHUB_COPILOT: Provider = Provider::new(
    &["github-copilot"],
    &["COPILOT_GITHUB_TOKEN"],
    &["*.githubcopilot.com", "api.github.com", "github.com"],
);

/// What the agents that support many services have built in. Any other is named in their settings.
pub(crate) const WELL_KNOWN: &[&Provider] = &[
    &ANTHROPIC,
    &OPENAI,
    &GOOGLE,
    &GITHUB_COPILOT,
    &Provider::new(&["cerebras"], &["CEREBRAS_API_KEY"], &["api.cerebras.ai"]),
    &Provider::new(&["deepseek"], &["DEEPSEEK_API_KEY"], &["api.deepseek.com"]),
    &Provider::new(&["groq"], &["GROQ_API_KEY"], &["api.groq.com"]),
    &Provider::new(&["mistral"], &["MISTRAL_API_KEY"], &["api.mistral.ai"]),
    &Provider::new(&["opencode", "opencode-go"], &["OPENCODE_API_KEY"], &["opencode.ai"]),
    &Provider::new(&["openrouter"], &["OPENROUTER_API_KEY"], &["openrouter.ai"]),
    &Provider::new(&["xai"], &["XAI_API_KEY"], &["api.x.ai"]),
];

/// The keys of a login file that has an entry for each service.
pub(crate) const LOGIN_FOR_EACH: &[&str] =
    &["*.access", "*.accountId", "*.expires", "*.key", "*.projectId", "*.refresh", "*.type"];

/// The keys of a plain OAuth token.
pub(crate) const OAUTH_TOKEN: &[&str] = &[
    "access_token",
    "expiry_date",
    "id_token",
    "refresh_token",
    "resource_url",
    "scope",
    "token_type",
];
