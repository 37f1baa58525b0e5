ENTRY(reset)

/* The module's memory lies below, from address 0, and the uncached descriptors above. */
MEMORY { ram : ORIGIN = 15M, LENGTH = 1M }

SECTIONS {
    .text : { *(.text .text.*) } > ram
    .rodata : { *(.rodata .rodata.*) } > ram
    .settings : { KEEP(*(.settings)) } > ram

    /* An emulator slows every write to a page that also holds code. */
    .data : ALIGN(8K) { *(.data .data.*) } > ram
    .bss : ALIGN(4) {
        bss_start = .;
        *(.bss .bss.* COMMON)
        bss_end = .;
        . = ALIGN(4) + 64K;
        stack_top = .;
    } > ram

    .defmt 0 (INFO) : { KEEP(*(.defmt)) }
    /DISCARD/ : { *(.eh_frame .note.*) }
}
