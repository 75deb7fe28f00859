//! What a client's tool does, and which of its arguments says where.

use pari_engine::Access;

/// The kinds of tool that pari tells apart.
#[derive(Clone, Copy)]
pub(crate) enum Tool {
    /// It runs the line in its argument `command`.
    Shell(Shell),
    /// It opens files inside the client's own process.
    Files(Files),
    /// It downloads the URLs in this argument.
    Fetch(&'static str),
    /// It runs commands or reads files in a way that pari cannot follow.
    Unjudgeable,
    /// It neither runs a command nor opens a file, though its arguments may suggest that.
    Harmless,
}

/// Where a shell tool's line starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shell {
    /// In the event's folder.
    Here,
    /// In the folder that this argument names, if it is given.
    In(&'static str),
    /// Where the last one ended. A `cd` lasts, unless the line is sent to the background.
    Lasting,
    /// Where the last one ended. The line runs in the background, and the tool also has uses
    /// without a command.
    Watching,
}

/// What a file tool does with the argument that each variant names.
#[derive(Clone, Copy)]
pub(crate) enum Files {
    /// Reads or writes one file.
    One(Access, &'static str),
    /// Lists a folder, or the current one if it is given none.
    List(&'static str),
    /// Reads a file, if it is given one.
    Optional(&'static str),
    /// Searches the contents of all that is below a folder.
    Grep(&'static str),
    /// Finds the names that fit its argument `pattern`, below a folder.
    Glob(&'static str),
    /// Applies a patch in the format of `apply_patch`.
    Patch(&'static str),
}

impl Tool {
    pub(crate) const fn reads(argument: &'static str) -> Self {
        Self::Files(Files::One(Access::Read, argument))
    }

    pub(crate) const fn writes(argument: &'static str) -> Self {
        Self::Files(Files::One(Access::Write, argument))
    }
}

impl Files {
    pub(crate) fn access(self) -> Access {
        match self {
            Self::One(access, _) => access,
            Self::Patch(_) => Access::Write,
            Self::List(_) | Self::Optional(_) | Self::Grep(_) | Self::Glob(_) => Access::Read,
        }
    }
}
