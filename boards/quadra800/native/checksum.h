/* The Internet checksum with the 68040's carry, which WebAssembly cannot express.
 *
 * adapt.awk makes `native_sum` the body of barewire_common's `packet::sum`. */

#define SHORT_RUN 24
#define LONG_RUN (10 * SHORT_RUN)

/* dbra counts in 16 bits, and leaves the carry alone. */
#define ADD_RUNS(size)                                                                     \
    if (len >= size) {                                                                     \
        uint16_t runs = (uint16_t)len / size, counter = runs - 1;                          \
        __asm__("sub.l %%d1, %%d1\n"                                                       \
                "1: .rept %c3\n movem.l (%1)+, %%d1-%%d6\n"                                \
                ".irp word, 1, 2, 3, 4, 5, 6\n addx.l %%d\\word, %0\n .endr\n"             \
                ".endr\n dbra %2, 1b\n"                                                    \
                "moveq #0, %%d1\n addx.l %%d1, %0\n addx.l %%d1, %0"                       \
                : "+d"(sum), "+a"(bytes), "+d"(counter)                                    \
                : "i"(size / SHORT_RUN)                                                    \
                : "d1", "d2", "d3", "d4", "d5", "d6", "cc", "memory");                     \
        len -= runs * size;                                                                \
    }

INLINE uint32_t fold(uint32_t sum) {
    return (sum >> 16) + (uint16_t)sum;
}

/* The folded sum of `seed` and of a frame's bytes from `start` to `end`, if it has those. */
static __attribute__((noipa)) uint32_t native_sum(uint32_t frame, uint32_t frame_len,
                                                  uint32_t start, uint32_t end, uint32_t seed) {
    const uint8_t *bytes = (const uint8_t *)frame + start;
    /* No part of an IP packet has 64 KiB. */
    uint32_t len = start <= end && end <= frame_len ? end - start : 0, sum = seed;
    ADD_RUNS(LONG_RUN)
    ADD_RUNS(SHORT_RUN)
    for (const uint8_t *last = bytes + (len & ~3); bytes != last;)
        __asm__("add.l (%1)+, %0\n addx.l %2, %0" : "+&d"(sum), "+&a"(bytes) : "d"(0) : "cc", "memory");
    sum = fold(sum);
    if (len & 2) {
        sum += *(const uint16_t *)bytes;
        bytes += 2;
    }
    if (len & 1)
        sum += *bytes << 8;
    return fold(fold(sum));
}
