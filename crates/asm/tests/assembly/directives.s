# Directives, expressions and macros, the same for RV32 and MIPS.
        .equ    COUNT, 3
        .set    step, 1
wide =  1 << 40

        .macro  pair first:req, second=7
        .byte   \first, \second
        .endm
        .macro  table name, values:vararg
\name\()_table\@:
        .half   \values
        .word   . - \name\()_table\@
        .endm
        .macro  countdown n
        .if     \n == 0
        .exitm
        .endif
        .byte   \n
        countdown (\n - 1)
        .endm

        .data
start:  .byte   1, -1, 255, 'a', '\n', '#', ';', 010, 0b101 ; .byte 0x7f /* a comment
        over two lines */
        .byte   2 + 3 * 4, 1 | 2 + 3, 6 & 3 + 1, 1 << 2 + 1, -7 / 2, -7 % 2, ~1, !0, !5
        .byte   1 < 2, 2 <= 1, 1 == 1, 1 != 1, 1 && 2, 0 || 0, 1 + 1 == 2, 6 ^ 3 * 2
half:   .half   0x1234
word:   .word   end - start, half, word, later, 1f
        .byte   9
        .2byte  0x5678
        .4byte  0x9abcdef0
1:      .quad   wide + 1, -1 >> 4
        .word   1b
text:   .ascii  "a#b;c", "\t\101\x42\"\\"
length = . - text
        .asciz  "/* kept */"
        .string ""
        .balign 8, 0xee
        .byte   length
        .p2align 4,, 3
        .byte   1
        .align  2
        .space  3, 0x11
        .zero   later & 3
        .fill   2, 4, 0x01020304
        .fill   3, 2, -2
        .rept   COUNT
        .byte   step
        .set    step, step * 3
        .endr
        .irp    n, 4, 5, 6
        .rept   \n - 3
        .byte   \n
        .endr
        .endr
        .irpc   digit, 789
        .byte   \digit
        .endr
        pair    1
        pair    1 2
        pair    second=3, first=4
        PAIR    1 + 1, 2
        countdown 4
        .balign 4
        table   small, 1, 2, 3, 4
        .ifdef  COUNT
        .if     COUNT > 3
        .byte   1
        .elseif COUNT == 3
        .byte   2
        .else
        .byte   3
        .endif
        .endif
        .ifndef later
        .byte   4
        .endif
        .ifc    a, a
        .byte   5
        .endif
        .ifb
        .byte   6
        .endif
        .pushsection .bss
zeros:  .space  100
        .popsection
        .org    0x100, 0x22
        .byte   7
end:
        .equ    later, COUNT + 2
