; `permute` is the π-function on `state`: from ∗ operations, or on pi16-function.

        .include "star.inc"

        variable state, 32

        .ifdef  VARIANT_function
        function permute
        .irp    i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        mov     state + 2 * \i, w0
        pi.write w0, \i
        .endr
        pi.start
        .irp    i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        pi.read w0, \i
        mov     w0, state + 2 * \i
        .endr
        return
        end     permute
        .else

        .section .const, psv
round_constants:
        .word   0xb4b2, 0xb1ac, 0xaaa9, 0xa6a5, 0xa39c, 0x9a99, 0x9695, 0x938e
        .word   0x8d8b, 0x8778, 0x7472, 0x716c, 0x6a69, 0x6665, 0x635c, 0x5a59
        .word   0x5655, 0x534e, 0x4d4b, 0x473c, 0x3a39, 0x3635, 0x332e, 0x2d2b
round_constants_end:

        .macro  next_chunk
        load_chunk w12, w4, w6
        .endm

        .macro  previous_chunk
        mov.d   [--w12], w6
        mov.d   [--w12], w4
        .endm

        .macro  store_chunk_backward pointer
        mov.d   w2, [--\pointer]
        mov.d   w0, [--\pointer]
        .endm

        .macro  forward_operands operation
        \operation w0, w1, w2, w3, w4, w5, w6, w7
        .endm

        .macro  backward_operands operation
        \operation w4, w5, w6, w7, w0, w1, w2, w3
        .endm

; Four ∗ operations, each on the last result in W0 to W3 and the chunk at W12. Results go to W13.
        .macro  pass operands, load, store, last
        .ifdef  VARIANT_arx
        ; The last result is stored, and the next chunk loaded, while the engine works.
        \load
        .irpc   i, 0123
        \operands load_engine
        arx.start
        .if     \i < 3
        \load
        .endif
        .if     \i > 0
        \store  w13
        .endif
        read_engine
        .endr
        \store  w13
        .else
1:      \load
        \operands star
        \store  w13
        mov     #\last, w4
        cp      w12, w4
        bra     nz, 1b
        .endif
        .endm

        function permute
        mov     #state, w12
        mov     #state, w13
        mov     #psvoffset(round_constants), w14
2:      load_chunk w14, w0, w2
        pass    forward_operands, next_chunk, store_chunk, state+32
        load_chunk w14, w0, w2
        pass    backward_operands, previous_chunk, store_chunk_backward, state
        mov     #psvoffset(round_constants_end), w0
        cp      w14, w0
        bra     nz, 2b
        return
        end     permute
        .endif
