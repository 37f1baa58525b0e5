# Fits wasm2c's output to the 68040.

/^DEFINE_LOAD\(i32_load,/ { print "#include \"access.h\"" }

{ print }

# If the compiler has reshaped this function, the portable one stays: slower, but right.
/^static u32 w2c__ZN15barewire_common6packet3sum17h[0-9a-f]*E\([^,]*, u32 w2c_p0, u32 w2c_p1, u32 w2c_p2, u32 w2c_p3, u32 w2c_p4\) \{$/ {
    print "  return native_sum(w2c_p0, w2c_p1, w2c_p2, w2c_p3, w2c_p4);"
}
