//! A tool's settings lose their secrets, and nothing else.

use std::borrow::Cow;

use pari_secrets::strip_settings;

/// In each case a line that holds `LEAK` is dropped, and every other line stays as it is.
#[test]
fn only_the_lines_that_set_a_secret_are_dropped() {
    for (name, text) in [
        (
            ".npmrc",
            "\u{feff}min-release-age-exclude[]=x\r\n//a.test:8443/:_authToken=LEAK\r\n\
             @secret:registry=https://a.test/\r\n//token.test/:certfile=/a.pem\r\nkey=\"LEAK\"\r\n\
             //b.test/:_authToken=${NPM_TOKEN}\r\nstrict-allow-scripts\r\n; _auth=LEAK",
        ),
        (
            "config",
            "---\nBUNDLE_GEMS__EXAMPLE__COM: \"me:LEAK\"\nBUNDLE_BUILD__PG: \"--with-pg\"\n",
        ),
        (".gemrc", ":verbose: true\n:rubygems_api_key: LEAK\n"),
        (".curlrc", "user = \"me:LEAK\"\nretry = 3\n"),
        (
            ".yarnrc.yml",
            "npmScopes:\n  secrets:\n    npmAuthToken: LEAK\n    npmAlwaysAuth: true\n",
        ),
    ] {
        let kept: String = text.split_inclusive('\n').filter(|it| !it.contains("LEAK")).collect();
        assert_eq!(strip_settings(name, text), kept);
    }
}

#[test]
fn a_value_is_emptied_where_a_missing_line_would_break_the_file() {
    for (name, text) in [
        ("NuGet.Config", "<a>\n<add key=\"ClearTextPassword\" value=\"LEAK\" />\n</a>"),
        ("config.json", "{\n  \"a\": 1,\n  \"apiKey\": \"LEAK\"\n}"),
        (".bashrc", "if true; then\n  API_KEY='LEAK'\nfi\n"),
    ] {
        assert_eq!(strip_settings(name, text), text.replace("LEAK", ""));
    }
}

#[test]
fn a_file_without_a_secret_is_borrowed() {
    assert!(matches!(strip_settings("pip.conf", "[global]\ntimeout = 60"), Cow::Borrowed(_)));
}
