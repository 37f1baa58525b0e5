// A PVH loader finds the entry point in this note.
.pushsection .note.Xen, "a", @note
.balign 4
    .long 4, 8, 18              // name size, value size, XEN_ELFNOTE_PHYS32_ENTRY
    .asciz "Xen"
    .quad pvh_entry
.popsection

.pushsection .data.boot_gdt, "aw"
.balign 8
boot_gdt:
    .quad 0
    .quad 0x00af9b000000ffff    // 64-bit code, ring 0
boot_gdt_pointer:
    .word 15
    .long boot_gdt
.popsection

// Entered in 32-bit protected mode: paging and interrupts off, .bss zeroed, start info in %ebx.
.pushsection .text.pvh_entry, "ax"
.code32
.global pvh_entry
pvh_entry:
    cld
    movl ${gigabytes} + 3, {top_table}      // 3: present, writable

    xorl %ecx, %ecx
    movl ${large_pages} + 3, %eax
1:  movl %eax, {gigabytes}(, %ecx, 8)
    addl $0x1000, %eax
    incl %ecx
    cmpl ${identity_gigabytes}, %ecx
    jb 1b

    xorl %ecx, %ecx
    movl $0x83, %eax                        // present, writable, 2 MiB
2:  movl %eax, {large_pages}(, %ecx, 8)
    addl $0x200000, %eax
    incl %ecx
    cmpl ${identity_gigabytes} * 512, %ecx
    jb 2b

    movl ${top_table}, %eax
    movl %eax, %cr3
    movl %cr4, %eax
    orl $0x20, %eax                         // PAE
    movl %eax, %cr4
    movl $0xc0000080, %ecx                  // EFER
    rdmsr
    orl $0x100, %eax                        // long mode
    wrmsr
    movl %cr0, %eax
    andl $0x9fffffff, %eax                  // caches on
    orl $0x80000000, %eax                   // paging
    movl %eax, %cr0
    lgdt boot_gdt_pointer
    ljmp $8, $3f

.code64
3:  xorl %eax, %eax
    movl %eax, %ds
    movl %eax, %es
    movl %eax, %ss
    movl $stack_top, %esp
    movl %ebx, %edi
    call {start}
.popsection
