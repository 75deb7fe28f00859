//! Scripts inside a line: `bash -c`, a heredoc fed to a shell, `eval` and `trap`.

use pari_bash::Word;

use crate::builtins::Flags;
use crate::gate_site::{Arg, Script};
use crate::invocation::Invocation;
use crate::walk::{WORD_OVERHEAD, WalkResult, Walker};

/// About what one byte of a script costs once it is parsed.
const TREE_BYTES: usize = 24;

/// How to take a script that does not parse.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// As an error in the line.
    Bash,
    /// As text that only the sandbox can judge.
    Other,
}

impl Dialect {
    /// The language of a shell.
    pub fn of(program: &str) -> Option<Self> {
        match program {
            "bash" | "sh" | "dash" | "ash" => Some(Self::Bash),
            "zsh" | "ksh" | "mksh" => Some(Self::Other),
            _ => None,
        }
    }
}

impl Walker<'_> {
    /// A shell that is started with these arguments.
    pub fn shell_program(
        &mut self,
        dialect: Dialect,
        args: &[Arg<'_>],
        invocation: Invocation<'_>,
    ) -> WalkResult {
        let mut has_command = false;
        let mut reads_input = false;
        let mut rest = args;
        while let Some((option, after)) = rest.split_first()
            && let Some(option) = option.word.literal().filter(|it| it.starts_with(['-', '+']))
        {
            let values = match option {
                "-" | "--" => {
                    rest = after;
                    break;
                }
                "--help" | "--version" => return Ok(()),
                "--rcfile" | "--init-file" => 1,
                _ if option.starts_with("--") => 0,
                _ if option.starts_with('-') && option.contains('n') => return Ok(()),
                _ => {
                    has_command |= option.contains('c');
                    reads_input |= option.contains('s');
                    option.matches(['o', 'O']).count()
                }
            };
            rest = after.get(values..).unwrap_or_default();
        }
        let script = match rest.first() {
            first if has_command => first,
            Some(file) if !reads_input && !file.is("/dev/stdin") => None,
            _ => invocation.input.as_ref(),
        };
        script.map_or(Ok(()), |arg| self.child_shell(&Script::new(arg), dialect, &invocation))
    }

    /// A script that a new shell runs.
    pub fn child_shell(
        &mut self,
        script: &Script<'_>,
        dialect: Dialect,
        invocation: &Invocation<'_>,
    ) -> WalkResult {
        self.charge(self.shell.functions.len() * WORD_OVERHEAD)?;
        self.ever_moves |= invocation.folder != self.shell.folder;
        let child = self.shell.child(invocation.folder.clone(), invocation.variables.clone());
        self.in_shell(child, |walk| walk.script(script, dialect, invocation))
    }

    pub fn eval(&mut self, flags: &Flags<'_, '_>, invocation: Invocation<'_>) -> WalkResult {
        // Assignments in front of `eval` last only as long as it does.
        let has_assignments = !invocation.variables.is_copy_of(&self.shell.exported);
        let outer = std::mem::replace(&mut self.shell.exported, invocation.variables.clone());
        self.script(&Script::joined(flags.operands), Dialect::Bash, &invocation)?;
        if has_assignments {
            self.shell.exported = outer;
        }
        Ok(())
    }

    pub fn trap(&mut self, flags: &Flags<'_, '_>, invocation: &Invocation<'_>) -> WalkResult {
        let [action, _, ..] = flags.operands else { return Ok(()) };
        let resets = action.is("-") || action.shape().bytes().all(|b| b.is_ascii_digit());
        if resets || !flags.is_empty() {
            return Ok(());
        }
        self.defer(|walk| walk.script(&Script::new(action), Dialect::Bash, invocation)).map(drop)
    }

    fn script(
        &mut self,
        script: &Script<'_>,
        dialect: Dialect,
        invocation: &Invocation<'_>,
    ) -> WalkResult {
        self.charge(script.text.len() * TREE_BYTES)?;
        // What fills a hole may be the very syntax that the known text lacks.
        let must_parse =
            dialect == Dialect::Bash && !script.text.contains(Word::HOLE) && !self.context.is_guess;
        match pari_bash::parse_inner(&script.text, self.home, invocation.depth + 1) {
            Ok(nodes) => self.nodes(&nodes, Some(script)),
            Err(error) if must_parse || error.cause.is_limit() => Err(script.relocate(error)),
            Err(_) => {
                self.met_hidden_command |= script.text.contains(Word::HOLE);
                Ok(())
            }
        }
    }
}
