//! `pari diff`, `pari undo`, and the monitor behind them.

mod broken_rules;
mod commands;
mod faults;
mod leftovers;
mod monitor;
mod parts;

use serde_json::Value;

use crate::world::World;

/// Every entry outside `.git` and `.pari`, with its mode, its target and a checksum of its content.
const TREE: &str = r"find . \( -name .git -o -name .pari \) -prune -o -printf '%p %M %l\n' \
                     -type f -exec cksum {} + | sort";

/// Uncommitted work of each kind.
const WORK: &str = "mkdir -p src/deep empty; echo one > src/a; echo two > src/deep/b; chmod 750 src/a
                    ln -s a src/link; echo ignored > .gitignore; echo three > ignored; echo more >> README";

fn tree(w: &World) -> String {
    w.sh(TREE).ok().stdout
}

/// The project's latest log entry.
fn last_entry(w: &World) -> Value {
    serde_json::from_str(&w.pari(&["log", "--json", "-n", "1"]).ok().stdout).unwrap()
}

fn last_id(w: &World) -> String {
    last_entry(w)["id"].as_str().unwrap().to_owned()
}
