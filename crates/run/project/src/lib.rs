//! A project, and the rules and facts that are in force for one call.
