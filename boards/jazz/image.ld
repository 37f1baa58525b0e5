ENTRY(reset)

/* Both through kseg0, which is cached. The first 64 KiB of RAM stay unused: the DMA table has no
   valid bit, and its empty entries lead there. */
MEMORY {
    rom : ORIGIN = 0x9fc00000, LENGTH = 0x7e000
    ram : ORIGIN = 0x80010000, LENGTH = 32M - 64K
}

SECTIONS {
    /* The ROM is too small for the program, so `xtask` packs that and puts it behind the vectors. */
    .vectors : { KEEP(*(.vectors)) packed_program = .; } > rom
    rom_end = ORIGIN(rom) + LENGTH(rom);

    .text : { program_start = .; *(.text .text.*) } > ram
    .rodata : { *(.rodata .rodata.*) *(.data.rel.ro .data.rel.ro.*) *(.got) } > ram
    /* An emulator is slow to write to a page that holds code. */
    .data : ALIGN(4K) { *(.data .data.* .sdata .sdata.*) } > ram
    .settings : ALIGN(4K) { KEEP(*(.settings)) program_end = .; } > ram

    .bss (NOLOAD) : ALIGN(16) {
        bss_start = .;
        *(.bss .bss.* .sbss .sbss.*)
        . = ALIGN(16);
        bss_end = .;
    } > ram

    .stack (NOLOAD) : ALIGN(16) { . += 1M; stack_top = .; } > ram

    /* Reached only through kseg1, so that no cache ever holds a line of it. */
    .uncached (NOLOAD) : ALIGN(64K) {
        descriptors = . + 0x20000000;
        . += 64K;
        dma_table = . + 0x20000000;
        . += 4K;
    } > ram

    /DISCARD/ : { *(.eh_frame .eh_frame_hdr .MIPS.abiflags .reginfo .pdr) }
}
