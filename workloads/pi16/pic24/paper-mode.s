; The mode of the paper's processor: no associated data, no SMN and no padding. It exits with 1
; unless the key has 12 or 16 bytes and the message is whole blocks.

        .equ    PAPER_MODE, 1
        .include "steps.inc"

        variable message, 4096
        variable message_length, 2
        variable ciphertext, 4096

        start
        mov     message_length, w1
        check_lengths
measure_start:
        rcall   begin
        mov     #message, w0
        mov     #ciphertext, w1
        mov     #BLOCK_BYTES, w2
        bra     2f
1:      rcall   step
        add     w0, w2, w0
        add     w1, w2, w1
2:      mov     #message, w3
        sub     w0, w3, w3
        mov     message_length, w4
        cp      w3, w4
        bra     nz, 1b
        finish
measure_end:
        reset
        end     __reset
