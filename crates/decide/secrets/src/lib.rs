//! The one secret detector, and the placeholders that stand for secrets.
