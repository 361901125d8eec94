; The steps of a message: around `permute`, or on pi16-processor.
;
;   begin       takes in `key` and `pmn`
;   step        takes the block at W0 and gives one at W1. W2 is its length, with the flags below.
;               It pads a short block, may read and write the whole of it, and keeps W0 to W2
;   fold_tag    a macro that ends the associated data
;   finish      a macro that leaves the tag in `tag`
;
; With PAPER_MODE defined, `step` need only encrypt whole blocks.

        .equ    SR, 0x0042
        .equ    BLOCK_BYTES, 16
        .equ    WHOLE_BIT, 4
        .equ    DECRYPT_BIT, 5
        .equ    KEEP_STATE_BIT, 6

        .ifdef  VARIANT_processor
        .include "../../runtime/pic24.inc"
        .else
        .include "permute.inc"
        .endif

        variable key, 16
        variable key_length, 2
        variable pmn, 4
        variable tag, BLOCK_BYTES

; Exits with 1 unless the key has 12 or 16 bytes and W1 is a length of whole blocks.
        .macro  check_lengths
        mov     key_length, w0
        sub     #12, w0
        bclr    w0, #2
        and     #BLOCK_BYTES - 1, w1
        ior     w0, w1, w0
        bra     z, 1f
        mov     #1, w0
        break
1:
        .endm

        .ifdef  VARIANT_processor
        .macro  load_words from, first, count
        .if     \count
        mov     \from, w0
        pi16.key w0, \first
        load_words \from+2, \first+1, \count-1
        .endif
        .endm

        function begin
        load_words key, 0, 6
        mov     key_length, w1
        btsc    w1, #4
        bra     1f
        load_words pmn, 6, 2
        bra     2f
1:      load_words key+12, 6, 2
        load_words pmn, 8, 2
2:      pi16.init w1
        return
        end     begin

        function step
        .irpc   i, 01234567
        mov     [w0 + 2 * \i], w3
        pi16.block w3, \i
        .endr
        pi16.step w2
        .irpc   i, 01234567
        pi16.text w3, \i
        mov     w3, [w1 + 2 * \i]
        .endr
        return
        end     step

        .macro  fold_tag
        pi16.fold
        .endm

        .macro  finish
        .irpc   i, 01234567
        pi16.tag w0, \i
        mov     w0, tag + 2 * \i
        .endr
        .endm
        .else

        variable common, 32
        variable counter, 8

        .macro  copy_words from, to, count
        mov     #\from, w3
        mov     #\to, w4
        repeat  #\count - 1
        mov     [w3++], [w4++]
        .endm

; Runs a macro for each word of the rate, which is the chunks 0 and 2, with W3 pointing to it.
        .macro  for_rate body
        .irp    chunk, 0, 2
        mov     #state + 8 * \chunk, w3
        .rept   4
        \body
        .endr
        .endr
        .endm

        function begin
        mov     #tag, w4
        repeat  #7
        clr     [w4++]
        mov     #state + 16, w4
        repeat  #7
        clr     [w4++]
        copy_words key, state, 6
        btss    key_length, #4
        bra     1f
        mov     [w3++], [w4++]
        mov     [w3++], [w4++]
1:      mov     #pmn, w3
        mov     [w3++], [w4++]
        mov     [w3++], [w4++]
        inc     [w4], [w4]
        rcall   permute
        copy_words state, common, 16
        copy_words state+8, counter, 4
        return
        end     begin

        .macro  encrypt_word
        mov     [w0++], w5
        xor     w5, [w3], [w1]
        mov     [w1++], [w3++]
        .endm

        .macro  decrypt_word
        mov     [w0++], w5
        xor     w5, [w3], [w1++]
        mov     w5, [w3++]
        .endm

        .macro  add_to_tag
        mov     [w3++], w5
        add     w5, [w4], [w4++]
        .endm

        function step
        push.d  w0
        push    w2
        mov     #counter, w5
        mov     #common, w3
        mov     #state, w4
        bset    SR, #0
        .rept   4
        mov     [w5], w6
        addc    #0, w6
        mov     w6, [w5++]
        xor     w6, [w3++], [w4++]
        .endr
        repeat  #11
        mov     [w3++], [w4++]
        rcall   permute

        mov     [w15 - 6], w0
        mov     [w15 - 4], w1
        .ifndef PAPER_MODE
        mov     [w15 - 2], w2
        btss    w2, #WHOLE_BIT
        bra     short_block
        btsc    w2, #DECRYPT_BIT
        bra     decrypt_block
        .endif
        for_rate encrypt_word
absorbed:
        rcall   permute
        mov     #tag, w4
        for_rate add_to_tag
        pop     w2
        pop.d   w0
        .ifdef  PAPER_MODE
        return
        .else
        btss    w2, #KEEP_STATE_BIT
        return
keep_state:
        copy_words state, common, 16
        return

decrypt_block:
        for_rate decrypt_word
        bra     absorbed

short_block:
        mov     #state, w3
        mov     #state + 8, w7
        and     w2, #BLOCK_BYTES - 1, w4
        bra     z, 2f
1:      mov.b   [w0++], w5
        xor.b   w5, [w3], w6
        mov.b   w6, [w1++]
        btss    w2, #DECRYPT_BIT
        mov     w6, w5
        mov.b   w5, [w3++]
        cpsne   w3, w7
        add     #8, w3
        dec     w4, w4
        bra     nz, 1b
2:      btg.b   [w3], #0
        bra     absorbed
        .endif
        end     step

        .macro  xor_tag
        mov     [w4++], w5
        xor     w5, [w3], [w3++]
        .endm

        .macro  fold_tag
        copy_words common, state, 16
        mov     #tag, w4
        for_rate xor_tag
        rcall   permute
        rcall   keep_state
        .endm

        .macro  finish
        .endm
        .endif
