; One ∗ operation, from memory to memory. With the engine, each of its phases has a mark.

        .include "star.inc"

        variable x, 8
        variable y, 8
        variable z, 8

        start
measure_start:
        mov     #x, w12
        mov     #y, w13
        mov     #z, w14
        load_chunk w12, w0, w2
        load_chunk w13, w4, w6
        .ifdef  VARIANT_arx
        load_engine w0, w1, w2, w3, w4, w5, w6, w7
loaded: arx.start
started:
        read_engine
        .else
        star    w0, w1, w2, w3, w4, w5, w6, w7
        .endif
        store_chunk w14
measure_end:
        reset
        end     __reset
