//! What any command-line tool should do: help, completions, colour, closed pipes, odd arguments.

use crate::world::{User, World};

#[test]
fn help_has_examples_and_each_of_them_is_a_valid_call() {
    let w = World::new(User::Ordinary);
    w.pari(&["--version"]).ok().prints(concat!("pari ", env!("CARGO_PKG_VERSION")));
    w.pari(&["--help"]).ok().says("Examples:").says("NO_COLOR");
    w.pari(&["rules", "-h"]).ok().says("pari rules add 'allow bash git push'");
    w.pari(&["run", "git", "status"]).exits(125).says("put it in quotes");

    let top = pari::command();
    for command in top.get_subcommands() {
        w.pari(&[command.get_name(), "-h"]).ok().says(&command.get_about().unwrap().to_string());
    }
    let helps = top.get_subcommands().chain([&top]).filter_map(|it| it.get_after_help());
    for example in
        helps.flat_map(|it| it.to_string().lines().skip(1).map(String::from).collect::<Vec<_>>())
    {
        let call = example.split(" > ").next().unwrap().replace('~', "/home");
        let read = pari::command().try_get_matches_from(pari_bash::split(&call).unwrap());
        assert!(read.is_ok(), "{example}: {}", read.unwrap_err());
    }
}

#[test]
fn each_shell_completes_commands_options_and_their_values() {
    let w = World::new(User::Ordinary);
    w.sh("for shell in bash zsh fish; do pari completions $shell > pari.$shell; done").just_runs();
    for (start, whole) in [
        ("rules li", "lint list"),
        ("run --profile w", "workspace"),
        ("file search --ign", "--ignore-case"),
    ] {
        let bash = format!(
            r#". ./pari.bash; COMP_WORDS=(pari {start}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _pari pari "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; printf '%s\n' "${{COMPREPLY[@]}}" | sort | xargs"#
        );
        w.sh(&bash).prints(whole);
        w.sh(&format!(
            "fish -Nc 'source pari.fish; complete -C \"pari {start}\"' | cut -f1 | sort | xargs"
        ))
        .prints(whole);
    }
    w.sh("zsh -fn pari.zsh && cat pari.zsh")
        .ok()
        .says("(claude codex gemini opencode copilot pi qwen kilo)");
}

#[test]
fn only_a_terminal_gets_colour_and_no_color_turns_it_off() {
    let w = World::new(User::Ordinary);
    w.run("true").ok();
    for call in ["pari check ls", "pari log", "pari doctor", "pari --help"] {
        let on_terminal = format!("script -qc '{call}' /dev/null");
        w.sh(&on_terminal).says("\x1b[");
        w.sh(&format!("NO_COLOR=1 {on_terminal}")).never_says("\x1b[");
        w.sh(call).never_says("\x1b[");
    }
}

#[test]
fn a_closed_pipe_ends_each_command_quietly() {
    let w = World::new(User::Ordinary);
    w.rule("deny bash rm *");
    w.run("true").ok();
    let calls = "--help, completions zsh, check ls, check --json ls, log, log --json, log --summary, \
        rules list, rules lint, trust status, resources, doctor, file read README, file list, \
        file search hello, run yes";
    for call in calls.split(", ") {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut pari = w.command(&["sh", "-c", &format!("exec pari {call}")]);
        let output = pari.stdout(writer).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{call}");
    }
}

#[test]
fn words_after_a_shells_line_are_its_arguments() {
    let w = World::new(User::Ordinary);
    w.pari(&["-c", r#"echo "$0|$1|$#""#, "run", "a b", "--yes"]).just_runs().prints("run|a b|2");
    w.pari(&["-c", "-l", r#"echo "$0 $1""#, "--", "-x"]).just_runs().prints("-- -x");
    w.pari(&["-c", r#"git tag "$1""#, "sh", "v1", "--yes"]).refused();
    w.pari(&["--yes", "-lc", r#"git tag "$1""#, "sh", "v1"]).just_runs();
    w.pari(&["-c", "git tag v2", "--yes"]).just_runs();
    w.sh("git tag | xargs").prints("v1 v2");
}

#[test]
fn bytes_that_are_not_utf8_reach_the_command_and_the_rules_still_hold() {
    let w = World::new(User::Ordinary);
    w.rule("allow bash git add");
    w.rule("deny bash rm *");
    w.sh(r#"pari run -- touch $'a\xff'; pari run $'touch "b\xe9" && git add b\xe9'"#).just_runs();
    w.sh(r#"pari -c 'git add "$1"' sh $'a\xff'; git ls-files | xargs"#)
        .prints(r"README a\377 b\351");
    w.sh(r"pari run $'echo \xff; rm README'").refused();
    w.sh(r"pari run $'touch c\n(\xff'").exits(125);
    assert!(!w.exists("c"));
}

#[test]
fn a_fault_in_a_file_is_shown_with_the_files_name() {
    let w = World::new(User::Ordinary);
    w.write("job.sh", "ls\nif x\n");
    for command in ["run", "check"] {
        w.pari(&[command, "--file", "job.sh"]).exits(125).says("job.sh: ").says("2:1");
    }
}

#[test]
fn a_check_inside_a_sandbox_says_that_it_cannot_see_the_users_rules() {
    let w = World::new(User::Ordinary);
    w.pari(&["rules", "add", "--user", "deny bash rm *"]).ok();
    w.pari(&["check", "rm x"]).exits(11).never_says("may differ");
    w.run("pari check 'rm x'").says("the verdict outside may differ");
}
