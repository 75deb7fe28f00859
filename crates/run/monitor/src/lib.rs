//! The process that follows a project's changes.
