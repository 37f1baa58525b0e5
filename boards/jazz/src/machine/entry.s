# The R4000's vectors, at the start of the ROM, and the one place where interrupts are taken.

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

    la      $t0, data_start
    la      $t1, data_end
    la      $t2, data_in_rom
2:  beq     $t0, $t1, 3f
    lw      $t3, 0($t2)
    sw      $t3, 0($t0)
    addiu   $t2, $t2, 4
    b       2b
    addiu   $t0, $t0, 4

3:  la      $t0, bss_start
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

# An interrupt returns straight to the caller, so one that comes before the `wait` is not missed.
.globl wait_for_interrupt
wait_for_interrupt:
    mtc0    $a0, $12
6:  wait
    b       6b
    nop
5:  jr      $ra
    nop

.set pop
