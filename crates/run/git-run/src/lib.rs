//! What git and gh need to run in a sandbox: token, ssh, signing and LFS.
