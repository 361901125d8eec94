; The ∗ operation's parts, in plain PIC24 or on pi16-arx. A chunk is four registers.

        .include "../../runtime/pic24.inc"

        .macro  load_chunk pointer, first, third
        mov.d   [\pointer++], \first
        mov.d   [\pointer++], \third
        .endm

        .macro  store_chunk pointer
        mov.d   w0, [\pointer++]
        mov.d   w2, [\pointer++]
        .endm

        .ifdef  VARIANT_arx
        .macro  load_engine x0, x1, x2, x3, y0, y1, y2, y3
        arx.load \x0, \y0
        arx.load \x1, \y1
        arx.load \x2, \y2
        arx.load \x3, \y3
        .endm

        .macro  read_engine
        .irpc   i, 0123
        arx.read w\i, \i
        .endr
        .endm
        .else

; Each of the last four registers gets all of the first four but the one in its own place.
        .macro  triples op, a, b, c, d, no_a, no_b, no_c, no_d
        \op     \a, \b, \no_d
        \op     \no_d, \d, \no_c
        \op     \no_d, \c, \no_d
        \op     \c, \d, \no_a
        \op     \no_a, \a, \no_b
        \op     \no_a, \b, \no_a
        .endm

        .macro  add_and_rotate word, constant, bits, spare
        mov     #\constant, \spare
        add     \word, \spare, \word
        .if     \bits == 1
        rlnc    \word, \word
        .else
        sl      \word, #\bits, \spare
        lsr     \word, #16 - \bits, \word
        ior     \word, \spare, \word
        .endif
        .endm

; W0 to W3 become x ∗ y. One operand is those, and the other W4 to W7; W8 to W11 are changed.
        .macro  star x0, x1, x2, x3, y0, y1, y2, y3
        triples add, \x0, \x1, \x2, \x3, w11, w10, w9, w8
        add_and_rotate w8, 0xf0e8, 1, \x0
        add_and_rotate w9, 0xe4e2, 4, \x0
        add_and_rotate w10, 0xe1d8, 9, \x0
        add_and_rotate w11, 0xd4d2, 11, \x0
        triples xor, w8, w9, w10, w11, \x1, \x2, \x3, \x0
        triples add, \y0, \y1, \y2, \y3, w9, w8, w11, w10
        add_and_rotate w8, 0xd1cc, 2, \y0
        add_and_rotate w9, 0xcac9, 5, \y0
        add_and_rotate w10, 0xc6c5, 7, \y0
        add_and_rotate w11, 0xc3b8, 13, \y0
        triples xor, w8, w9, w10, w11, \y3, \y0, \y1, \y2
        add     w0, w4, w0
        add     w1, w5, w1
        add     w2, w6, w2
        add     w3, w7, w3
        .endm
        .endif
