/* The translated module, and as much of a WebAssembly runtime as it needs. */

#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define WASM_RT_USE_STACK_DEPTH_COUNT 0
#define TABLE_LEN 1024

/* In one unit with the module, so that an import is an instruction and not a call. */
#include "checksum.h"
#include "cpu.h"
#include "module.c"

static Z_module_instance_t instance;

void run_module(void) {
    Z_module_init_module();
    Z_module_instantiate(&instance, NULL);
    Z_moduleZ_start(&instance);
}

void report_exception(uint32_t vector, uint32_t instruction) {
    /* The module's stack may be what overflowed. */
    init_globals(&instance);
    Z_moduleZ_report_exception(&instance, vector, instruction);
}

/* Reported as CPU exception 39, with the caller's address. */
void wasm_rt_trap(wasm_rt_trap_t trap) {
    __builtin_trap();
}

/* Only indirect calls would compare these, and access.h leaves them unchecked. */
uint32_t wasm_rt_register_func_type(uint32_t parameters, uint32_t results, ...) {
    return 0;
}

void wasm_rt_allocate_memory(wasm_rt_memory_t *memory, uint32_t pages, uint32_t max_pages) {
    *memory = (wasm_rt_memory_t){NULL, pages, max_pages, pages * 65536};
    memset(memory->data, 0, memory->size);
}

void wasm_rt_allocate_funcref_table(wasm_rt_funcref_table_t *table, uint32_t len, uint32_t max_len) {
    static wasm_rt_funcref_t functions[TABLE_LEN];
    /* Filling a table that is too short traps. */
    *table = (wasm_rt_funcref_table_t){functions, max_len, len < TABLE_LEN ? len : TABLE_LEN};
}
