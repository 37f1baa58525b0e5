.pushsection .boot, "a"
// Multiboot 1, for iPXE and QEMU. They load no 64-bit ELF file, so it gives addresses (flag 16).
    .long 0x1badb002, 1 << 16, -(0x1badb002 + (1 << 16))
    .long image_start, image_start, loaded_end, image_end, multiboot_entry
    .long uefi_entry                        // the last word of `handover::Header`
// Multiboot 2, for GRUB: i386, 24 bytes, and no tag but the end.
.balign 8
    .long 0xe85250d6, 0, 24, 0x100000000 - (0xe85250d6 + 24)
    .long 0, 8
.popsection

.pushsection .data.boot_gdt, "aw"
.balign 8
boot_gdt:
    .quad 0
    .quad 0x00af9b000000ffff    // 64-bit code, ring 0
boot_gdt_pointer:
    .word 15
    .quad boot_gdt
.popsection

// Maps the image, which lies %ebp above its addresses, and the rest of 4 GiB to itself.
// Leaves the top table's address in %eax.
.macro map_memory
    leal {gigabytes} + 3(%ebp), %eax        // 3: present, writable
    movl %eax, {top_table}(%ebp)

    xorl %ecx, %ecx
    leal {large_pages} + 3(%ebp), %eax
1:  movl %eax, {gigabytes}(%ebp, %ecx, 8)
    addl $0x1000, %eax
    incl %ecx
    cmpl ${identity_gigabytes}, %ecx
    jb 1b

    xorl %ecx, %ecx
    movl $0x83, %eax                        // present, writable, 2 MiB
2:  movl %eax, %edx
    cmpl $image_end, %eax
    jae 3f
    addl %ebp, %edx
3:  movl %edx, {large_pages}(%ebp, %ecx, 8)
    addl $0x200000, %eax
    incl %ecx
    cmpl ${identity_gigabytes} * 512, %ecx
    jb 2b

    leal {top_table}(%ebp), %eax
.endm

.pushsection .text.entry, "ax"
// Protected mode, paging and interrupts off, .bss zeroed. %eax tells the protocol, and %ebx points
// to what the loader has to say.
.code32
.global multiboot_entry
multiboot_entry:
    movl %eax, %edi
    movl %ebx, %esi
    xorl %ebp, %ebp
    map_memory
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
    ljmp $8, $long_mode

// See `handover::Header`. It runs at its physical address, which both maps have.
.code64
uefi_entry:
    cli
    movl %edi, %ebp
    map_memory
    movq %cr4, %rcx
    andq $~0x80, %rcx                       // forgets the firmware's global pages
    movq %rcx, %cr4
    movq %rax, %cr3
    lgdt boot_gdt_pointer
    xorl %edi, %edi
    movl ${handover}, %esi
    movl $stack_top, %esp
    pushq $8
    pushq $long_mode
    lretq

long_mode:
    cld
    xorl %eax, %eax
    movl %eax, %ds
    movl %eax, %es
    movl %eax, %ss
    movl $stack_top, %esp
    movl %ebp, %edx
    call {start}
.popsection
