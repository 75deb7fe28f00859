//! The `sed` commands with which agents answer `git rebase -i`.
//!
//! An editor runs with git's write, and can add an `exec` line to the list of steps. So this accepts
//! only scripts that delete steps, or turn `pick` into another step that runs no program.

use pari_options::is_listed;

const STEPS: &str = "drop edit fixup reword squash d e f r s";

/// Whether this shell command is such a `sed -i`.
pub(super) fn only_rearranges(editor: &str) -> bool {
    let Some(rest) = editor.strip_prefix("sed -i ") else { return false };
    match rest.strip_prefix("-e ") {
        Some(scripts) => scripts.split(" -e ").all(is_plain_script),
        None => is_plain_script(rest),
    }
}

/// Whether `word` is one word for the shell, with nothing to expand, and holds only plain commands.
fn is_plain_script(word: &str) -> bool {
    let between = |quote| word.strip_prefix(quote)?.strip_suffix(quote);
    let script = match (between('\''), between('"')) {
        (Some(script), _) => script,
        (_, Some(script)) if !script.contains('$') => script,
        _ if word.contains(['$', ';', ' ']) => return false,
        _ => word,
    };
    script.split(';').all(is_plain_command)
}

/// `2d` or `2,$s/^pick/fixup/`.
fn is_plain_command(command: &str) -> bool {
    let action = command.trim_start_matches(|it: char| it.is_ascii_digit() || ",$! ".contains(it));
    match action.split('/').collect::<Vec<_>>()[..] {
        ["d"] => true,
        ["s", "pick" | "^pick", step, ""] => is_listed(step, STEPS),
        ["s", "pick " | "^pick ", step, ""] => {
            step.strip_suffix(' ').is_some_and(|step| is_listed(step, STEPS))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::only_rearranges;

    #[test]
    fn only_a_sed_that_can_run_nothing_is_accepted() {
        for editor in [
            "sed -i 2s/pick/drop/",
            "sed -i '2,$s/^pick/fixup/'",
            "sed -i \"1s/^pick /reword /; 3d\"",
            "sed -i -e '1!s/pick/s/' -e 4d",
        ] {
            assert!(only_rearranges(editor), "{editor}");
        }
        for editor in [
            "sed -i 's/pick/exec/'",
            "sed -i 's/pick/x/'",
            "sed -i 's/pick/e/e'",
            "sed -i 's/pick/e/w .git/config'",
            "sed -i '1a exec ./x'",
            "sed -i 1d .git/config",
            "sed -i '1d' '2d'",
            "sed -i 1d;d",
            "sed -i 1d\nd",
            "sed -i \"$d\"",
            "sed -i $1d",
            "sed -i -e '1d -e 2d'",
            "sed -i -f script",
            "./sed -i 1d",
        ] {
            assert!(!only_rearranges(editor), "{editor}");
        }
    }
}
