#!/bin/busybox sh
# shellcheck shell=dash
# PID 1 of the virtual machine. Its root is the disk, and the host's files are at /run/host, read-only.
# The share `job` holds the script to run, and takes its exit status.
set -eu
/bin/busybox --install -s /bin

for module in /modules/*.ko; do
    insmod "$module"
done
mkdir -p /dev /disk
mount -t devtmpfs devtmpfs /dev
mount -t ext4 -o noinit_itable /dev/vda /disk
mount -t proc proc /disk/proc
mount -t sysfs sysfs /disk/sys
mount -t devtmpfs devtmpfs /disk/dev
mkdir /disk/dev/pts /disk/dev/shm
mount -t devpts -o ptmxmode=666 devpts /disk/dev/pts
mount -t tmpfs tmpfs /disk/dev/shm
mount -t tmpfs tmpfs /disk/run
ln -s /proc/self/fd /disk/dev/fd
ln -s fd/0 /disk/dev/stdin
ln -s fd/1 /disk/dev/stdout
ln -s fd/2 /disk/dev/stderr
options=trans=virtio,version=9p2000.L,msize=512000
mkdir /disk/run/host /disk/run/job
mount -t 9p -o "$options,ro,cache=loose" host /disk/run/host
mount -t 9p -o "$options" job /disk/run/job
ip link set lo up

# A process in a chroot cannot make a user namespace, so this has to be switch_root.
# The reboot ends qemu, which is started with -no-reboot.
exec switch_root /disk /bin/sh -c \
    'sh -e /run/job/script; echo $? > /run/job/status; echo b > /proc/sysrq-trigger'
