#!/bin/sh
# Builds the file init in the current folder.
set -eu
here=$(dirname "$0")
m68k-linux-gnu-gcc -m68040 -O2 -Wall -Wextra -Werror -D_GNU_SOURCE -static -s \
    "$here/init.c" "$here/server.c" "$here/blast.c" -o init
