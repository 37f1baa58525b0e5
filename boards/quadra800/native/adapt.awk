# Fits wasm2c's output to the 68040.

/^DEFINE_LOAD\(i32_load,/ { print "#include \"access.h\"" }

{ print }

# If the compiler has inlined or reshaped this function, the portable one stays: slower, but right.
/^static u64 w2c__ZN15barewire_common8checksum3Sum2of[0-9a-zA-Z]*\([^,]*, u32 w2c_p0, u32 w2c_p1\) \{$/ {
    print "  return native_sum(w2c_p0, w2c_p1);"
}
