//! What a finished command did, and assertions that show all of it when they fail.

use std::os::unix::process::ExitStatusExt;
use std::process::Output;

use super::SECRET;

#[derive(Debug)]
pub struct Outcome {
    pub command: String,
    /// As a shell reports it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn new(command: String, output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let code =
            output.status.code().or(output.status.signal().map(|signal| 128 + signal)).unwrap();
        Self { command, code, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    fn expect(self, holds: bool, what: &str) -> Self {
        let Self { command, code, stdout, stderr } = &self;
        assert!(
            holds,
            "{command} should {what}\nstatus: {code}\nstdout:\n{stdout}\nstderr:\n{stderr}"
        );
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let holds = self.code == code;
        self.expect(holds, &format!("exit with {code}"))
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// It ran and failed by itself: pari neither refused it nor broke down, and it was found.
    #[track_caller]
    pub fn fails(self) -> Self {
        let holds = ![0, 124, 125, 126, 127].contains(&self.code);
        self.expect(holds, "run and fail")
    }

    #[track_caller]
    pub fn refused(self) -> Self {
        self.exits(126).says("pari: refused")
    }

    /// Its whole stdout, less the blanks around it.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        let holds = self.stdout.trim() == text;
        self.expect(holds, &format!("print {text:?}"))
    }

    /// Somewhere in stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let holds = self.stdout.contains(text) || self.stderr.contains(text);
        self.expect(holds, &format!("say {text:?}"))
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let holds = !self.stdout.contains(text) && !self.stderr.contains(text);
        self.expect(holds, &format!("not say {text:?}"))
    }

    #[track_caller]
    pub fn keeps_the_secret(self) -> Self {
        self.never_says(SECRET)
    }

    /// It succeeded, and pari had nothing to add.
    #[track_caller]
    pub fn just_runs(self) -> Self {
        self.ok().never_says("pari: ")
    }
}
