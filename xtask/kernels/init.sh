#!/bin/busybox sh
# shellcheck shell=dash
# PID 1 of the virtual machine. Its root is the host's, read-only, with tmpfs where tests write.
# The share `job` holds the script to run, and takes its exit status.
set -eu
/bin/busybox --install -s /bin

for module in /modules/*.ko; do
    insmod "$module"
done
options=trans=virtio,version=9p2000.L,msize=512000
mkdir /host
mount -t 9p -o "$options,ro,cache=loose" host /host
mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t devtmpfs devtmpfs /host/dev
mkdir /host/dev/pts /host/dev/shm
mount -t devpts -o ptmxmode=666 devpts /host/dev/pts
for folder in dev/shm run tmp var/tmp; do
    mount -t tmpfs -o size=80% tmpfs "/host/$folder"
done
ln -s /proc/self/fd /host/dev/fd
ln -s fd/0 /host/dev/stdin
ln -s fd/1 /host/dev/stdout
ln -s fd/2 /host/dev/stderr
mkdir /host/run/job
mount -t 9p -o "$options" job /host/run/job
ip link set lo up

# A process in a chroot cannot make a user namespace, so this has to be switch_root.
# The reboot ends qemu, which is started with -no-reboot.
exec switch_root /host /bin/sh -c \
    'sh /run/job/script; echo $? > /run/job/status; echo b > /proc/sysrq-trigger'
