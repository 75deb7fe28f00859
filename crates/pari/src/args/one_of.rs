//! An argument that is one of a few words.

use std::error::Error;
use std::ffi::OsStr;
use std::fmt::Display;
use std::str::FromStr;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, Command};

/// Leaves the reading to the value's own type, and lists the words for help and completions.
#[derive(Clone)]
pub struct OneOf<T: 'static>(pub &'static [T]);

impl<T> TypedValueParser for OneOf<T>
where
    T: FromStr<Err: Into<Box<dyn Error + Send + Sync>>> + Display + Clone + Send + Sync,
{
    type Value = T;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        word: &OsStr,
    ) -> clap::error::Result<T> {
        (|word: &str| word.parse()).parse_ref(command, arg, word)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(|value| PossibleValue::new(&*value.to_string().leak()))))
    }
}
