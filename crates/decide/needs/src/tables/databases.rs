//! Database clients. Without a host they use a socket, which only the session's own server has.

use pari_options::Value;

use super::web::socket;
use crate::address::{HOST, PORT};
use crate::builder::Mark::*;
use crate::builder::ProfileBuilder;
use crate::fact::Fact::*;
use crate::fact::*;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "psql" => &[
            Opt("-c= --command= -v= --set= -F= -P= -R= -T=", TEXT),
            Opt("-f= --file=", READS),
            Opt("-o= --output= -L=", WRITES),
            Like(POSTGRES),
        ],
        "pg_dump" | "pg_dumpall" | "pg_restore" => &[
            Opt("-F= -t= -T= -n= -N= -j= -Z=", TEXT),
            Opt("-f= --file=", WRITES),
            Like(POSTGRES),
            FILES,
        ],
        "pg_isready" | "createdb" | "dropdb" | "createuser" | "dropuser" => POSTGRES,
        "mysql" | "mariadb" | "mysqldump" | "mariadb-dump" | "mysqladmin" => MYSQL,
        "redis-cli" | "valkey-cli" => REDIS,
        "mongosh" | "mongo" | "mongodump" | "mongorestore" => MONGO,
        _ => return None,
    })
}

const POSTGRES: Facts = &[
    Opt("--help -V --version", INERT),
    Opt("-h= --host=", &[Parse(host_or_socket)]),
    Opt("-p= --port=", PORT),
    Opt("-d= --dbname=", &[Parse(database)]),
    Opt("-U= --username=", TEXT),
    Nth(0, &[Parse(database)]),
    DefaultPort(5432),
    MayRead("~/.pgpass"),
    Variables("PGPASSWORD"),
];

fn host_or_socket<'a>(builder: &mut ProfileBuilder<'a>, host: Value<'a>) {
    builder.apply(if host.shape().starts_with('/') { &[Parse(socket)] } else { HOST }, Some(host));
}

/// A database's name, a URL, or `KEY=VALUE` settings. Settings can override a URL's host.
fn database<'a>(builder: &mut ProfileBuilder<'a>, name: Value<'a>) {
    let text = name.shape();
    builder.profile.undecided |= name.literal().is_none();
    if text.contains("://") && !text.contains(":///") {
        builder.connect(text);
        builder.elsewhere |= ["host", "port", "service", "%"]
            .iter()
            .any(|key| text.split_once('?').is_some_and(|(_, settings)| settings.contains(key)));
    } else if text.contains('=') {
        for setting in text.split([' ', '?', '&']) {
            match setting.split_once('=') {
                Some(("host" | "hostaddr", host)) if !host.starts_with('/') => {
                    builder.connect(host)
                }
                Some(("port", port)) => builder.use_port(port),
                Some(("service" | "", _)) => builder.apply(&[Network, Elsewhere], None),
                _ => {}
            }
        }
    }
}

const MYSQL: Facts = &[
    Opt("--help -V --version", INERT),
    Opt("-h= --host=", HOST),
    Opt("-P= --port=", PORT),
    Opt("-S= --socket=", &[Parse(socket)]),
    Opt("--defaults-file= --defaults-extra-file=", &[Reads, Elsewhere]),
    Opt("-p? -u= --user= -e= --execute= -D= --database=", TEXT),
    DefaultPort(3306),
    MayRead("~/.my.cnf"),
    Variables("MYSQL_PWD"),
];

const ON_LOCALHOST: Facts = &[Then(|builder| builder.connect("localhost"))];

const REDIS: Facts = &[
    OptionsEndAfter(1),
    Opt("--help -v --version", INERT),
    Opt("-h= -u=", &[Set(Given), Like(HOST)]),
    Opt("-p=", PORT),
    Opt("-s=", &[Set(Given), Parse(socket)]),
    Opt("-c --cluster", ELSEWHERE),
    Opt("-a= -n= -r= -i= -d= -t= --user= --pass= --pattern=", TEXT),
    Opt("--eval= --cacert= --cert= --key=", READS),
    Unless(Given, ON_LOCALHOST),
    DefaultPort(6379),
    Variables("REDISCLI_AUTH"),
];

const MONGO: Facts = &[
    ABOUT,
    Opt("--nodb", GIVEN),
    Opt("--host= --uri=", &[Set(Given), Parse(mongo_address)]),
    Opt("--port=", PORT),
    Opt("--eval= -u= --username= -p= --password= -d= --db= --authenticationDatabase=", TEXT),
    Opt("-f= --file=", READS),
    Nth(
        0,
        &[Where(
            |word| word.literal().is_none_or(|text| text.contains([':', '/'])),
            &[Set(Given), Parse(mongo_address)],
        )],
    ),
    Unless(Given, ON_LOCALHOST),
    DefaultPort(27017),
];

/// A `+srv` name only tells where to look the servers up.
fn mongo_address<'a>(builder: &mut ProfileBuilder<'a>, address: Value<'a>) {
    builder.connect(address.shape());
    builder.elsewhere |= address.shape().starts_with("mongodb+srv");
}
