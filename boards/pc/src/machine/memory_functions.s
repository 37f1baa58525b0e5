// %rdi: destination, %rsi: source or value, %rdx: length. Each returns the destination.
.pushsection .text.memory_functions, "ax"

// While \size bytes are left, runs "\word offset" on each of their words, lowest first.
.macro upwards size, word
    cmpq $\size, %rdx
    jb 8f
7:  .set word_offset, 0
    .rept \size / 8
        \word word_offset
        .set word_offset, word_offset + 8
    .endr
    addq $\size, %rsi
    addq $\size, %rdi
    subq $\size, %rdx
    cmpq $\size, %rdx
    jae 7b
8:
.endm

// The same, highest first. %rdi and %rsi point past the ends.
.macro downwards size, word
    cmpq $\size, %rdx
    jb 8f
7:  .set word_offset, -8
    .rept \size / 8
        \word word_offset
        .set word_offset, word_offset - 8
    .endr
    subq $\size, %rsi
    subq $\size, %rdi
    subq $\size, %rdx
    cmpq $\size, %rdx
    jae 7b
8:
.endm

.macro copy_word offset
    movq \offset(%rsi), %rcx
    movq %rcx, \offset(%rdi)
.endm

.macro set_word offset
    movq %rcx, \offset(%rdi)
.endm

// Copying upwards is right unless the destination starts inside the source.
.balign 16
.global memmove
memmove:
    movq %rdi, %rcx
    subq %rsi, %rcx
    cmpq %rdx, %rcx
    jae memcpy
    movq %rdi, %rax
    addq %rdx, %rsi
    addq %rdx, %rdi
    downwards 64, copy_word
    downwards 8, copy_word
    testq %rdx, %rdx
    jz 2f
1:  decq %rsi
    decq %rdi
    movb (%rsi), %cl
    movb %cl, (%rdi)
    decq %rdx
    jnz 1b
2:  ret

.balign 16
.global memcpy
memcpy:
    movq %rdi, %rax
    upwards 256, copy_word
    upwards 32, copy_word
    upwards 8, copy_word
    testq %rdx, %rdx
    jz 2f
1:  movb (%rsi), %cl
    movb %cl, (%rdi)
    incq %rsi
    incq %rdi
    decq %rdx
    jnz 1b
2:  ret

.balign 16
.global memset
memset:
    movq %rdi, %rax
    movzbl %sil, %ecx
    movabsq $0x0101010101010101, %rsi
    imulq %rsi, %rcx
    upwards 64, set_word
    upwards 8, set_word
    testq %rdx, %rdx
    jz 2f
1:  movb %cl, (%rdi)
    incq %rdi
    decq %rdx
    jnz 1b
2:  ret

.popsection
