//! Errors that point at the text and say what to write.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use camino::Utf8Path;
use pari_grant::{escaped, shortened};

/// The most lines that a rule file may have.
pub const MAX_LINES: usize = 100_000;

/// Text that is no rule, or a rule that cannot be enforced. It prints as the whole annotated
/// message, with file, line, column and a suggestion.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{annotated}")]
pub struct Error {
    annotated: String,
    summary: String,
}

impl Error {
    /// The first fault and its suggestion, on one line.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    pub(crate) fn too_long(file: &Utf8Path) -> Self {
        let summary = format!(
            "{file}:{}:1: a rule file may have at most 100,000 lines; join similar rules with `*`",
            MAX_LINES + 1
        );
        Self { annotated: format!("error: {summary}"), summary }
    }

    pub(crate) fn joined(errors: Vec<Self>) -> Self {
        let summary = errors.first().map(|first| first.summary.clone()).unwrap_or_default();
        let messages: Vec<String> = errors.into_iter().map(|error| error.annotated).collect();
        Self { annotated: messages.join("\n\n"), summary }
    }
}

/// What is wrong in one line.
pub(crate) struct LineError {
    span: Range<usize>,
    cause: String,
    advice: String,
    /// Whether the line could not even be split into words.
    pub is_unreadable: bool,
}

impl LineError {
    pub fn new(span: Range<usize>, cause: impl AsRef<str>, advice: impl AsRef<str>) -> Self {
        Self {
            span,
            cause: printable(cause.as_ref()),
            advice: printable(advice.as_ref()),
            is_unreadable: false,
        }
    }

    pub fn unreadable(self) -> Self {
        Self { is_unreadable: true, ..self }
    }

    pub fn render(self, source: &str, place: Option<(&Utf8Path, usize)>) -> Error {
        let snippet = Snippet::source(source)
            .path(place.map(|(file, _)| file.as_str()))
            .line_start(place.map_or(1, |(_, line)| line))
            .annotation(AnnotationKind::Primary.span(self.span).label(&self.advice));
        let report = [Level::ERROR.primary_title(&self.cause).element(snippet)];
        Error {
            annotated: Renderer::plain().render(&report),
            summary: format!("{}: {}", self.cause, self.advice),
        }
    }
}

/// Messages repeat the user's text, which may be of any length and hold any character.
fn printable(text: &str) -> String {
    const LONGEST: usize = 240;
    escaped(&shortened(text.to_owned(), LONGEST))
}
