# The pseudo-instructions and operators of RV32.
        .equ    SMALL, 12
        .data
text:   .ascii  "four"
length = . - text
        .text
        .globl  _start
_start: nop
        .irp    value, 0, 1, -1, 31, 32, -32, -33, 2047, 2048, -2048, -2049, 0x1000, 0x1f000, 0x20000, 0x1001, 0x12345678, 0x7ffff800, 0x7fffffff, 0x80000000, 0xffffffff, 0xfffff000, 0xfffe0000, -0x80000000, SMALL
        li      a0, \value
        li      sp, \value
        la      t1, \value
        .endr
        la      a0, word
        lla     s2, word + 4
        lui     a0, %hi(word + 0x800)
        addi    a0, a0, %lo(word + 0x800)
        lw      a1, %lo(word)(a0)
        sw      a1, %lo(word)(a0)
1:      auipc   a0, %pcrel_hi(word)
        addi    a0, a0, %pcrel_lo(1b)
        sb      a1, %pcrel_lo(1b)(a0)
        lw      a0, word
        lhu     a0, word + 2
        sh      a0, word, t0
        lw      a0, (a1)
        lw      a0, (SMALL)(a1)
        sw      a0, SMALL * 2 ( sp )
        li      a2, length
        .irp    name, mv, not, neg, seqz, snez, sltz, sgtz, zext.b, zext.h, sext.b, sext.h
        \name   a0, a1
        \name   s0, s0
        \name   t0, zero
        .endr
        .irp    name, add, and, or, xor, slt, sltu, sll, srl, sra
        \name   a0, a0, 3
        \name   a0, t1, 31
        .endr
        sgt     a0, a1, a2
        sgtu    x10, fp, x31
back:   .irp    name, beqz, bnez, blez, bgez, bltz, bgtz
        \name   a0, back
        \name   t0, 1f
        \name   a0, far
        .endr
1:      .irp    name, bgt, ble, bgtu, bleu, beq, bne
        \name   a0, a1, 1b
        \name   a0, zero, 1f
        .endr
1:      j       back
        j       farther
        jal     back
        jal     farther
        jal     ra, back
        jal     zero, back
        jr      a0
        jr      4(a0)
        jalr    a0
        jalr    a0, 8
        jalr    a1, a0
        jalr    ra, 0(a0)
        jalr    a1, a0, 4
        ret
        call    back
        call    t0, back
        tail    back
        jump    back, t2
        fence
        fence   rw, w
        fence.i
        ecall
        ebreak
        unimp
        csrr    a0, mstatus
        csrw    mtvec, a0
        csrs    0x304, a0
        csrc    mip, 8
        csrwi   mscratch, 31
        csrrs   a0, mcause, 1
        rdcycle a0
        rdinstreth a1
        .insn   r CUSTOM_0, 3, 0x41, a0, a1, t6
        .insn   r4 0x4b, 4, 2, a0, a1, a2, s11
        .insn   i CUSTOM_1, 7, t0, t1, -5
        .insn   i 0x0b, 2, t0, 2047(t1)
        .insn   s 0x2b, 2, t0, -1000(t1)
        .insn   u 0x5b, s1, 0xabcde
        .option push
        .option norvc
        addi    a0, a0, 1
        .option pop
        addi    a0, a0, 1
        .balign 16
        .fill   100, 4, 0x13
far:    .fill   600, 4, 0x13
farther:
        ret

        .data
word:   .word   1, 2
