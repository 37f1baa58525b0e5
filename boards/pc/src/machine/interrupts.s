.pushsection .text.interrupts, "ax"

// One stub of a fixed size for each exception: report(vector, error code, instruction).
.balign {stub_size}
.global exception_stubs
exception_stubs:
.set exception_vector, 0
.rept {exceptions}
    .balign {stub_size}
    .if (({has_error_code} >> exception_vector) & 1) == 0
        pushq $0
    .endif
    movl $exception_vector, %edi
    jmp 1f
    .set exception_vector, exception_vector + 1
.endr
1:  popq %rsi
    popq %rdx
    andq $-16, %rsp
    call {report}

// Interrupts are taken only inside `halt` and `take_pending`, which keep the handler in r12 and
// expect the C ABI's scratch registers to be lost.
.global line_interrupt, message_interrupt, other_interrupt
line_interrupt:
    movl ${line}, %esi
    jmp 2f
message_interrupt:
    movl ${message}, %esi
    jmp 2f
other_interrupt:
    movl ${other}, %esi
2:  subq $8, %rsp
    movq %r12, %rdi
    call {serve}
    addq $8, %rsp
    iretq

.popsection
