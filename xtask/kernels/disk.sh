#!/bin/sh
# Makes `disk`, an ext4 image of Debian with the packages $@, in a folder that apt.sh has set up.
# Its Bubblewrap is the oldest that apt offers.
set -eu
PATH=$PATH:/usr/sbin

if [ -e disk ] && [ "$(cat disk-made-from)" = "$(cksum < "$0") $*" ]; then
    exit
fi
rm -rf disk disk.part tree
oldest=$(apt-cache -c apt.conf madison bubblewrap | grep Packages | tail -n 1 | cut -d'|' -f2 | xargs)
apt-get -c apt.conf -qq install --download-only \
    '?priority(required)' usr-is-merged ca-certificates netbase "$@" "bubblewrap=$oldest"
for folder in bin lib lib64 sbin; do
    mkdir -p tree/usr/$folder
    ln -s usr/$folder tree/$folder
done
for package in apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" |
        tar --extract --directory tree --keep-directory-symlink --same-permissions --no-same-owner
done

# The packages' own scripts would have to run under emulation. This is what the tests need of them.
(
    cd tree
    cp usr/share/base-passwd/passwd.master etc/passwd
    cp usr/share/base-passwd/group.master etc/group
    echo 'sshd:*:100:65534::/run/sshd:/usr/sbin/nologin' >> etc/passwd
    cp usr/share/libc-bin/nsswitch.conf usr/share/base-files/profile etc
    echo '127.0.0.1 localhost' > etc/hosts
    cat usr/share/ca-certificates/mozilla/*.crt > etc/ssl/certs/ca-certificates.crt
    ln -s mawk usr/bin/awk
    ln -s gcc usr/bin/cc
    ln -s which.debianutils usr/bin/which
    # Without bytecode, Python compiles its modules at each start, and tests run out of time.
    /usr/bin/python3 -m compileall -q -s . -p / usr/lib/python3*
)

# In a user namespace, the files belong to root whoever unpacked them.
unshare --map-root-user mke2fs -q -t ext4 -d tree disk.part 16G
echo "$(cksum < "$0") $*" > disk-made-from
mv disk.part disk
rm -rf tree apt/archives/*.deb
