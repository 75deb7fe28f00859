//! Agents that pari cannot be set up for. Their settings and logins are protected all the same,
//! because the user may start one in a project that another agent has worked in.

use crate::home_path::Base;
use crate::keys::Schema;
use crate::record::{ProjectPath, Record};

pub(crate) const AIDER: Record = Record {
    name: "aider",
    title: "Aider",
    user_folder: Base::HOME.join(".aider"),
    logins: &[Base::HOME.join(".aider/oauth-keys.env"), Base::HOME.join(".aider.conf.yml")],
    ..Record::EMPTY
};

pub(crate) const AMP: Record = Record {
    name: "amp",
    title: "Amp",
    user_folder: Base::XDG_CONFIG.join("amp"),
    protected: &[".amp"],
    project_paths: &[
        ProjectPath::settings(".amp/settings.json", &Schema::PLAIN),
        ProjectPath::code(".amp/plugins"),
    ],
    logins: &[Base::XDG_DATA.join("amp/secrets.json")],
    ..Record::EMPTY
};

pub(crate) const CLINE: Record = Record {
    name: "cline",
    title: "Cline",
    user_folder: Base::HOME.join(".cline"),
    protected: &[".cline", ".clinerules/hooks"],
    project_paths: &[
        ProjectPath::code(".cline/hooks"),
        ProjectPath::code(".cline/plugins"),
        ProjectPath::code(".clinerules/hooks"),
    ],
    logins: &[
        Base::HOME.join(".cline/data/secrets.json"),
        Base::HOME.join(".cline/data/settings/providers.json"),
    ],
    ..Record::EMPTY
};

pub(crate) const CRUSH: Record = Record {
    name: "crush",
    title: "Crush",
    user_folder: Base::XDG_CONFIG.join("crush"),
    logins: &[Base::XDG_DATA.join("crush/crush.json")],
    ..Record::EMPTY
};

pub(crate) const CURSOR: Record = Record {
    name: "cursor",
    title: "Cursor",
    user_folder: Base::HOME.join(".cursor"),
    protected: &[".cursor"],
    project_paths: &[
        ProjectPath::settings(".cursor/hooks.json", &Schema::PLAIN),
        ProjectPath::settings(".cursor/mcp.json", &Schema::PLAIN),
        ProjectPath::code(".cursor/hooks"),
    ],
    shell_tools: &["Shell"],
    logins: &[Base::XDG_CONFIG.join("cursor/auth.json")],
    settings_with_secrets: &[Base::HOME.join(".cursor/mcp.json")],
    ..Record::EMPTY
};

/// An editor, which runs the tasks that are marked `runOn: folderOpen` when a folder is opened.
pub(crate) const VS_CODE: Record = Record {
    name: "code",
    title: "Visual Studio Code",
    protected: &[".vscode/tasks.json"],
    project_paths: &[ProjectPath::code(".vscode/tasks.json")],
    ..Record::EMPTY
};
