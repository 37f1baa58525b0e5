ENTRY(pvh_entry)

PHDRS {
    code PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
    note PT_NOTE FLAGS(4);
}

SECTIONS {
    . = 1M;
    .note.Xen : { KEEP(*(.note.Xen)) } :code :note
    .text : { *(.text .text.*) } :code
    .rodata : { *(.rodata .rodata.*) *(.data.rel.ro .data.rel.ro.*) *(.got .got.*) } :code
    .settings : { KEEP(*(.settings)) } :code
    .firmware : { KEEP(*(.firmware)) } :code

    /* An emulator slows every write to a page that also holds code. */
    . = ALIGN(4K);
    .data : { *(.data .data.*) } :data
    .bss : ALIGN(4K) {
        stack_guard = .;
        . += 4K + 1M;
        stack_top = .;
        *(.bss .bss.*)
    } :data

    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}

ASSERT(stack_guard < 2M, "the stack's guard page must lie in the first large page")
