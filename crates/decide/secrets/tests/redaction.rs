//! The detector and the placeholders, against `fixtures/secrets` and planted secrets.

#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

use pari_secrets::{Edit, FileKind, PlaceholderKey, Redacted, RestoreError, Shown, Syntax};
use pari_secrets::{contains_placeholder, is_removed, mask, redact_variable};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const KEY: PlaceholderKey = PlaceholderKey([7; 32]);

fn assert_fixture(name: &str, text: &str) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/secrets");
    insta::with_settings!(
        { snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true },
        { insta::assert_snapshot!(name, text) }
    );
}

fn assert_each_line(name: &str, fixture: &str, answer: impl Fn(&str) -> String) {
    let cases = fixture.lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    assert_fixture(name, &cases.map(|case| answer(case) + "\n").collect::<String>());
}

/// The name and the content of each file in the fixture.
fn fixture_files() -> impl Iterator<Item = (&'static str, &'static str)> {
    let files = include_str!("../../../../fixtures/secrets/files.txt").split("==> ");
    files.filter_map(|file| file.split_once('\n'))
}

fn show(name: &str, content: &str) -> String {
    match FileKind::of(name.as_bytes()).map(|kind| kind.show(content.as_bytes(), &KEY, name)) {
        None | Some(Shown::Whole) => "(whole)\n".to_owned(),
        Some(Shown::Redacted(redacted)) => String::from_utf8(redacted.text).unwrap(),
        Some(Shown::Hidden) => "(hidden)\n".to_owned(),
        Some(Shown::NotUnderstood(error)) => format!("(hidden: {error})\n"),
    }
}

fn redact(syntax: Syntax, content: &str) -> Redacted {
    match FileKind::Settings(syntax).show(content.as_bytes(), &KEY, ".env") {
        Shown::Redacted(redacted) => redacted,
        other => panic!("{other:?} for {content}"),
    }
}

/// Saves what `change` makes of the redacted copy of `real`.
fn edit(
    syntax: Syntax,
    real: &str,
    change: impl Fn(&str) -> String,
) -> Result<String, RestoreError> {
    let Redacted { text, secrets } = redact(syntax, real);
    let edited = change(str::from_utf8(&text).unwrap());
    let edit =
        Edit { syntax, edited: edited.as_bytes(), own: &secrets, others: &[], lent: &["LENT_KEY"] };
    edit.restore().map(|text| String::from_utf8(text).unwrap())
}

#[test]
fn variables() {
    assert_each_line(
        "variables",
        include_str!("../../../../fixtures/secrets/variables.txt"),
        |case| {
            let (name, value) = case.split_once('=').unwrap();
            match redact_variable(name.as_ref(), value.as_ref(), &KEY) {
                _ if is_removed(name.as_ref(), value.as_ref()) => format!("removed  {case}"),
                Some(redacted) => {
                    assert!(contains_placeholder(&redacted.text), "{case}");
                    format!("replaced {case} -> {}", str::from_utf8(&redacted.text).unwrap())
                }
                None => format!("shown    {case}"),
            }
        },
    );
}

#[test]
fn commands() {
    let fixture = include_str!("../../../../fixtures/secrets/commands.txt");
    assert_each_line("commands", fixture, |case| mask(case).into_owned());
}

#[test]
fn files() {
    let shown: String = fixture_files()
        .map(|(name, content)| format!("==> {name}\n{}", show(name, content)))
        .collect();
    assert!(!shown.contains("LEAK"), "{shown}");
    assert_fixture("files", &shown);
}

#[test]
fn crlf_and_a_byte_order_mark_change_nothing_else() {
    let is_harmless = |line: &&str| !contains_placeholder(line.as_bytes());
    for (name, content) in fixture_files().filter(|(name, _)| !name.ends_with(".key")) {
        let clean = show(name, content);
        let windows = show(name, &format!("\u{feff}{}", content.replace('\n', "\r\n")));
        let lines = windows.trim_start_matches('\u{feff}').lines().filter(is_harmless);
        assert!(lines.eq(clean.lines().filter(is_harmless)), "{windows}");
    }
}

#[test]
fn an_unchanged_copy_restores_to_the_same_bytes() {
    for (name, content) in fixture_files().take(7) {
        let Some(FileKind::Settings(syntax)) = FileKind::of(name.as_bytes()) else { panic!() };
        assert_eq!(edit(syntax, content, str::to_owned).as_deref(), Ok(content), "{name}");
    }
}

#[test]
fn a_copy_of_a_redacted_file_holds_nothing_to_hide() {
    for (name, content) in fixture_files().take(7) {
        let kind = FileKind::of(name.as_bytes()).unwrap();
        assert!(!kind.is_harmless(content.as_bytes()), "{name}");
        assert!(kind.is_harmless(show(name, content).as_bytes()), "{name}");
    }
}

#[test]
fn an_edit_keeps_the_real_values() {
    let real = "PORT=1\nA_TOKEN=made-up\nB_TOKEN='made $up'\nC_TOKEN=gone\n";
    let saved = edit(Syntax::Dotenv, real, |copy| {
        let copy = copy.replace("PORT=1", "PORT=2").replace("A_TOKEN", "# A_TOKEN");
        copy.replace("B_TOKEN", "RENAMED_TOKEN").split("C_TOKEN").next().unwrap().to_owned()
            + "N=x\n"
    });
    assert_eq!(saved.unwrap(), "PORT=2\n# A_TOKEN=made-up\nRENAMED_TOKEN='made $up'\nN=x\n");
}

#[test]
fn an_edit_that_would_lose_or_show_a_secret_is_refused() {
    let refusal = |real, from: &str, to: &str| {
        edit(Syntax::Dotenv, real, |copy| copy.replace(from, to)).unwrap_err()
    };
    let moved = RestoreError::Moved("A_TOKEN".to_owned());
    assert_eq!(refusal("A_TOKEN=madeup", "A_TOKEN=", "COLOUR="), moved);
    assert_eq!(refusal("A_TOKEN=x9Q2kd8Zp1", "A_TOKEN=", "URL=./"), moved);
    assert_eq!(refusal("A_TOKEN=madeup", "A_TOKEN", "LENT_KEY"), moved);
    assert_eq!(refusal("A_TOKEN='a $b'", "'", "\""), moved);
    assert_eq!(refusal("A_TOKEN=madeup", "pari", "x"), RestoreError::Altered("A_TOKEN".to_owned()));
    assert_eq!(
        refusal("A=1\nA_TOKEN=madeup", "=1", "=pariplaceholder23456723"),
        RestoreError::Stale
    );
    assert!(matches!(refusal("A=1\nA_TOKEN=madeup", "A=1", "?"), RestoreError::NotUnderstood(_)));
}

#[test]
fn a_secret_is_exposed_as_a_program_would_read_it() {
    let redacted =
        redact(Syntax::Dotenv, "A_KEY=\"a\\\"b\"\nB_KEY='a\\b%40'\nURL=https://me:a%40b@h.test");
    let values: Vec<_> = redacted.secrets.iter().filter_map(|secret| secret.expose()).collect();
    assert_eq!(values, ["a\"b", "a\\b%40", "a@b"]);
    assert!(!format!("{:?}", redacted.secrets).contains("%40"));
}

#[test]
fn a_guessable_secret_does_not_shape_its_placeholder_and_a_long_one_is_the_same_everywhere() {
    let shown = |content| redact(Syntax::Dotenv, content).text;
    assert_eq!(shown("PASSWORD=hunter2"), shown("PASSWORD=Summer-2024!"));
    let long = "madeUp0123456789madeUp";
    let variable = redact_variable("B_TOKEN".as_ref(), long.as_ref(), &KEY).unwrap().text;
    assert!(shown(&format!("A_TOKEN={long}")).ends_with(&variable));
    let other_key = PlaceholderKey([8; 32]);
    assert_ne!(
        redact_variable("B_TOKEN".as_ref(), long.as_ref(), &other_key).unwrap().text,
        variable
    );
}

#[test]
fn a_plain_word_is_replaced_wherever_its_place_says_that_it_is_a_password() {
    for setting in [
        "DB_PASS_ADMIN=sunshine",
        "MYSQL_PWD_ROOT=sunshine",
        "DBPASS=sunshine",
        "DEPLOY_PSW=sunshine",
        "PASSCODE=sunshine",
        "ADMIN_LOGIN=admin:sunshine",
        "BASIC_AUTH_USERS=admin:sunshine",
        "MYSQL=root:sunshine@tcp(db.test:3306)/app",
        "ORACLE=scott/sunshine@db.test",
        "JDBC=jdbc:oracle:thin:scott/sunshine@db:1521:app",
    ] {
        let (name, value) = setting.split_once('=').unwrap();
        let variable = redact_variable(name.as_ref(), value.as_ref(), &KEY).unwrap().text;
        for shown in [String::from_utf8(variable).unwrap(), show(".env", setting)] {
            assert!(
                contains_placeholder(shown.as_bytes()) && !shown.contains("sunshine"),
                "{shown}"
            );
        }
        assert_eq!(edit(Syntax::Dotenv, setting, str::to_owned).as_deref(), Ok(setting));
    }
    let options = show(".env", "ARGS=--requirepass sunshine --port 6379");
    assert!(options.ends_with(" --port 6379") && !options.contains("sunshine"), "{options}");
}

#[test]
fn labels_and_what_only_resembles_a_login_stay() {
    for setting in [
        "DB_NAME=my_shop_api_test",
        "APP_NAME=\"My Very Nice Shop\"",
        "S3_BUCKET=my-app-dev-uploads",
        "DATABASE_URL=postgres://app:local@localhost:5432/my_app_dev_db",
        "MYSQL=root:local@tcp(localhost:3306)/app",
        "CONTACT=mailto:me@example.com",
        "ACTION=owner/repo@v1.2",
        "LANGUAGE=sr:sr@latin",
        "SSH_ASKPASS=ksshaskpass",
        "CACHE_BYPASS=always",
    ] {
        assert_eq!(show(".env", setting), "(whole)\n", "{setting}");
    }
    assert!(!show(".env", "DB_NAME=x9Q2kd8Zp1LmT4").contains("x9Q2"));
}

#[test]
fn the_settings_of_common_frameworks_keep_all_but_their_secrets() {
    let mut wrong = Vec::new();
    for group in include_str!("../../../../fixtures/secrets/frameworks.txt").split("\n\n").skip(1) {
        for setting in group.lines().skip(1) {
            let shown = show(".env", &setting.replace(['«', '»'], ""));
            let is_right = match setting.split(['«', '»']).nth(1) {
                Some(secret) => !shown.contains(secret) && contains_placeholder(shown.as_bytes()),
                None => group.starts_with("stays") && shown == "(whole)\n",
            };
            if !is_right {
                wrong.push(format!("{setting} -> {}", shown.trim()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn other_settings_files_lose_the_marked_secrets_and_nothing_else() {
    for case in include_str!("../../../../fixtures/secrets/marked.txt").split("==> ").skip(1) {
        let (name, marked) = case.split_once('\n').unwrap();
        let real = marked.replace(['«', '»'], "");
        let Some(FileKind::Settings(syntax)) = FileKind::of(name.as_bytes()) else {
            panic!("{name}")
        };
        let Redacted { text, secrets } = redact(syntax, &real);
        let mut pieces = marked.split(['«', '»']).step_by(2);
        let mut expected = pieces.next().unwrap().to_owned();
        for (secret, piece) in secrets.iter().zip(pieces) {
            expected.extend([&secret.placeholder, piece]);
        }
        assert_eq!(str::from_utf8(&text).unwrap(), expected, "{name}");
        assert_eq!(secrets.len(), marked.matches('«').count(), "{expected}");
        assert_eq!(edit(syntax, &real, str::to_owned), Ok(real), "{name}");
        assert!(FileKind::Settings(syntax).is_harmless(&text), "{expected}");
    }
    for name in ["main.py", "package.json", "config.rs", "test_config.py", "config.example.yml"] {
        assert_eq!(FileKind::of(name.as_bytes()), None, "{name}");
    }
}

#[test]
fn a_password_cannot_be_brought_into_view_by_changing_its_host() {
    let moved = edit(Syntax::Dotenv, "DB_HOST=db.test\nDB_PASSWORD=madeup\n", |copy| {
        copy.replace("db.test", "localhost")
    });
    assert_eq!(moved, Err(RestoreError::Moved("DB_PASSWORD".to_owned())));
}

#[test]
fn a_backup_is_treated_like_its_original() {
    let kind = |name: &str| FileKind::of(name.as_bytes());
    for original in [".env", "prod.env", ".envrc", ".npmrc", "secrets.json", "tls.key"] {
        for copy in ["N~", "#N#", "N.bak", "N copy 2", "N2", "N.old.1", "N.bak-2024-01-31", "N.~1~"]
        {
            let copy = copy.replace('N', original);
            assert_eq!(kind(&copy), Some(kind(original).unwrap()), "{copy}");
        }
    }
    assert_eq!(kind("a.p12"), Some(FileKind::Credentials));
    for name in [".env.example.bak", "main.rs~", "libz.so.1", "2024", "~"] {
        assert_eq!(kind(name), None, "{name}");
    }
}

/// Ways to write a setting, in which `N` is its name and `S` its value.
const SETTINGS: &[(Syntax, &str)] = &[
    (Syntax::Dotenv, "A=1\nN=S\n"),
    (Syntax::Dotenv, "export N = \"S\" # note\r\nB=2"),
    (Syntax::Dotenv, "N='first\nS\nlast'"),
    (Syntax::Dotenv, "#N=S"),
    (Syntax::Dotenv, "URL=https://h.test/a?N=S"),
    (Syntax::Dotenv, "opts=-Xmx2g -Dapp.N=S"),
    (Syntax::Shell, "if true; then export N=S; fi"),
    (Syntax::Ini, "[a]\nN =\n  S\n"),
    (Syntax::Yaml, "a:\n  N:\n  - \"S\"\n"),
    (Syntax::Json, "{\"a\": [{\"N\": \"S\"}]}"),
    (Syntax::Toml, "[a]\nb = { N = 'S' }"),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_redacted_file_contains_a_planted_secret(
        (syntax, template) in select(SETTINGS),
        (name, secret) in prop_oneof![
            // Under a name that marks it, a secret may look like anything.
            (select(&["db_password", "api_token", "salt"][..]), "[a-z]{3}[a-zA-Z0-9_!%*+.-]{5,30}"),
            (select(&["thing", "host", "id"][..]), "[a-zA-Z0-9]{20,40}|[0-9a-f]{32}|[a-zA-Z0-9+]{40}"),
        ],
    ) {
        let real = template.replace('N', name).replace('S', &secret);
        let shown = String::from_utf8(redact(syntax, &real).text).unwrap();
        for piece in secret.as_bytes().windows(8) {
            prop_assert!(!shown.contains(str::from_utf8(piece).unwrap()), "{real} -> {shown}");
        }
        prop_assert!(syntax != Syntax::Json || serde_json::from_str::<serde_json::Value>(&shown).is_ok());
        prop_assert!(syntax != Syntax::Toml || shown.parse::<toml::Table>().is_ok());
        prop_assert_eq!(edit(syntax, &real, str::to_owned), Ok(real));
    }

    #[test]
    fn any_text_around_a_token_is_read_without_showing_it(
        syntax in select(&[Syntax::Dotenv, Syntax::Shell, Syntax::Ini, Syntax::Yaml, Syntax::Json, Syntax::Toml, Syntax::Code, Syntax::Text][..]),
        pieces in prop::collection::vec(select(&[
            "a", "token", "=", ":", ": ", "://", "@", "/", " ", "\"", "'", "\\", "é", "$", "${", "}", "{", "[", "]",
            "#", "- ", "|", "\n", "\r", ",", ";", "$(", ")", ":-", " ghp_madeUp0madeUp1madeUp ", "-----BEGIN", "-----END",
        ][..]), 0..10),
    ) {
        let text = pieces.concat();
        let shown = match FileKind::Settings(syntax).show(text.as_bytes(), &KEY, "") {
            Shown::Whole => text.clone().into_bytes(),
            Shown::Redacted(redacted) => redacted.text,
            Shown::Hidden | Shown::NotUnderstood(_) => Vec::new(),
        };
        prop_assert!(!String::from_utf8_lossy(&shown).contains("madeUp"), "{text:?}");
    }

    #[test]
    fn a_token_is_masked_whatever_stands_before_it(pieces in prop::collection::vec(select(&[
        "token", "=", ":", "://", "@", "/", " ", "\"", "'", "\\", "é", "$", "-u", "-p", "mysql", "--", "Authorization", "Bearer", "\n",
        "curl", "redis-cli", "-a", "|", "pass", "\\\n",
    ][..]), 0..12)) {
        let line = format!("{} ghp_madeUpMadeUp", pieces.concat());
        prop_assert!(!mask(&line).contains("madeUp"), "{}", mask(&line));
    }
}
