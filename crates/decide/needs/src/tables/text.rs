//! Programs that read and print. They need nothing; the tables tell their paths from their text.

use super::common::CODE;
use crate::builder::Mark::*;
use crate::fact::Fact::{self, *};
use crate::fact::*;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "echo" | "printf" | "true" | "false" | ":" | "pwd" | "sleep" | "seq" | "yes" | "tr"
        | "expr" | "basename" | "dirname" | "which" | "type" | "whereis" | "whoami" | "id"
        | "uname" | "hostname" | "nproc" | "uptime" | "free" | "ps" | "pgrep" | "pkill"
        | "kill" | "killall" | "printenv" | "tput" | "clear" | "export" | "unset" | "set"
        | "shopt" | "declare" | "typeset" | "local" | "readonly" | "alias" | "unalias" | "read"
        | "shift" | "exit" | "return" | "break" | "continue" | "wait" | "jobs" | "umask"
        | "ulimit" | "let" | "trap" | "hash" | "getopts" | "popd" | "cal" | "groups" | "locale"
        | "uuidgen" | "ss" | "netstat" => &[],
        "cat" | "ls" | "wc" | "nl" | "tac" | "rev" | "du" | "df" | "file" | "realpath"
        | "readlink" | "cd" | "pushd" | "test" | "[" | "cmp" | "comm" | "od" | "hexdump"
        | "strings" | "base64" | "base32" | "md5sum" | "sha1sum" | "sha256sum" | "sha512sum"
        | "shasum" | "b2sum" | "cksum" | "less" | "more" | "bat" | "zcat" | "bzcat" | "xzcat"
        | "fold" | "fmt" | "expand" | "unexpand" | "xxd" | "lsof" | "readelf" | "objdump"
        | "nm" => &[FILES],
        "head" | "tail" => &[Opt("-n= -c= --lines= --bytes=", TEXT), FILES],
        "cut" | "paste" => &[Opt("-d= -f= -c= -b= --delimiter= --fields=", TEXT), FILES],
        "column" | "join" => &[Opt("-s= -o= -e=", TEXT), FILES],
        "stat" => &[Opt("-c= --format= --printf=", TEXT), FILES],
        "date" => &[Opt("-d= --date= -I?", TEXT), Opt("-r= -f= --reference= --file=", READS)],
        "diff" => &[Opt("-U= -C= -I= -x= --exclude= --label=", TEXT), FILES],
        "tree" => &[Opt("-L= -I= -P=", TEXT), Opt("-o=", WRITES), FILES],
        "sort" => &[Opt("-k= -t= -S=", TEXT), Opt("-o= --output=", WRITES), FILES],
        "uniq" => &[Opt("-f= -s= -w=", TEXT), Nth(0, READS), Nth(1, WRITES)],
        "grep" | "egrep" | "fgrep" | "zgrep" => GREP,
        "rg" => RIPGREP,
        "fd" | "fdfind" => &[
            Opt("-e= -t= -d= -E= --extension= --type= --exclude= --max-depth=", TEXT),
            Opt("-x -X --exec --exec-batch", &[RunsCode]),
            Each(1, READS),
        ],
        "sed" | "gsed" => SED,
        "awk" | "gawk" | "mawk" | "nawk" => &[Opt("-F= -v=", TEXT), SCRIPTED, Like(THEN_FILES)],
        "jq" | "gojq" => JQ,
        "perl" | "ruby" => {
            &[RunsCode, Opt("-e= -E= -M= -I=", TEXT), Opt("-i?", CHANGES), Like(EDITS)]
        }
        "bash" | "sh" | "zsh" | "dash" => {
            &[Opt("-c", GIVEN), Opt("-o= -O=", TEXT), RunsCode, Unless(Given, &[CODE])]
        }
        // The command that these start is a part of its own, and is judged there.
        "env" | "timeout" | "nice" | "nohup" | "xargs" | "time" | "command" | "exec" | "eval"
        | "watch" | "stdbuf" | "setsid" => &[RunsCode, OptionsEndAfter(1)],
        _ => return None,
    })
}

/// The pattern or script may come from an option.
const SCRIPTED: Fact =
    Like(&[Opt("-e= --regexp= --expression=", GIVEN), Opt("-f= --file=", &[Set(Given), Reads])]);
/// Otherwise it is the first operand.
const THEN_FILES: Facts = &[If(Given, &[Nth(0, READS)]), Each(1, READS)];
const EDITS: Facts = &[If(Changes, &[Each(0, WRITES)]), Unless(Changes, &[FILES])];

const SEARCH: Fact = Like(&[
    Opt("-n -r -i -v", TEXT),
    SCRIPTED,
    Opt("-A= -B= -C= -m= -d= --after-context= --before-context= --context= --max-count=", TEXT),
    Like(THEN_FILES),
]);

const GREP: Facts = &[
    SEARCH,
    Opt("-D= --include= --exclude= --exclude-dir= --label=", TEXT),
    Opt("--exclude-from=", READS),
];

const RIPGREP: Facts = &[
    Opt("-r= -g= -t= -T= -j= -M= -E=", TEXT),
    SEARCH,
    Opt("--files", GIVEN),
    Opt("--glob= --iglob= --type= --type-not= --type-add= --replace= --max-depth= --sort=", TEXT),
    Opt("--color= --colors= --threads= --max-columns= --max-filesize= --encoding=", TEXT),
    Opt("--ignore-file=", READS),
    Opt("--pre=", &[RunsCode]),
];

const SED: Facts = &[
    Opt("-n", TEXT),
    SCRIPTED,
    Opt("-i? --in-place", CHANGES),
    Opt("-l=", TEXT),
    If(Changes, &[If(Given, &[Nth(0, WRITES)]), Each(1, WRITES)]),
    Unless(Changes, THEN_FILES),
];

const JQ: Facts = &[
    Opt("-f --from-file", GIVEN),
    Opt("--arg= --argjson=", &[Second(TEXT)]),
    Opt("--slurpfile= --rawfile=", &[Second(READS)]),
    Opt("--args --jsonargs", LOOKS),
    Opt("--indent= -L=", TEXT),
    Unless(Looks, THEN_FILES),
];
