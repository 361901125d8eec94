# The pseudo-instructions and operators of MIPS32.
        .set    noreorder
        .equ    SMALL, 12
        .text
        .globl  __start
        .ent    __start
__start:
        nop
        .irp    value, 0, 1, -1, 32767, 32768, 65535, 65536, -32768, -32769, 0x12345678, 0x80000000, 0xffffffff, 0xffff8000, 0xffff0000, SMALL
        li      $t0, \value
        la      $9, \value
        .endr
        la      $a0, word
        la      $a0, word + 0x8000
        la      $a0, 8($sp)
        lui     $a0, %hi(word + 0x8000)
        addiu   $a0, $a0, %lo(word + 0x8000)
        lw      $a1, %lo(word)($a0)
        sw      $a1, ($a0)
        .irp    name, lb, lbu, lh, lhu, lw, sb, sh, sw
        \name   $t0, word
        \name   $t0, word + 4($t1)
        \name   $t0, word($t0)
        \name   $t0, 0x12345($t1)
        \name   $t0, 16
        .endr
        .irp    name, move, not, neg, negu, clz, clo, seb, wsbh
        \name   $v0, $s8
        .endr
        .irp    name, add, addu, sub, subu, and, or, xor, slt, sltu
        \name   $t0, $t1, 5
        \name   $t0, $t1, -5
        \name   $t0, $t1, 0x8000
        \name   $t0, $t1, 0x12345
        \name   $t0, $t1
        \name   $t0, 7
        .endr
        .irp    name, addi, addiu, andi, ori, xori, slti, sltiu
        \name   $t0, 7
        .endr
        .irp    name, sll, srl, sra, rotr, ror, rol
        \name   $t0, $t1, 5
        \name   $t0, $t1, $t2
        \name   $t0, $t0, $t2
        .endr
        .irp    name, seq, sne, sgt, sgtu, sge, sgeu, sle, sleu
        \name   $t0, $t1, $t2
        .endr
back:   b       back
        nop
        bal     1f
        nop
        .irp    name, beqz, bnez, beqzl, bnezl
        \name   $a0, back
        nop
        .endr
        .irp    name, beq, bne, blt, bltu, bge, bgeu, bgt, bgtu, ble, bleu
        \name   $a0, $a1, 1f
        nop
        \name   $a0, 5, back
        nop
        \name   $a0, 0x12345, back
        nop
        \name   $a0, $zero, back
        nop
        \name   $a0, 0, back
        nop
        .endr
1:      j       back
        nop
        jal     __start
        nop
        j       $ra
        nop
        jalr    $t9
        nop
        div     $0, $a0, $a1
        .irp    name, div, divu, rem, remu
        \name   $v0, $a0, $a1
        \name   $a0, $a1
        .endr
        ext     $t0, $t1, 3, 5
        ins     $t0, $t1, 3, 5
        teq     $t0, $zero
        teq     $t0, $zero, 7
        syscall
        break
        break   7
        sync
        ehb
        .end    __start

        .data
word:   .word   1, 2
