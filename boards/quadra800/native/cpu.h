/* The module's imports, which src/machine/cpu.rs describes. */

#define IMPORT(result, name, ...) \
    INLINE result Z_cpuZ_##name(struct Z_cpu_instance_t *none, ##__VA_ARGS__)
#define INSTRUCTION(text, ...) __asm__ volatile(text : : __VA_ARGS__ : "memory", "cc")

struct Z_cpu_instance_t;

extern const uint8_t settings[256];
/* The offset of the last interrupt's vector, or 0. */
volatile uint8_t interrupted;
#define CARD_VECTOR_OFFSET ((24 + 3) * 4)

#define ACCESS(bits)                                                \
    IMPORT(uint32_t, load##bits, uint32_t address) {                \
        return *(volatile uint##bits##_t *)address;                 \
    }                                                               \
    IMPORT(void, store##bits, uint32_t address, uint32_t value) {   \
        *(volatile uint##bits##_t *)address = value;                \
    }
ACCESS(8)
ACCESS(16)
ACCESS(32)

/* On a 68040, nop waits for the bus. */
IMPORT(void, barrier) { INSTRUCTION("nop"); }
IMPORT(void, flush_line, uint32_t address) { INSTRUCTION("cpushl %%dc, (%0)", "a"(address)); }
IMPORT(void, flush_page, uint32_t address) { INSTRUCTION("cpushp %%dc, (%0)", "a"(address)); }

/* The timer is on level 6 and the card on level 3. */
IMPORT(void, allow_timer) {
    interrupted = 0;
    INSTRUCTION("move.w #0x2500, %%sr");
}
IMPORT(uint32_t, was_interrupted) { return interrupted != 0; }
IMPORT(void, mask_interrupts) { INSTRUCTION("move.w #0x2700, %%sr"); }
IMPORT(uint32_t, sleep, uint32_t for_card) {
    if (for_card)
        INSTRUCTION("stop #0x2000");
    else
        INSTRUCTION("stop #0x2500");
    return interrupted == CARD_VECTOR_OFFSET;
}
IMPORT(uint32_t, card_is_waiting) {
    INSTRUCTION("move.w #0x2000, %%sr\n\tmove.w #0x2700, %%sr");
    return interrupted == CARD_VECTOR_OFFSET;
}
IMPORT(void, halt) {
    for (;;)
        INSTRUCTION("stop #0x2700");
}

IMPORT(uint32_t, settings_byte, uint32_t index) { return settings[(uint8_t)index]; }
