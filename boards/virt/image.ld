ENTRY(image_start)

SECTIONS {
    /* Each CPU's `entry.s` says where its RAM starts, and asks the loader for this place in it. */
    . = ram_start + 2M;
    .text : { KEEP(*(.header)) *(.init .init.*) *(.text .text.*) *(.trap .trap.*) }

    .rodata : ALIGN(4K) { code_end = .; *(.srodata .srodata.* .rodata .rodata.*) *(.got .got.*) }
    .settings : { KEEP(*(.settings)) }
    .firmware : { KEEP(*(.firmware)) }

    .data : ALIGN(4K) { data_start = .; *(.sdata .sdata.* .data .data.*) }
    .bss (NOLOAD) : ALIGN(16) { bss_begin = .; *(.sbss .sbss.* .bss .bss.*) . = ALIGN(4K); bss_end = .; }
    /* A guard page, and the stack. */
    .stack (NOLOAD) : { . += 4K; stack_start = .; . += 1M; image_end = .; }

    /DISCARD/ : { *(.eh_frame .eh_frame_hdr .stack.boot_stack) }
}

image_size = image_end - image_start;

/* For aarch64-rt. */
boot_stack_end = image_end;

/* For riscv-rt. The data is loaded where it belongs, so there is none to copy. */
__sidata = data_start;
__sdata = data_start;
__edata = data_start;
__global_pointer$ = data_start + 2K;
__sbss = bss_begin;
__ebss = bss_end;
_stack_start = image_end;
PROVIDE(hal_main = main);
/* Its trap handler is unused, but in the large code model the linker cannot tell. */
PROVIDE(_dispatch_exception = _start_trap);
PROVIDE(_dispatch_core_interrupt = _start_trap);
