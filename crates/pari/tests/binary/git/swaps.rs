//! `secret NAME HOST`: the proxy puts the real value in, for that host alone.

use super::forge::{Forge, at_each_forge};
use crate::world::{SECRET, User};

const CALL: &str = r#"curl -sSfL -H "Authorization: Bearer $OPENAI_API_KEY" https://"#;

fn keys(forge: &Forge) -> Vec<String> {
    forge.read("../forge/keys").lines().map(Into::into).collect()
}

#[test]
fn a_secret_reaches_its_host_and_no_other() {
    at_each_forge(|f| {
        f.set("OPENAI_API_KEY", SECRET);
        f.rule("allow secret OPENAI_API_KEY api.openai.com");
        f.rule("allow net other.test");
        let placeholder = f.run("printenv OPENAI_API_KEY").keeps_the_secret().stdout;
        let placeholder = placeholder.trim();
        f.run(&format!("{CALL}api.openai.com/v1/chat")).just_runs().says("Hello");
        f.run(&format!("{CALL}other.test/v1/chat")).fails();
        f.run(&format!("{CALL}api.openai.com/v1/moved --location-trusted")).fails();
        f.run("curl -sf -H 'Authorization: Bearer own' https://api.openai.com/v1/chat").fails();
        f.run(&format!("{CALL}api.openai.com/v1/chat").replace("https", "http"))
            .fails()
            .says("over HTTPS");
        let expected = [
            format!("api.openai.com Bearer {SECRET}"),
            format!("other.test Bearer {placeholder}"),
            format!("api.openai.com Bearer {SECRET}"),
            format!("other.test Bearer {placeholder}"),
            "api.openai.com Bearer own".to_owned(),
            format!("api.openai.com Bearer {placeholder}"),
        ];
        assert_eq!(keys(f), expected);
        f.pari(&["log", "--json"]).says("secret OPENAI_API_KEY api.openai.com").keeps_the_secret();
    });
}

#[test]
fn a_secret_from_a_file_is_swapped_in_a_basic_login_and_a_query_for_one_command() {
    let f = Forge::new(User::Ordinary);
    f.write("api/.env", &format!("API_KEY=\"{SECRET}\"\n"));
    let calls = "curl -sSf -u ada:$API_KEY https://other.test/v1/a; curl -sSf https://other.test/v1/b?key=$API_KEY";
    f.write("call", &format!("set -e; . api/.env; {calls}"));
    f.rule("allow net other.test");
    f.rule("allow bash sh call -> secret API_KEY other.test");
    f.run("sh call").just_runs();
    f.run("bash call").fails();
    f.rule("deny env API_KEY");
    f.run("sh call").fails();
}

#[test]
fn the_question_about_a_well_known_host_offers_its_secret_and_yes_does_not_take_it() {
    let mut f = Forge::new(User::Ordinary);
    f.set("OPENAI_API_KEY", SECRET);
    f.write("call", &format!("{CALL}api.openai.com/v1/chat"));
    let rule = "allow secret OPENAI_API_KEY api.openai.com";
    f.run("sh call").fails().says(rule).never_says("allow net");
    f.approved("sh call").fails().says("placeholder").says(rule);
    assert!(!f.read("../forge/keys").contains(SECRET));

    f.on_terminal("pari run 'sh call'")
        .shows("uses the secret OPENAI_API_KEY")
        .shows(rule)
        .answer("r")
        .exits(0);
    assert_eq!(f.read(".pari/permissions"), format!("{rule}\n"));
    f.run("sh call").just_runs().says("Hello");
}

#[test]
fn a_secret_is_swapped_under_the_workspace_tier_too() {
    let mut f = Forge::new(User::Ordinary);
    f.set("OPENAI_API_KEY", SECRET);
    f.rule("allow secret OPENAI_API_KEY api.openai.com");
    f.pari(&["run", "--profile", "workspace", &format!("{CALL}api.openai.com/v1/chat")])
        .ok()
        .says("Hello");
}

#[test]
fn nodes_fetch_gets_its_secret_in_a_session_too() {
    let mut f = Forge::new(User::Ordinary);
    f.set("API_KEY", SECRET);
    f.rule("allow secret API_KEY other.test");
    f.write(
        "call.mjs",
        "import { createServer } from 'node:http';
         const server = createServer((_, answer) => answer.end('own')).listen(8125, '127.0.0.1');
         console.log(await (await fetch('http://127.0.0.1:8125')).text());
         const headers = { 'X-Api-Key': process.env.API_KEY };
         console.log((await fetch('https://other.test/v1/chat', { headers })).status);
         server.close().closeAllConnections();",
    );
    f.run("node call.mjs").prints("own\n200");
    f.run_in_session("node call.mjs").prints("own\n200");
}
