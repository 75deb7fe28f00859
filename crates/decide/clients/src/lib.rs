//! One record for each coding agent: its paths, keys and hosts.
