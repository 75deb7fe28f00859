#!/bin/sh
# Unpacks Debian's newest kernel of the series $1 for the architecture $2 as `$1/vmlinuz`, in a folder
# that apt.sh has set up. It makes an initramfs for it whose /init is the script $3.
set -eu
PATH=$PATH:/usr/sbin

mkdir -p "$1"
cd "$1"
package=$(apt-cache -c ../apt.conf pkgnames "linux-image-$1." | grep -E "[0-9]-$2\$" | sort --version-sort | tail -n 1)
if [ -z "$package" ]; then
    echo "apt offers no Linux $1; this task needs Debian 12 with its security updates" >&2
    exit 1
fi
if [ "$(cat package 2>/dev/null)" != "$package" ]; then
    rm -rf ./*
    apt-get -c ../apt.conf -qq download "$package" busybox-static
    dpkg-deb --extract linux-image-*.deb unpacked
    [ -d unpacked/lib ] || ln -s usr/lib unpacked/lib
    cp unpacked/boot/vmlinuz-* vmlinuz
    release=${package#linux-image-}
    depmod --basedir unpacked "$release"

    # The modules that reach the disk and the host's files and list sockets, each after those that
    # it depends on. A real system loads them on demand.
    mkdir -p root/modules
    modprobe --dirname unpacked --set-version "$release" --show-depends --all \
        virtio_pci virtio_blk crc32c_generic ext4 9pnet_virtio 9p unix_diag tcp_diag |
        awk '$1 == "insmod" && !seen[$2]++ { printf "%02d %s\n", NR, $2 }' |
        while read -r number module; do
            xz --decompress --force --stdout "$module" > "root/modules/$number.ko"
        done
    dpkg-deb --extract busybox-static_*.deb root
    rm -rf unpacked ./*.deb
    echo "$package" > package
fi
cp "$3" root/init
chmod +x root/init
(cd root && find . | cpio --create --format newc --quiet) > initramfs
