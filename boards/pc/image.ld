ENTRY(multiboot_entry)

PHDRS {
    code PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
}

/* A Multiboot 1 loader copies the file from .boot to the end of .data in one piece. */
SECTIONS {
    . = 1M;
    image_start = .;
    .boot : { KEEP(*(.boot)) } :code
    .text : { *(.text .text.*) } :code
    .rodata : { *(.rodata .rodata.*) *(.data.rel.ro .data.rel.ro.*) *(.got .got.*) } :code
    .settings : { KEEP(*(.settings)) } :code
    .firmware : { KEEP(*(.firmware)) } :code

    /* An emulator slows every write to a page that also holds code. */
    . = ALIGN(4K);
    .data : { *(.data .data.*) } :data
    loaded_end = .;
    .bss : ALIGN(4K) {
        stack_guard = .;
        . += 4K + 1M;
        stack_top = .;
        *(.bss .bss.*)
        . = ALIGN(2M);
    } :data
    image_end = .;

    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
