# All that runs from the ROM, and the one place where interrupts are taken.

.section .vectors, "ax"
.set push
.set mips3
.set noreorder

.globl reset
reset:
    li      $t0, {quiet}
    mtc0    $t0, $12                # Status
    mtc0    $zero, $13              # Cause

    # The caches hold rubbish at power-on. Zero every tag, for the largest size and shortest line.
    mtc0    $zero, $28              # TagLo
    mtc0    $zero, $29              # TagHi
    li      $t0, 0x80000000
    li      $t1, 0x80008000
1:  cache   0x08, 0($t0)
    cache   0x09, 0($t0)
    addiu   $t0, $t0, 16
    bne     $t0, $t1, 1b
    nop
    mfc0    $t0, $16                # Config: kseg0 becomes write-back
    ori     $t0, $t0, 7
    xori    $t0, $t0, 4
    mtc0    $t0, $16

    # Devices lie beyond kseg1. One TLB entry of two uncached 1 MiB pages maps them.
    mtc0    $zero, $0               # Index
    li      $t0, 0x1fe000
    mtc0    $t0, $5                 # PageMask
    li      $t0, {devices}
    mtc0    $t0, $10                # EntryHi
    li      $t0, (0x80000000 >> 6) | 0x17
    mtc0    $t0, $2                 # EntryLo0
    li      $t0, (0xf0000000 >> 6) | 0x17
    mtc0    $t0, $3                 # EntryLo1
    nop
    nop
    tlbwi

    b       unpack
    nop
unpacked:
    la      $t0, bss_start
    la      $t1, bss_end
4:  sd      $zero, 0($t0)
    addiu   $t0, $t0, 16
    bne     $t0, $t1, 4b
    sd      $zero, -8($t0)

    la      $t9, {start}
    b       enter
    nop

# Calls $t9 on a fresh stack, with the room for arguments that the ABI asks for.
enter:
    la      $sp, stack_top - 16
    jr      $t9
    nop

.org 0x200                          # TLB refill
    b       exception
    nop
.org 0x280                          # 64-bit TLB refill
    b       exception
    nop
.org 0x300                          # Cache error
    b       exception
    nop
.org 0x380
exception:
    mfc0    $a0, $13                # Cause
    mfc0    $a1, $14                # EPC
    mfc0    $a2, $8                 # BadVAddr
    li      $t0, {quiet}
    mtc0    $t0, $12
    andi    $a0, $a0, 0x7c
    beqz    $a0, 5f
    srl     $a0, $a0, 2
    la      $t9, {report}
    b       enter
    nop
5:  jr      $ra                     # An interrupt: out of `wait_for_interrupt`
    nop

# Reads an LZ4 block at $t0 and writes at $t1, uncached, so that instruction fetches see it.
unpack:
    la      $t0, packed_program
    la      $t1, program_start + 0x20000000
    la      $t2, program_end + 0x20000000
1:  lbu     $t3, 0($t0)             # The lengths of literals and of a match
    addiu   $t0, $t0, 1
    bal     extend_length
    srl     $t4, $t3, 4
    move    $t5, $t0
    bal     copy
    addu    $t0, $t0, $t4
    beq     $t1, $t2, unpacked
    nop
    lbu     $t5, 0($t0)             # How far back the match is
    lbu     $t6, 1($t0)
    addiu   $t0, $t0, 2
    sll     $t6, $t6, 8
    or      $t5, $t5, $t6
    subu    $t5, $t1, $t5
    bal     extend_length
    andi    $t4, $t3, 15
    bal     copy
    addiu   $t4, $t4, 4
    b       1b
    nop

# A length of 15 in $t4 goes on in the bytes at $t0, up to the first that is not 255.
extend_length:
    li      $t6, 15
    bne     $t4, $t6, 2f
    li      $t7, 255
1:  lbu     $t6, 0($t0)
    addiu   $t0, $t0, 1
    beq     $t6, $t7, 1b
    addu    $t4, $t4, $t6
2:  jr      $ra
    nop

# Copies $t4 bytes from $t5 to $t1, singly, since a match may overlap its own copy.
copy:
    beqz    $t4, 2f
    addu    $t7, $t1, $t4
1:  lbu     $t6, 0($t5)
    addiu   $t1, $t1, 1
    addiu   $t5, $t5, 1
    bne     $t1, $t7, 1b
    sb      $t6, -1($t1)
2:  jr      $ra
    nop

# An interrupt returns straight to the caller, so one that comes before the `wait` is not missed.
.text
.globl wait_for_interrupt
wait_for_interrupt:
    mtc0    $a0, $12
1:  wait
    b       1b
    nop

.set pop
