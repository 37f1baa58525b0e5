/* memcpy, memmove and memset, a long word at a time. The 68040 takes any alignment. */

#include <stdint.h>
#include <string.h>

#define RUN_WORDS 16
#define RUN (RUN_WORDS * 4)

void *memcpy(void *destination, const void *source, size_t len) {
    uint8_t *to = destination;
    const uint8_t *from = source;
    for (size_t runs = len / RUN; runs > 0; runs--)
        __asm__ volatile(".rept %c2\n move.l (%1)+, (%0)+\n .endr"
                         : "+a"(to), "+a"(from)
                         : "i"(RUN_WORDS)
                         : "memory", "cc");
    for (len %= RUN; len >= 4; len -= 4, to += 4, from += 4)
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
