//! Ways in which permission rules are known to go wrong.

use pari_grant::{Approval, Grant, Place, Tier};
use pari_policy::Verdict::{Allow, Ask, Deny};
use pari_policy::{Access, Verdict};
use pari_rules::Rule;

use crate::machine::{Machine, decide, file, parse, plan, policy, policy_under};

const HEREDOC_COMMIT: &str = "git commit -m \"$(cat <<'EOF'\nDrop `rm x` and $(rm y)\nEOF\n)\"";

#[track_caller]
fn check(rules: &str, lines: &[&str], verdict: Verdict) {
    for line in lines {
        let decision = decide(rules, line);
        assert_eq!(decision.verdict, verdict, "{line}: {}", decision.message());
    }
}

fn grant_counts(rules: &str, line: &str) -> Vec<usize> {
    decide(rules, line).parts.iter().map(|part| part.grants().count()).collect()
}

fn saved(line: &str) -> Vec<String> {
    decide("", line).rules_to_save().unwrap().iter().map(Rule::to_string).collect()
}

#[test]
fn the_plain_push_is_described_exactly() {
    let decision = decide("", "git push");
    assert_eq!(decision.message(), "git push needs network and a git write");
    let needs: Vec<_> = decision.parts[0].needs.iter().map(Grant::to_string).collect();
    assert_eq!(needs, ["network", "git-write"]);
    assert_eq!(decision.parts[0].rule_text(), "built-in");
}

#[test]
fn keys_and_sockets_come_with_a_caution() {
    let cautions = |line| decide("", line).parts[0].cautions();
    assert_eq!(cautions("git push hub"), ["uses GitHub token"]);
    assert_eq!(cautions("git push keyed"), ["uses your SSH key"]);
    assert_eq!(cautions("docker ps"), ["reaches outside the sandbox"]);
    assert!(cautions("git push").is_empty());
}

#[test]
fn auto_opens_no_secret() {
    let verdict = |line: &str| {
        policy_under("", Tier::Guarded, Approval::Auto)
            .decide(&parse(line), &Machine::default())
            .verdict
    };
    for grant in ["env KEY", "secret KEY a.test", "login a.test", "write prod.env", "write '*.env'"]
    {
        assert_eq!(verdict(&format!("pari need {grant} -- ./x")), Ask, "{grant}");
    }
    assert_eq!(verdict("git push lab"), Allow);
}

#[test]
fn a_secret_opens_its_host_and_no_other() {
    for rules in ["allow secret KEY a.test", "allow bash curl * -> secret KEY a.test"] {
        check(rules, &["curl https://a.test/"], Allow);
        check(rules, &["curl https://b.test/"], Ask);
    }
    check("deny env KEY", &["pari need secret KEY a.test -- ./x"], Deny);
}

#[test]
fn a_forges_login_comes_with_an_approval_and_not_with_its_host() {
    let has_login = |rules, line| {
        decide(rules, line).parts[0].grants().any(|grant| matches!(grant, Grant::Login(_)))
    };
    assert!(has_login("", "git ls-remote lab") && has_login("allow bash git push", "git push lab"));
    assert!(!has_login("allow net lab.example.com", "git ls-remote lab"));
    check("allow bash git push -> network, git-write", &["git push lab"], Ask);
}

#[test]
fn a_change_to_a_redacted_file_asks_unless_a_rule_names_it() {
    let changes = ["echo A=1 >> prod.env", "sed -i s/a/b/ prod.env", "cp a prod.env"];
    check("", &changes, Ask);
    check("allow write .\nallow bash sed *", &changes, Ask);
    check("allow write prod.env", &changes, Allow);
    check("", &["cat prod.env", "cp prod.env a"], Allow);
    check("allow bash sed * -> write prod.env", &changes[1..2], Allow);
}

#[test]
fn the_rule_for_a_git_write_by_project_code_gives_no_network() {
    let decision = decide("", "npm version patch");
    let rule = decision.parts[0].suggestion().unwrap().to_string();
    assert_eq!(rule, "allow bash npm version -> git-write");
    let grants = |rule: &str| plan(&decide(rule, "npm version patch").parts[0]).grants;
    assert!(!grants(&rule).contains(&Grant::Network));
    assert!(grants("allow bash npm version").contains(&Grant::Network));
}

#[test]
fn only_a_clone_does_without_a_token() {
    let optional = |line| plan(&decide("", line).parts[0]).git.unwrap().token_optional;
    assert!(optional("git clone https://github.com/a/b"));
    assert!(!optional("git fetch hub") && !optional("git push hub"));
}

#[test]
fn allowed_commands_stay_allowed_when_joined_or_piped() {
    check("allow bash git push", &["cd sub && git push", "git push 2>&1 | tail -3 | sort"], Allow);
}

#[test]
fn a_grant_neither_spreads_nor_gets_lost() {
    assert_eq!(grant_counts("allow bash gh pr view", "git status; gh pr view; ./x"), [0, 2, 0]);
}

#[test]
fn a_quoted_heredoc_is_only_a_message() {
    check("allow bash git commit\ndeny bash rm", &[HEREDOC_COMMIT], Allow);
}

#[test]
fn a_heredoc_does_not_hide_a_commit() {
    check("", &[HEREDOC_COMMIT], Ask);
}

#[test]
fn a_substitution_is_judged_not_banned() {
    check("deny bash rm", &["echo $(date)"], Allow);
    check("deny bash rm", &["echo $(rm x)", "cat <<EOF\n`rm x`\nEOF"], Deny);
}

#[test]
fn a_trailing_star_takes_quotes_or_nothing() {
    check("allow bash git commit *", &[r#"git commit -m 'say "hi"'"#, "git commit"], Allow);
    check("deny bash make *", &["make"], Deny);
}

#[test]
fn a_catch_all_does_not_cancel_other_rules() {
    check("deny bash rm\nallow bash *", &["rm x"], Deny);
    assert_eq!(grant_counts("allow bash make -> env A\nallow bash *", "make"), [2]);
}

#[test]
fn allow_and_deny_see_through_the_same_wrappers() {
    let lines = [
        "NO_COLOR=1 git push",
        "bash -lc 'git push'",
        "timeout -s KILL 5 nice -n 3 env git push",
        "git -C /code/app push",
        "cd . && git --no-pager push",
    ];
    check("allow bash git push", &lines, Allow);
    check("deny bash git push", &lines, Deny);
}

#[test]
fn allowing_a_wrapper_allows_nothing_behind_it() {
    check("allow bash timeout *\nallow bash env *", &["timeout 5 env git push"], Ask);
}

#[test]
fn redirects_are_no_part_of_a_command() {
    let lines = ["git fetch 2>/dev/null", "git fetch >log 2>&1", "git fetch &>/tmp/log"];
    check("allow bash git fetch", &lines, Allow);
    assert_eq!(saved("git fetch 2>/dev/null; git fetch >log"), ["allow bash git fetch"]);
}

#[test]
fn a_denied_flag_is_found_after_the_branch() {
    check("allow bash git push *\ndeny bash git push --force", &["git push origin main -f"], Deny);
}

#[test]
fn a_deny_covers_the_line_and_masks_no_program() {
    check("deny bash rm", &["make clean", "./calls-rm.sh", "ls"], Allow);
    assert_eq!(policy("deny bash rm").limits(), policy("").limits());
}

#[test]
fn a_read_only_loop_asks_nothing_and_gates_nothing() {
    let decision = decide("", r#"for f in $(git ls-files); do wc -l "$f"; grep -c x $f; done"#);
    assert_eq!(decision.verdict, Allow);
    assert!(decision.parts.iter().all(|part| !plan(part).gated));
}

#[test]
fn ordinary_work_needs_no_rule() {
    let lines = [
        "npm ci && npm test -- --coverage 2>&1 | tail -20",
        "uv sync && uv run pytest -x",
        "mkdir -p out && sed -i 's/a/b/' src/*.rs && cargo fmt",
        "git diff --stat $(git merge-base HEAD main) > /tmp/stat",
        "find . -name '*.pyc' -print0 | xargs -0 rm -f",
    ];
    check("", &lines, Allow);
}

#[test]
fn a_saved_rule_holds_no_keyword_message_or_secret() {
    let line = "for f in a b; do git add $f; git commit -m \"about $f\"; done";
    assert_eq!(saved(line), ["allow bash git add", "allow bash git commit"]);
    assert_eq!(saved(HEREDOC_COMMIT), ["allow bash git commit"]);
    for line in [
        "curl -H 'X-Key: hunter2' https://me:hunter2@example.com/?k=hunter2",
        "redis-cli -h example.com auth hunter2",
        "gh api repos/a/b/issues -f body=hunter2 -H hunter2",
        "pari need network -- ./db -phunter2 --key=hunter2 -k hunter2 key=hunter2",
        "pari need network -- ./db sk-hunter2hunter2hunter2",
    ] {
        assert!(!saved(line).concat().contains("hunter2"), "{:?}", saved(line));
    }
}

#[test]
fn a_saved_rule_covers_no_other_code_host_or_danger() {
    for (line, other) in [
        ("pari need network -- uv run python x.py", "pari need network -- uv run python -c x"),
        ("psql -h staging.test -U me app", "psql -h prod.test -U me app"),
        ("psql -h staging.test -c 'select 1'", "psql -h staging.test -c x -h prod.test"),
        ("git push --force-with-lease", "git push --force-with-lease --mirror"),
        ("gh api repos/o/r/issues -f body=hello", "gh api repos/o/r/issues -f body=x -X DELETE"),
    ] {
        check(&saved(line).join("\n"), &[other], Ask);
    }
}

#[test]
fn no_rule_is_offered_that_would_make_another_part_ask() {
    assert_eq!(decide("", "A=b git log; pari need network -- git log").rules_to_save(), None);
    assert_eq!(decide("allow net a.test", "A=b curl a.test; curl -K x").rules_to_save(), None);
    assert_eq!(saved("A=b git log; git push"), ["allow bash git push"]);
}

#[test]
fn a_refusal_for_want_of_a_person_names_the_rule() {
    let never = policy_under("", Tier::Guarded, Approval::Never);
    let decision = never.decide(&parse("git push"), &Machine::default());
    assert_eq!(decision.verdict, Deny);
    assert_eq!(decision.parts[0].suggestion().cloned(), "allow bash git push".parse().ok());
}

#[test]
fn an_allowed_command_gets_only_what_it_needs() {
    let decision = decide("allow bash git *", "git commit -m x");
    assert_eq!(plan(&decision.parts[0]).grants, [Grant::GitWrite].into());
}

#[test]
fn a_caller_can_request_a_grant_but_not_take_one() {
    check("allow bash pari *", &["pari need network -- make"], Ask);
    check("allow bash make", &["pari need git-write -- make", "pari need write .git -- make"], Ask);
}

#[test]
fn the_shell_and_the_file_tools_close_the_same_paths() {
    let rules = "deny read secrets";
    check(rules, &["cat secrets/key"], Deny);
    let read =
        policy(rules).decide_file(Access::Read, &file("/code/app/secrets/key", Place::Project));
    assert_eq!(read.verdict(), Deny);
}

#[test]
fn a_denied_file_does_not_stop_a_search_around_it() {
    check("deny read .env", &["grep -r TOKEN .", "rg .env src"], Allow);
}

#[test]
fn messages_pass_no_control_character_on() {
    let message = decide("deny bash *", "$'\\e[2Jx\\ny'").message();
    assert!(message.starts_with("\\u{1b}[2Jx\\ny is denied"), "{message}");
}

#[test]
fn a_huge_line_costs_few_lookups_and_still_shows_a_credential() {
    let files: String = (0..20_000).map(|n| format!(" file{n}")).collect();
    let line = format!("cat{files} ~/.ssh/id; {}", "git add x;".repeat(2_000));
    let machine = Machine::default();
    assert_eq!(policy("").decide(&parse(&line), &machine).verdict, Deny);
    assert!(machine.lookups.get() < 300, "{}", machine.lookups.get());
}
