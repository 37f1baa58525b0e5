#!/bin/sh
# Builds the files kernel and version, in the current folder, from the linux-source package $1.
set -eu
config=$(dirname "$0")/kernel.config
export ARCH=m68k CROSS_COMPILE=m68k-linux-gnu-
# After a failure, the last line should be about that.
export MAKEFLAGS=--silent

mkdir source
dpkg-deb --fsys-tarfile "$1" | tar -xO --wildcards './usr/src/linux-source-*.tar.xz' |
    tar -xJ -C source --strip-components=1
make -C source tinyconfig
cat "$config" >>source/.config
make -C source olddefconfig
if missing=$(grep ^CONFIG "$config" | grep -vxFf source/.config); then
    echo "this kernel does not take" $missing >&2
    exit 1
fi
make -C source -j"$(nproc)" vmlinux

m68k-linux-gnu-strip source/vmlinux -o kernel
tr -d '\n' <source/include/config/kernel.release >version
rm -r source
