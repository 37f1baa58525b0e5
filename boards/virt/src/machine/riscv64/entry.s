.global ram_start
.set ram_start, 0x80000000

// Linux's header, which U-Boot's `booti` reads.
.pushsection .header, "ax"
.option push
.option norvc
.option norelax
.global image_start
image_start:
    rdtime a2
    j 1f
    .dword 0x200000         // the place in RAM
    .dword image_size
    .dword 0                // little-endian
    .word 2, 0              // the header's version
    .dword 0
    .ascii "RISCV\0\0\0RSC\5"
    .word 0
1:  tail _start
.option pop

// No interrupt is ever taken, so every trap is fatal. The stack may be what is at fault.
.balign 4
.global _start_trap, _pre_init_trap
_start_trap:
_pre_init_trap:
    lla sp, image_end
    tail {report}
.popsection
