//! Real frameworks and API clients, with placeholders in place of their secrets.

use crate::git::forge::Forge;
use crate::world::{SECRET, User, World};

/// Searches every file, variable and process that a sandbox shows, outside the system's folders.
const SEARCH: &str =
    "grep -rIs 'made-up-secre[t]' . ~ /tmp /run /dev/shm /proc/*/environ /proc/*/cmdline";

#[test]
#[ignore = "slow"]
fn a_django_project_starts_and_passes_its_tests_with_no_rule() {
    let mut w = World::new(User::Ordinary).with_registries();
    w.sh("python3 -m venv .venv; .venv/bin/pip install -q django django-environ; .venv/bin/django-admin startproject site_ .").ok();
    let settings = "
import environ
env = environ.Env(DEBUG=(bool, False))
environ.Env.read_env(BASE_DIR / '.env')
SECRET_KEY = env('SECRET_KEY')
DEBUG = env('DEBUG')
ALLOWED_HOSTS = env.list('ALLOWED_HOSTS')
DATABASES = {'default': env.db()}
EMAIL = env.email('EMAIL_URL')
STRIPE_SECRET_KEY = env('STRIPE_SECRET_KEY')
";
    w.write("site_/settings.py", &(w.read("site_/settings.py") + settings));
    w.write(
        "site_/tests.py",
        "from django.conf import settings\nfrom django.contrib.auth.models import User\nfrom django.test import TestCase\n\n\
         class Site(TestCase):\n    def test_login(self) -> None:\n        \
         self.client.force_login(User.objects.create_superuser('ada'))\n        \
         self.assertEqual(self.client.get('/admin/').status_code, 200)\n        \
         self.assertEqual(settings.EMAIL['EMAIL_HOST'], 'mail.test')\n",
    );
    w.write(
        ".env",
        &format!(
            "DEBUG=True\nSECRET_KEY='django-insecure-{SECRET}#(x'\nALLOWED_HOSTS=localhost,127.0.0.1\n\
             DATABASE_URL=sqlite:///db.sqlite3\nEMAIL_URL=smtp+tls://ada:{SECRET}@mail.test:587\n"
        ),
    );
    w.set("STRIPE_SECRET_KEY", format!("sk_test_{SECRET}"));
    w.run(".venv/bin/python manage.py test").just_runs().says("Ran 1 test");
    let serve = ".venv/bin/python manage.py runserver --noreload 8123 > /tmp/log 2>&1 &
                 curl -sf --retry 60 --retry-connrefused --retry-delay 1 localhost:8123 | grep -c Congratulations";
    w.run(&format!("{serve}; {SEARCH}; kill %1")).ok().keeps_the_secret().never_says("\n0\n");
    w.sh("grep -rIs 'made-up-secre[t]' .env").says(SECRET);
}

#[test]
#[ignore = "slow"]
fn a_vite_project_builds_serves_and_passes_its_tests_with_no_rule() {
    let w = World::new(User::Ordinary).with_registries();
    w.write("package.json", r#"{"name": "app", "type": "module"}"#);
    w.sh("npm install --silent -D vite@6 vitest@3").ok();
    w.write(
        "index.html",
        r#"<title>%VITE_TITLE%</title><script type="module" src="/main.js"></script>"#,
    );
    w.write("main.js", "console.log(import.meta.env.VITE_API_URL, import.meta.env.VITE_MAP_KEY);");
    w.write(
        "main.test.js",
        "import { expect, test } from 'vitest';\n\
         test('settings', () => expect(new URL(import.meta.env.VITE_API_URL).port).toBe('8000'));",
    );
    w.write(".env", "VITE_TITLE=\"My App\"\nVITE_API_URL=http://localhost:8000/api\n");
    w.write(".env.local", &format!("VITE_MAP_KEY={SECRET}\nSESSION_SECRET={SECRET}\n"));
    w.run("node_modules/.bin/vitest run && node_modules/.bin/vite build").just_runs();
    let serve = "node_modules/.bin/vite --port 5199 > /tmp/log 2>&1 &
                 curl -sf --retry 60 --retry-connrefused --retry-delay 1 localhost:5199";
    w.run(&format!("{serve}; {SEARCH}; kill %1")).says("<title>My App").keeps_the_secret();
    w.sh("node_modules/.bin/vite build; grep -r made-up dist").says(SECRET);
}

#[test]
#[ignore = "slow"]
fn yarn_runs_with_a_token_that_its_settings_refer_to() {
    let mut w = World::new(User::Ordinary).with_registries();
    w.write("package.json", r#"{"license": "MIT", "scripts": {"test": "echo tested"}}"#);
    w.sh("npm install --silent --no-save yarn@1").ok();
    w.write(".npmrc", "//mirror.test/:_authToken=${NPM_TOKEN}\n");
    w.run("node_modules/.bin/yarn test").fails().says("NPM_TOKEN");
    w.set("NPM_TOKEN", SECRET);
    w.run("node_modules/.bin/yarn test").ok().says("tested");
}

const PYTHON: &str = "
import anthropic, openai
ask = {'model': 'any', 'messages': [{'role': 'user', 'content': 'hi'}], 'stream': True}
print(''.join(it.choices[0].delta.content for it in openai.OpenAI().chat.completions.create(**ask)))
print(''.join(it.delta.text for it in anthropic.Anthropic().messages.create(max_tokens=9, **ask)))
";

const NODE: &str = "
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
const ask = { model: 'any', messages: [{ role: 'user', content: 'hi' }], stream: true };
for await (const it of await new OpenAI().chat.completions.create(ask)) process.stdout.write(it.choices[0].delta.content);
console.log();
for await (const it of await new Anthropic().messages.create({ max_tokens: 9, ...ask })) process.stdout.write(it.delta.text);
";

#[test]
#[ignore = "slow"]
fn the_official_clients_stream_an_answer_with_one_rule_each() {
    // The forge has no route out, so the clients are installed elsewhere and copied over.
    let source = World::new(User::Ordinary).with_registries();
    source.write("package.json", "{}");
    source.sh("python3 -m pip install -q --target lib openai anthropic; npm install --silent openai @anthropic-ai/sdk node@24").ok();
    let mut f = Forge::new(User::Ordinary);
    f.sh(&format!("cp -r {0}/lib {0}/node_modules .", source.project)).ok();
    f.write("ask.py", PYTHON);
    f.write("ask.mjs", NODE);
    f.set("PYTHONPATH", "lib");
    f.set("OPENAI_API_KEY", format!("sk-proj-{SECRET}"));
    f.set("ANTHROPIC_API_KEY", format!("sk-ant-api03-{SECRET}"));
    f.rule("allow secret OPENAI_API_KEY api.openai.com");
    f.rule("allow secret ANTHROPIC_API_KEY api.anthropic.com");
    for client in ["python3 ask.py", "node_modules/.bin/node ask.mjs", "node ask.mjs"] {
        f.run(client).just_runs().prints("Hello there\nHello there");
    }
    assert_eq!(f.read("../forge/keys").matches(SECRET).count(), 6);

    f.rule("allow net other.test");
    f.run("OPENAI_BASE_URL=https://other.test/v1 python3 ask.py").fails().says("401");
    assert!(
        f.read("../forge/keys")
            .lines()
            .last()
            .unwrap()
            .starts_with("other.test Bearer sk-proj-parix")
    );
}
