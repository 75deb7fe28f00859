//! Container clients. Their daemon does the work, outside the sandbox, so its socket is the need.

use pari_bash::Word;
use pari_grant::Grant;
use pari_options::Value;

use crate::builder::Mark::*;
use crate::builder::{ProfileBuilder, pattern};
use crate::fact::Fact::{self, *};
use crate::fact::*;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "docker" => &[Like(CLIENT), DOCKER],
        "docker-compose" => &[ABOUT, Like(COMPOSE), DOCKER],
        "podman" => &[Like(CLIENT), PODMAN],
        "podman-compose" => &[ABOUT, Like(COMPOSE), PODMAN],
        _ => return None,
    })
}

const DOCKER: Fact = Like(&[
    Unless(Redirected, &[AddressIn("DOCKER_HOST", DAEMON, &[Socket("/var/run/docker.sock")])]),
    LOGINS,
]);
const PODMAN: Fact = Like(&[
    Unless(
        Redirected,
        &[AddressIn("CONTAINER_HOST", DAEMON, &[Socket("/run/podman/podman.sock")])],
    ),
    LOGINS,
]);
const DAEMON: Facts = &[Parse(daemon)];
const LOGINS: Fact = MayRead("~/.docker/config.json");

fn daemon<'a>(builder: &mut ProfileBuilder<'a>, address: Value<'a>) {
    match address.strip_prefix("unix://").map(Value::literal) {
        Some(Some(path)) => builder.need(Grant::Socket(pattern(path))),
        None if !address.shape().starts_with(Word::HOLE) => builder.connect(address.shape()),
        _ => builder.profile.undecided = true,
    }
}

/// `SOURCE:TARGET[:MODE]`: the daemon opens the source.
fn volume<'a>(builder: &mut ProfileBuilder<'a>, volume: Value<'a>) {
    match volume.split_once(':') {
        Some((source, _)) if !source.contains(Word::HOLE) => {
            builder.profile.mentions.push(source.into())
        }
        _ => builder.apply(READS, Some(volume)),
    }
}

/// What follows the image or the container is a command inside it.
const STARTS: Facts = &[
    OptionsEndAfter(1),
    Opt("-v= --volume=", &[Parse(volume)]),
    Opt("--env-file=", READS),
    Opt(
        "-e= --env= -p= --publish= -u= --user= -w= --workdir= -h= -l= -m= --name= --network=",
        TEXT,
    ),
    Opt(
        "--entrypoint= --platform= --mount= --label= --memory= --cpus= --restart= --add-host=",
        TEXT,
    ),
];

const BUILDS: Facts =
    &[Opt("-f= --file=", READS), Opt("-t= --tag= --build-arg= --target= --platform=", TEXT), FILES];

const COMPOSE: Facts = &[
    Opt("-f= --file= --env-file= --project-directory=", READS),
    Opt("-p= --project-name= --profile= --ansi= --progress= --parallel=", TEXT),
    Opt("--dry-run --compatibility --all-resources", TEXT),
    Sub("version config help", INERT),
    Sub("run exec", STARTS),
    Sub("logs rm", &[Opt("-f", TEXT)]),
    ANY,
    Else(&[Missing(0, INERT)]),
];

const CLIENT: Facts = &[
    GreedyOptions,
    Opt("-D --debug --tls --tlsverify --remote", TEXT),
    ABOUT,
    Opt("-H= --host= --url=", &[Set(Redirected), Parse(daemon)]),
    // Its settings name credential helpers and plugin folders.
    Opt("--config=", &[Reads, Like(PROGRAM)]),
    Opt("-c= --context= -l= --log-level= --tlscacert= --tlscert= --tlskey=", TEXT),
    Sub("help completion", INERT),
    Sub("compose", COMPOSE),
    Sub("run create exec", STARTS),
    Sub("build", BUILDS),
    Sub("cp", &[FILES]),
    Sub("login logout", &[OwnsWritable("~/.docker/config.json")]),
    Sub(
        "container image volume network system buildx builder context manifest plugin swarm \
         service stack node secret config pod machine",
        &[Sub("run create exec", STARTS), Sub("build", BUILDS), ANY],
    ),
    ANY,
    Else(&[Missing(0, INERT)]),
];
