//! Safe file operations, and what the kernel supports.
