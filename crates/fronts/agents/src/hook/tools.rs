//! What each client's tools do, and which of their arguments say where.

use pari_engine::Access::{self, Read, Write};

use crate::Client;

pub(super) enum Tool {
    Shell(Shell),
    Files(Files),
    /// It runs commands or reads files in a way that pari cannot follow.
    Unjudgeable,
    /// It neither runs a command nor opens a file, though its arguments may suggest that.
    ClientsOwn,
}

/// A tool that runs the line in its `command`.
#[derive(Clone, Copy)]
pub(super) enum Shell {
    /// In the event's folder.
    Here,
    /// In the folder that this argument names, if it is given.
    In(&'static str),
    /// Where the last one ended.
    Lasting,
}

/// Each names the argument that it reads.
#[derive(Clone, Copy)]
pub(super) enum Files {
    One(Access, &'static str),
    /// Reads a file, if it is given one.
    Perhaps(&'static str),
    /// Searches the contents of all that is below a folder.
    Grep(&'static str),
    /// Finds the names that fit `pattern`, below a folder.
    Glob(&'static str),
    Patch(&'static str),
}

const CLAUDE: &[(&str, Tool)] = &[
    ("Bash", Tool::Shell(Shell::Lasting)),
    ("Monitor", Tool::Shell(Shell::Lasting)),
    ("PowerShell", Tool::Unjudgeable),
    ("Read", Tool::Files(Files::One(Read, "file_path"))),
    ("LSP", Tool::Files(Files::One(Read, "filePath"))),
    ("Write", Tool::Files(Files::One(Write, "file_path"))),
    ("Edit", Tool::Files(Files::One(Write, "file_path"))),
    ("MultiEdit", Tool::Files(Files::One(Write, "file_path"))),
    ("NotebookEdit", Tool::Files(Files::One(Write, "notebook_path"))),
    ("Grep", Tool::Files(Files::Grep("path"))),
    ("Glob", Tool::Files(Files::Glob("path"))),
    ("Workflow", Tool::Files(Files::Perhaps("scriptPath"))),
    ("AskUserQuestion", Tool::ClientsOwn),
    ("EnterWorktree", Tool::ClientsOwn),
    ("ExitPlanMode", Tool::ClientsOwn),
    ("ReportFindings", Tool::ClientsOwn),
    ("TaskCreate", Tool::ClientsOwn),
    ("TaskUpdate", Tool::ClientsOwn),
    ("TodoWrite", Tool::ClientsOwn),
];

const CODEX: &[(&str, Tool)] = &[
    ("Bash", Tool::Shell(Shell::Here)),
    ("apply_patch", Tool::Files(Files::Patch("command"))),
    ("view_image", Tool::Files(Files::One(Read, "path"))),
    // Its script can only call other tools, each of which comes here.
    ("exec", Tool::ClientsOwn),
    ("request_user_input", Tool::ClientsOwn),
    ("update_plan", Tool::ClientsOwn),
];

const GEMINI: &[(&str, Tool)] = &[
    ("run_shell_command", Tool::Shell(Shell::In("dir_path"))),
    ("read_file", Tool::Files(Files::One(Read, "file_path"))),
    ("list_directory", Tool::Files(Files::One(Read, "dir_path"))),
    ("read_many_files", Tool::Unjudgeable),
    ("write_file", Tool::Files(Files::One(Write, "file_path"))),
    ("replace", Tool::Files(Files::One(Write, "file_path"))),
    ("grep_search", Tool::Files(Files::Grep("dir_path"))),
    ("search_file_content", Tool::Files(Files::Grep("dir_path"))),
    ("glob", Tool::Files(Files::Glob("dir_path"))),
    ("ask_user", Tool::ClientsOwn),
    ("exit_plan_mode", Tool::ClientsOwn),
    ("get_internal_docs", Tool::ClientsOwn),
    ("write_todos", Tool::ClientsOwn),
];

const OPENCODE: &[(&str, Tool)] = &[
    ("bash", Tool::Shell(Shell::In("workdir"))),
    ("read", Tool::Files(Files::One(Read, "filePath"))),
    ("lsp", Tool::Files(Files::One(Read, "filePath"))),
    ("write", Tool::Files(Files::One(Write, "filePath"))),
    ("edit", Tool::Files(Files::One(Write, "filePath"))),
    ("apply_patch", Tool::Files(Files::Patch("patchText"))),
    ("grep", Tool::Files(Files::Grep("path"))),
    ("glob", Tool::Files(Files::Glob("path"))),
    ("question", Tool::ClientsOwn),
    ("task", Tool::ClientsOwn),
    ("todowrite", Tool::ClientsOwn),
];

pub(super) fn find(client: Client, name: &str) -> Option<&'static Tool> {
    let tools = match client {
        Client::Claude => CLAUDE,
        Client::Codex => CODEX,
        Client::Gemini => GEMINI,
        Client::OpenCode => OPENCODE,
    };
    tools.iter().find(|(known, _)| *known == name).map(|(_, tool)| tool)
}
