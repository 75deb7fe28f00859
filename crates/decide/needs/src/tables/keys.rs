//! Programs that own the user's SSH and GPG keys.

use pari_options::Value;

use crate::address::{HOST, PATH_OR_REMOTE, PORT, is_remote};
use crate::builder::Mark::*;
use crate::builder::ProfileBuilder;
use crate::fact::Fact::{self, *};
use crate::fact::*;
use crate::profile::Unusual;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "ssh" => SSH,
        "scp" => SCP,
        "sftp" => &[
            Like(COPIES),
            Opt("-b=", READS),
            Opt("-B= -R= -s=", TEXT),
            Nth(0, &[Parse(destination), Like(LOGS_IN)]),
        ],
        "rsync" => RSYNC,
        "ssh-copy-id" | "mosh" | "sshfs" | "autossh" => &[HELP, Nth(0, &[Network, KEYS])],
        "ssh-keyscan" => KEYSCAN,
        "ssh-keygen" => KEYGEN,
        "ssh-add" => &[Opt("-l -L -D", INERT), Missing(0, &[KEYS]), FILES, MayRead("~/.ssh")],
        "gpg" | "gpg2" => GPG,
        _ => return None,
    })
}

const KEYS: Fact = Owns("~/.ssh");
const LOGS_IN: Facts = &[KEYS, DefaultPort(22)];

/// What ssh, scp and sftp share.
const CLIENT: Facts = &[
    Opt("-o=", &[Parse(setting)]),
    Opt("-i=", READS),
    Opt(
        "-F=",
        &[Where(
            |file| !matches!(file.shape(), "none" | "/dev/null"),
            &[Reads, Elsewhere, Like(PROGRAM)],
        )],
    ),
    Opt("-J=", ELSEWHERE),
    Opt("-c= -l=", TEXT),
];

/// `-o KEY=VALUE` or `-o 'KEY VALUE'`. A key that is not listed may name a program or a host.
fn setting<'a>(builder: &mut ProfileBuilder<'a>, setting: Value<'a>) {
    let Some((key, value)) = setting.split_once('=').or_else(|| setting.split_once(' ')) else {
        return builder.apply(&[Elsewhere, Is(Unusual::NamesProgram)], None);
    };
    let facts = match key.trim().to_ascii_lowercase().as_str() {
        "port" => PORT,
        "identityfile" | "certificatefile" | "userknownhostsfile" => READS,
        "stricthostkeychecking"
        | "batchmode"
        | "connecttimeout"
        | "connectionattempts"
        | "user"
        | "loglevel"
        | "serveraliveinterval"
        | "serveralivecountmax"
        | "identitiesonly"
        | "compression"
        | "passwordauthentication"
        | "pubkeyauthentication"
        | "requesttty"
        | "preferredauthentications"
        | "tcpkeepalive"
        | "checkhostip"
        | "addressfamily" => TEXT,
        "hostname" | "proxyjump" | "localforward" | "remoteforward" | "dynamicforward" => ELSEWHERE,
        _ => &[Elsewhere, Is(Unusual::NamesProgram)],
    };
    builder.apply(facts, Some(value));
}

const SSH: Facts = &[
    // Options may follow the destination, up to the remote command.
    OptionsEndAfter(2),
    Like(CLIENT),
    Opt("-V -Q=", INERT),
    Opt("-G", LOOKS),
    Opt("-p=", PORT),
    Opt("-E=", WRITES),
    Opt("-I=", PROGRAM),
    Opt("-R= -S= -w=", ELSEWHERE),
    Opt("-B= -b= -D= -e= -L= -m= -O= -P= -W=", TEXT),
    Nth(0, &[Unless(Looks, HOST), Like(LOGS_IN)]),
];

const COPIES: Facts = &[
    Like(CLIENT),
    Opt("-P=", PORT),
    Opt("-S= -D=", &[Like(PROGRAM), Elsewhere]),
    Opt("-X=", TEXT),
];

/// sftp's operand is a host even without a colon.
fn destination<'a>(builder: &mut ProfileBuilder<'a>, operand: Value<'a>) {
    builder.apply(if is_remote(operand) { &[PATH_OR_REMOTE] } else { HOST }, Some(operand));
}

const LOCAL_TARGET: Fact = Last(&[Where(|path| !is_remote(path), &[Parse(target)])]);

fn target<'a>(builder: &mut ProfileBuilder<'a>, path: Value<'a>) {
    builder.profile.writes.push(path.to_word());
}

const SCP: Facts =
    &[Like(COPIES), Each(0, &[PATH_OR_REMOTE, Where(is_remote, LOGS_IN)]), LOCAL_TARGET];

/// `rsync://HOST/...` and `HOST::MODULE` are rsync's own protocol, without ssh.
fn is_daemon(path: Value<'_>) -> bool {
    let is_module = |(_, rest): (_, Value<'_>)| rest.shape().starts_with(':');
    path.shape().starts_with("rsync://")
        || !path.shape().contains('[') && path.split_once(':').is_some_and(is_module)
}

const RSYNC: Facts = &[
    Opt("--help --version -V", INERT),
    Opt("-e= --rsh=", &[Where(|shell| shell.shape() != "ssh", &[Like(PROGRAM), Elsewhere])]),
    Opt("--port=", PORT),
    Opt("--files-from= --exclude-from= --include-from= --password-file= --link-dest=", READS),
    Opt("--log-file= --backup-dir= -T= --temp-dir=", WRITES),
    Opt(
        "-f= -B= -M= --filter= --exclude= --include= --rsync-path= --chmod= --chown= --timeout= \
         --bwlimit= --max-size= --min-size= --suffix= --out-format= --info= --partial-dir=",
        TEXT,
    ),
    Each(
        0,
        &[
            PATH_OR_REMOTE,
            Where(|path| is_remote(path) && is_daemon(path), &[DefaultPort(873)]),
            Where(|path| is_remote(path) && !is_daemon(path), LOGS_IN),
        ],
    ),
    LOCAL_TARGET,
];

const KEYSCAN: Facts = &[
    Opt("-p=", PORT),
    Opt("-f=", &[Reads, Network, Elsewhere]),
    Opt("-t= -T= -O=", TEXT),
    Each(0, HOST),
    DefaultPort(22),
];

/// With `-f` it works on that file, which is judged as any other path.
const KEYGEN: Facts = &[
    Opt("-f=", &[Set(Given), Reads]),
    Opt("-l -y -e -B -L -F= -Y=", LOOKS),
    Opt("-D= -w=", PROGRAM),
    Opt("-t= -b= -C= -N= -P= -a= -E= -m= -n= -I= -O= -R= -V= -z= -Z=", TEXT),
    Opt("-s=", READS),
    MayRead("~/.ssh"),
    Unless(Given, &[If(Looks, &[KEYS]), Unless(Looks, &[OwnsWritable("~/.ssh")])]),
    FILES,
];

/// gpg takes locks and starts its agent in its home, even to list or verify.
const GPG: Facts = &[
    Opt("-h --help --version --dump-options", INERT),
    Opt("--homedir=", &[Set(Given), Reads]),
    Opt("--dearmor --dearmour --enarmor --print-md= --print-mds", GIVEN),
    Opt("--recv-keys --recv-key --receive-keys --send-keys --send-key --search-keys", NETWORK),
    Opt("--refresh-keys --fetch-keys --locate-keys --locate-external-keys", NETWORK),
    Opt("-o= --output=", WRITES),
    Opt("--keyring= --passphrase-file=", READS),
    Opt("--options= --agent-program= --dirmngr-program= --photo-viewer= --exec-path=", PROGRAM),
    Opt("-r= --recipient= -u= --local-user= --default-key= --keyserver= --passphrase=", TEXT),
    Unless(Given, &[OwnsWritable("~/.gnupg")]),
    FILES,
];
