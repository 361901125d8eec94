/* Small programs, each chosen by its name as the entry point. */
        .globl low_word_exit, low_word_loop, low_word_then_work, proxy, linux_echo, uart_echo, exit_256
        .globl sleeps, waits_for_no_timer, traps_for_ever, returns_to_its_fault, polls_the_timer

low_word_exit:
        li      a0, 21 << 1 | 1
        sw      a0, tohost, t0
1:      j       1b

low_word_loop:
        li      a0, 21 << 1 | 1
1:      sw      a0, tohost, t0
        j       1b

/* Its last store is in hot code. */
low_word_then_work:
        li      a0, 21 << 1 | 1
        sw      a0, tohost, t0
        li      a1, 300
1:      li      a2, 1000
2:      addi    a2, a2, -1
        bnez    a2, 2b
        sw      a1, write_call, t0
        addi    a1, a1, -1
        bnez    a1, 1b
3:      j       3b

exit_256:
        li      a0, 256 << 1 | 1
        sw      a0, tohost, t0
1:      j       1b

proxy:
        la      a0, write_call
        sw      a0, tohost, t0
1:      lw      a0, fromhost
        beqz    a0, 1b
        j       low_word_exit

/* These two copy their input up to a full stop, and wait for ever if there is none. */
linux_echo:
        li      s0, '.'
1:      li      a0, 0
        la      a1, text
        li      a2, 1
        li      a7, 63
        ecall
        beqz    a0, 1b
        li      a7, 64
        ecall
        lbu     a0, 0(a1)
        bne     a0, s0, 1b
        j       low_word_exit

uart_echo:
        li      s0, '.'
        li      s1, 0x10000000
1:      lbu     a0, 5(s1)
        andi    a0, a0, 1
        beqz    a0, 1b
        lbu     a0, 0(s1)
        sb      a0, 0(s1)
        bne     a0, s0, 1b
        j       low_word_exit

sleeps:
        wfi
        j       sleeps

waits_for_no_timer:
        la      a0, sleeps
        csrw    mtvec, a0
        li      a0, 0x88
        csrs    mie, a0
        csrs    mstatus, a0
        j       sleeps

traps_for_ever:
        la      a0, 1f
        csrw    mtvec, a0
1:      unimp

returns_to_its_fault:
        la      a0, 1f
        csrw    mtvec, a0
        unimp
1:      mret

/* No register changes while it waits, yet it is no hang. */
polls_the_timer:
        li      a0, 0x2004000
        li      a1, 100000
        sw      a1, 0(a0)
        sw      zero, 4(a0)
1:      csrr    a0, mip
        beqz    a0, 1b
        j       low_word_exit

        .data
        .balign 8
tohost: .dword 0
fromhost:
        .dword 0
write_call:
        .word   64, 0, 1, 0, text, 0, 3, 0
text:   .ascii  "hi\n"
