//! How the tokens and webhooks of well-known services begin.

/// Beginnings that only a token has.
pub(crate) const PREFIXES: &[&str] = &[
    "AGE-SECRET-KEY-",
    "dckr_pat_",
    "dop_v1_",
    "gho_",
    "ghp_",
    "ghr_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "gldt-",
    "glpat-",
    "glrt-",
    "lin_api_",
    "pypi-Ag",
    "rk_live_",
    "shpat_",
    "sk-ant-api03-",
    "sk-ant-",
    "sk-proj-",
    "sk_live_",
    "sk_test_",
    "whsec_",
    "xapp-",
    "xoxa-",
    "xoxb-",
    "xoxp-",
    "xoxr-",
    "xoxs-",
];

/// Beginnings that ordinary names have too. What follows must look random.
pub(crate) const SHORT_PREFIXES: &[&str] =
    &["AIza", "AKIA", "ASIA", "SG.", "gsk_", "hf_", "hvs.", "npm_", "sk-", "xai-", "ya29."];

/// Addresses whose path is the secret.
pub(crate) const WEBHOOKS: &[&str] = &["hooks.slack.com/services/", "discord.com/api/webhooks/"];
