//! The package registries that the user's settings and managers name.
