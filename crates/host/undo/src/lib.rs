//! A project's checkpoints: storing, comparing and restoring them.
