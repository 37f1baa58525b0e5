/* How the translated module reaches its memory. adapt.awk puts this after wasm2c's own macros.
 *
 * The memory starts at address 0, so a pointer is a physical address. It keeps WebAssembly's
 * little-endian layout, so that frames lie in wire order; wasm2c's own big-endian mode would store
 * them backwards. Nothing is checked against its bounds: the module is Rust, not a stranger. */

#define SWAPPED(type, value)                        \
    (sizeof(type) == 8   ? __builtin_bswap64(value) \
     : sizeof(type) == 4 ? __builtin_bswap32(value) \
     : sizeof(type) == 2 ? __builtin_bswap16(value) \
                         : (value))

/* The bits of a float go through an integer, since converting could change them. */
#define BITS(type) \
    __typeof__(_Generic((type)0, f32: (u32)0, f64: (u64)0, default: (type)0))

#undef DEFINE_LOAD
#define DEFINE_LOAD(name, stored, widened, result)                          \
    INLINE result name(wasm_rt_memory_t *memory, u32 address) {             \
        union { BITS(stored) bits; stored value; } cell;                    \
        cell.bits = SWAPPED(stored, *(BITS(stored) *)address);              \
        return (result)(widened)cell.value;                                 \
    }

#undef DEFINE_STORE
#define DEFINE_STORE(name, stored, given)                                   \
    INLINE void name(wasm_rt_memory_t *memory, u32 address, given value) {  \
        union { BITS(stored) bits; stored value; } cell = {.value = value}; \
        *(BITS(stored) *)address = SWAPPED(stored, cell.bits);              \
    }

#undef RANGE_CHECK
#define RANGE_CHECK(memory, offset, len)

#undef CALL_INDIRECT
#define CALL_INDIRECT(table, type, signature, index, ...) ((type)table.data[index].func)(__VA_ARGS__)
