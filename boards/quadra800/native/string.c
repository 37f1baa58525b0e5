/* memcpy, memmove and memset, by long words. The 68040 takes any alignment. */

#include <stdint.h>
#include <string.h>

#define RUN_WORDS 16
#define RUN (RUN_WORDS * 4)

/* Copies whole runs of `size` bytes, eight registers at a time. */
#define COPY_RUNS(size)                                                                  \
    for (size_t runs = len / size; runs > 0; runs--, to += size)                         \
        __asm__ volatile(".set .Lat, 0\n .rept %c2\n"                                    \
                         "movem.l (%0)+, %%d2-%%d7/%%a2-%%a3\n"                          \
                         "movem.l %%d2-%%d7/%%a2-%%a3, .Lat(%1)\n"                       \
                         ".set .Lat, .Lat + 32\n .endr"                                  \
                         : "+&a"(from)                                                   \
                         : "a"(to), "i"(size / 32)                                       \
                         : "d2", "d3", "d4", "d5", "d6", "d7", "a2", "a3", "memory");    \
    len %= size;

void *memcpy(void *destination, const void *source, size_t len) {
    uint8_t *to = destination;
    const uint8_t *from = source;
    COPY_RUNS(256)
    COPY_RUNS(32)
    for (; len >= 4; len -= 4, to += 4, from += 4)
        *(uint32_t *)to = *(const uint32_t *)from;
    while (len-- > 0)
        *to++ = *from++;
    return destination;
}

void *memmove(void *destination, const void *source, size_t len) {
    /* This memcpy goes upwards, which is right unless the destination starts inside the source. */
    if ((uintptr_t)destination - (uintptr_t)source >= len)
        return memcpy(destination, source, len);
    while (len-- > 0)
        ((uint8_t *)destination)[len] = ((const uint8_t *)source)[len];
    return destination;
}

void *memset(void *destination, int byte, size_t len) {
    uint8_t *to = destination;
    uint32_t word = (uint8_t)byte * 0x01010101u;
    for (size_t runs = len / RUN; runs > 0; runs--)
        __asm__ volatile(".rept %c2\n move.l %1, (%0)+\n .endr"
                         : "+a"(to)
                         : "d"(word), "i"(RUN_WORDS)
                         : "memory", "cc");
    for (len %= RUN; len >= 4; len -= 4, to += 4)
        *(uint32_t *)to = word;
    while (len-- > 0)
        *to++ = byte;
    return destination;
}
