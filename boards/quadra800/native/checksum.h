/* The Internet checksum with the 68040's carry, which WebAssembly cannot express.
 *
 * adapt.awk makes this the body of barewire_common's `Sum::of`. Like that, it returns a sum of
 * little-endian words; a one's-complement sum needs only one swap, at the end. */

#define SUM_RUN 96

static uint64_t native_sum(uint32_t address, uint32_t len) {
    const uint8_t *bytes = (const uint8_t *)address;
    uint32_t sum = 0;
    /* dbra counts in 16 bits, and leaves the carry alone. */
    for (uint16_t runs; (runs = len < SUM_RUN << 15 ? len / SUM_RUN : 1 << 15); len -= runs * SUM_RUN) {
        uint16_t counter = runs - 1;
        __asm__("sub.l %%d1, %%d1\n"
                "1: .rept 4\n"
                "movem.l (%1)+, %%d1-%%d6\n"
                ".irp word, 1, 2, 3, 4, 5, 6\n addx.l %%d\\word, %0\n .endr\n"
                ".endr\n"
                "dbra %2, 1b\n"
                "moveq #0, %%d1\n addx.l %%d1, %0\n addx.l %%d1, %0"
                : "+d"(sum), "+a"(bytes), "+d"(counter)
                :
                : "d1", "d2", "d3", "d4", "d5", "d6", "cc", "memory");
    }
    uint32_t words = (sum >> 16) + (uint16_t)sum;
    for (; len >= 2; len -= 2, bytes += 2)
        words += *(const uint16_t *)bytes;
    if (len > 0)
        words += *bytes << 8;
    return __builtin_bswap32(words);
}
