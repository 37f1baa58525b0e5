# From wasm-objdump's listing, makes the section in which a defmt decoder looks for its strings.
#
# defmt keeps each string as the name of a symbol, and sends the low 16 bits of its address.

/^ - global\[[0-9]+\] i32 mutable=0 <(\{"package"|_defmt_)/ {
    index_ = substr($NF, length("i32=") + 1) % 65536
    if (index_ in taken) {
        print "two of defmt's strings have the same index" >"/dev/stderr"
        exit 1
    }
    if (count++ == 0)
        print ".section .defmt, \"\"\n.Lstart: .space 65536"
    taken[index_] = 1

    name = $0
    sub(/^[^<]*</, "", name)
    sub(/> - init i32=[0-9]+$/, "", name)
    gsub(/["\\]/, "\\\\&", name)
    printf ".set \"%s\", .Lstart + %d\n", name, index_
}
