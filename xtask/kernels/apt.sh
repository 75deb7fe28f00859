#!/bin/sh
# Sets apt up in the current folder for Debian's architecture $1, with this machine's sources and
# with nothing installed. `apt-get -c apt.conf` then leaves the machine's own packages alone.
set -eu

mkdir -p apt/lists/partial apt/archives/partial
touch apt/status
cat > apt.conf <<END
#clear APT::Architectures;
#clear APT::Update;
APT::Architecture "$1";
APT::Architectures { "$1"; };
APT::Install-Recommends "false";
APT::Sandbox::User "$(id -un)";
Dir::Cache "$PWD/apt";
Dir::State "$PWD/apt";
Dir::State::status "$PWD/apt/status";
END
apt-get -c apt.conf -qq update
