.global ram_start
.set ram_start, 0x40000000

// Linux's header, which U-Boot's `booti` and QEMU's `-kernel` read.
.pushsection .header, "ax"
.global image_start
image_start:
    mrs x2, CurrentEL
    b 1f
    .quad 0x200000          // the place in RAM
    .quad image_size
    .quad 2                 // little-endian, 4 KiB pages, and at the start of RAM
    .quad 0, 0, 0
    .ascii "ARM\x64"
    .word 0

// A loader may enter at EL2. The program runs at EL1, with nothing trapped.
1:  cmp x2, #(2 << 2)
    b.ne 3f
    mov x9, #(1 << 31)      // EL1 is AArch64
    msr hcr_el2, x9
    mov x9, #0x33ff         // it has the FPU
    msr cptr_el2, x9
    mov x9, #3              // and the counter
    msr cnthctl_el2, x9
    msr cntvoff_el2, xzr
    mrs x9, mpidr_el1
    msr vmpidr_el2, x9
    mrs x9, id_aa64pfr0_el1
    tst x9, #(0xf << 24)
    b.eq 2f
    mov x9, #0xf            // and a GICv3's registers
    msr icc_sre_el2, x9
    isb
2:  ldr x9, ={mmu_off}
    msr sctlr_el1, x9
    mov x9, #0x3c5          // EL1 with its own stack, and interrupts off
    msr spsr_el2, x9
    adr x9, 3f
    msr elr_el2, x9
    eret

3:  mrs x1, cntvct_el0
    adr x9, vectors
    msr vbar_el1, x9
    isb
    b entry

// No interrupt is ever taken, so every exception is fatal. The stack may be what is at fault.
.balign 2048
vectors:
.rept 16
    .balign 128
    adrp x9, image_end
    mov sp, x9
    b {report}
.endr
.ltorg
.popsection
