//! A change as a patch in git's format.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::node::{Content, Node};
use crate::plan::NetChange;

/// A larger file is only named.
const MAX_TEXT: u64 = 8 << 20;
/// After this time the comparison settles for a longer patch.
const TIMEOUT: Duration = Duration::from_secs(2);
const SYMLINK_MODE: u32 = 0o120_000;

/// One line of a patch, without its mark and its line end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatchLine {
    /// Names the file, or says how its mode changed or why there is no text.
    Header(String),
    /// `@@ -1,3 +1,4 @@`.
    Hunk(String),
    /// A line that stayed.
    Context(String),
    /// A line that was removed.
    Removed(String),
    /// A line that was added.
    Added(String),
    /// The line before it ends the file without a newline.
    NoNewline,
}

impl std::fmt::Display for PatchLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Header(text) | Self::Hunk(text) => f.write_str(text),
            Self::Context(text) => write!(f, " {text}"),
            Self::Removed(text) => write!(f, "-{text}"),
            Self::Added(text) => write!(f, "+{text}"),
            Self::NoNewline => f.write_str("\\ No newline at end of file"),
        }
    }
}

/// The patch for one path.
#[derive(Clone, Debug, Default)]
pub struct FilePatch {
    /// Its lines.
    pub lines: Vec<PatchLine>,
    /// Whether the content changed but is not shown: it is binary, too large, or was not kept.
    pub is_opaque: bool,
}

impl FilePatch {
    /// Compares the two sides of a change. `name` is the path as it is to be shown, and `read`
    /// fetches a content.
    pub fn new(
        name: &str,
        change: &NetChange,
        mut read: impl FnMut(Content) -> Option<Vec<u8>>,
    ) -> Self {
        let mut patch = Self::default();
        patch.header(format!("diff --git a/{name} b/{name}"));
        let before = change.before.as_ref();
        let after = change.after.as_ref();
        match (before.map(mode), after.map(mode)) {
            (None, Some(new)) => patch.header(format!("new file mode {new:06o}")),
            (Some(old), None) => patch.header(format!("deleted file mode {old:06o}")),
            (Some(old), Some(new)) if old != new => {
                patch.header(format!("old mode {old:06o}"));
                patch.header(format!("new mode {new:06o}"));
            }
            _ => {}
        }
        let id = |node: Option<&Node>| node.and_then(Node::content).map(|content| content.id);
        if id(before).is_some() && id(before) == id(after) {
            return patch;
        }
        let old_name = if before.is_some() { format!("a/{name}") } else { "/dev/null".into() };
        let new_name = if after.is_some() { format!("b/{name}") } else { "/dev/null".into() };
        match (text(before, &mut read), text(after, &mut read)) {
            (Ok(old), Ok(new)) if old == new => {}
            (Ok(old), Ok(new)) => {
                patch.header(format!("--- {old_name}"));
                patch.header(format!("+++ {new_name}"));
                patch.add_hunks(&old, &new);
            }
            (Err(kind), _) | (_, Err(kind)) => {
                patch.header(format!("{kind} {old_name} and {new_name} differ"));
                patch.is_opaque = true;
            }
        }
        patch
    }

    /// How many lines were added.
    pub fn added(&self) -> usize {
        self.lines.iter().filter(|line| matches!(line, PatchLine::Added(_))).count()
    }

    /// How many lines were removed.
    pub fn removed(&self) -> usize {
        self.lines.iter().filter(|line| matches!(line, PatchLine::Removed(_))).count()
    }

    fn header(&mut self, text: String) {
        self.lines.push(PatchLine::Header(text));
    }

    fn add_hunks(&mut self, old: &str, new: &str) {
        // The library would also end a line at a lone carriage return, which git does not.
        let old: Vec<_> = old.split_inclusive('\n').collect();
        let new: Vec<_> = new.split_inclusive('\n').collect();
        let diff = TextDiff::configure().timeout(TIMEOUT).diff_slices(&old, &new);
        for hunk in diff.unified_diff().iter_hunks() {
            self.lines.push(PatchLine::Hunk(hunk.header().to_string()));
            for change in hunk.iter_changes() {
                let whole = change.value().strip_suffix('\n');
                let text = whole.unwrap_or(change.value()).to_owned();
                self.lines.push(match change.tag() {
                    ChangeTag::Equal => PatchLine::Context(text),
                    ChangeTag::Delete => PatchLine::Removed(text),
                    ChangeTag::Insert => PatchLine::Added(text),
                });
                if whole.is_none() {
                    self.lines.push(PatchLine::NoNewline);
                }
            }
        }
    }
}

fn mode(node: &Node) -> u32 {
    match node {
        Node::File { mode, .. } => 0o100_000 | u32::from(*mode),
        Node::Folder { mode, .. } => 0o040_000 | u32::from(*mode),
        Node::Symlink(_) => SYMLINK_MODE,
        Node::Other => 0,
    }
}

/// One side as text, or what to call the files if it has none.
fn text(
    node: Option<&Node>,
    read: &mut impl FnMut(Content) -> Option<Vec<u8>>,
) -> Result<String, &'static str> {
    match node {
        Some(Node::File { content, .. }) if content.size > MAX_TEXT => Err("Large files"),
        Some(Node::File { content, .. }) => {
            let bytes = read(*content).ok_or("Files that were not kept:")?;
            String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or("Binary files")
        }
        Some(Node::Symlink(target)) => Ok(target.display().to_string()),
        _ => Ok(String::new()),
    }
}
