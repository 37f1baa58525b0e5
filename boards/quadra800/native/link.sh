#!/bin/sh
# Turns program.wasm, in the current folder, into the 68040 program program.elf.
set -eu
here=$(dirname "$0")

# wasm2c's names and macros change from one release to the next, and these files rely on them.
wanted=1.0.32
found=$(wasm2c --version)
if [ "${found%% *}" != $wanted ]; then
    echo "the Quadra needs wasm2c $wanted (Debian 12's wabt) first on PATH, not $found" >&2
    exit 1
fi

wasm2c program.wasm --module-name module -o translated.c
awk -f "$here/adapt.awk" translated.c >module.c
wasm-objdump --details program.wasm | awk -f "$here/defmt.awk" >defmt.s

# Address 0 is memory like any other, and string.c must not become calls to itself.
m68k-linux-gnu-gcc -m68040 -O2 -DNDEBUG -U_FORTIFY_SOURCE -fno-pic -fno-stack-protector \
    -fno-strict-aliasing -fno-delete-null-pointer-checks -fno-tree-loop-distribute-patterns \
    -ffunction-sections -I. -I"$here" -nostdlib -static -T "$here/image.ld" \
    -Wl,--gc-sections,--build-id=none,--no-warn-rwx-segments,-z,noexecstack \
    "$here/start.s" "$here/string.c" "$here/runtime.c" defmt.s -lgcc -o program.elf
