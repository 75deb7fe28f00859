//! The variables in which well-known services expect their keys.

/// Each API's host, with the usual names of its key.
const SERVICES: &[(&str, &[&str])] = &[
    ("api.anthropic.com", &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]),
    ("api.cloudflare.com", &["CLOUDFLARE_API_TOKEN"]),
    ("api.cohere.com", &["CO_API_KEY", "COHERE_API_KEY"]),
    ("api.deepseek.com", &["DEEPSEEK_API_KEY"]),
    ("api.digitalocean.com", &["DIGITALOCEAN_ACCESS_TOKEN", "DIGITALOCEAN_TOKEN"]),
    ("api.elevenlabs.io", &["ELEVENLABS_API_KEY"]),
    ("api.fireworks.ai", &["FIREWORKS_API_KEY"]),
    ("api.github.com", &["GH_TOKEN", "GITHUB_TOKEN"]),
    ("api.groq.com", &["GROQ_API_KEY"]),
    ("api.linear.app", &["LINEAR_API_KEY"]),
    ("api.mistral.ai", &["MISTRAL_API_KEY"]),
    ("api.notion.com", &["NOTION_TOKEN", "NOTION_API_KEY"]),
    ("api.openai.com", &["OPENAI_API_KEY"]),
    ("api.perplexity.ai", &["PERPLEXITY_API_KEY"]),
    ("api.replicate.com", &["REPLICATE_API_TOKEN"]),
    ("api.resend.com", &["RESEND_API_KEY"]),
    ("api.sendgrid.com", &["SENDGRID_API_KEY"]),
    ("api.stripe.com", &["STRIPE_SECRET_KEY", "STRIPE_API_KEY"]),
    ("api.together.xyz", &["TOGETHER_API_KEY"]),
    ("api.vercel.com", &["VERCEL_TOKEN"]),
    ("api.x.ai", &["XAI_API_KEY"]),
    ("generativelanguage.googleapis.com", &["GEMINI_API_KEY", "GOOGLE_API_KEY"]),
    ("openrouter.ai", &["OPENROUTER_API_KEY"]),
    ("sentry.io", &["SENTRY_AUTH_TOKEN"]),
    ("slack.com", &["SLACK_BOT_TOKEN", "SLACK_TOKEN"]),
];

/// The variables that usually hold the key for `host`, most likely first.
pub fn usual_secrets(host: &str) -> &'static [&'static str] {
    SERVICES.iter().find(|(known, _)| *known == host).map_or(&[], |(_, names)| names)
}

/// The host that the key in the variable `name` is usually for.
pub fn usual_host(name: &str) -> Option<&'static str> {
    SERVICES.iter().find(|(_, names)| names.contains(&name)).map(|(host, _)| *host)
}
