//! Programs that connect to a host by name, or look one up.

use pari_options::Style;

use super::web::socket;
use crate::address::{HOST, PORT};
use crate::builder::Mark::*;
use crate::fact::Fact::*;
use crate::fact::*;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "nc" | "ncat" | "netcat" => NETCAT,
        "telnet" => {
            &[ABOUT, Opt("-l= -b= -e= -n=", TEXT), Nth(0, HOST), Nth(1, PORT), DefaultPort(23)]
        }
        "ping" | "ping4" | "ping6" => PING,
        // These ask a server that is not the host that they name.
        "dig" | "nslookup" | "host" | "whois" | "drill" | "delv" | "traceroute" | "tracepath"
        | "mtr" | "ftp" | "lftp" | "nmap" => &[ABOUT, Nth(0, NETWORK)],
        "getent" => &[Sub(
            "hosts ahosts ahostsv4 ahostsv6",
            &[Each(0, &[Where(|name| name.shape() != "localhost", NETWORK)])],
        )],
        "openssl" => OPENSSL,
        _ => return None,
    })
}

const NETCAT: Facts = &[
    Opt("-h --help --version", INERT),
    Opt("-l --listen", LOOKS),
    Opt("-U --unixsock", &[Set(Redirected)]),
    Opt("-x= --proxy=", ELSEWHERE),
    Opt("-e= -c --exec= --sh-exec= --lua-exec=", &[Like(PROGRAM), Elsewhere]),
    Opt("-o= --output=", WRITES),
    Opt("-w= -p= -s= -i= -q= -I= -O= -P= -T= -X= -W= -M= -m= -V= -G= --wait= --proxy-type=", TEXT),
    If(Redirected, &[Nth(0, &[Parse(socket)])]),
    Unless(Looks, &[Unless(Redirected, &[Nth(0, HOST), Each(1, PORT)])]),
];

const PING: Facts = &[
    Opt("-h -V --help --version", INERT),
    Opt("-c= -i= -I= -l= -m= -M= -p= -Q= -s= -S= -t= -T= -w= -W= -e= -F= -N=", TEXT),
    Each(0, HOST),
];

const OPENSSL: Facts = &[
    Spells(Style::Whole),
    Opt("-help", INERT),
    Opt("-in= -key= -inkey= -cert= -CAfile= -CA= -CAkey= -config= -signkey=", READS),
    Opt("-out= -keyout=", WRITES),
    Opt("-subj= -passin= -passout= -pass= -k=", TEXT),
    Sub(
        "s_client s_time",
        &[
            Opt("-connect= -host=", &[Set(Given), Like(HOST)]),
            Opt("-port=", PORT),
            Opt("-proxy=", ELSEWHERE),
            Unless(Given, &[Nth(0, &[Network, Elsewhere])]),
            DefaultPort(4433),
        ],
    ),
    Sub("*", &[FILES]),
];
