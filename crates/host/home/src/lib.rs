//! A project's private home, and what it shows of the real one.
