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

// Interrupts are taken only inside `Sleeper::sleep`, which keeps the handler in r12 and expects the
// C ABI's scratch registers to be lost. The lines then stay masked until the next sleep.
.global line_interrupt, timer_interrupt
line_interrupt:
    subq $8, %rsp
    movq %r12, %rdi
    call {serve}
    addq $8, %rsp
timer_interrupt:
    movb $0xff, %al
    outb %al, $0xa1
    outb %al, $0x21
    movb $0x20, %al             // end of interrupt
    outb %al, $0xa0
    outb %al, $0x20
    iretq

.popsection
