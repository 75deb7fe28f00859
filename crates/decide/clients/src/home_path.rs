//! Paths in the home that a variable may move.

/// A folder in the home that a variable may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Base {
    /// Its usual place, relative to the home. Empty for the home itself.
    pub folder: &'static str,
    /// The variable that names another place for it.
    pub variable: Option<&'static str>,
}

impl Base {
    pub(crate) const HOME: Self = Self { folder: "", variable: None };
    pub(crate) const XDG_CONFIG: Self = Self::movable(".config", "XDG_CONFIG_HOME");
    pub(crate) const XDG_DATA: Self = Self::movable(".local/share", "XDG_DATA_HOME");

    pub(crate) const fn movable(folder: &'static str, variable: &'static str) -> Self {
        Self { folder, variable: Some(variable) }
    }

    pub(crate) const fn join(self, path: &'static str) -> HomePath {
        HomePath { base: self, path }
    }
}

/// A file or folder that an agent keeps for its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HomePath {
    /// The folder that holds it.
    pub base: Base,
    /// Relative to `base`. Empty for that folder itself.
    pub path: &'static str,
}

impl HomePath {
    /// Its usual place, relative to the home.
    pub fn in_home(&self) -> String {
        join(self.base.folder, self.path)
    }

    /// The absolute path that the agent uses, given the home and a way to look up a variable.
    pub fn locate(&self, home: &str, variable: &dyn Fn(&str) -> Option<String>) -> String {
        match self.base.variable.and_then(variable) {
            Some(moved) if moved.starts_with('/') => join(&moved, self.path),
            _ => join(home, &self.in_home()),
        }
    }

    /// The usual absolute path, and then the one in use if a variable has moved it. An agent that
    /// was started without that variable uses the first.
    pub fn places(&self, home: &str, variable: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
        let mut places = vec![join(home, &self.in_home()), self.locate(home, variable)];
        places.dedup();
        places
    }
}

fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() || path.is_empty() {
        return format!("{folder}{path}");
    }
    format!("{}/{path}", folder.trim_end_matches('/'))
}
