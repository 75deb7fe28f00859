//! Programs that fetch URLs.

use pari_grant::Grant;
use pari_options::Value;

use crate::address::URL;
use crate::builder::Mark::*;
use crate::builder::{ProfileBuilder, pattern};
use crate::fact::Fact::*;
use crate::fact::*;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "curl" => CURL,
        "wget" | "wget2" => WGET,
        "http" | "xh" => HTTPIE,
        "https" | "xhs" => &[DefaultPort(443), Like(HTTPIE)],
        "aria2c" | "axel" | "yt-dlp" | "youtube-dl" | "lynx" | "w3m" | "links" | "elinks" => {
            BROWSES
        }
        _ => return None,
    })
}

/// The addresses are in a file.
const LIST: Facts = &[Reads, Network, Elsewhere];
/// Text, or `@FILE`.
const DATA: Facts = &[Parse(|builder, data| builder.apply(READS, data.strip_prefix("@")))];
/// Text, `NAME@FILE`, `NAME=@FILE` or `NAME=<FILE`, perhaps followed by `;type=...`.
const FIELD: Facts = &[Parse(field)];

fn field<'a>(builder: &mut ProfileBuilder<'a>, field: Value<'a>) {
    let file = match field.split_once('=') {
        Some((name, value)) if !name.contains('@') => {
            value.strip_prefix("@").or_else(|| value.strip_prefix("<"))
        }
        _ => field.split_once('@').map(|(_, file)| file),
    };
    match file.and_then(Value::literal).and_then(|text| text.split_once(';')) {
        Some((path, _)) => builder.profile.mentions.push(path.into()),
        None => builder.apply(READS, file),
    }
}

const CURL: Facts = &[
    Opt("-s -S -f -L -i -I -v -k --silent --fail --location", TEXT),
    Opt("-X= --request= -w= --write-out= -m= --max-time= --connect-timeout= --retry=", TEXT),
    Opt("-H= --header= -d= --data= --data-ascii= --data-binary= --json= --proxy-header=", DATA),
    Opt("-o= --output= -D= --dump-header= -c= --cookie-jar= --output-dir= --stderr=", WRITES),
    Opt("-F= --form= --data-urlencode= --url-query= --variable=", FIELD),
    Opt("--url=", &[Where(|url| url.shape().starts_with('@'), ELSEWHERE), Like(URL)]),
    Opt("-h --help -V --version -M --manual", INERT),
    Opt("-K= --config=", LIST),
    Opt("--expand-url=", &[Network, Elsewhere]),
    Opt("-n --netrc", &[Then(|builder| builder.need(Grant::Read(pattern("~/.netrc"))))]),
    Opt("--unix-socket=", &[Set(Redirected), Parse(socket)]),
    Opt(
        "-x= --proxy= --preproxy= --proxy1.0= --socks4= --socks4a= --socks5= --socks5-hostname= \
         --resolve= --connect-to= --doh-url= --dns-servers= --alt-svc= --proto-default= \
         --abstract-unix-socket= --ipfs-gateway= -P= --ftp-port= --hsts=",
        ELSEWHERE,
    ),
    Opt("--trace= --trace-ascii= --etag-save= --libcurl=", WRITES),
    Opt(
        "-T= --upload-file= -b= --cookie= -E= --cert= --key= --cacert= --capath= --crlfile= \
         --netrc-file= --pubkey= --etag-compare= --proxy-cert= --proxy-key= --proxy-cacert= \
         --proxy-capath= --proxy-crlfile= --random-file= --egd-file= --ssl-sessions=",
        READS,
    ),
    Opt("--engine=", PROGRAM),
    Opt(
        "-A= -e= -u= -U= -r= -C= -y= -Y= -z= -Q= -t= --user-agent= --referer= --user= --data-raw= \
         --form-string= --range= --continue-at= --retry-delay= --retry-max-time= --max-redirs= \
         --max-filesize= --limit-rate= --rate= --speed-limit= --speed-time= --time-cond= \
         --oauth2-bearer= --aws-sigv4= --proxy-user= --noproxy= --proto= --proto-redir= \
         --cert-type= --key-type= --pass= --ciphers= --tls13-ciphers= --curves= --tls-max= \
         --pinnedpubkey= --interface= --local-port= --keepalive-time= --keepalive-cnt= --quote= \
         --expect100-timeout= --happy-eyeballs-timeout-ms= --parallel-max= --request-target= \
         --create-file-mode= --delegation= --dns-interface= --dns-ipv4-addr= --dns-ipv6-addr= \
         --ech= --ftp-account= --ftp-alternative-to-user= --ftp-method= --ftp-ssl-ccc-mode= \
         --haproxy-clientip= --hostpubmd5= --hostpubsha256= --ip-tos= --krb= --login-options= \
         --mail-auth= --mail-from= --mail-rcpt= --proxy-cert-type= --proxy-ciphers= \
         --proxy-key-type= --proxy-pass= --proxy-pinnedpubkey= --proxy-service-name= \
         --proxy-tls13-ciphers= --proxy-tlsauthtype= --proxy-tlspassword= --proxy-tlsuser= \
         --sasl-authzid= --service-name= --sigalgs= --socks5-gssapi-service= --telnet-option= \
         --tftp-blksize= --tlsauthtype= --tlspassword= --tlsuser= --trace-config= --vlan-priority=",
        TEXT,
    ),
    UsesProxy,
    Unless(Redirected, &[Each(0, URL)]),
];

/// A socket in the project or in `/tmp` is the session's own, and needs nothing.
pub(super) fn socket<'a>(builder: &mut ProfileBuilder<'a>, path: Value<'a>) {
    let is_hosts = |path: &&str| path.starts_with("/run/") || path.starts_with("/var/run/");
    builder.profile.undecided |= path.literal().is_none();
    if let Some(path) = path.literal().filter(is_hosts) {
        builder.need(Grant::Socket(pattern(path)));
    }
}

const WGET: Facts = &[
    Opt("-h --help -V --version", INERT),
    Opt("-O= --output-document= -o= --output-file= -a= --append-output=", WRITES),
    Opt("-P= --directory-prefix= --save-cookies= --warc-file=", WRITES),
    Opt("-i= --input-file=", LIST),
    Opt("-e= --execute= --config= -H --span-hosts -B= --base= --dns-servers=", ELSEWHERE),
    Opt("--use-askpass=", PROGRAM),
    Opt(
        "--post-file= --body-file= --load-cookies= --certificate= --private-key= --ca-certificate=",
        READS,
    ),
    Opt(
        "-n= -t= -T= -w= -U= -l= -A= -R= -D= -I= -X= -Q= --tries= --timeout= --wait= --waitretry= \
         --user-agent= --level= --accept= --reject= --accept-regex= --reject-regex= --domains= \
         --exclude-domains= --include-directories= --exclude-directories= --quota= --header= \
         --post-data= --body-data= --method= --user= --password= --http-user= --http-password= \
         --ftp-user= --ftp-password= --referer= --limit-rate= --cut-dirs= --progress= \
         --max-redirect= --connect-timeout= --read-timeout= --dns-timeout= --bind-address= \
         --restrict-file-names= --secure-protocol=",
        TEXT,
    ),
    UsesProxy,
    Each(0, URL),
];

/// `[METHOD] URL [ITEM]...`, where a URL that starts with a colon is on localhost.
const HTTPIE: Facts = &[
    ABOUT,
    Opt("--offline --manual", INERT),
    Opt("--proxy= --resolve= --default-scheme=", ELSEWHERE),
    Opt("-o= --output=", WRITES),
    Opt("--cert= --cert-key= --session= --session-read-only=", READS),
    Opt("-a= --auth= -A= --auth-type= -p= --print= -P= -s= --style= --pretty= --timeout=", TEXT),
    Opt("--verify= --max-redirects= --raw= --boundary= --format-options= --ssl=", TEXT),
    UsesProxy,
    Nth(1, &[Nth(0, &[Where(is_method, GIVEN)])]),
    If(Given, &[Nth(1, &[Parse(shorthand)])]),
    Unless(Given, &[Nth(0, &[Parse(shorthand)])]),
    Each(1, FIELD),
];

fn is_method(word: Value<'_>) -> bool {
    word.shape() != "localhost" && word.shape().bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn shorthand<'a>(builder: &mut ProfileBuilder<'a>, url: Value<'a>) {
    match url.shape().strip_prefix(':').filter(|rest| !rest.starts_with([':', '/'])) {
        Some(port) => builder.connect(&format!("localhost:{port}")),
        None => builder.apply(URL, Some(url)),
    }
}

/// Fetches any URL among its words, and what that leads to.
const BROWSES: Facts = &[
    ABOUT,
    UsesProxy,
    FILES,
    Each(
        0,
        &[Where(
            |word| word.shape().contains("://") && !word.shape().starts_with("file:"),
            NETWORK,
        )],
    ),
];
