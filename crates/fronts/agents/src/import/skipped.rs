//! Why a client's rule is not imported.

use pari_rules::Rule;

/// Why a rule is not carried over as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Skipped {
    /// A deny or an ask that pari can neither read nor apply.
    #[error("NO LONGER ENFORCED, as pari has no such rule")]
    Unenforced,
    /// A deny or an ask that has no equal among pari's rules.
    #[error("pari has no such rule, so its hook applies the client's own, for this client only")]
    HookOnly,
    /// An ask for every command that no other rule names.
    #[error("NO LONGER ENFORCED: other commands run in the sandbox, and ask if they need more")]
    Fallback,
    /// A name that is denied in every folder of some place outside the project.
    #[error(
        "ENFORCED IN PART: outside the project, only two levels deep; name deeper folders in rules"
    )]
    Shallow,
    /// A name that is denied in every folder of the project.
    #[error(
        "enforced at any depth, but commands still see matches inside dependencies and build output"
    )]
    NotInDependencies,
    /// A deny or an ask that was exact, or had exceptions or conditions.
    #[error("WIDER in pari, where it holds with any further arguments and without exceptions")]
    Stricter,
    /// A deny for `.git`, dependencies, build output or a lock file.
    #[error("left to the client's file tools, as git, builds and installs need these")]
    WorkedOn,
    /// A deny that matches source files, or could.
    #[error(
        "left to the client's file tools, as it could hide source files from their own program"
    )]
    CouldBeCode,
    /// A sandbox setting for the whole home.
    #[error("pari's private home takes its place, and shows only toolchains and tools' settings")]
    WholeHome,
    /// An allow for a program that uses credentials or the host's sockets.
    #[error("would open credentials or a host socket; add a rule by hand if you mean that")]
    OpensCredentials,
    /// An allow that pari could only spell more widely.
    #[error("pari's rule would allow more, so it will ask")]
    Wider,
    /// An allow for what runs anyway.
    #[error("left out: these run in the sandbox anyway, and ask if they need more")]
    Needless,
    /// A rule for a tool that is not wrapped.
    #[error("still up to the client")]
    Elsewhere,
}

impl Skipped {
    /// Whether pari stops less than the client's rule did, or more.
    pub fn is_a_surprise(self) -> bool {
        !matches!(self, Self::OpensCredentials | Self::Wider | Self::Needless | Self::Elsewhere)
    }
}

/// One of the things that a client's rule becomes.
pub(super) type Outcome = Result<Rule, Skipped>;
