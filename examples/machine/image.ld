ENTRY(entry)

SECTIONS {
    . = 1M;
    .note.Xen : { KEEP(*(.note.Xen)) }
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) *(.data.rel.ro .data.rel.ro.*) *(.got .got.*) }
    .data : ALIGN(4K) { *(.data .data.*) }
    .bss : ALIGN(4K) { *(.bss .bss.*) }
    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}

ASSERT(. <= 16M, "the kernel reaches into the DMA allocator's memory")
