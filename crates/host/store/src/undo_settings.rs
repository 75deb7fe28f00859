//! The table `[undo]` of the user's `config.toml`.

use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

const DAY: u64 = 24 * 3600;
/// A smaller store could not hold one ordinary line's changes.
const MIN_BYTES: u64 = 1 << 20;

/// How much of each project's history is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "the table `[undo]`")]
pub struct UndoSettings {
    /// Whether checkpoints are made at all.
    pub enabled: bool,
    /// Older changes are forgotten. It is written as `days = 7`.
    #[serde(rename = "days", deserialize_with = "days")]
    pub age: Duration,
    /// The bound on one project's store. It is written as `size = "2 GiB"`.
    #[serde(rename = "size", deserialize_with = "size")]
    pub bytes: u64,
}

impl Default for UndoSettings {
    fn default() -> Self {
        Self { enabled: true, age: Duration::from_secs(7 * DAY), bytes: 2 << 30 }
    }
}

fn days<'a, D: Deserializer<'a>>(value: D) -> Result<Duration, D::Error> {
    match u32::deserialize(value) {
        Ok(days @ 1..) => Ok(Duration::from_secs(u64::from(days) * DAY)),
        _ => Err(D::Error::custom("`days` is a whole number from 1 up, as in `days = 7`")),
    }
}

fn size<'a, D: Deserializer<'a>>(value: D) -> Result<u64, D::Error> {
    let bytes = String::deserialize(value).ok().and_then(|text| parse_size(&text));
    bytes.filter(|bytes| *bytes >= MIN_BYTES).ok_or_else(|| {
        D::Error::custom("`size` is a number and a unit, at least 1 MiB, as in `size = \"2 GiB\"`")
    })
}

fn parse_size(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let unit: u64 = match unit.trim().to_ascii_lowercase().as_str() {
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        "tb" => 1_000_000_000_000,
        "m" | "mib" => 1 << 20,
        "g" | "gib" => 1 << 30,
        "t" | "tib" => 1 << 40,
        _ => return None,
    };
    Some((number.trim().parse::<f64>().ok()? * unit as f64) as u64)
}
