//! Lints what is not Rust: shell and Python fixtures, and the plugins for agents.

use anyhow::Result;

use crate::process::{command, root, succeed};

const INSTALL: &str = "oxlint@1.100.0 typescript@7.1.2 @types/node@20";

const LINT: &str = r#"
shellcheck .ci/run xtask/kernels/*.sh
# A fixture spells out the quoted `~` that a settings file is to hold.
shellcheck --shell bash --severity warning --exclude SC2088 fixtures/*/*.sh
"$(command -v pyflakes3 || command -v pyflakes)" fixtures

tools=target/script-tools
if [ "$(cat $tools/installed 2>/dev/null)" != "$0" ]; then
    echo "xtask: this checkout lacks $0; installing in $tools" >&2
    npm install --silent --no-audit --no-fund --prefix $tools $0
    echo "$0" > $tools/installed
fi
$tools/node_modules/.bin/oxlint --deny-warnings crates
for types in crates/fronts/agents/src/clients/*/types.d.ts; do
    $tools/node_modules/.bin/tsc --strict --noEmit --allowJs --checkJs --module preserve --target es2022 \
        --lib es2022 --types node --typeRoots $tools/node_modules/@types "${types%/*}"/*.[jt]s
done
"#;

pub fn check() -> Result<()> {
    eprintln!("xtask: scripts");
    succeed(command("sh").args(["-ec", LINT, INSTALL]).current_dir(root())).map(drop)
}
