// QEMU's `-kernel` finds the entry point in this note, and enters it in 32-bit mode.
.pushsection .note.Xen, "a", @note
.balign 4
    .long 4, 8, 18
    .asciz "Xen"
    .quad entry
.popsection

// The first 4 GiB appear twice: at 0 for this code, and at 0xffff800000000000 for everything else.
.pushsection .data.tables, "aw"
.balign 4096
top_table:
    .quad gigabytes + 3             // present and writable
    .fill 255, 8, 0
    .quad gigabytes + 3
    .fill 255, 8, 0
gigabytes:
    .quad pages + 3, pages + 0x1003, pages + 0x2003, pages + 0x3003
    .fill 508, 8, 0
pages:
    .set page, 0
    .rept 2048
    // Pages of 2 MiB. The last gigabyte holds devices, and is uncached.
    .quad page << 21 | 0x83 | (page / 1536) * 0x18
    .set page, page + 1
    .endr
segments:
    .quad 0, 0x00af9b000000ffff
segments_pointer:
    .word 15
    .long segments
.popsection

.pushsection .bss.stack, "aw", @nobits
.balign 16
    .skip 2 << 20
stack_top:
.popsection

.pushsection .text.entry, "ax"
.code32
.global entry
entry:
    lgdt segments_pointer
    movl $top_table, %eax
    movl %eax, %cr3
    movl $0x20, %eax                // PAE
    movl %eax, %cr4
    movl $0xc0000080, %ecx
    rdmsr
    btsl $8, %eax                   // long mode
    wrmsr
    movl $0x80000011, %eax          // paging and protection, with caches on
    movl %eax, %cr0
    ljmp $8, $1f
.code64
1:  xorl %eax, %eax                 // an interrupt's return reloads this
    movl %eax, %ss
    movl $stack_top, %esp
    call {start}
.popsection
