//! One line's sandboxes, gates, proxy and notes.
