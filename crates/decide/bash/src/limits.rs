//! The limits past which a line is refused unread.

/// The longest line, in bytes.
pub const MAX_LENGTH: usize = 8 << 20;

/// How deep commands and expansions may stand inside each other.
pub const MAX_DEPTH: usize = 64;

/// The most words, counting each redirection and each nested construct as one. Text in a heredoc
/// or in quotes costs little, but a word costs a hundred times its bytes.
pub const MAX_WORDS: usize = 500_000;

/// The most commands that a line may run, with those in its scripts.
pub const MAX_COMMANDS: usize = 100_000;
