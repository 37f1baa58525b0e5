| The 68040's entry point and vectors.

    .text
    .globl  reset
reset:
    move.w  #0x2700, %sr
    lea     stack_top, %sp
    move.l  #vectors, %d0
    movec   %d0, %vbr

    | No page tables. The first 16 MiB are cached, copy-back; where that window does not match,
    | the second makes everything uncached and serialised.
    cpusha  %bc
    moveq   #0, %d0
    movec   %d0, %tc
    movec   %d0, %itt1
    move.l  #0x0000c020, %d0
    movec   %d0, %itt0
    movec   %d0, %dtt0
    move.l  #0x00ffc040, %d0
    movec   %d0, %dtt1
    move.l  #0x80008000, %d0
    movec   %d0, %cacr

    move.l  #bss_end, %d0
    sub.l   #bss_start, %d0
    move.l  %d0, -(%sp)
    clr.l   -(%sp)
    pea     bss_start
    jsr     memset
    jsr     run_module

| The source stays raised, so the interrupted code goes on with every level masked.
interrupt:
    ori.w   #0x0700, (%sp)
    move.b  7(%sp), interrupted
    rte

exception:
    move.w  #0x2700, %sr
    move.l  2(%sp), %d1
    move.w  6(%sp), %d0
    andi.l  #0x0fff, %d0
    lsr.l   #2, %d0
    lea     stack_top, %sp
    move.l  %d1, -(%sp)
    move.l  %d0, -(%sp)
    jsr     report_exception

    .section .rodata
    .balign 4
vectors:
    .rept   24
    .long   exception
    .endr
    | The spurious interrupt and levels 1 to 6. Level 7 is the programmer's switch.
    .rept   7
    .long   interrupt
    .endr
    .rept   256 - 31
    .long   exception
    .endr

| Settings text, padded with NULs. Tools overwrite it in the image file.
    .section .settings, "a"
    .globl  settings
settings:
    .space  256
