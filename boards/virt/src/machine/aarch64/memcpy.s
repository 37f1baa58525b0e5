// The compiler's own must not assume that the MMU is on, and so loads a misaligned source a byte
// at a time. This one moves whole words. Until the MMU is on, only aligned values are copied.
// x0: destination, x1: source, x2: length.
.pushsection .text.memcpy, "ax"

.macro copy_pairs size
    .set pair_offset, 0
    .rept \size / 16
        ldp x4, x5, [x1, #pair_offset]
        stp x4, x5, [x3, #pair_offset]
        .set pair_offset, pair_offset + 16
    .endr
    add x1, x1, #\size
    add x3, x3, #\size
.endm

.macro copy_one bit, suffix, register
    tbz x2, #\bit, 3f
    ldr\suffix \register, [x1], #(1 << \bit)
    str\suffix \register, [x3], #(1 << \bit)
3:
.endm

.balign 4
.global memcpy
memcpy:
    mov x3, x0
    lsr x6, x2, #8
    cbz x6, 2f
1:  copy_pairs 256
    sub x6, x6, #1
    cbnz x6, 1b
2:  // Each of the length's low bits stands for one piece.
.irp bit, 7, 6, 5, 4
    tbz x2, #\bit, 3f
    copy_pairs (1<<\bit)
3:
.endr
    copy_one 3, , x4
    copy_one 2, , w4
    copy_one 1, h, w4
    copy_one 0, b, w4
    ret
.popsection
