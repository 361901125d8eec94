; π16-Cipher v2.0. It decrypts its ciphertext, and encrypts if that is empty. It exits with 1 unless
; the key has 12 or 16 bytes and the SMN 0 or 16.

        .include "steps.inc"

        .equ    CAPACITY, 4096
        .equ    ZERO_BIT, 1

; Most instructions reach only the first 8 KiB, so the small come first.
        variable last_block, BLOCK_BYTES
        variable remaining, 2
        variable output_step, 2
        variable valid, 1
        .irp    name, ad, smn, encrypted_smn, message, ciphertext, plaintext
        variable \name\()_length, 2
        .endr
        variable smn, BLOCK_BYTES
        variable encrypted_smn, BLOCK_BYTES
        variable ad, 1024
        variable message, CAPACITY
        variable ciphertext, CAPACITY+BLOCK_BYTES
        variable plaintext, CAPACITY

        start
        mov     smn_length, w1
        cp0     ciphertext_length
        btss    SR, #ZERO_BIT
        mov     encrypted_smn_length, w1
        check_lengths
decrypt_start:
        rcall   decrypt
decrypt_end:
        cp0     ciphertext_length
        bra     nz, encrypt_end
encrypt_start:
        rcall   encrypt
encrypt_end:
        reset
        end     __reset

; Copies W5 bytes from W3 to W4, and leaves both behind them.
        function copy_bytes
        dec     w5, w5
        bra     n, 1f
        repeat  w5
        mov.b   [w3++], [w4++]
1:      return
        end     copy_bytes

; A step on each padded block of the W3 bytes at W0, with the flags in W2. The output goes to W1,
; which moves on by W4 for each whole block. It leaves W4 behind the output.
        function steps
        mov     w3, remaining
        mov     w4, output_step
        bset    w2, #WHOLE_BIT
        bra     2f
1:      mov     w3, remaining
        rcall   step
        add     #BLOCK_BYTES, w0
        mov     output_step, w4
        add     w1, w4, w1
        mov     remaining, w3
2:      sub     #BLOCK_BYTES, w3
        bra     c, 1b

        push    w1
        mov     w0, w3
        mov     #last_block, w4
        mov     remaining, w5
        bclr    w2, #WHOLE_BIT
        ior     w2, w5, w2
        rcall   copy_bytes
        mov     #last_block, w0
        mov     w0, w1
        rcall   step
        mov     w1, w3
        pop     w4
        mov     remaining, w5
        bra     copy_bytes
        end     steps

; Takes in the key, the PMN and the associated data.
        function prepare
        rcall   begin
        mov     #ad, w0
        mov     #last_block, w1
        clr     w2
        mov     ad_length, w3
        clr     w4
        rcall   steps
        fold_tag
        return
        end     prepare

; All the steps of one direction. `length` holds that of the text.
        .macro  crypt flags, smn_in, smn_out, text_in, text_out, length
        rcall   prepare
        mov     \smn_in\()_length, w0
        mov     w0, \smn_out\()_length
        btss    w0, #WHOLE_BIT
        bra     1f
        mov     #\smn_in, w0
        mov     #\smn_out, w1
        mov     #BLOCK_BYTES | (1 << KEEP_STATE_BIT) | \flags, w2
        rcall   step
1:      mov     #\text_in, w0
        mov     #\text_out, w1
        mov     #\flags, w2
        mov     \length, w3
        mov     #BLOCK_BYTES, w4
        rcall   steps
        finish
        .endm

        function encrypt
        crypt   0, smn, encrypted_smn, message, ciphertext, message_length
        mov     #tag, w3
        repeat  #BLOCK_BYTES - 1
        mov.b   [w3++], [w4++]
        mov     message_length, w0
        add     #BLOCK_BYTES, w0
        mov     w0, ciphertext_length
        return
        end     encrypt

        function decrypt
        mov     ciphertext_length, w1
        sub     #BLOCK_BYTES, w1
        bra     nc, 2f
        mov     w1, plaintext_length
        crypt   (1<<DECRYPT_BIT), encrypted_smn, smn, ciphertext, plaintext, plaintext_length

        mov     #ciphertext, w0
        add     plaintext_length, wreg
        mov     #tag, w3
        clr     w5
        mov     #BLOCK_BYTES, w1
1:      mov.b   [w0++], w4
        xor.b   w4, [w3++], w4
        ior.b   w5, w4, w5
        dec     w1, w1
        bra     nz, 1b
        ; All ones if no bit differs, and without a branch.
        dec     w5, w5
        asr     w5, #15, w0
        and     plaintext_length
        and     smn_length
        and     #1, w0
        mov.b   wreg, valid
2:      return
        end     decrypt
