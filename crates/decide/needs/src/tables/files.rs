//! Programs that change files. They need nothing; the tables tell which paths they write.

use pari_options::Value;

use crate::builder::Mark::*;
use crate::builder::ProfileBuilder;
use crate::fact::Fact::{self, *};
use crate::fact::*;
use crate::profile::RemovalScope;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "rm" | "unlink" => &[
            ABOUT,
            Opt("-r -R --recursive", &[Takes(RemovalScope::Everything)]),
            Each(0, &[Writes, Removes]),
        ],
        "rmdir" | "tee" => &[ABOUT, WRITES_ALL],
        "mkdir" | "mkfifo" => &[ABOUT, Opt("-m= --mode=", TEXT), WRITES_ALL],
        "touch" => &[ABOUT, Opt("-d= -t= --date=", TEXT), REFERENCE, WRITES_ALL],
        "truncate" | "shred" => &[ABOUT, Opt("-s= --size= -n=", TEXT), REFERENCE, WRITES_ALL],
        "cp" | "ln" => COPIES,
        "install" => &[
            Opt("-m= -o= -g= --mode= --owner= --group=", TEXT),
            Opt("-d --directory", &[Set(Many)]),
            If(Many, &[WRITES_ALL]),
            Unless(Many, &[Like(COPIES)]),
            TARGET,
        ],
        "mv" => &[ABOUT, TARGET, WRITES_ALL],
        "chmod" => CHMOD,
        "chown" | "chgrp" => &[ABOUT, Opt("--reference=", &[Set(Given), Reads]), Like(AFTER_MODE)],
        "mktemp" => &[Opt("-p= --tmpdir", READS)],
        "dd" => &[Each(0, &[Parse(dd_operand)])],
        "patch" => &[
            Opt("-i= --input=", READS),
            Opt("-o= --output= -d= --directory=", WRITES),
            Opt("-p= -F=", TEXT),
            Nth(0, WRITES),
            Nth(1, READS),
        ],
        "tar" => TAR,
        "unzip" => &[Opt("-d=", WRITES), Opt("-P=", TEXT), Nth(0, READS)],
        "zip" => &[Opt("-x= -i= -P=", TEXT), Nth(0, WRITES), Each(1, READS)],
        "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" | "zstd" => &[
            Opt("-c --stdout -l --list -t --test", LOOKS),
            If(Looks, &[FILES]),
            Unless(Looks, &[WRITES_ALL]),
        ],
        "find" => FIND,
        _ => return None,
    })
}

const WRITES_ALL: Fact = Each(0, WRITES);
const REFERENCE: Fact = Opt("-r= --reference=", READS);
const TARGET: Fact =
    Like(&[Opt("-t= --target-directory=", &[Set(Given), Writes]), Opt("-S= --suffix=", TEXT)]);
const COPIES: Facts = &[ABOUT, TARGET, FILES, Unless(Given, &[Last(WRITES)])];
const AFTER_MODE: Facts = &[If(Given, &[Nth(0, WRITES)]), Each(1, WRITES)];

/// A mode such as `-x` looks like an option.
const CHMOD: Facts = &[
    ABOUT,
    Opt("--reference=", &[Set(Given), Reads]),
    Opt("-r -w -x -X -s -t", GIVEN),
    Like(AFTER_MODE),
];

fn dd_operand<'a>(builder: &mut ProfileBuilder<'a>, operand: Value<'a>) {
    builder.apply(READS, operand.strip_prefix("if="));
    builder.apply(WRITES, operand.strip_prefix("of="));
}

const TAR: Facts = &[
    Opt("-c --create -r --append -u --update", CHANGES),
    Opt("-x --extract --get", GIVEN),
    Opt("-f= --file=", &[If(Changes, WRITES), Reads]),
    Opt("-C= --directory=", &[If(Given, WRITES), Reads]),
    Opt("-T= --files-from= -X= --exclude-from=", READS),
    Opt("-I= --use-compress-program= --to-command= --checkpoint-action=", &[RunsCode]),
    Opt("--exclude= --strip-components= --transform=", TEXT),
    FILES,
];

/// The paths come first, and the expression starts at the first test.
const FIND: Facts = &[Then(starting_points)];

fn starting_points(builder: &mut ProfileBuilder<'_>) {
    let words =
        builder.argv.iter().skip(1).skip_while(|word| matches!(word.shape(), "-H" | "-L" | "-P"));
    let deletes = builder.argv.iter().any(|word| word.shape() == "-delete");
    for path in words.take_while(|word| !word.shape().starts_with(['-', '(', '!'])) {
        builder.apply(if deletes { WRITES } else { READS }, Some(path.into()));
    }
}
